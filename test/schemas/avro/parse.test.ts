/** compat/registry/avro/ compares acceptance and texts with Confluent's at length. These tests are about messages and limits. */
import { expect, test } from 'vitest';
import { SchemaError } from '../../../src/schemas/format.ts';
import { array, chain, enumeration, field, fixed, parse, parseText, record } from './support.ts';

const withField = (text: string) =>
  `{"type": "record", "name": "shop.Order", "fields": [\n{"name": "id", "type": "long"},\n${text}\n]}`;

test.each([
  ['{"name": "a" "type": "int"}', /^line 3, column 14: expected ',' or '}'/],
  ['{"name": "a", "type": "strng"}', /^line 3: the type "shop.strng" is not defined; did you mean "string"/],
  [
    '{"name": "a", "type": "Customer"}',
    /^line 3: the type "shop.Customer" is not defined; .* add a reference/,
  ],
  ['{"name": "a", "type": "x.Order"}', /^line 3: .* did you mean "shop.Order"/],
  ['{"name": "a", "type": [null, "int"]}', /^line 3: .* the null type is written "null", in quotes/],
  ['{"name": "a", "type": "array", "items": "int"}', /^line 3: .* write "type": \{"type": "array", \.\.\.\}/],
  [
    '{"name": "a", "type": "string", "default": null}',
    /^line 3: the default of the field "a" is null, which does not fit/,
  ],
  [
    '{"name": "a", "type": "int", "default": 2147483648}',
    /^line 3: the default of the field "a" is 2147483648/,
  ],
  ['{"name": "a-b", "type": "int"}', /^line 3: "a-b" is not a valid field name/],
  ['{"name": "a\\u001b", "type": "int"}', /^line 3: "a\\u001b" is not a valid field name/],
  ['{"name": "id", "type": "int"}', /^line 3: the record "Order" has two fields named "id"/],
  ['{"name": "a"}', /^line 3: the field "a" needs "type"/],
  ['{"name": "a", "type": ["int", "int"]}', /^line 3: a union has two branches of the type "int"/],
  [
    '{"name": "a", "type":\n{"type": "enum", "name": "E", "symbols": ["A"], "default": "B"}}',
    /^line 4: the default "B" of the enum/,
  ],
])('the refusal of %j names its line and cause', (text, message) => {
  expect(() => parseText(withField(text))).toThrow(SchemaError);
  expect(() => parseText(withField(text))).toThrow(message);
});

test('a stored schema is served although its names and defaults would not be accepted today', () => {
  const text = JSON.stringify(record('my-app.Order', { 'unit price': field('int', { default: 'none' }) }));
  expect(() => parseText(text)).toThrow(SchemaError);
  expect(parseText(text, false).text).toContain('{"name":"unit price","type":"int","default":"none"}');
});

test('the stored text keeps 64-bit defaults and the order of attributes, and normalization sorts them', () => {
  const schema = parseText(
    withField('/* max */ {"z": 1.50, "7": 0, "default": 9223372036854775807, "type": "long", "name": "a"}'),
  );
  const text = (attributes: string) =>
    '{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"id","type":"long"},' +
    `{"name":"a","type":"long","default":9223372036854775807,${attributes}}]}`;
  expect(schema.text).toBe(text('"z":1.5,"7":0'));
  expect(schema.normalizedText()).toBe(text('"7":0,"z":1.5'));
});

test('a referenced type is stored by its name, and resolved where it is first used', () => {
  const schema = parse(record('R', { a: 'Hash', b: 'Hash' }), { Hash: parse(fixed('Hash', 4)) });
  expect(JSON.parse(schema.text)).toEqual(record('R', { a: 'Hash', b: 'Hash' }));
  expect(JSON.parse(schema.formattedText('resolved'))).toEqual(
    record('R', { a: fixed('Hash', 4), b: 'Hash' }),
  );
  expect(schema.formattedText('serialized')).toBe(schema.text);
});

test('references that define one type in two ways are refused', () => {
  const references = { a: parse(enumeration('E', 'A')), b: parse(enumeration('E', 'B')) };
  expect(() => parse('E', references)).toThrow('the referenced schemas define the type "E" in two ways');
});

test('a schema is refused if its stored text could not be read again', () => {
  const circle = [record('X', { s: 'n.S' }), record('n.S', { x: ['null', 'X'] })];
  expect(() => parse(circle)).toThrow(`in the schema's stored form, the type "n.X" is not defined`);
  expect(() => parse(chain(100, 1, 'int').reverse())).toThrow(/stored form, the JSON nests deeper than 200/);
  expect(() => parse(chain(600, 1, 'int').reverse())).toThrow(/the types nest deeper than 500/);
});

test('defaults that share other defaults are checked once each', () => {
  expect(parse(chain(60, 2, field('int', { default: 1 }), { default: {} })).text).toContain('T59');
});

test('defaults that would take quadratic time, and a huge namespace, are refused', () => {
  const branches = Array.from({ length: 1500 }, (_, index) => record(`T${index}`, { a: 'int' }));
  const items = field(array([...branches, 'null']), { default: Array(1500).fill(null) });
  expect(() => parse(record('R', { items }))).toThrow('makes the defaults too large to check');
  expect(() => parse(record(`${'n'.repeat(501)}.R`))).toThrow('a namespace may have at most 500 characters');
});
