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
import * as schemas from '../protocol/messages/metadata-records.ts';
import type { LogRecord } from '../protocol/records/batch.ts';
import type { NewRecord } from '../protocol/records/builder.ts';
import type { Uuid } from '../protocol/uuid.ts';

export const METADATA_TOPIC_ID: Uuid = 'AAAAAAAAAAAAAAAAAAAAAQ';

/** 3.9-IV0: the newest `metadata.version` that Kafka 3.9 boots on. Later releases boot on it too. */
export const METADATA_VERSION = 21;

const FRAME_VERSION = 1;

type Kind = keyof typeof schemas;
type Body<K extends Kind> = (typeof schemas)[K] extends StoredSchema<infer T> ? T : never;

export type MetadataRecord = { [K in Kind]: { readonly kind: K; readonly body: Body<K> } }[Kind];

/** The versions that go with METADATA_VERSION. Every later level reads them. */
function writtenVersion(kind: Kind, body: object): number {
  if (kind === 'RegisterBrokerRecord') return 3;
  if (kind !== 'PartitionRecord' && kind !== 'PartitionChangeRecord') return 0;
  // Only a log of a later level has eligible leaders, and then they are kept up.
  return (body as { eligibleLeaderReplicas?: unknown }).eligibleLeaderReplicas ? 2 : 1;
}

/** Gives the record just as a reader of the log will see it, defaults included. */
export function metadataRecord<K extends Kind>(kind: K, body: Init<Body<K>> & object): MetadataRecord {
  const schema: StoredSchema<unknown> = schemas[kind];
  const version = writtenVersion(kind, body);
  return { kind, body: decode(schema, version, encode(schema, version, body)) } as MetadataRecord;
}

const SCHEMAS_BY_TYPE = new Map<number, StoredSchema<unknown>>(
  Object.values(schemas).map((schema) => [schema.type, schema]),
);

export const metadataFormat = {
  encode({ kind, body }: MetadataRecord): NewRecord {
    const schema: StoredSchema<unknown> = schemas[kind];
    const version = writtenVersion(kind, body);
    const writer = new Writer();
    writer.uvarint(FRAME_VERSION);
    writer.uvarint(schema.type);
    writer.uvarint(version);
    encodeTo(writer, schema, version, body);
    return { key: null, value: writer.toBuffer() };
  },

  decode({ value }: LogRecord): MetadataRecord | undefined {
    const reader = new Reader(value ?? Buffer.alloc(0));
    const frameVersion = reader.uvarint();
    if (frameVersion !== FRAME_VERSION)
      throw new MalformedError(`a metadata record has frame ${frameVersion}`);
    const schema = SCHEMAS_BY_TYPE.get(reader.uvarint());
    return (
      schema && ({ kind: schema.name, body: decode(schema, reader.uvarint(), reader) } as MetadataRecord)
    );
  },
};
