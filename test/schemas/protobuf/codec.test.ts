import { createFileRegistry, fromBinary, fromJson, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import { describe, expect, test } from 'vitest';
import { type Codec, SchemaError, ValueError } from '../../../src/schemas/format.ts';
import { parseValue, printValue } from '../../../src/schemas/json/values.ts';
import { JsonNumber } from '../../../src/schemas/value.ts';
import { hex, proto2, proto3 } from './support.ts';

/** The codec of a message that has one field, `a`, with the number 1. */
const codecOf = (type: string) =>
  proto3(`message M { ${type} a = 1; } enum E { ZERO = 0; ONE = 1; }`).codec();

function expectRoundTrip(codec: Codec, value, bytes?: Buffer) {
  const encoded = codec.encode(value);
  if (bytes) expect(encoded).toEqual(bytes);
  const decoded = codec.decode(encoded).value;
  expect(decoded).toEqual(value);
  expect(codec.encode(parseValue(printValue(decoded)))).toEqual(encoded);
}

test('every kind of field has the bytes that @bufbuild/protobuf gives it', async () => {
  const schema = proto3(`message All {
    double a = 1; float b = 2; int32 c = 3; int64 d = 4; uint32 e = 5; uint64 f = 6; sint32 g = 7; sint64 h = 8;
    fixed32 i = 9; fixed64 j = 10; sfixed32 k = 11; sfixed64 l = 12; bool m = 13; string n = 14; bytes o = 15; E p = 16;
    repeated sint32 q = 17; repeated E r = 18 [packed = false]; map<int64, Inner> s = 19; map<bool, string> t = 20;
    optional int32 u = 21; oneof choice { string v = 22; Inner w = 23; } repeated Inner x = 24;
    enum E { ZERO = 0; ONE = 1; } message Inner { string y = 1; } }`);
  const value = {
    a: 1e300,
    b: 0.1,
    c: -1,
    d: -(2n ** 63n),
    e: 2 ** 32 - 1,
    f: 2n ** 64n - 1n,
    g: -(2 ** 31),
    h: 2n ** 53n + 1n,
    i: 7,
    j: 2 ** 53 - 1,
    k: -7,
    l: -(2n ** 53n),
    m: true,
    n: '\ufeffé😀',
    o: hex('00ff'),
    p: 'ONE',
    q: [0, -1],
    r: ['ZERO', 9],
    s: { '-9007199254740993': { y: '' } },
    t: { false: '' },
    u: 0,
    v: '',
    x: [{ y: 'y' }],
  };
  const proto = fromBinary(
    FileDescriptorProtoSchema,
    Buffer.from(schema.formattedText('serialized'), 'base64'),
  );
  const type = createFileRegistry(proto, () => undefined).getMessage('All')!;
  const json = JSON.parse(printValue(value).replace(/:(-?\d{16,})/g, ':"$1"'));
  expectRoundTrip(
    await schema.codec(),
    value,
    Buffer.concat([hex('00'), toBinary(type, fromJson(type, json))]),
  );
});

test('an absent field shows its default, unless it has presence', async () => {
  const codec =
    await proto3(`message M { int64 a = 1; string b = 2; E c = 3; repeated M d = 4; map<string, M> e = 5;
    optional int32 f = 6; M g = 7; oneof o { bool h = 8; } } enum E { ZERO = 0; }`).codec();
  expectRoundTrip(codec, { a: 0, b: '', c: 'ZERO', d: [], e: {} }, hex('00'));
  expect(codec.encode({ f: null, g: undefined })).toEqual(hex('00'));
});

test('as Protobuf prescribes, messages merge, the last of a oneof counts, packing may differ, and unknown fields are skipped', async () => {
  const codec = await proto2(
    `message M { optional M m = 1; repeated int32 n = 2; oneof o { int32 a = 3; int32 b = 4; } }`,
  ).codec();
  const bytes = hex('00 0a021001 1801 0a0412020203 2002 7801');
  expect(codec.decode(bytes).value).toEqual({ m: { n: [1, 2, 3] }, n: [], b: 2 });
});

test('proto2 has groups, extensions and required fields', async () => {
  const codec =
    await proto2(`package p; message M { repeated group Line = 1 { required int32 n = 2; } extensions 9; }
    extend M { optional bool rush = 9; }`).codec();
  expectRoundTrip(codec, { line: [{ n: 5 }], '[p.rush]': false }, hex('00 0b 1005 0c 4800'));
  expect(() => codec.encode({ line: [{}] })).toThrow('line[0].n: this required field is missing');
  expect(() => codec.decode(hex('00 0b0c'))).toThrow('line[0].n: this required field is missing');
});

test('`__proto__` and `constructor` are ordinary names', async () => {
  const codec = await proto3(
    'message __proto__ { map<string, int32> __proto__ = 1; optional string constructor = 2; }',
  ).codec();
  const value = parseValue('{"__proto__":{"__proto__":1,"toString":2}}');
  expect(printValue(codec.decode(codec.encode(value)).value)).toBe(printValue(value));
});

test.each([
  ['google.protobuf.Timestamp', '2024-05-17T09:30:00.123456789Z'],
  ['google.protobuf.Timestamp', '1969-12-31T23:59:59.500Z', '08ffffffffffffffffff01 1080cab5ee01'],
  ['google.protobuf.Timestamp', '1970-01-01T00:00:00Z', ''],
  ['google.protobuf.Timestamp', { seconds: 2n ** 62n, nanos: -1 }],
  ['google.protobuf.Duration', '-0.000000001s', '10ffffffffffffffffff01'],
  ['google.protobuf.Duration', '315576000000.250s'],
  ['google.protobuf.Duration', { seconds: 1, nanos: -1 }],
  ['confluent.type.Decimal', '-1.50', '0a02ff6a 1003 1802'],
  ['confluent.type.Decimal', '123456789012345678901234567890.000000001'],
  ['google.protobuf.UInt64Value', 2n ** 64n - 1n],
  ['google.protobuf.StringValue', '', ''],
  ['google.protobuf.Value', null, '0800'],
  ['google.protobuf.Struct', { a: [1.5, null, 'x', { b: false }], c: {}, d: [] }],
  ['google.type.Money', { currency_code: 'EUR', units: 2n ** 60n, nanos: 1 }],
])('a %s keeps the value %o exactly', async (type, a, bytes?: string) => {
  const inner = bytes === undefined ? undefined : hex(bytes);
  expectRoundTrip(await codecOf(type), { a }, inner && Buffer.from([0, 0x0a, inner.length, ...inner]));
});

test('a message that only shares the name of a well-known type is an ordinary one', async () => {
  const codec = await proto3('package google.protobuf; message Timestamp { string seconds = 1; }').codec();
  expectRoundTrip(codec, { seconds: 'soon' });
});

test.each([
  ['int64', '9007199254740993', 9007199254740993n],
  ['int32', new JsonNumber('1.0e2'), 100],
  ['double', '-Infinity', -Infinity],
  ['double', -0, -0],
  ['bytes', 'AP8=', hex('00ff')],
  ['E', 1, 'ONE'],
  ['map<int32, bool>', new Map([[1, true]]), { 1: true }],
  ['google.protobuf.Timestamp', new Date(1500), '1970-01-01T00:00:01.500Z'],
  ['google.protobuf.Timestamp', '2024-05-17T11:30:00+02:00', '2024-05-17T09:30:00Z'],
  ['google.protobuf.Timestamp', { seconds: '1' }, '1970-01-01T00:00:01Z'],
  ['google.protobuf.BoolValue', { value: true }, true],
  ['confluent.type.Decimal', 12.5, '12.5'],
])('a %s may be given as %o', async (type, given, decoded) => {
  const codec = await codecOf(type);
  expect(codec.decode(codec.encode({ a: given })).value).toEqual({ a: decoded });
});

test.each([
  ['int64', 2 ** 53, 'a: the number 9007199254740992 is too large to be exact'],
  ['int32', 1.5, 'a: expected a whole number (int32), but got the number 1.5'],
  ['int32', NaN, 'a: expected a whole number'],
  ['repeated uint32', [1, -1], 'a[1]: -1 is out of the range of uint32'],
  ['float', 1e39, 'too large for a float'],
  ['string', '\ud800', 'half of a surrogate pair'],
  ['E', 'one', 'has no value "one"; did you mean "ONE"?'],
  ['M', { A: 1 }, 'a: M has no field "A"; did you mean "a"?'],
  ['map<int32, M>', { x: {} }, 'a.x: expected a whole number'],
  ['google.protobuf.Timestamp', 1715938200, 'a: expected a Date, an ISO 8601 string or { seconds, nanos }'],
  ['google.protobuf.Duration', '0.0000000001s', 'rounded to whole nanoseconds'],
  ['google.protobuf.Value', 2n ** 53n + 1n, 'rounded to a double'],
])('a %s refuses %o, and names the field', async (type, a, message) => {
  const codec = await codecOf(type);
  expect(() => codec.encode({ a })).toThrow(ValueError);
  expect(() => codec.encode({ a })).toThrow(message);
});

test('a field may be given by its JSON name, but only once, and a oneof takes one member', async () => {
  const codec = await proto3(
    'message M { int32 order_id = 1; oneof o { int32 a = 2; int32 b = 3; } }',
  ).codec();
  expect(codec.encode({ orderId: 1, a: null, b: 0 })).toEqual(hex('00 0801 1800'));
  expect(() => codec.encode({ orderId: 1, order_id: 2 })).toThrow('"order_id" is given twice');
  expect(() => codec.encode({ a: 1, b: 1 })).toThrow('only one of "a" and "b" can be set');
});

test.each([
  ['string', '0a05 6162', 'a: the bytes end too early'],
  ['M', '0a02 0a02 0a00', 'a.a: the bytes end too early'],
  ['string', '0a01 ff', 'a: the string is not UTF-8'],
  ['string', '0801', 'a: the bytes hold a varint where the schema has string'],
  ['repeated fixed32', '0a03 000000', 'a: the bytes end too early'],
  ['int32', '0f', 'the bytes are not Protobuf'],
])('a %s is not decoded from %s', async (type, bytes, message) => {
  const codec = await codecOf(type);
  expect(() => codec.decode(hex(`00 ${bytes}`))).toThrow(message);
});

test('a schema that the registry accepts, but whose records would be ambiguous, has no codec', async () => {
  const codec = proto3('message M {\n int32 a = 1;\n int32 b = 1; }').codec();
  await expect(codec).rejects.toThrow(
    new SchemaError('line 3: the field "M.b" has the number 1, as another field does'),
  );
});

test('nesting and decoded size are limited', async () => {
  const cycle = { a: {} };
  cycle.a = cycle;
  const nested = await codecOf('M');
  expect(() => nested.encode(cycle)).toThrow('deeper than 200 levels');
  expect(() => nested.decode(hex(`00${'0b'.repeat(1e4)}`))).toThrow('deeper than 200 levels');
  const bools = await codecOf('repeated bool');
  expect(() => bools.decode(Buffer.concat([hex('00 0a c1843d'), Buffer.alloc(1_000_001)]))).toThrow(
    'more than 1000000',
  );
});

describe('the message path', () => {
  const SHOP = `package shop; message Order { string id = 1; }
    message Shelf { map<string, int32> counts = 1; message Box { int32 size = 1; } message Crate { string label = 2; } }`;

  test('names the message, by its full name or by an ending that only it has', async () => {
    const codec = await proto3(SHOP).codec();
    for (const name of ['shop.Shelf.Box', 'Box'])
      expect(codec.encode({ size: 1 }, name)).toEqual(hex('04 02 00 0801'));
    expect(codec.decode(hex('04 02 00 0801'))).toEqual({ value: { size: 1 }, message: 'shop.Shelf.Box' });
    expect(() => codec.encode({}, 'shop.Ordr')).toThrow('did you mean shop.Order?');
    expect(() => codec.decode(hex('02 0a'))).toThrow('no message at the path [5]');
  });

  test("may be absent, as kafkajs's registry client leaves it, if the record is the first message", async () => {
    const codec = await proto3(SHOP).codec();
    expect(codec.decode(hex('0a01 61'))).toEqual({ value: { id: 'a' }, message: 'shop.Order' });
    expect(codec.decode(hex('')).value).toEqual({ id: '' });
    expect(() => codec.decode(hex('1201 61'))).toThrow(
      "no message path, and is not the schema's first message",
    );
  });

  test('of four steps is told from a first field, which begins with the same byte', async () => {
    const codec = await proto3('message A { int64 n = 1; message B { message C { message D {} } } }').codec();
    expect(codec.decode(hex('08 00000000')).message).toBe('A.B.C.D');
    expect(codec.decode(hex('08 05')).value).toEqual({ n: 5 });
  });

  test("is read whether or not the client counts a map's entry message", async () => {
    const entry = 'message CountsEntry { option map_entry = true; string key = 1; int32 value = 2; }';
    const spelled = SHOP.replace('map<string, int32>', `${entry} repeated CountsEntry`);
    for (const text of [SHOP, spelled]) {
      const codec = await proto3(text).codec();
      const names = ['00 0801', '02 0801', '02 120161', '04 120161'].map(
        (rest) => codec.decode(hex(`04 02 ${rest}`)).message,
      );
      expect(names).toEqual(['Box', 'Box', 'Crate', 'Crate'].map((name) => `shop.Shelf.${name}`));
    }
  });
});
