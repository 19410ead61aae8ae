/** The judge here is @bufbuild/protobuf's reflection, on which Confluent's JavaScript client is built. */
import {
  createFileRegistry,
  type DescEnum,
  type DescFile,
  type DescMessage,
  fromBinary,
  toBinary,
  toJson,
} from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import * as wkt from '@bufbuild/protobuf/wkt';
import { expect, test } from 'vitest';
import type { ParsedSchema } from '../../../src/schemas/format.ts';
import { BuiltIns } from '../../../src/schemas/protobuf/built-ins.ts';
import { writeDescriptor } from '../../../src/schemas/protobuf/descriptor/write.ts';
import { hex, parse, proto2, proto3 } from './support.ts';

const descriptorOf = (schema: ParsedSchema) =>
  fromBinary(wkt.FileDescriptorProtoSchema, Buffer.from(schema.formattedText('serialized'), 'base64'));

const ORDER = `package shop; message Order {
  map<string, Line> line_items = 1; optional int32 count = 2; google.protobuf.Timestamp at = 3;
  oneof payer { string email = 4 [json_name = "mail"]; } message Line {} }`;

test('a descriptor has full type names, map entries, presence and the built-in imports that the text left out', () => {
  const proto = descriptorOf(proto3(ORDER));
  expect(proto.dependency).toEqual(['google/protobuf/timestamp.proto']);
  const order = createFileRegistry(proto, () => wkt.file_google_protobuf_timestamp).getMessage('shop.Order')!;
  expect(
    order.fields.map((field) => [
      field.jsonName,
      field.fieldKind,
      field.message?.typeName,
      field.oneof?.name,
    ]),
  ).toEqual([
    ['lineItems', 'map', 'shop.Order.Line', undefined],
    ['count', 'scalar', undefined, undefined],
    ['at', 'message', 'google.protobuf.Timestamp', undefined],
    ['mail', 'scalar', undefined, 'payer'],
  ]);
  expect(order.proto.oneofDecl.map(({ name }) => name)).toEqual(['payer', '_count']);
  expect(order.proto.nestedType.map(({ name }) => name)).toEqual(['Line', 'LineItemsEntry']);
});

test('a descriptor has groups, decimal defaults and ranges as protoc writes them', () => {
  const schema =
    proto2(`message A { optional int64 a = 1 [default = -0x10]; repeated group G = 2 {} reserved 5, 9 to max; }
    enum E { X = 0; reserved 9 to max; }`);
  expect(toJson(wkt.FileDescriptorProtoSchema, descriptorOf(schema))).toMatchObject({
    messageType: [
      {
        field: [{ defaultValue: '-16' }, { name: 'g', type: 'TYPE_GROUP', typeName: '.A.G' }],
        reservedRange: [
          { start: 5, end: 6 },
          { start: 9, end: 2 ** 29 },
        ],
      },
    ],
    enumType: [{ reservedRange: [{ start: 9, end: 2 ** 31 - 1 }] }],
  });
});

test('a custom option is written as its extension, and one that is not declared or does not fit is left out', () => {
  const schema =
    proto3(`extend google.protobuf.FileOptions { R rule = 1000; } message R { uint64 max = 1; repeated bool in = 2; }
    option (rule).max = 0xFFFFFFFFFFFFFFFF; option (rule) = { in: [true, false] };
    option (rule).nothing = 1; option (nothing) = 1; option deprecated = 7;`);
  const bytes = toBinary(wkt.FileOptionsSchema, descriptorOf(schema).options!);
  expect(Buffer.from(bytes)).toEqual(hex('c23e 0f 08 ffffffffffffffffff01 12 02 0100'));
});

test('a schema that is sent as a descriptor is stored as text, and encodes as the original does', async () => {
  const original = proto3(ORDER);
  const sent = parse(original.formattedText('serialized'));
  expect(sent.text).toContain(
    'repeated .shop.Order.LineItemsEntry line_items = 1 [json_name = "lineItems"];',
  );
  const value = { line_items: { a: {} }, count: 0, at: '2024-05-17T09:30:00Z', email: 'e' };
  expect((await sent.codec()).decode((await original.codec()).encode(value)).value).toEqual(value);
});

test("a descriptor's names cannot add to the stored text", () => {
  const proto = descriptorOf(proto3(ORDER));
  proto.messageType[0].name = 'A {} message Order';
  const base64 = Buffer.from(toBinary(wkt.FileDescriptorProtoSchema, proto)).toString('base64');
  expect(() => parse(base64)).toThrow(`"A {} message Order" is not valid as a message's name`);
  expect(() => parse('hello')).toThrow('neither the text of a .proto file nor a descriptor in base64');
});

function facts(file: DescFile): string[] {
  const types = [...nestedTypes(file)].filter(
    (type): type is DescMessage | DescEnum => type.kind === 'message' || type.kind === 'enum',
  );
  return types.flatMap((type) =>
    type.kind === 'enum'
      ? type.values.map(({ name, number }) => `${type.typeName} ${name} ${number}`)
      : type.fields.map(({ proto, oneof }) => {
          const { name, number, typeName } = proto;
          return `${type.typeName} ${name} ${number} ${proto.type} ${typeName} ${proto.label === 3} ${oneof?.name}`;
        }),
  );
}

const builtIns = new BuiltIns();
const GOOGLE_PATHS = builtIns
  .all()
  .map(({ path }) => path)
  .filter((path) => path.startsWith('google/protobuf/'));

test('thirty imports are built in', () => {
  expect([builtIns.all().length, GOOGLE_PATHS.length]).toEqual([30, 11]);
});

test.each(GOOGLE_PATHS)("the built-in %s declares what the library's does", (path) => {
  const theirs = (name: string): DescFile => wkt[`file_${name.replace('.proto', '').replaceAll('/', '_')}`];
  const proto = fromBinary(wkt.FileDescriptorProtoSchema, writeDescriptor(builtIns.file(path)!, builtIns));
  proto.dependency = proto.dependency.filter((each) => each !== path);
  const ours = facts(createFileRegistry(proto, theirs).getFile('default')!);
  // The table of descriptor.proto leaves out what only editions use.
  if (path.endsWith('descriptor.proto')) expect(facts(theirs(path))).toEqual(expect.arrayContaining(ours));
  else expect(ours.sort()).toEqual(facts(theirs(path)).sort());
});
