import { expect, test } from 'vitest';
import { SchemaError } from '../../../src/schemas/format.ts';
import {
  chain,
  DRAFT_2020,
  DRAFT_4,
  INTEGER,
  list,
  numbered,
  object,
  parse,
  ref,
  STRING,
} from './support.ts';

function problems(older: unknown, newer: unknown, { isLenient = false, isReaderNew = true } = {}) {
  return parse(newer).problemsReading(parse(older), { isLenient, isReaderNew });
}
const rules = (...pair: Parameters<typeof problems>) => problems(...pair).map(({ rule }) => rule);

const CLOSED = { additionalProperties: false };
const REQUIRED = { required: ['a'] };

// Each verdict is Confluent Schema Registry 8.3.1's. compat/registry/json-schema/ has 1,000 more pairs.
test.each([
  [object({}), object({ a: STRING }), 'OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL', true],
  [object({}), object({ a: STRING }, REQUIRED), 'REQUIRED_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL', false],
  [
    object({}),
    object({ a: { ...STRING, default: '' } }, REQUIRED),
    'REQUIRED_PROPERTY_WITH_DEFAULT_ADDED_TO_OPEN_CONTENT_MODEL',
    true,
  ],
  [object({ a: STRING }, CLOSED), object({}, CLOSED), 'PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL', true],
  [object({}), object({}, CLOSED), 'ADDITIONAL_PROPERTIES_REMOVED', true],
  [object({}), object({}, { additionalProperties: STRING }), 'ADDITIONAL_PROPERTIES_NARROWED', true],
  [object({ a: STRING }), object({ a: STRING }, REQUIRED), 'REQUIRED_ATTRIBUTE_ADDED', false],
  [{ type: 'array' }, { type: 'array', items: [STRING] }, 'ITEM_ADDED_TO_OPEN_CONTENT_MODEL', false],
  [{ type: 'number' }, INTEGER, 'TYPE_NARROWED', false],
  [{ enum: [1, 2] }, { enum: [1] }, 'ENUM_ARRAY_NARROWED', false],
  [{ type: ['string', 'null'] }, { type: ['string'] }, 'SUM_TYPE_NARROWED', false],
])('from %j to %j breaks %s, and LENIENT allows it: %s', (older, newer, rule, isAllowed) => {
  expect(rules(older, newer)).toEqual([rule]);
  expect(rules(older, newer, { isLenient: true })).toEqual(isAllowed ? [] : [rule]);
});

test('a required property with a default may be added to a closed object, in every draft', () => {
  for (const draft of [{}, DRAFT_2020]) {
    const newer = object({ a: { ...STRING, default: '' } }, { ...draft, ...CLOSED, ...REQUIRED });
    expect(rules(object({}, { ...draft, ...CLOSED }), newer)).toEqual([]);
  }
});

test('additionalItems: false means nothing beside a schema for all items', () => {
  const closed = { type: 'array', additionalItems: false };
  expect(rules({ type: 'array', items: STRING }, { ...closed, items: STRING })).toEqual([]);
  expect(rules({ ...closed, items: STRING }, closed)).toEqual(['ADDITIONAL_ITEMS_REMOVED']);
});

test('branches that differ only in a keyword that is false by default count as one', () => {
  const bound = (exclusiveMinimum: boolean) => ({
    ...DRAFT_4,
    allOf: [INTEGER, { ...INTEGER, exclusiveMinimum }],
  });
  expect(rules(bound(false), bound(true))).toEqual(['PRODUCT_TYPE_EXTENDED']);
});

test('the pairs on which Confluent answers with status 500 get a verdict', () => {
  expect(rules({ exclusiveMaximum: 4 }, { exclusiveMaximum: 2 })).toEqual(['EXCLUSIVE_MAXIMUM_DECREASED']);
  expect(rules({ multipleOf: 0.1 }, { multipleOf: 0.01 })).toEqual([]);
  expect(rules({ multipleOf: 0.01 }, { multipleOf: 0.1 })).toEqual(['MULTIPLE_OF_EXPANDED']);
  expect(rules({ const: null }, { const: null, title: 'a' })).toEqual([]);
  expect(rules({ allOf: [{ $ref: '#' }] }, {})).toEqual([]);
});

