/** Converts between the records that the test kit's users write and read, and the records that the broker stores. */
import { isUtf8 } from 'node:buffer';
import { badOption, objectEntries, knownFields, wholeNumber, wrongType } from '../config/argument-checks.ts';
import { quote } from '../host/wording.ts';
import type { LogRecord } from '../protocol/records/batch.ts';
import { headersByName } from '../protocol/records/headers.ts';
import type { RecordToAppend } from '../admin/local/produce.ts';
import type { StoredRecord } from './types.ts';

export const ENCODINGS = ['utf8', 'buffer'] as const;
export type Encoding = (typeof ENCODINGS)[number];
export type DecodedRecord = StoredRecord<string | Buffer>;

/** `topic` and `offset` are accepted so that the result of `records()` can be produced again. */
const FIELD_NAMES = ['key', 'value', 'headers', 'partition', 'timestamp', 'topic', 'offset'];

/** Returns a copy, because the caller may reuse its buffer before the queued `produce` call runs. */
function copyBytes(what: string, content: unknown): Buffer | null {
  if (content === null || content === undefined) return null;
  if (typeof content === 'string') return Buffer.from(content);
  if (!ArrayBuffer.isView(content))
    throw wrongType(what, content, 'a string, such as JSON.stringify gives, a Buffer or null');
  return Buffer.from(new Uint8Array(content.buffer, content.byteOffset, content.byteLength));
}

function parseRecord(record: unknown, index: number, topic: string): RecordToAppend {
  const owner = `Record ${index}`;
  const of = (field: string): string => `The ${field} of record ${index}`;
  const fields = knownFields(
    owner,
    objectEntries(owner, record, "an object such as { value: 'paid' }"),
    FIELD_NAMES,
  );
  if (fields.value === undefined)
    throw badOption(`${owner} has no value; pass one, or null for a tombstone.`);
  const headers = objectEntries(of('headers field'), fields.headers, 'an object by name').flatMap(
    ([key, values]) =>
      [values].flat().map((value) => ({ key, value: copyBytes(of(`header ${quote(key)}`), value) })),
  );
  const key = copyBytes(of('key'), fields.key);
  const partition = wholeNumber(of('partition'), fields.partition, 0);
  // A record that was read from another topic goes to the partition of its key, whichever partition it was in
  // there.
  const isFromOtherTopic = fields.topic !== undefined && fields.topic !== topic;
  return {
    key,
    value: copyBytes(of('value'), fields.value),
    headers,
    partition: key && isFromOtherTopic ? undefined : partition,
    timestamp: wholeNumber(of('timestamp'), fields.timestamp, -1),
  };
}

export function parseRecords(records: unknown, topic: string): RecordToAppend[] {
  if (!Array.isArray(records))
    throw wrongType('The list of records', records, "an array such as [{ value: 'paid' }]");
  return Array.from(records, (record, index) => parseRecord(record, index, topic));
}

/**
 * Returns a record for the user, which shares no memory with the log. Bytes that are not UTF-8 stay a Buffer,
 * because decoding would change them.
 */
export function decodeRecord(
  topic: string,
  partition: number,
  record: LogRecord,
  encoding: Encoding,
): DecodedRecord {
  const decode = (bytes: Buffer | null): string | Buffer | null =>
    bytes && (encoding === 'buffer' || !isUtf8(bytes) ? Buffer.from(bytes) : bytes.toString());
  return {
    topic,
    partition,
    offset: record.offset,
    timestamp: Number(record.timestamp),
    key: decode(record.key),
    value: decode(record.value),
    headers: headersByName(record.headers, decode),
  };
}
