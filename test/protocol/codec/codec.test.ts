import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from '../../../src/protocol/codec/codec.ts';
import { includesVersion } from '../../../src/protocol/codec/schema.ts';
import { MalformedError } from '../../../src/protocol/errors.ts';
import { ConsumerGroupMemberMetadataValue } from '../../../src/protocol/messages/consumer-group-records.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import { PartitionChangeRecord } from '../../../src/protocol/messages/metadata-records.ts';

const directory = new URL('../../../src/protocol/messages/', import.meta.url);
const modules = await Promise.all(
  readdirSync(directory).map((name) => import(new URL(name, directory).href)),
);
const schemas = modules
  .flatMap(Object.values)
  .flatMap((each) => (each.request ? [each.request, each.response] : each));

const signed = (bits) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });
const bytes = fc.uint8Array({ maxLength: 200 }).map((array) => Buffer.from(array));
const SCALARS = {
  bool: fc.boolean(),
  int8: signed(8),
  int16: signed(16),
  uint16: fc.nat(0xffff),
  int32: signed(32),
  int64: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  float64: fc.double({ noNaN: true }),
  uuid: fc
    .uint8Array({ minLength: 16, maxLength: 16 })
    .map((array) => Buffer.from(array).toString('base64url')),
  string: fc.string({ unit: 'binary' }),
  bytes,
  records: bytes,
};

function anyValue(type, version) {
  if (typeof type === 'string') return SCALARS[type];
  if (type.array) return fc.array(anyValue(type.array, version), { maxLength: 2 });
  const present = type.struct.filter(([, , versions]) => includesVersion(versions, version));
  const fields = present.map(([name, inner, , options]) => {
    const value = anyValue(inner, version);
    return [name, includesVersion(options?.nullable, version) ? fc.option(value) : value];
  });
  return fc.record(Object.fromEntries(fields));
}

test.each(schemas)(
  '$name reads back what was written at each version, and refuses it cut short',
  (schema) => {
    for (let version = schema.minVersion; version <= schema.maxVersion; version++) {
      for (const value of fc.sample(anyValue({ struct: schema.fields }, version), {
        seed: version,
        numRuns: 5,
      })) {
        const encoded = encode(schema, version, value);
        expect(decode(schema, version, encoded)).toMatchObject(value);
        if (encoded.length > 0)
          expect(() => decode(schema, version, encoded.subarray(0, -1))).toThrow(MalformedError);
      }
    }
  },
);

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

test('a flexible version has varint lengths and a tag count', () => {
  const request = { groupId: 'g', generationId: 2, memberId: 'mm' };
  expect(encode(Heartbeat.request, 3, request)).toEqual(hex('0001 67 00000002 0002 6d6d ffff'));
  expect(encode(Heartbeat.request, 4, request)).toEqual(hex('02 67 00000002 03 6d6d 00 00'));
});

test('tags are written in rising order, and only where they differ from their default', () => {
  const change = { partitionId: 1, leader: -2, directories: [], eligibleLeaderReplicas: [3] };
  const encoded = encode(PartitionChangeRecord, 2, change);
  expect(encoded.subarray(20)).toEqual(hex('02 06 05 02 00000003 08 01 01'));
});

test('an unknown tag is skipped', () => {
  expect(decode(Heartbeat.response, 4, hex('00000000 001b 01 63 02 abcd'))).toEqual({
    throttleTimeMs: 0,
    errorCode: 27,
  });
});

test('null becomes empty where a version forbids it, and is refused there when read', () => {
  const encoded = encode(JoinGroup.response, 5, { protocolName: null });
  expect(decode(JoinGroup.response, 5, encoded).protocolName).toBe('');
  expect(() => decode(Heartbeat.request, 0, hex('ffff 00000002 0000'))).toThrow(MalformedError);
});

test.each([0, -1, 2 ** 32, -(2 ** 32) - 1, Number.MAX_SAFE_INTEGER])(
  'the number %d is written as its int64',
  (timestamp) => {
    const encoded = encode(ListOffsets.request, 1, { topics: [{ partitions: [{ timestamp }] }] });
    expect(encoded.readBigInt64BE(encoded.length - 8)).toBe(BigInt(timestamp));
  },
);

test('a length is refused before anything is allocated for it', () => {
  expect(() => decode(ListGroups.request, 4, hex('ffffffff07 00'))).toThrow(/declares 2147483646 items/);
  const manyEmptyStrings = Buffer.concat([hex('c2843d'), Buffer.alloc(1_000_002, 1)]);
  expect(() => decode(ListGroups.request, 4, manyEmptyStrings)).toThrow(/more than 1000000 items/);
});

test('bytes are copied out of the frame, and records are not', () => {
  const join = encode(JoinGroup.request, 0, { protocols: [{ metadata: Buffer.from('kept') }] });
  const { metadata } = decode(JoinGroup.request, 0, join).protocols[0];
  const fetch = encode(Fetch.response, 4, {
    responses: [{ partitions: [{ records: Buffer.from('view') }] }],
  });
  const { records } = decode(Fetch.response, 4, fetch).responses[0].partitions[0];
  join.fill('!');
  fetch.fill('!');
  expect([String(metadata), String(records)]).toEqual(['kept', '!!!!']);
});

test('under a tag a null struct is a 0, as Kafka writes it', () => {
  const encoded = encode(ConsumerGroupMemberMetadataValue, 0, { classicMemberMetadata: null });
  expect(encoded.subarray(-4)).toEqual(hex('01 00 01 00'));
  expect(decode(ConsumerGroupMemberMetadataValue, 0, encoded).classicMemberMetadata).toBeNull();
});
