/**
 * Encodes and decodes the records of the metadata log, like Kafka's MetadataRecordSerde. A record's key is
 * null.
 *
 *   value: | uvarint frame version, 1 | uvarint type | uvarint version | flexible body |
 */
import { decode, encode, encodeTo } from '../protocol/codec/codec.ts';
import { Reader } from '../protocol/codec/reader.ts';
import type { Init, StoredSchema } from '../protocol/codec/schema.ts';
import { Writer } from '../protocol/codec/writer.ts';
import { MalformedError } from '../protocol/errors.ts';
import * as carriedSchemas from '../protocol/messages/carried-metadata-records.ts';
import * as schemas from '../protocol/messages/metadata-records.ts';
import type { LogRecord } from '../protocol/records/batch.ts';
import type { NewRecord } from '../protocol/records/builder.ts';
import type { Uuid } from '../protocol/uuid.ts';

export const METADATA_TOPIC_ID: Uuid = 'AAAAAAAAAAAAAAAAAAAAAQ';

/** The levels of the `metadata.version` feature that Ottla needs to tell apart. */
export const MetadataVersion = {
  /** 3.3-IV3 is the oldest version that Kafka 4 can open. */
  OLDEST: 7,
  /** From 3.5-IV2, the log may hold SCRAM credentials. */
  SCRAM: 11,
  /** From 3.6-IV2, the log may hold delegation tokens. */
  DELEGATION_TOKENS: 14,
  /** From 3.7-IV2, records assign replicas to log directories (KIP-858). */
  DIRECTORIES: 17,
  /** From 4.0-IV1, partition records may list eligible leader replicas (KIP-966). */
  ELIGIBLE_LEADERS: 23,
  /** A new cluster starts at 4.0-IV3, the newest version on which every release of Kafka 4 can start. */
  INITIAL: 25,
  /** From 4.4-IV1, the host of an ACL may be an address range. */
  HOST_RANGES: 32,
  /** The newest version of the Kafka release from which Ottla's schemas were generated. */
  NEWEST: 33,
} as const;

export const METADATA_FRAME_VERSION = 1;

type Kind = keyof typeof schemas;
type Body<K extends Kind> = (typeof schemas)[K] extends StoredSchema<infer T> ? T : never;

export type MetadataRecord =
  | { [K in Kind]: { readonly kind: K; readonly body: Body<K> } }[Kind]
  /**
   * The undecoded value of a record for a feature that Ottla does not implement, such as a controller's registration.
   * Ottla carries it into snapshots, so that Kafka still finds it.
   */
  | { readonly kind: 'carried'; readonly body: Buffer };

/** Thrown for a record that is not damaged, but was written by a newer Kafka release than Ottla knows. */
export class NewerFormatError extends MalformedError {}

/**
 * Returns the oldest record version that can hold the body's fields. The controller sets a field only if the
 * cluster's `metadata.version` has it, so the result is valid for that `metadata.version`.
 */
function recordVersion(kind: Kind, body: object): number {
  const hasItems = (field: string): boolean =>
    ((body as Record<string, unknown[] | null>)[field]?.length ?? 0) > 0;
  const isSet = (field: string): boolean => Boolean((body as Record<string, unknown>)[field]);
  if (kind === 'RegisterBrokerRecord') return isSet('cordonedLogDirs') ? 4 : hasItems('logDirs') ? 3 : 1;
  if (kind === 'BrokerRegistrationChangeRecord') return isSet('inControlledShutdown') ? 1 : 0;
  if (kind !== 'PartitionRecord' && kind !== 'PartitionChangeRecord') return 0;
  return isSet('eligibleLeaderReplicas') || isSet('lastKnownElr') ? 2 : hasItems('directories') ? 1 : 0;
}

/**
 * Builds a metadata record. The body is encoded and decoded again, so it has exactly the values and defaults
 * that a reader of the log will see.
 */
export function metadataRecord<K extends Kind>(kind: K, body: Init<Body<K>> & object): MetadataRecord {
  const schema: StoredSchema<unknown> = schemas[kind];
  const version = recordVersion(kind, body);
  return { kind, body: decode(schema, version, encode(schema, version, body)) } as MetadataRecord;
}

const SCHEMAS_BY_TYPE = new Map<number, StoredSchema<unknown>>(
  Object.values({ ...schemas, ...carriedSchemas }).map((schema) => [schema.type, schema]),
);

export const metadataFormat = {
  encode({ kind, body }: MetadataRecord): NewRecord {
    if (kind === 'carried') return { key: null, value: body };
    const schema: StoredSchema<unknown> = schemas[kind];
    const version = recordVersion(kind, body);
    const writer = new Writer();
    writer.uvarint(METADATA_FRAME_VERSION);
    writer.uvarint(schema.type);
    writer.uvarint(version);
    encodeTo(writer, schema, version, body);
    return { key: null, value: writer.toBuffer() };
  },

  /**
   * Throws MalformedError for a damaged record, and its subclass NewerFormatError for a record of a newer
   * Kafka.
   */
  decode(record: LogRecord): MetadataRecord {
    const value = record.value ?? Buffer.alloc(0);
    const reader = new Reader(value);
    const [frameVersion, type, version] = [reader.uvarint(), reader.uvarint(), reader.uvarint()];
    if (frameVersion < METADATA_FRAME_VERSION)
      throw new MalformedError(`a record has frame version ${frameVersion}`);
    if (frameVersion > METADATA_FRAME_VERSION)
      throw new NewerFormatError(`a record has frame version ${frameVersion}`);
    const schema = SCHEMAS_BY_TYPE.get(type);
    if (!schema) throw new NewerFormatError(`a record has the unknown type ${type}`);
    if (version > schema.maxVersion) throw new NewerFormatError(`a ${schema.name} has version ${version}`);
    if (!(schema.name in schemas)) return { kind: 'carried', body: Buffer.from(value) };
    return { kind: schema.name, body: decode(schema, version, reader) } as MetadataRecord;
  },
};
