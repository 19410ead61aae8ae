/** Records as users write and read them. */
import { isUtf8 } from 'node:buffer';
import { badOption, entriesOf, knownFields, wholeNumber, wrongType } from '../config/shapes.ts';
import { quote } from '../host/wording.ts';
import type { LogRecord } from '../protocol/records/batch.ts';
import { headersByName } from '../protocol/records/headers.ts';
import type { NewMessage } from '../admin/produce.ts';
import type { StoredRecord } from './types.ts';

export const ENCODINGS = ['utf8', 'buffer'] as const;
export type Encoding = (typeof ENCODINGS)[number];
export type ShownRecord = StoredRecord<string | Buffer>;

/** With `topic` and `offset`, what `records()` gave can be produced again. */
const FIELD_NAMES = ['key', 'value', 'headers', 'partition', 'timestamp', 'topic', 'offset'];

/** A copy, since the caller may reuse its buffer before our turn comes. */
function bytesOf(what: string, content: unknown): Buffer | null {
  if (content === null || content === undefined) return null;
  if (typeof content === 'string') return Buffer.from(content);
  if (!ArrayBuffer.isView(content))
    throw wrongType(what, content, 'a string, such as JSON.stringify gives, a Buffer or null');
  return Buffer.from(new Uint8Array(content.buffer, content.byteOffset, content.byteLength));
}

function messageOf(record: unknown, index: number, topic: string): NewMessage {
  const owner = `Record ${index}`;
  const of = (field: string): string => `The ${field} of record ${index}`;
  const fields = knownFields(
    owner,
    entriesOf(owner, record, "an object such as { value: 'paid' }"),
    FIELD_NAMES,
  );
  if (fields.value === undefined)
    throw badOption(`${owner} has no value; pass one, or null for a tombstone.`);
  const headers = entriesOf(of('headers field'), fields.headers, 'an object by name').flatMap(
    ([key, values]) =>
      [values].flat().map((value) => ({ key, value: bytesOf(of(`header ${quote(key)}`), value) })),
  );
  const key = bytesOf(of('key'), fields.key);
  const partition = wholeNumber(of('partition'), fields.partition, 0);
  // Its partition in the topic that it was read from says nothing of where its key belongs in this one.
  const isFromOtherTopic = fields.topic !== undefined && fields.topic !== topic;
  return {
    key,
    value: bytesOf(of('value'), fields.value),
    headers,
    partition: key && isFromOtherTopic ? undefined : partition,
    timestamp: wholeNumber(of('timestamp'), fields.timestamp, -1),
  };
}

export function messagesOf(records: unknown, topic: string): NewMessage[] {
  if (!Array.isArray(records))
    throw wrongType('The list of records', records, "an array such as [{ value: 'paid' }]");
  return Array.from(records, (record, index) => messageOf(record, index, topic));
}

/** It keeps nothing of the record's buffers. Bytes that are not UTF-8 stay bytes, since decoding would change them. */
export function shown(topic: string, partition: number, record: LogRecord, encoding: Encoding): ShownRecord {
  const show = (bytes: Buffer | null): string | Buffer | null =>
    bytes && (encoding === 'buffer' || !isUtf8(bytes) ? Buffer.from(bytes) : bytes.toString());
  return {
    topic,
    partition,
    offset: record.offset,
    timestamp: Number(record.timestamp),
    key: show(record.key),
    value: show(record.value),
    headers: headersByName(record.headers, show),
  };
}
