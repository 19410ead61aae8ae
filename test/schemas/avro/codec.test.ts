import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { ValueError } from '../../../src/schemas/format.ts';
import { parseValue, printValue } from '../../../src/schemas/json/values.ts';
import { JsonNumber } from '../../../src/schemas/value.ts';
import { array, chain, enumeration, field, fixed, logical, map, parse, record } from './support.ts';

const bytes = (hex: string) => Buffer.from(hex.replaceAll(' ', ''), 'hex');
const encode = async (schema: unknown, value: unknown) => (await parse(schema).codec()).encode(value);
const decode = async (schema: unknown, hex: string) => (await parse(schema).codec()).decode(bytes(hex)).value;

const MONEY = logical('bytes', 'decimal', { precision: 30, scale: 2 });
const MICROS = logical('long', 'timestamp-micros');
const DATE = logical('int', 'date');
const CAT = record('Cat', { name: 'string' });
const DOG = record('Dog', { name: 'string' });

/** The value is put in a field, so that the schema is never just `bytes`. */
const inField = (type: unknown) => record('R', { f: type });

test.each([
  ['long', 2 ** 53 - 1, 'feffffffffffff1f'],
  ['long', 2n ** 53n + 1n, '8280808080808020'],
  ['long', -(2n ** 63n), 'ffffffffffffffffff01'],
  ['float', 0.1, 'cdcccc3d'],
  ['double', -Infinity, '000000000000f0ff'],
  ['bytes', bytes('ff00'), '04 ff00'],
  [MONEY, '-0.01', '02 ff'],
  [MONEY, '184467440737095516.16', '12 010000000000000000'],
  [fixed('F', 2, { logicalType: 'decimal', precision: 4 }), '-2', 'fffe'],
  [logical('bytes', 'big-decimal'), '1.280', '08 04 0500 06'],
  [logical('bytes', 'decimal'), bytes('01'), '02 01'],
  [DATE, '1969-12-31', '01'],
  [logical('int', 'time-millis'), '00:00:00.001', '02'],
  [logical('int', 'time-millis'), -1, '01'],
  [MICROS, '1969-12-31T23:59:59.999999Z', '01'],
  [logical('long', 'timestamp-millis'), '+292278994-08-17T07:12:55.807Z', 'feffffffffffffffff01'],
  [logical('long', 'local-timestamp-nanos'), '1970-01-01T00:00:00.000000001', '02'],
  [
    fixed('F', 16, { logicalType: 'uuid' }),
    '00112233-4455-6677-8899-aabbccddeeff',
    '00112233445566778899aabbccddeeff',
  ],
  [fixed('F', 12, { logicalType: 'duration' }), 'P1M2DT0.003S', '01000000 02000000 03000000'],
  [['null', 'string'], 'a', '02 0261'],
  [['double', 'int'], 1, '02 02'],
  [['int', 'long'], { long: 1 }, '02 02'],
  [['long', 'double'], { double: 2 ** 60 }, '02 000000000000b043'],
  [['string', 'double'], { double: NaN }, '02 000000000000f87f'],
  [['string', 'bytes'], { bytes: bytes('61') }, '02 0261'],
  [['string', DATE], '1970-13-01', '00 14 313937302d31332d3031'],
  [['string', DATE], { int: '1970-01-01' }, '02 00'],
  [[CAT, DOG], { name: 'a' }, '00 0261'],
  [[CAT, DOG], { Dog: { name: 'a' } }, '02 0261'],
  [['string', map('string')], { map: { string: 'a' } }, '02 02 0c737472696e67 0261 00'],
])('%j shows %o, and encodes it again, also from JSON', async (type, value, hex) => {
  expect(await decode(inField(type), hex)).toEqual({ f: value });
  expect(await encode(inField(type), { f: value })).toEqual(bytes(hex));
  expect(await encode(inField(type), parseValue(printValue({ f: value })))).toEqual(bytes(hex));
});

test.each([
  ['long', ['1', 1n, new JsonNumber('1.0')], 1],
  [MONEY, [1.5, '1.5', '1.500', '15e-1', new JsonNumber('1.50'), bytes('0096')], '1.50'],
  [MICROS, [1e6, '1000000', new Date(1000), '1970-01-01 02:00:01+02:00'], '1970-01-01T00:00:01.000000Z'],
  [DATE, [1, new Date('1970-01-02'), runInNewContext('new Date(86400000)')], '1970-01-02'],
  ['bytes', ['YQ==', new Uint8Array([97])], bytes('61')],
  [map('int'), [new Map([['a', 1]]), { a: 1, b: undefined }, runInNewContext('({ a: 1 })')], { a: 1 }],
  [['null', 'long'], [{ long: 5 }, '5'], 5],
  [['null', 'string', MICROS], [new Date(0)], { long: '1970-01-01T00:00:00.000000Z' }],
])('%j takes a value in each form that users write', async (type, forms, shown) => {
  const codec = await parse(inField(type)).codec();
  for (const f of forms) expect(codec.decode(codec.encode({ f })).value).toEqual({ f: shown });
});

