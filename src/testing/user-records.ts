/** Converts between the records that the test kit's users write and read, and the records that the broker stores. */
import { isUtf8 } from 'node:buffer';
import { badOption, objectEntries, knownFields, wholeNumber, wrongType } from '../config/argument-checks.ts';
import { quote } from '../host/wording.ts';
import type { LogRecord, RecordHeader } from '../protocol/records/batch.ts';
import { headersByName, inHeaderOrder } from '../protocol/records/headers.ts';
import type { RecordToAppend } from '../admin/local/produce.ts';
import type { Field, SchemaName } from '../schemas/framing.ts';
import type { EncodeOptions } from '../schemas/serde.ts';
import { type ChosenSchemas, copyValue } from './schema-arguments.ts';
import type { ContentFormat, StoredRecord } from './types.ts';

export type Encoding = 'utf8' | 'buffer';
export type UserRecord = StoredRecord<string | Buffer>;

/** The last five are accepted so that the result of `records()` or `take()` can be produced again. */
const FIELD_NAMES = [
  'key',
  'value',
  'headers',
  'partition',
  'timestamp',
  'topic',
  'offset',
  'keyFormat',
  'valueFormat',
  'deliveryCount',
];

/** A key or a value that has yet to be encoded. */
export interface Unencoded {
  readonly field: Field;
  readonly value: unknown;
  /** The call's options, or else how the record was decoded when it was read. */
  readonly by: EncodeOptions | 'json' | { name: SchemaName; subject: string; message: string | undefined };
}

export interface PendingRecord extends RecordToAppend {
  /** The record has null in place of these. */
  readonly unencoded: readonly Unencoded[];
}

/**
 * The format of a decoded key or value keeps the stored bytes under this name. Encoding the value anew could give other
 * bytes, and a key with other bytes is another key to the partitioner and to compaction.
 */
export const ORIGINAL = Symbol('original');

/** Under this name, a record from the HTTP API lists its headers' names in their order. */
export const HEADER_ORDER = Symbol('headerOrder');

export interface Original {
  readonly bytes: Buffer;
  /** The header that names the schema, if one did. */
  readonly header: RecordHeader | undefined;
  isUnchanged(value: unknown): boolean;
}

type KeptFormat = Partial<ContentFormat> & { [ORIGINAL]?: Original };

const isStorable = (content: unknown): content is string | ArrayBufferView =>
  typeof content === 'string' || ArrayBuffer.isView(content);

/** Returns a copy, because the caller may reuse its buffer before the queued `produce` call runs. */
function copyBytes(what: string, content: unknown, option?: string): Buffer | null {
  if (content === null || content === undefined) return null;
  if (!isStorable(content)) {
    const alternative = option ? `, or name a schema with the ${option} option` : '';
    throw wrongType(what, content, `a string, such as JSON.stringify gives, a Buffer or null${alternative}`);
  }
  if (typeof content === 'string') return Buffer.from(content);
  return Buffer.from(new Uint8Array(content.buffer, content.byteOffset, content.byteLength));
}

/** Says how to encode the changed key or value of a decoded record. `subject` chooses the context of its schema id. */
function encodingOf(format: KeptFormat, content: unknown, subject: string): Unencoded['by'] | undefined {
  const { type, schemaId, schemaGuid, message } = format;
  if (type === 'bytes') return undefined;
  if (typeof schemaGuid === 'string') return { name: { schemaGuid }, subject, message };
  if (typeof schemaId === 'number') return { name: { schemaId }, subject, message };
  return type === 'json' && !isStorable(content) ? 'json' : undefined;
}