test('a refusal names the field and the rule, also inside a union, and says which schema is which', () => {
  const withLimit = (maxLength: number) =>
    object({
      owner: { oneOf: [{ type: 'null' }, object({ name: { type: ['string', 'null'], maxLength } })] },
    });
  const [{ rule, description }] = problems(withLimit(9), withLimit(5));
  expect(rule).toBe('COMBINED_TYPE_SUBSCHEMAS_CHANGED');
  expect(description).toBe(
    'At #/properties/owner/oneOf/1/properties/name/maxLength, ' +
      'maxLength is 5 in the new schema, and 9 in the old schema (MAX_LENGTH_DECREASED).',
  );
  expect(problems(STRING, INTEGER, { isReaderNew: false })[0].description).toBe(
    'At #, the old schema has the type integer, and the new schema has the type string.',
  );
});

test('a change in a referenced schema counts', () => {
  const [older, newer] = [STRING, INTEGER].map((id) =>
    parse(object({ customer: { $ref: 'customer.json' } }), { 'customer.json': parse(object({ id })) }),
  );
  const [{ description }] = newer.problemsReading(older, { isLenient: false, isReaderNew: true });
  expect(description).toContain('At #/properties/customer/properties/id,');
});

test('patternProperties are matched without backtracking, also with a lookahead', () => {
  const more = { ...CLOSED, patternProperties: { '^(?!b)(a+)+$': INTEGER } };
  const adding = (name: string) => rules(object({}, more), object({ [name]: STRING }, more));
  expect(adding(`${'a'.repeat(100)}!`)).toEqual([]);
  expect(adding('aaa')).toContain('PROPERTY_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL');
});

test('a definition that is reached by 2^100 paths is compared once, and the reasons are few', () => {
  const shared = (last: object) => chain(100, (next) => object({ a: next, b: next }), last);
  expect(rules(shared(INTEGER), shared({ type: 'number' }))).toEqual([]);
  expect(rules(shared(INTEGER), shared(STRING))).toEqual(list(20, () => 'TYPE_CHANGED'));
});

test('definitions that all refer to each other are compared within the limit', () => {
  const web = (count: number, id: object) => {
    const node = (index: number) => object({ next: { oneOf: list(count, ref) }, id, tag: { const: index } });
    return { ...ref(0), definitions: numbered(count, node) };
  };
  expect(rules(web(40, INTEGER), web(41, { type: 'number' }))).toEqual([]);
  expect(rules(web(40, INTEGER), web(40, STRING))).toContain('TYPE_CHANGED');
});

test('a pair that passed only by assuming a recursive pair compatible is compared again', () => {
  const schema = (id: object, branches: object[]) => ({
    ...object({ first: { anyOf: branches }, second: ref(1) }),
    definitions: { 0: object({ inner: ref(1), id }), 1: object({ outer: ref(0) }) },
  });
  const found = problems(schema(INTEGER, [ref(0)]), schema(STRING, [ref(0), { type: 'object' }]));
  expect(found.map(({ description }) => description)).toEqual([
    expect.stringContaining('#/properties/second/properties/outer/properties/id'),
  ]);
});

test('thousands of branches may be reordered and added to', () => {
  const codes = list(2000, (index) => ({ const: index }));
  expect(rules({ oneOf: codes }, { oneOf: [STRING, ...codes.toReversed()] })).toEqual([]);
});

test('a comparison past a limit is refused', () => {
  const costly = object({}, { patternProperties: { '[ab]{1000}c': STRING } });
  const deep = (last: object) => chain(600, (next) => object({ next }), last);
  expect(() => problems(costly, object({ ['a'.repeat(20_000)]: STRING }))).toThrow(
    'takes more than 300000 steps',
  );
  expect(() => problems(deep(STRING), deep(INTEGER))).toThrow(SchemaError);
});
