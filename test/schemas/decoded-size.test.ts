import { expect, test } from 'vitest';
import { parseValue } from '../../src/schemas/json/values.ts';
import { decodePlain } from '../../src/schemas/plain-content.ts';
import { array, fixed, logical, parse as avro, record } from './avro/support.ts';
import { parse as jsonSchema } from './json-schema/support.ts';
import { hex, proto3 } from './protobuf/support.ts';

const TOO_LARGE = 'count as more than 1000000';
const LINE = { id: 123_456, sku: 'SKU-1234', price: '12.50', at: '2024-05-17T09:30:00.250Z', weight: 1.5 };
const MONEY = logical('bytes', 'decimal', { precision: 9, scale: 2 });

const repeat = (bytes: Buffer, count: number) => Buffer.alloc(bytes.length * count, bytes);

async function decodeAvroArray(items: unknown, item: unknown, count: number) {
  const [codec, long] = [await avro(array(items)).codec(), await avro('long').codec()];
  const one = codec.encode([item]).subarray(1, -1);
  return codec.decode(Buffer.concat([long.encode(count), repeat(one, count), hex('00')])).value as unknown[];
}

test('a megabyte of order lines decodes in Avro', async () => {
  const at = logical('long', 'timestamp-millis');
  const line = record('Line', { id: 'long', sku: 'string', price: MONEY, at, weight: 'float' });
  expect((await decodeAvroArray(line, LINE, 42_000))[41_999]).toEqual(LINE);
});

test('a megabyte of order lines decodes in Protobuf', async () => {
  const codec =
    await proto3(`message Order { repeated Line lines = 1; } message Line { int64 id = 1; string sku = 2;
    confluent.type.Decimal price = 3; google.protobuf.Timestamp at = 4; float weight = 5; }`).codec();
  const one = codec.encode({ lines: [LINE] }).subarray(1);
  const { lines } = codec.decode(Buffer.concat([hex('00'), repeat(one, 24_000)])).value as any;
  expect(lines[23_999]).toEqual(LINE);
});

test('a megabyte of order lines decodes as JSON', () => {
  expect(decodePlain(Buffer.from(JSON.stringify(Array(12_000).fill(LINE)))).value[11_999]).toEqual(LINE);
});

test('decimals and wide unions reach the limit sooner than plain values', async () => {
  await expect(decodeAvroArray(MONEY, '1', 960_000)).rejects.toThrow(TOO_LARGE);
  const branches = Array.from({ length: 30 }, (_, index) => fixed(`F${index}`, 1));
  await expect(decodeAvroArray([...branches, 'null', 'boolean'], true, 960_000)).rejects.toThrow(TOO_LARGE);
  expect(await decodeAvroArray('boolean', true, 960_000)).toHaveLength(960_000);
});

test('Protobuf fields that are skipped count too', async () => {
  const codec = await proto3('message A { int32 a = 1; }').codec();
  const payload = Buffer.concat([hex('00'), repeat(hex('7800'), 1_000_000)]);
  expect(() => codec.decode(payload)).toThrow(TOO_LARGE);
});

test('JSON past the limit is refused under a schema, and is text without one', async () => {
  const payload = Buffer.from(`{${'"":{},'.repeat(150_000)}"":0}`);
  const codec = await jsonSchema({}).codec();
  expect(() => codec.decode(payload)).toThrow(TOO_LARGE);
  expect(decodePlain(payload).format).toEqual({ type: 'text' });
});

test('a very long payload is refused unread', async () => {
  const codec = await jsonSchema({}).codec();
  expect(() => codec.decode(Buffer.alloc(33e6, ' '))).toThrow(TOO_LARGE);
});

test('an object whose key is a number takes no more memory than another', () => {
  const before = process.memoryUsage().heapUsed;
  // As an array of 1,000 elements, each would take 12 KB.
  const objects = parseValue(`[${'{"1000":1},'.repeat(20_000)}{"4294967294":1,"7":2}]`) as unknown[];
  expect(process.memoryUsage().heapUsed - before).toBeLessThan(100e6);
  expect(objects.slice(-2)).toEqual([{ 1000: 1 }, { 4_294_967_294: 1, 7: 2 }]);
});
