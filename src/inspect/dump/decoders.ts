/**
 * Decodes the keys and values of records for display, like the message parsers of Kafka's DumpLogSegments.
 */
import { TRANSACTION_STATES } from '../../coordinator/transaction/metadata.ts';
import { messageOf } from '../../host/errors.ts';
import { METADATA_FRAME_VERSION } from '../../metadata/records.ts';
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
import { type TreeObject, readTree, type Tree } from './tree.ts';

export type DecodedPart = Buffer | Tree;

export type DecodedRecord =
  | { readonly key: DecodedPart; readonly value: DecodedPart; readonly isTombstone?: true }
  | {
      /** The text that kafka-dump-log.sh prints in place of a record that it cannot decode. */
      readonly placeholder: string;
      readonly inPlaceOf: 'key' | 'payload';
      /**
       * Why the record is malformed. It is not set if the record may be intact, and only of a newer type or
       * version than Ottla knows.
       */
      readonly problem?: string;
      /** Set if the record's bytes may hold a secret, so that the raw bytes are not shown either. */
      readonly isHidden?: true;
    };

export type Decoder = (record: LogRecord) => DecodedRecord;

const NO_BYTES = Buffer.alloc(0);

function catchingMalformed(inPlaceOf: 'key' | 'payload', decoder: Decoder): Decoder {
  return (record) => {
    try {
      return decoder(record);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      const problem = messageOf(error);
      const placeholder = `Error at ${inPlaceOf === 'key' ? 'offset ' : ''}${record.offset}, skipping. ${problem}`;
      return { placeholder, inPlaceOf, problem };
    }
  };
}

function schemasByType(
  modules: Record<string, StoredSchema<unknown>>[],
  suffix: string,
): Map<number, StoredSchema<unknown>> {
  const schemas = modules.flatMap((module) => Object.values(module));
  return new Map(schemas.filter(({ name }) => name.endsWith(suffix)).map((schema) => [schema.type, schema]));
}

/**
 * Returns the decoder for a coordinator's internal topic. `expand` may replace fields of a decoded value with
 * a more readable form.
 *
 *   key:   | i16 type | body |
 *   value: | i16 version | body |, or null for a tombstone
 */
function coordinatorDecoder(
  modules: Record<string, StoredSchema<unknown>>[],
  expand?: (data: TreeObject, schema: Schema<unknown>) => void,
): Decoder {
  const [keySchemas, valueSchemas] = [schemasByType(modules, 'Key'), schemasByType(modules, 'Value')];
  return catchingMalformed('key', (record) => {
    if (record.key === null) throw new MalformedError('it has no key');
    const keyReader = new Reader(record.key);
    const type = keyReader.int16();
    const [keySchema, valueSchema] = [keySchemas.get(type), valueSchemas.get(type)];
    if (!keySchema || !valueSchema)
      return {
        placeholder: `Unknown record type ${type} at offset ${record.offset}, skipping.`,
        inPlaceOf: 'key',
      };
    const key = { type: String(type), data: readTree(keySchema, keySchema.minVersion, keyReader) };
    if (record.value === null) return { key, value: null, isTombstone: true };

    const version = new Reader(record.value).int16();
    if (!hasVersion(valueSchema, version)) {
      const reason = `Found an unknown record version ${version} for ${type} type`;
      return { placeholder: `Error at offset ${record.offset}, skipping. ${reason}`, inPlaceOf: 'key' };
    }
    const data = readTree(valueSchema, version, new Reader(record.value.subarray(2)));
    expand?.(data, valueSchema);
    return { key, value: { version: String(version), data } };
  });
}

/**
 * Decodes a group member's subscription or assignment. Clients choose these bytes and the broker never
 * validates them, so bytes that do not decode are left as base64.
 */
function decodeEmbedded(schema: Schema<unknown>, base64: string): Tree {
  try {
    const reader = new Reader(Buffer.from(base64, 'base64'));
    return readTree(schema, Math.max(0, Math.min(reader.int16(), schema.maxVersion)), reader);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    return base64;
  }
}

function expandMembers(data: TreeObject, schema: Schema<unknown>): void {
  if (schema !== classicGroups.GroupMetadataValue || data.protocolType !== 'consumer') return;
  for (const member of data.members as TreeObject[]) {
    member.subscription = decodeEmbedded(ConsumerProtocolSubscription, member.subscription as string);
    member.assignment = decodeEmbedded(ConsumerProtocolAssignment, member.assignment as string);
  }
}

function expandTransactionStatus(data: TreeObject): void {
  const status = data.transactionStatus as number;
  data.transactionStatus = TRANSACTION_STATES[status] ?? String(status);
}

/**
 * Returns the decoder for the metadata log, whose record layout is described in metadata/records.ts. The decoder in
 * that file is not used here, because it discards the record's version, and because it leaves some record types as raw
 * bytes.
 */
function metadataDecoder(): Decoder {
  const schemas = schemasByType([metadata, carriedMetadata], 'Record');
  return catchingMalformed('payload', ({ offset, value }) => {
    const reader = new Reader(value ?? NO_BYTES);
    const frameVersion = reader.uvarint();
    if (frameVersion !== METADATA_FRAME_VERSION)
      throw new MalformedError(`it has frame version ${frameVersion}`);
    const [type, version] = [reader.uvarint(), reader.uvarint()];
    const schema = schemas.get(type);
    if (!schema || !hasVersion(schema, version)) {
      const reason = schema ? `${schema.name} has no version ${version}` : `Unknown metadata id ${type}`;
      return { placeholder: `Error at ${offset}, skipping. ${reason}`, inPlaceOf: 'payload' };
    }
    const data = readTree(schema, version, reader);
    if (reader.remaining > 0) throw new MalformedError(`${reader.remaining} bytes follow its last field`);
    return {
      key: null,
      value: { type: schema.name.replace(/\B[A-Z]/g, '_$&').toUpperCase(), version, data },
    };
  });
}

/** The decoders for Kafka's internal topics, by topic name. */
export const INTERNAL_TOPIC_DECODERS = {
  __consumer_offsets: coordinatorDecoder(
    [classicGroups, consumerGroups, shareGroups, streamsGroups],
    expandMembers,
  ),
  __transaction_state: coordinatorDecoder([transactions], expandTransactionStatus),
  __share_group_state: coordinatorDecoder([shareState]),
  __cluster_metadata: metadataDecoder(),
};

export type ScalarDecoder = (bytes: Buffer) => DecodedPart;

const asBytes: ScalarDecoder = (bytes) => bytes;

/** The decoders for `--key-decoder-class` and `--value-decoder-class`, by the name of Kafka's class. */
export const SCALAR_DECODERS: ReadonlyMap<string, ScalarDecoder> = new Map<string, ScalarDecoder>([
  ['StringDecoder', asBytes],
  ['IntegerDecoder', (bytes) => new Reader(bytes).int32()],
  ['LongDecoder', (bytes) => new Reader(bytes).int64()],
]);

export function plainDecoder(decodeKey = asBytes, decodeValue = asBytes): Decoder {
  return catchingMalformed('payload', ({ key, value }) => ({
    key: key && decodeKey(key),
    value: value && decodeValue(value),
  }));
}
