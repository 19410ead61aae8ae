/**
 * The records of the metadata log. Keys are null.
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

export const MetadataLevel = {
  /** 3.3-IV3, the oldest that Kafka 4 opens. */
  OLDEST: 7,
  /** 3.7-IV2, from which records name data directories. */
  DIRECTORIES: 17,
  /** 4.0-IV1, from which records may list eligible leaders. */
  ELIGIBLE_LEADERS: 23,
  /** 4.0-IV3, which a new cluster gets: the newest that every release of Kafka 4 boots on. */
  WRITTEN: 25,
  /** 4.4-IV1, from which the host of a rule may be a range. */
  HOST_RANGES: 32,
  /** That of the Kafka release whose schemas we have. */
  NEWEST: 33,
} as const;

const FRAME_VERSION = 1;

type Kind = keyof typeof schemas;
type Body<K extends Kind> = (typeof schemas)[K] extends StoredSchema<infer T> ? T : never;

export type MetadataRecord =
  | { [K in Kind]: { readonly kind: K; readonly body: Body<K> } }[Kind]
  /** The whole value of a record for a feature that we lack, such as a delegation token. It is kept for Kafka. */
  | { readonly kind: 'carried'; readonly body: Buffer };

/** Sound bytes, from a later release of Kafka. */
export class NewerFormatError extends MalformedError {}

/** The oldest version with room for the body. A log holds fields only if its level has them, so this suits any level. */
function writtenVersion(kind: Kind, body: object): number {
  const has = (field: string): boolean =>
    ((body as Record<string, unknown[] | null>)[field]?.length ?? 0) > 0;
  const sets = (field: string): boolean => Boolean((body as Record<string, unknown>)[field]);
  if (kind === 'RegisterBrokerRecord') return sets('cordonedLogDirs') ? 4 : has('logDirs') ? 3 : 1;
  if (kind === 'BrokerRegistrationChangeRecord') return sets('inControlledShutdown') ? 1 : 0;
  if (kind !== 'PartitionRecord' && kind !== 'PartitionChangeRecord') return 0;
  return sets('eligibleLeaderReplicas') || sets('lastKnownElr') ? 2 : has('directories') ? 1 : 0;
}

/** Gives the record just as a reader of the log will see it, defaults included. */
export function metadataRecord<K extends Kind>(kind: K, body: Init<Body<K>> & object): MetadataRecord {
  const schema: StoredSchema<unknown> = schemas[kind];
  const version = writtenVersion(kind, body);
  return { kind, body: decode(schema, version, encode(schema, version, body)) } as MetadataRecord;
}

const SCHEMAS_BY_TYPE = new Map<number, StoredSchema<unknown>>(
  Object.values({ ...schemas, ...carriedSchemas }).map((schema) => [schema.type, schema]),
);

export const metadataFormat = {
  encode({ kind, body }: MetadataRecord): NewRecord {
    if (kind === 'carried') return { key: null, value: body };
    const schema: StoredSchema<unknown> = schemas[kind];
    const version = writtenVersion(kind, body);
    const writer = new Writer();
    writer.uvarint(FRAME_VERSION);
    writer.uvarint(schema.type);
    writer.uvarint(version);
    encodeTo(writer, schema, version, body);
    return { key: null, value: writer.toBuffer() };
  },

  /** Throws MalformedError, or its subclass NewerFormatError. */
  decode(record: LogRecord): MetadataRecord {
    const value = record.value ?? Buffer.alloc(0);
    const reader = new Reader(value);
    const [frameVersion, type, version] = [reader.uvarint(), reader.uvarint(), reader.uvarint()];
    if (frameVersion < FRAME_VERSION) throw new MalformedError(`a record has frame version ${frameVersion}`);
    if (frameVersion > FRAME_VERSION)
      throw new NewerFormatError(`a record has frame version ${frameVersion}`);
    const schema = SCHEMAS_BY_TYPE.get(type);
    if (!schema) throw new NewerFormatError(`a record has the unknown type ${type}`);
    if (version > schema.maxVersion) throw new NewerFormatError(`a ${schema.name} has version ${version}`);
    if (!(schema.name in schemas)) return { kind: 'carried', body: Buffer.from(value) };
    return { kind: schema.name, body: decode(schema, version, reader) } as MetadataRecord;
  },
};
