/**
 * Writes logs that hold every kind of stored record at every version, including kinds that no workload here makes Kafka
 * write.
 */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encode } from '../../src/protocol/codec/codec.ts';
import type { FieldType, StoredSchema } from '../../src/protocol/codec/schema.ts';
import * as carriedMetadata from '../../src/protocol/messages/carried-metadata-records.ts';
import * as consumerGroups from '../../src/protocol/messages/consumer-group-records.ts';
import * as classicGroups from '../../src/protocol/messages/group-records.ts';
import * as metadata from '../../src/protocol/messages/metadata-records.ts';
import * as shareGroups from '../../src/protocol/messages/share-group-records.ts';
import * as shareState from '../../src/protocol/messages/share-state-records.ts';
import * as streamsGroups from '../../src/protocol/messages/streams-group-records.ts';
import * as transactions from '../../src/protocol/messages/transaction-records.ts';
import { buildBatch, type NewRecord } from '../../src/protocol/records/builder.ts';
import { offsetFileName } from '../../src/storage/names.ts';

type Schemas = Record<string, StoredSchema<unknown>>;

const SAMPLES: Record<string, unknown> = {
  bool: true,
  int64: 2n ** 60n + 1n,
  float64: 0.5,
  uuid: 'EAAAAAAAAAAAAAAAAAAAAQ',
  string: 'é"\x1b',
  bytes: Buffer.from([0xfb, 0xff]),
};

function sample(type: FieldType): unknown {
  if (typeof type === 'string') return SAMPLES[type] ?? 7;
  if ('array' in type) return [sample(type.array)];
  return Object.fromEntries(type.struct.map(([name, inner]) => [name, sample(inner)]));
}

/** Yields two bodies for each version: one with every field at its default, and one with no field at its default. */
function* bodies(schema: StoredSchema<unknown>): Generator<[version: number, body: Buffer]> {
  for (let version = schema.minVersion; version <= schema.maxVersion; version++) {
    for (const value of [{}, sample({ struct: schema.fields })])
      yield [version, encode(schema, version, value)];
  }
}

function* coordinatorRecords(schemas: Schemas): Generator<NewRecord> {
  for (const [name, schema] of Object.entries(schemas)) {
    const keySchema = schemas[name.replace(/Value$/, 'Key')];
    if (!keySchema || keySchema === schema) continue;
    const key = Buffer.concat([
      Buffer.of(0, schema.type),
      encode(keySchema, 0, sample({ struct: keySchema.fields })),
    ]);
    for (const [version, body] of bodies(schema))
      yield { key, value: Buffer.concat([Buffer.of(0, version), body]) };
    yield { key, value: Buffer.of(0, 99) };
  }
}

function* metadataRecords(schemas: Schemas): Generator<NewRecord> {
  for (const schema of Object.values(schemas)) {
    for (const [version, body] of bodies(schema))
      yield { key: null, value: Buffer.concat([Buffer.of(1, schema.type, version), body]) };
  }
}

export function writeEveryRecord(dataDir: string): void {
  const logs = {
    groups: coordinatorRecords({ ...classicGroups, ...consumerGroups, ...shareGroups, ...streamsGroups }),
    transactions: coordinatorRecords(transactions),
    shares: coordinatorRecords(shareState),
    metadata: metadataRecords({ ...metadata, ...carriedMetadata }),
  };
  for (const [name, records] of Object.entries(logs)) {
    const directory = join(dataDir, `all-${name}-0`);
    mkdirSync(directory);
    writeFileSync(join(directory, offsetFileName(0, 'log')), buildBatch(records, { timestamp: 1 }).bytes);
  }
}
