/**
 * How a record names its schema, as Confluent's serializers do it. The id is either in front of the key or the value,
 * or in the header `__key_schema_id` or `__value_schema_id`:
 *
 *     prefix    0 | id: int32      | path | data
 *     header    1 | GUID: 16 bytes | path            and the key or the value is the data alone
 *
 * Only Protobuf has a path, which says which message of the file was written. It is a count and that many indexes, all
 * as zigzag varints. This file imports no schema language, so that a reader can tell cheaply whether it needs one.
 */
import { RecordCursor, type RecordHeader } from '../protocol/records/cursor.ts';

export type Field = 'key' | 'value';

export const FRAMINGS = ['prefix', 'header'] as const;
export type Framing = (typeof FRAMINGS)[number];

export interface RecordContent {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly RecordHeader[];
}

/** Names a schema in one of two ways. */
export type SchemaName = { readonly schemaId: number } | { readonly schemaGuid: string };

export interface Frame {
  readonly framing: Framing;
  readonly name: SchemaName;
  /** The path and the data, as a codec takes them. */
  readonly payload: Buffer;
}

export const ID_HEADERS = { key: '__key_schema_id', value: '__value_schema_id' } as const;

const ID_MAGIC = 0;
const GUID_MAGIC = 1;
const ID_END = 5;
const GUID_END = 17;

/** Ids count from 1. So a small number in eight bytes, as Java writes a Long, is not taken for an id and a payload. */
const startsWithId = (bytes: Buffer): boolean =>
  bytes.length >= ID_END && bytes[0] === ID_MAGIC && bytes.readInt32BE(1) > 0;

const startsWithGuid = (bytes: Buffer): boolean => bytes.length >= GUID_END && bytes[0] === GUID_MAGIC;

/** Serializers add their header without removing an earlier one, so the last one counts. */
export function idHeader(headers: readonly RecordHeader[], field: Field): Buffer | undefined {
  const bytes = headers.findLast(({ key }) => key === ID_HEADERS[field])?.value;
  return bytes && (startsWithGuid(bytes) || startsWithId(bytes)) ? bytes : undefined;
}

/** Whether the key or the value may name a schema. Binary data can look the same by chance. */
export function looksFramed(record: RecordContent, field: Field): boolean {
  const bytes = record[field];
  return bytes !== null && (startsWithId(bytes) || idHeader(record.headers, field) !== undefined);
}

/** Whether any of a batch's uncompressed records may be framed. It is quicker than reading them. Throws MalformedError. */
export function mayHoldFrames(records: Buffer, count: number): boolean {
  if (records.includes('_schema_id')) return true;
  for (const cursor = new RecordCursor(records, count); cursor.next();)
    if (cursor.hasFieldStartingWith(ID_MAGIC, ID_END)) return true;
  return false;
}

/** Returns the ways in which the key or the value may be framed. The header comes first, as in Confluent's clients. */
export function readFrames(record: RecordContent, field: Field): Frame[] {
  const bytes = record[field];
  if (!bytes) return [];
  const frames: Frame[] = [];
  const header = idHeader(record.headers, field);
  if (header) {
    const isGuid = startsWithGuid(header);
    const uuid = (hex: string): string => hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    frames.push({
      framing: 'header',
      name: isGuid
        ? { schemaGuid: uuid(header.toString('hex', 1, GUID_END)) }
        : { schemaId: header.readInt32BE(1) },
      payload: Buffer.concat([header.subarray(isGuid ? GUID_END : ID_END), bytes]),
    });
  }
  if (startsWithId(bytes))
    frames.push({
      framing: 'prefix',
      name: { schemaId: bytes.readInt32BE(1) },
      payload: bytes.subarray(ID_END),
    });
  return frames;
}

/** Returns the size of the path at the start of a Protobuf payload that Ottla has encoded. */
function pathBytes(payload: Buffer): number {
  let position = 0;
  const readVarint = (): number => {
    let zigzag = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = payload[position++]!;
      zigzag |= (byte & 0x7f) << shift;
      if (byte < 0x80) return zigzag >>> 1;
    }
  };
  for (let left = readVarint(); left > 0; left--) readVarint();
  return position;
}

/** A key or a value as it is stored. `header` is the value of its id header, if the record needs one. */
export interface FramedContent {
  readonly bytes: Buffer;
  readonly header?: Buffer | undefined;
}

export function writeFrame({ framing, name, payload }: Frame, hasPath: boolean): FramedContent {
  let start: Buffer;
  if ('schemaGuid' in name) {
    start = Buffer.concat([Buffer.of(GUID_MAGIC), Buffer.from(name.schemaGuid.replaceAll('-', ''), 'hex')]);
  } else {
    start = Buffer.alloc(ID_END, ID_MAGIC);
    start.writeInt32BE(name.schemaId, 1);
  }
  if (framing === 'prefix') return { bytes: Buffer.concat([start, payload]) };
  const dataStart = hasPath ? pathBytes(payload) : 0;
  return {
    bytes: payload.subarray(dataStart),
    header: Buffer.concat([start, payload.subarray(0, dataStart)]),
  };
}

/**
 * Returns the headers for a record whose key or value was just encoded. An id header from an earlier encoding is
 * removed, because readers would believe it.
 */
export function withIdHeader(
  headers: readonly RecordHeader[],
  field: Field,
  { header }: FramedContent,
): RecordHeader[] {
  const others = headers.filter(({ key }) => key !== ID_HEADERS[field]);
  return header ? [...others, { key: ID_HEADERS[field], value: header }] : others;
}
