import { expect, test } from 'vitest';
import { SchemaError } from '../../../src/schemas/format.ts';
import { format } from '../../../src/schemas/json-schema/format.ts';
import { chain, DRAFT_2020, DRAFT_4, object, parse, STRING } from './support.ts';

// What is accepted, and each expected text, is as Confluent Schema Registry 8.3.1 answered.

test.each([
  ['{ "x": [1.50, 1e3, 1.0e-7, 0.0000001, 0.000001] }', '{"x":[1.50,1E+3,1.0E-7,1E-7,0.000001]}'],
  ['{"x":[-0,-0.0,0e5,0.00e-8,100e-2,1.50e1,1e400]}', '{"x":[0,0.0,0E+5,0E-10,1.00,15.0,1E+400]}'],
  ['{"x":NaN} and more', '{"x":"NaN"}'],
  [' true ', 'true'],
])('%s is stored as %s', (text, stored) => {
  expect(parse(text).text).toBe(stored);
});

test('normalizing sorts names by their UTF-16 code units, and leaves arrays alone', () => {
  expect(parse('{"required":["b","a"],"a":[{"z":1,"Z":2,"10":1,"9":2}]}').normalizedText()).toBe(
    '{"a":[{"10":1,"9":2,"Z":2,"z":1}],"required":["b","a"]}',
  );
});

test.each([
  { definitions: { unused: { type: 'text' } } },
  { $ref: '#/d', d: STRING, type: 1 },
  { ...DRAFT_4, exclusiveMinimum: true },
  { $schema: 'a draft of our own' },
  { pattern: '^(?=.*\\d)(?<!x)(a)\\1$' },
  object({ $ref: STRING, $id: STRING }),
  object({ a: { $ref: '#/$defs/a%20b~1c' } }, { $defs: { 'a b/c': STRING } }),
  object({ a: { $ref: '#/' } }),
  object({ a: { $id: 'a.json', items: { $ref: '#/d' } } }, { d: STRING }),
  object({ a: { $ref: 'urn:x:y' } }, { definitions: { d: { $id: 'urn:x:y' } } }),
  object({ a: { $ref: '#x' } }, { ...DRAFT_2020, $defs: { d: { $anchor: 'x' } } }),
])('%j is accepted', (schema) => {
  expect(parse(schema).text).toBe(JSON.stringify(schema));
});

test.each([
  ['{\n"type": "object",\n}', 'The schema is not valid JSON: line 3, column 1'],
  ['[]', 'must be a JSON object, true or false'],
  [
    '{"properties": {\n"a": {\n"type": "text"}}}',
    /line 2 \(#\/properties\/a\).*"type" must be one of.*"text"/,
  ],
  [{ type: 'string', required: true }, '"required" must be an array of strings, but is true'],
  [{ exclusiveMinimum: true }, '"exclusiveMinimum" must be a number'],
  [{ maxLength: 3e9 }, '"maxLength" must be a 32-bit integer'],
  [{ multipleOf: 0 }, '"multipleOf" must be a number other than 0'],
  [{ ...DRAFT_2020, items: [STRING] }, '"items" must be a schema'],
  [{ ...DRAFT_2020, $defs: { unused: { type: 'text' } } }, '#/$defs/unused'],
  [{ pattern: '(a' }, `the pattern "(a" is not valid, because it has a '(' that is not closed`],
  [{ patternProperties: { '*': true } }, "its '*' has nothing to repeat"],
  [{ $ref: '#/definitions/a' }, 'its $ref "#/definitions/a" points at nothing'],
  [{ $ref: '#/d', d: 1 }, 'points at no schema'],
  [{ $ref: '#/d/M<a>', d: { 'M<a>': STRING } }, 'percent-encoded'],
  [{ $ref: 'customer.json' }, '"customer.json", which is not among its references. A $ref is never fetched'],
  ['{"x":1e9999999999}', 'an exponent beyond'],
  [{ title: 'x'.repeat(1024 * 1024) }, 'larger than 1048576 bytes'],
])('a broken schema is refused with its cause (%#)', (schema, message) => {
  expect(() => parse(schema)).toThrow(SchemaError);
  expect(() => parse(schema)).toThrow(message);
});

test('a stored schema is served even if it could not be registered now', () => {
  const text = '{"$ref":"elsewhere.json"}';
  expect(format.parse(text, { references: [], isNew: false }).text).toBe(text);
});

test('a $ref finds a reference by its name, also relative to the $id and through another reference', () => {
  const address = parse({ definitions: { zip: STRING } });
  const customer = parse({ $ref: 'address.json#/definitions/zip' }, { 'address.json': address });
  const order = {
    $id: 'acme://shop/order.json',
    anyOf: [{ $ref: 'customer.json' }, { $ref: 'address.json' }],
  };
  expect(parse(order, { 'acme://shop/customer.json': customer }).references).toHaveLength(1);
  expect(() => parse({ $ref: 'a.json#/zip' }, { 'a.json': address })).toThrow('points at nothing');
});

test('a chain of $refs may be longer than the stack is deep', () => {
  expect(parse(chain(12_000, (next) => next, STRING)).type).toBe('JSON');
});
