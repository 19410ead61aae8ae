/** Records as the test kit's routes send them. `connectBroker` uses this file too, so it must not import the framework. */
import { isUtf8 } from 'node:buffer';
import type { RecordToAppend } from '../admin/local/produce.ts';
import { headersByName } from '../protocol/records/headers.ts';
import type { StoredRecord } from '../testing/types.ts';
import type { UserRecord, Encoding } from '../testing/user-records.ts';

export type JsonBytes = string | { base64: string };
export type JsonRecord = StoredRecord<JsonBytes>;

/** Converts a record's key, its value and its headers' values. Null stays null. */
function mapContent<From, To>(record: StoredRecord<From>, convert: (content: From) => To): StoredRecord<To> {
  const one = (content: From | null): To | null => (content === null ? null : convert(content));
  const headers = Object.entries(record.headers).map(
    ([name, values]) => [name, Array.isArray(values) ? values.map(one) : one(values)] as const,
  );
  return { ...record, key: one(record.key), value: one(record.value), headers: Object.fromEntries(headers) };
}

function contentToJson(content: string | Buffer): JsonBytes {
  return typeof content === 'string' || isUtf8(content)
    ? content.toString()
    : { base64: content.toString('base64') };
}

export const recordToJson = (record: UserRecord): JsonRecord => mapContent(record, contentToJson);

export function recordFromJson(record: JsonRecord, encoding: Encoding): UserRecord {
  return mapContent<JsonBytes, string | Buffer>(record, (content) => {
    if (typeof content !== 'string') return Buffer.from(content.base64, 'base64');
    return encoding === 'buffer' ? Buffer.from(content) : content;
  });
}

export function newRecordToJson({ key, value, headers, partition, timestamp }: RecordToAppend): object {
  const convert = (bytes: Buffer | null): JsonBytes | null => bytes && contentToJson(bytes);
  return {
    key: convert(key),
    value: convert(value),
    headers: headersByName(headers, convert),
    partition,
    timestamp,
  };
}
