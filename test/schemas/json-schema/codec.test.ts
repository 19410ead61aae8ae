import { expect, test } from 'vitest';
import { ValueError } from '../../../src/schemas/format.ts';
import { JsonNumber } from '../../../src/schemas/value.ts';
import {
  chain,
  DRAFT_2019,
  DRAFT_2020,
  DRAFT_4,
  INTEGER,
  list,
  numbered,
  object,
  parse,
  STRING,
} from './support.ts';

/** Returns a function that gives the payload for a value, or the message of its refusal. */
async function encoder(...schema: Parameters<typeof parse>): Promise<(value: unknown) => string> {
  const codec = await parse(...schema).codec();
  return (value) => {
    try {
      return codec.encode(value).toString();
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      return error.message;
    }
  };
}

test('big integers and long decimals are exact both ways', async () => {
  const codec = await parse(object({ id: INTEGER, rate: { type: 'number' } })).codec();
  const value = { id: 2n ** 63n - 1n, rate: new JsonNumber('0.12345678901234567890123') };
  const payload = codec.encode(value);
  expect(payload.toString()).toBe('{"id":9223372036854775807,"rate":0.12345678901234567890123}');
  expect(codec.decode(payload).value).toEqual(value);
});

test('values are converted as JSON.stringify would, and what it would lose is refused', async () => {
  const encode = await encoder({});
  expect(encode({ at: new Date(0), bytes: Buffer.from('hi'), gone: undefined, half: '\ud800' })).toBe(
    '{"at":"1970-01-01T00:00:00.000Z","bytes":"aGk=","half":"\\ud800"}',
  );
  expect(encode({ a: [NaN] })).toBe('The field a[0] is NaN, which JSON cannot hold.');
  expect(encode({ a: new Map([[1, 2]]) })).toBe('The field a is a Map, which JSON cannot hold.');
  const circle: Record<string, unknown> = {};
  circle.self = circle;
  expect(encode(circle)).toBe('The field self nests deeper than 200 levels, or contains itself.');
});

test.each([
  { oneOf: [{ type: 'object' }] },
  { anyOf: [object({ a: STRING }), true] },
  { $ref: '#/d', d: { type: 'object' }, unevaluatedProperties: false },
])('patternProperties apply beside %j, which looks at no property of the value', async (others) => {
  const encode = await encoder({ ...DRAFT_2020, ...others, patternProperties: { '^a': INTEGER } });
  expect([encode({ a: 1 }), encode({ a: true })]).toEqual(['{"a":1}', 'The field a must be an integer.']);
});

test('decoding shows JSON that breaks the schema, and refuses what is not JSON', async () => {
  const codec = await parse(INTEGER).codec();
  expect(codec.decode(Buffer.from('"text"')).value).toBe('text');
  expect(() => codec.decode(Buffer.from('{"a":'))).toThrow('The payload is not valid JSON: line 1, column 6');
  expect(() => codec.decode(Buffer.from([0x22, 0xff, 0x22]))).toThrow('not valid UTF-8');
});

const number = (text: string) => new JsonNumber(text);
const PETS = { oneOf: ['cat', 'dog'].map((kind) => object({ age: INTEGER, kind: { const: kind } })) };