function parseRecord(record: unknown, index: number, topic: string, chosen: ChosenSchemas): PendingRecord {
  const owner = `Record ${index}`;
  const of = (field: string): string => `The ${field} of record ${index}`;
  const fields = knownFields(
    owner,
    objectEntries(owner, record, "an object such as { value: 'paid' }"),
    FIELD_NAMES,
  );
  if (fields.value === undefined)
    throw badOption(`${owner} has no value; pass one, or null for a tombstone.`);
  const given = objectEntries(of('headers field'), fields.headers, 'an object by name').flatMap(
    ([key, values]) =>
      [values].flat().map((value) => ({ key, value: copyBytes(of(`header ${quote(key)}`), value) })),
  );
  const order = (record as { [HEADER_ORDER]?: string[] })[HEADER_ORDER];
  const headers = order ? inHeaderOrder(given, order) : given;
  const unencoded: Unencoded[] = [];

  function readContent(field: Field): Buffer | null {
    const content = fields[field] ?? null;
    if (content === null) return null;
    const format = (fields[`${field}Format`] ?? {}) as KeptFormat;
    const original = chosen[field] ? undefined : format[ORIGINAL];
    if (original?.isUnchanged(content)) {
      const { header, bytes } = original;
      if (header && !headers.some(({ key }) => key === header.key)) headers.push(header);
      return bytes;
    }
    const origin = typeof fields.topic === 'string' ? fields.topic : topic;
    const by = chosen[field] ?? encodingOf(format, content, `${origin}-${field}`);
    if (!by) return copyBytes(of(field), content, field === 'key' ? 'keySubject' : 'subject');
    unencoded.push({ field, value: copyValue(of(field), content), by });
    return null;
  }

  const key = readContent('key');
  const partition = wholeNumber(of('partition'), fields.partition, 0);
  // A record that was read from another topic goes to the partition of its key, whichever partition it was in
  // there.
  const isFromOtherTopic = fields.topic !== undefined && fields.topic !== topic;
  return {
    key,
    value: readContent('value'),
    headers,
    partition: (fields.key ?? null) !== null && isFromOtherTopic ? undefined : partition,
    timestamp: wholeNumber(of('timestamp'), fields.timestamp, -1),
    unencoded,
  };
}

export function parseRecords(records: unknown, topic: string, chosen: ChosenSchemas = {}): PendingRecord[] {
  if (!Array.isArray(records))
    throw wrongType('The list of records', records, "an array such as [{ value: 'paid' }]");
  return Array.from(records, (record, index) => parseRecord(record, index, topic, chosen));
}

export const needsEncoding = (records: readonly PendingRecord[]): boolean =>
  records.some(({ unencoded }) => unencoded.length > 0);

/** Bytes that are not UTF-8 stay a Buffer, because decoding would change them. The result is a copy. */
export const textOrBytes = (bytes: Buffer | null): string | Buffer | null =>
  bytes && (isUtf8(bytes) ? bytes.toString() : Buffer.from(bytes));

export const headerList = <Value>({ headers }: StoredRecord<Value>): { key: string; value: Value | null }[] =>
  Object.entries(headers).flatMap(([key, values]) =>
    (Array.isArray(values) ? values : [values]).map((value) => ({ key, value })),
  );

/** Converts a record that was read as Buffers to what the encoding `utf8` gives. */
export function withText<Record extends UserRecord>(record: Record): Record {
  const { key, value } = record as StoredRecord<Buffer>;
  const headers = headersByName(headerList(record as StoredRecord<Buffer>), textOrBytes);
  return { ...record, key: textOrBytes(key), value: textOrBytes(value), headers };
}

/** Returns a record for the user, which shares no memory with the log. */
export function toUserRecord(
  topic: string,
  partition: number,
  record: LogRecord,
  encoding: Encoding,
): UserRecord {
  const convert = encoding === 'buffer' ? (bytes: Buffer | null) => bytes && Buffer.from(bytes) : textOrBytes;
  return {
    topic,
    partition,
    offset: record.offset,
    timestamp: Number(record.timestamp),
    key: convert(record.key),
    value: convert(record.value),
    headers: headersByName(record.headers, convert),
  };
}