test.each([
  ['long', 2 ** 53, 'f: the number 9007199254740992 is too large to be exact'],
  ['long', 2n ** 63n, 'f: the number 9223372036854775808 does not fit the 64 bits'],
  ['int', 2 ** 31, 'does not fit the 32 bits'],
  ['int', 1.5, 'f: expected a whole number (int), but got the number 1.5'],
  ['float', 1e39, 'too large for a float'],
  ['string', '\ud800', 'half a surrogate pair'],
  ['bytes', 'not base64', 'as a Buffer or in base64'],
  [fixed('F', 2), bytes('01'), 'expected exactly 2 bytes, but got 1 byte'],
  [MONEY, 0.1 + 0.2, 'would have to be rounded to 2 decimal places'],
  [MONEY, '1e28', 'too large for a decimal of precision 30'],
  [MONEY, '1e999999999', 'at most 1000 digits'],
  [MICROS, '2024-05-17T09:30:00.0000001Z', 'rounded to whole microseconds'],
  [MICROS, '2024-05-17T09:30:00', 'needs a time zone'],
  [MICROS, new Date(NaN), 'the Date is invalid'],
  [DATE, new Date(1), 'a date has no time of day'],
  [enumeration('E', 'A', 'B'), 'a', 'expected one of the symbols "A", "B", but got the string "a"'],
  [['null', 'int', 'string'], true, 'one of the branches "null", "int", "string", but got true'],
  [['null', CAT], { nmae: 'a' }, 'f: the record "Cat" has no field "nmae"; did you mean "name"?'],
  [array(['null', CAT]), [null, {}], 'f[1].name: the field is missing, and has no default'],
  [map(CAT), { 'a\nb': { name: 1 } }, 'f["a\\u000ab"].name: expected a string'],
])('%j refuses %o, and names the field', async (type, f, message) => {
  await expect(encode(inField(type), { f })).rejects.toThrow(ValueError);
  await expect(encode(inField(type), { f })).rejects.toThrow(message);
});

test.each([
  ['string', '08 61', 'f: the payload ends 3 bytes too early'],
  ['string', '01', 'f: a length of -1 is negative'],
  ['string', '02 ff', 'f: a string is not valid UTF-8'],
  ['boolean', '02', 'the byte 0 or 1'],
  ['int', '8080808010', 'does not fit the 32 bits'],
  ['long', 'ffffffffffffffffff02', 'more than 64 bits'],
  [array(['null']), '04 00 02', 'f[1]: the union has no branch at index 1'],
  [enumeration('E', 'A'), '01', 'has no symbol at index -1'],
  ['int', '02 02', '1 more byte after the value'],
])('%j does not decode %s, and says why', async (type, hex, message) => {
  await expect(decode(inField(type), hex)).rejects.toThrow(message);
});

test('arrays may come in several blocks, with their sizes', async () => {
  expect(await decode(array('int'), '03 04 0204  02 06  00')).toEqual([1, 2, 3]);
});

test("a schema that is only bytes has no length in its payload, as in Confluent's serializers", async () => {
  expect(await encode('bytes', bytes('090807'))).toEqual(bytes('090807'));
  expect(await decode('bytes', '090807')).toEqual(bytes('090807'));
});

test('a missing field takes its default, in any branch', async () => {
  const inner = record('Inner', { at: field(MICROS, { default: 1 }) });
  const codec = await parse(
    record('R', {
      a: field(['null', 'string'], { default: 'x' }),
      b: field(MONEY, { default: '\u00ff' }),
      c: field(array(inner), { default: [{}] }),
      d: field('double', { default: 'NaN' }),
    }),
  ).codec();
  const value = { a: 'x', b: '-0.01', c: [{ at: '1970-01-01T00:00:00.000001Z' }], d: NaN };
  expect(codec.decode(codec.encode({ a: undefined })).value).toEqual(value);
});

test('__proto__ and constructor are ordinary names', async () => {
  const fields = JSON.parse('{"__proto__": {"type": "map", "values": "int"}}');
  const codec = await parse(
    record('constructor', { ...fields, constructor: field('int', { default: 7 }) }),
  ).codec();
  const { value } = codec.decode(codec.encode(parseValue('{"__proto__":{"__proto__":1}}')));
  expect(printValue(value)).toBe('{"__proto__":{"__proto__":1},"constructor":7}');
  expect(() => codec.encode({})).toThrow('__proto__: the field is missing');
});

describe('the limits refuse', () => {
  const TOO_MANY = 'fields, items and entries count as more than 1000000';

  test('five bytes that claim 20 million nulls', async () => {
    await expect(decode(array('null'), '80b48913 00')).rejects.toThrow(TOO_MANY);
  });

  test('a few bytes that repeat a long name, or none that fill a wide tree', async () => {
    await expect(decode(array(record('R', { ['n'.repeat(100_000)]: 'null' })), 'a09c01 00')).rejects.toThrow(
      TOO_MANY,
    );
    await expect(decode(chain(4, 200, 'null'), '06')).rejects.toThrow(TOO_MANY);
  });

  test('defaults that grow past the size of a request', async () => {
    const wide = record('R', { f: field('string', { default: 'x'.repeat(500_000) }) });
    await expect(encode(array(wide), Array(1000).fill({}))).rejects.toThrow('larger than 104857600 bytes');
  });

  test('nesting without end', async () => {
    const circle: any = {};
    circle.f = circle;
    await expect(decode(inField('R'), '')).rejects.toThrow(
      /^(f\.){11}f\.\.\.: the value nests deeper than 200/,
    );
    await expect(encode(inField(['null', 'R']), circle)).rejects.toThrow('nests deeper than 200');
  });
});