test.each([
  ['{"maximum":9007199254740992}', 2n ** 53n, 2n ** 53n + 1n, 'The value must be at most 9007199254740992.'],
  ['{"enum":[9007199254740993,1.0]}', 1, 2n ** 53n, 'The value must be one of [9007199254740993,1.0].'],
  [INTEGER, number('1e400'), number('1.0000000000000000001'), 'The value must be an integer.'],
  [{ multipleOf: 0.01 }, 19.99, 19.995, 'The value must be a multiple of 0.01.'],
  [
    { ...DRAFT_4, minimum: 0, exclusiveMinimum: true },
    number('1e-400'),
    0,
    'The value must be greater than 0.',
  ],
  [
    { uniqueItems: true },
    [2n ** 53n, 2n ** 53n + 1n],
    [
      { a: 1, b: 2 },
      { b: 2, a: number('1.0') },
    ],
    'items, but 0 and 1 are equal',
  ],
  [
    object({ a: { items: object({}, { required: ['b c'] }) } }),
    { a: [] },
    { a: [{}] },
    'The field a[0]["b c"] is required',
  ],
  [object({}, { additionalProperties: false }), {}, { 'a/b': 1 }, 'The field ["a/b"] is not a property that'],
  [PETS, { kind: 'dog', age: 1 }, { kind: 'dog', age: 'old' }, 'The field age must be an integer.'],
  [PETS, { kind: 'cat' }, {}, 'must fit only one branch of its oneOf, but fits 0 and 1'],
  [
    { anyOf: [STRING, INTEGER] },
    1,
    null,
    'fits no branch of its anyOf (it must be a string; it must be an integer)',
  ],
  [{ items: [STRING], additionalItems: INTEGER }, ['a', 1], ['a', 'b'], 'The field [1] must be an integer.'],
  [
    { ...DRAFT_2020, prefixItems: [STRING], items: false },
    ['a'],
    ['a', 1],
    'must not have more than 1 items',
  ],
  [{ dependencies: { a: ['b'] } }, { b: 1 }, { a: 1 }, 'The field b is required where "a" is present'],
  [
    { propertyNames: { maxLength: 1 } },
    { a: 1 },
    { ab: 1 },
    'The field ab has a name that must not have more',
  ],
  ['{"if":{"minimum":0},"then":{"type":"integer"}}', -0.5, 0.5, 'The value must be an integer.'],
  [{ $ref: '#/d', d: STRING, maxLength: 1 }, 'ab', 1, 'The value must be a string.'],
  [
    { ...DRAFT_2020, $ref: '#/d', d: STRING, maxLength: 1 },
    'a',
    'ab',
    'must not have more than 1 characters',
  ],
  [
    { ...DRAFT_2020, $ref: '#/d', d: object({ a: true }), unevaluatedProperties: false },
    { a: 1 },
    { b: 1 },
    'The field b is not',
  ],
  [{ ...STRING, format: 'email' }, 'a format is not checked', 1, 'The value must be a string.'],
  [{ required: ['constructor'] }, { constructor: 1 }, {}, 'The field constructor is required'],
  [
    '{"properties":{"__proto__":{"type":"string"}}}',
    {},
    JSON.parse('{"__proto__":1}'),
    'The field __proto__ must be',
  ],
])('%j takes one value and names what is wrong with another', async (schema, good, bad, message) => {
  const encode = await encoder(schema);
  expect(encode(good)).not.toMatch(/^The /);
  expect(encode(bad)).toContain(message);
});

test.each([
  [{ ...DRAFT_2019, $recursiveAnchor: true }, { $recursiveRef: '#' }],
  [{ ...DRAFT_2020, $dynamicAnchor: 'node' }, { $dynamicRef: '#node' }],
])('a schema can extend a recursive reference (%j)', async (anchor, child) => {
  const tree = parse(object({ child }, anchor));
  const encode = await encoder({ ...anchor, $ref: 'tree.json', required: ['id'] }, { 'tree.json': tree });
  expect(encode({ id: 1, child: {} })).toBe('The field child.id is required, but missing.');
});

test('a pattern never backtracks, and one that would have to refuses only the strings that meet it', async () => {
  const encode = await encoder(object({ a: { pattern: '^(a+)+$' }, b: { pattern: '(.)\\1' } }));
  expect(encode({ a: `${'a'.repeat(100)}!` })).toBe('The field a must match the pattern "^(a+)+$".');
  expect(encode({ a: 'aa' })).toBe('{"a":"aa"}');
  expect(encode({ b: 'bb' })).toMatch(/^The field b cannot be checked.*it has a back-reference/);
});

test('unions that refer to each other, long arrays and wide schemas stay within the limit', async () => {
  const unions = await encoder(chain(40, (next) => ({ anyOf: [next, { allOf: [next] }] }), STRING));
  expect(unions(1)).toMatch(/^The value fits no branch/);
  expect((await encoder({ uniqueItems: true }))(list(5000, (id) => ({ id })))).toMatch(/^\[/);
  expect((await encoder({ oneOf: list(2500, (code) => ({ const: code })) }))(2499)).toBe('2499');
  const wide = await encoder(
    object(
      numbered(120, () => STRING),
      { additionalProperties: false },
    ),
  );
  expect([wide({ 119: '' }), wide({ 119: 1 })]).toEqual(['{"119":""}', 'The field 119 must be a string.']);
});

test('a validation past a limit is refused', async () => {
  expect((await encoder({ allOf: [{ $ref: '#' }] }))(1)).toContain('$refs lead in a circle');
  const costly = await encoder({ pattern: '[ab]{1000}c' });
  expect(costly('a'.repeat(100_000))).toContain('takes more than 1400008 steps');
});
