/** Turns a record's key and value into what is shown of them. */
import { messageOf } from '../../host/errors.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { hasVersion, type Schema, type StoredSchema } from '../../protocol/codec/schema.ts';
import { MalformedError } from '../../protocol/errors.ts';
import * as carriedMetadata from '../../protocol/messages/carried-metadata-records.ts';
import { ConsumerProtocolAssignment } from '../../protocol/messages/consumer-assignment.ts';
import * as consumerGroups from '../../protocol/messages/consumer-group-records.ts';
import { ConsumerProtocolSubscription } from '../../protocol/messages/consumer-protocol.ts';
import * as classicGroups from '../../protocol/messages/group-records.ts';
import * as metadata from '../../protocol/messages/metadata-records.ts';
import * as shareGroups from '../../protocol/messages/share-group-records.ts';
import * as shareState from '../../protocol/messages/share-state-records.ts';
import * as streamsGroups from '../../protocol/messages/streams-group-records.ts';
import * as transactions from '../../protocol/messages/transaction-records.ts';
import type { LogRecord } from '../../protocol/records/batch.ts';
import { type Branch, readTree, type Tree } from './tree.ts';

export type Part = Buffer | Tree;

export type Contents =
  | { readonly key: Part; readonly value: Part; readonly nullIsDeletion?: true }
  | {
      /** What Kafka's tool prints in place of the record. */
      readonly excuse: string;
      readonly inPlaceOf: 'key' | 'payload';
      /** Unset for a record that may be sound, and only newer than we are. */
      readonly problem?: string;
      /** Its bytes may hold a secret, so they are not shown either. */
      readonly isHidden?: true;
    };

export type Decoder = (record: LogRecord) => Contents;

const NO_BYTES = Buffer.alloc(0);
export const METADATA_FRAME_VERSION = 1;

const TRANSACTION_STATES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
  'Dead',
  'PrepareEpochFence',
];

function excusing(inPlaceOf: 'key' | 'payload', decoder: Decoder): Decoder {
  return (record) => {
    try {
      return decoder(record);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      const problem = messageOf(error);
      const excuse = `Error at ${inPlaceOf === 'key' ? 'offset ' : ''}${record.offset}, skipping. ${problem}`;
      return { excuse, inPlaceOf, problem };
    }
  };
}

function byType(
  modules: Record<string, StoredSchema<unknown>>[],
  suffix: string,
): Map<number, StoredSchema<unknown>> {
  const schemas = modules.flatMap((module) => Object.values(module));
  return new Map(schemas.filter(({ name }) => name.endsWith(suffix)).map((schema) => [schema.type, schema]));
}

/**
 *   key:   | i16 type | body |
 *   value: | i16 version | body |, or null to delete the key
 */
function coordinatorDecoder(
  modules: Record<string, StoredSchema<unknown>>[],
  explain?: (data: Branch, schema: Schema<unknown>) => void,
): Decoder {
  const [keySchemas, valueSchemas] = [byType(modules, 'Key'), byType(modules, 'Value')];
  return excusing('key', (record) => {
    if (record.key === null) throw new MalformedError('it has no key');
    const keyReader = new Reader(record.key);
    const type = keyReader.int16();
    const [keySchema, valueSchema] = [keySchemas.get(type), valueSchemas.get(type)];
    if (!keySchema || !valueSchema)
      return {
        excuse: `Unknown record type ${type} at offset ${record.offset}, skipping.`,
        inPlaceOf: 'key',
      };
    const key = { type: String(type), data: readTree(keySchema, keySchema.minVersion, keyReader) };
    if (record.value === null) return { key, value: null, nullIsDeletion: true };

    const version = new Reader(record.value).int16();
    if (!hasVersion(valueSchema, version)) {
      const reason = `Found an unknown record version ${version} for ${type} type`;
      return { excuse: `Error at offset ${record.offset}, skipping. ${reason}`, inPlaceOf: 'key' };
    }
    const data = readTree(valueSchema, version, new Reader(record.value.subarray(2)));
    explain?.(data, valueSchema);
    return { key, value: { version: String(version), data } };
  });
}

/** Clients choose these bytes, and the broker never checks them. Those that do not decode stay as base64. */
function embedded(schema: Schema<unknown>, base64: string): Tree {
  try {
    const reader = new Reader(Buffer.from(base64, 'base64'));
    return readTree(schema, Math.max(0, Math.min(reader.int16(), schema.maxVersion)), reader);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    return base64;
  }
}

function explainMembers(data: Branch, schema: Schema<unknown>): void {
  if (schema !== classicGroups.GroupMetadataValue || data.protocolType !== 'consumer') return;
  for (const member of data.members as Branch[]) {
    member.subscription = embedded(ConsumerProtocolSubscription, member.subscription as string);
    member.assignment = embedded(ConsumerProtocolAssignment, member.assignment as string);
  }
}

function explainStatus(data: Branch): void {
  const status = data.transactionStatus as number;
  data.transactionStatus = TRANSACTION_STATES[status] ?? String(status);
}

/** src/metadata/records.ts draws the frame. Its reader drops the version, and the kinds that a broker only carries. */
function metadataDecoder(): Decoder {
  const schemas = byType([metadata, carriedMetadata], 'Record');
  return excusing('payload', ({ offset, value }) => {
    const reader = new Reader(value ?? NO_BYTES);
    const frameVersion = reader.uvarint();
    if (frameVersion !== METADATA_FRAME_VERSION)
      throw new MalformedError(`it has frame version ${frameVersion}`);
    const [type, version] = [reader.uvarint(), reader.uvarint()];
    const schema = schemas.get(type);
    if (!schema || !hasVersion(schema, version)) {
      const reason = schema ? `${schema.name} has no version ${version}` : `Unknown metadata id ${type}`;
      return { excuse: `Error at ${offset}, skipping. ${reason}`, inPlaceOf: 'payload' };
    }
    const data = readTree(schema, version, reader);
    if (reader.remaining > 0) throw new MalformedError(`${reader.remaining} bytes follow its last field`);
    return {
      key: null,
      value: { type: schema.name.replace(/\B[A-Z]/g, '_$&').toUpperCase(), version, data },
    };
  });
}

/** By the topic whose records they read. */
export const STORED_DECODERS = {
  __consumer_offsets: coordinatorDecoder(
    [classicGroups, consumerGroups, shareGroups, streamsGroups],
    explainMembers,
  ),
  __transaction_state: coordinatorDecoder([transactions], explainStatus),
  __share_group_state: coordinatorDecoder([shareState]),
  __cluster_metadata: metadataDecoder(),
};

export type ScalarDecoder = (bytes: Buffer) => Part;

const asBytes: ScalarDecoder = (bytes) => bytes;

/** By the name of Kafka's class. */
export const SCALAR_DECODERS: ReadonlyMap<string, ScalarDecoder> = new Map<string, ScalarDecoder>([
  ['StringDecoder', asBytes],
  ['IntegerDecoder', (bytes) => new Reader(bytes).int32()],
  ['LongDecoder', (bytes) => new Reader(bytes).int64()],
]);

export function plainDecoder(keyOf = asBytes, valueOf = asBytes): Decoder {
  return excusing('payload', ({ key, value }) => ({
    key: key && keyOf(key),
    value: value && valueOf(value),
  }));
}
