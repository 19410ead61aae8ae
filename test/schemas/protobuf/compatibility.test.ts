import { expect, test } from 'vitest';
import { proto2, proto3 } from './support.ts';

const BACKWARD = { isLenient: false, isReaderNew: true };
const order = (fields: string) => proto2(`package shop; message Order { ${fields} } message Item {}`);

test.each([
  [
    'optional int32 id = 1;',
    'optional string id = 1;',
    'FIELD_SCALAR_KIND_CHANGED',
    'The type of the field "shop.Order.id" (number 1) is string in the new schema, but int32 in the old schema.',
  ],
  [
    'optional Item a = 1;',
    'optional bytes a = 1;',
    'FIELD_KIND_CHANGED',
    'is bytes in the new schema, but shop.Item',
  ],
  [
    'map<string, Item> a = 1;',
    'map<string, Order> a = 1;',
    'FIELD_NAMED_TYPE_CHANGED',
    'is map<string, shop.Order> in',
  ],
  [
    'optional int32 a = 1;',
    'repeated int64 a = 1;',
    'FIELD_NUMERIC_LABEL_CHANGED',
    '"shop.Order.a" (number 1) is repeated',
  ],
  ['', 'required int32 a = 1;', 'REQUIRED_FIELD_ADDED', '"shop.Order.a"'],
  ['required int32 a = 1;', '', 'REQUIRED_FIELD_REMOVED', '"shop.Order.a"'],
  ['message Line {}', '', 'MESSAGE_REMOVED', '"shop.Order.Line"'],
  [
    'oneof o { int32 a = 1; int32 b = 2; }',
    'oneof o { int32 a = 1; }',
    'ONEOF_FIELD_REMOVED',
    '"shop.Order.b"',
  ],
  [
    'optional int32 a = 1; optional int32 b = 2;',
    'oneof o { int32 a = 1; int32 b = 2; }',
    'MULTIPLE_FIELDS_MOVED_TO_ONEOF',
    '"a, b"',
  ],
  [
    'optional int32 a = 1; oneof o { int32 b = 2; }',
    'oneof o { int32 a = 1; int32 b = 2; }',
    'FIELD_MOVED_TO_EXISTING_ONEOF',
    '"shop.Order.a"',
  ],
])('a change from %j to %j breaks %s, and the refusal names the field', (older, newer, rule, text) => {
  expect(order(newer).problemsReading(order(older), BACKWARD)).toEqual([
    { rule, description: expect.stringContaining(text) },
  ]);
});

test('fields may be added, removed, renamed and widened', () => {
  const older = order('optional int32 a = 1; optional string b = 2;');
  expect(order('optional int64 renamed = 1; optional Item c = 3;').problemsReading(older, BACKWARD)).toEqual(
    [],
  );
});

test('under FORWARD, the reader is called the old schema', () => {
  const problems = proto3('package a;').problemsReading(proto3('package b;'), {
    ...BACKWARD,
    isReaderNew: false,
  });
  const description = 'The package is "a" in the old schema, but "b" in the new schema.';
  expect(problems).toEqual([{ rule: 'PACKAGE_CHANGED', description }]);
});

test('a change in an imported message, which may hold itself, is named where it is', () => {
  const using = (type: string) =>
    proto3('import "n.proto"; message A { n.Node root = 1; }', {
      'n.proto': proto3(`package n; message Node { Node next = 1; ${type} size = 2; }`),
    });
  expect(using('string').problemsReading(using('int32'), BACKWARD)).toEqual([
    { rule: 'FIELD_SCALAR_KIND_CHANGED', description: expect.stringContaining('"n.Node.size"') },
  ]);
});
