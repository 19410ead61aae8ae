import { expect, test } from 'vitest';
import { SchemaError } from '../../../src/schemas/format.ts';
import { array, chain, enumeration, field, fixed, parse, record } from './support.ts';

function problems(reader: unknown, writer: unknown, isReaderNew = true) {
  return parse(reader)
    .problemsReading(parse(writer), { isLenient: false, isReaderNew })
    .map(({ rule, description }) => `${rule}: ${description}`);
}

const order = (fields: object) => record('shop.Order', fields);

test.each([
  [
    { a: 'int' },
    {},
    'READER_FIELD_MISSING_DEFAULT_VALUE: The field "a" of "shop.Order" has no default in the new schema, and the old schema does not have the field.',
  ],
  [
    { a: array('int') },
    { a: array('long') },
    'TYPE_MISMATCH: The field "a" of "shop.Order" has the type "int" in the new schema, which cannot read the type "long" of the old schema.',
  ],
  [
    { a: enumeration('E', 'A') },
    { a: enumeration('E', 'A', 'B') },
    /^MISSING_ENUM_SYMBOLS: The field "a" .* lacks "B"/,
  ],
  [
    { a: fixed('F', 1) },
    { a: fixed('F', 2) },
    /^FIXED_SIZE_MISMATCH: The field "a" .* 1 byte in the new schema, but 2/,
  ],
  [
    { a: fixed('F', 1) },
    { a: fixed('G', 1) },
    /^NAME_MISMATCH: The field "a" .* "shop.G" is not among the aliases/,
  ],
  [
    { a: ['null', 'int'] },
    { a: ['null', 'string'] },
    /^MISSING_UNION_BRANCH: The field "a" .* cannot read the type "string"/,
  ],
  [
    { a: field('int', { aliases: ['b'] }) },
    { a: 'int', b: 'int' },
    /^AMBIGUOUS_FIELD_ALIAS: The field "a" .*: "a", "b"/,
  ],
])('%j cannot read %j, and the refusal names the field and the rule', (reader, writer, problem) => {
  expect(problems(order(reader), order(writer))).toEqual([expect.stringMatching(problem)]);
});

test('under FORWARD the reader is called the old schema', () => {
  expect(problems('int', 'long', false)).toEqual([
    expect.stringMatching(/"int" in the old schema, .* of the new schema/),
  ]);
});

test('promotions, aliases, defaults and another namespace are compatible', () => {
  const reader = { a: 'double', c: field('bytes', { aliases: ['b'] }), d: field('int', { default: 0 }) };
  expect(problems(record('bank.Order', reader), order({ a: 'long', b: 'string', z: 'int' }))).toEqual([]);
});

test('a refusal names the field that broke inside an optional record', () => {
  const optional = (zip: string) => order({ address: ['null', record('Address', { zip })] });
  expect(problems(optional('int'), optional('string'))).toEqual([
    expect.stringMatching(/^MISSING_UNION_BRANCH: The field "address"/),
    expect.stringMatching(/^TYPE_MISMATCH: The field "zip" of "shop.Address"/),
  ]);
});

test('a union reads a record with any branch of the same short name', () => {
  const writer = record('a.R', { x: 'string' });
  expect(problems([record('a.R', { x: 'int' }), record('b.R')], writer)).toEqual([]);
  expect(problems([record('a.R', { x: 'int' }), record('b.R', { y: 'int' })], writer)).not.toEqual([]);
});

test('recursive types are compared to the end', () => {
  const tree = (value: string) => record('Tree', { children: array(['null', 'Tree']), value });
  expect(problems(tree('long'), tree('int'))).toEqual([]);
  expect(problems(tree('int'), tree('long'))[0]).toMatch(/^TYPE_MISMATCH: The field "value"/);
});

test('types that are reached by 2^300 paths are compared once, and only 50 problems are reported', () => {
  const [longs, ints] = [parse(chain(300, 2, 'long')), parse(chain(300, 2, 'int'))];
  const options = { isLenient: false, isReaderNew: true };
  expect(longs.problemsReading(ints, options)).toEqual([]);
  expect(ints.problemsReading(longs, options)).toHaveLength(50);
});

test('a comparison of every type with every other is refused at the limit', () => {
  const fields = (prefix: string) =>
    Object.fromEntries(Array.from({ length: 20 }, (_, index) => [prefix + index, 'int']));
  const namesakes = (prefix: string) =>
    Array.from({ length: 50 }, (_, index) => record(`n${index}.R`, fields(prefix)));
  expect(() => problems(namesakes('a'), namesakes('b'))).toThrow(SchemaError);
});
