/** A stored record as plain JSON, with exact bytes and numbers, and cut short if it is large. */
import { isUtf8 } from 'node:buffer';
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import { decodedLength, type DecodedParts, mayNameSchema, type RecordDecoding } from './record-decoding.ts';

/** Text if the bytes are UTF-8. */
export type Bytes = string | { base64: string } | null;
/** A number, or its digits if a JSON parser would round it. */
export type Int64 = number | string;

/**
 * `open` is a record of a transaction that has not ended. `damaged` stands for a whole batch that fails its CRC or cannot
 * be decoded.
 */
export const RECORD_KINDS = [
  'record',
  'aborted',
  'open',
  'commit-marker',
  'abort-marker',
  'damaged',
] as const;
export type RecordKind = (typeof RECORD_KINDS)[number];

export interface ShownRecord extends DecodedParts {
  partition: number;
  offset: number;
  kind: RecordKind;
  timestamp: Int64;
  timestampType: 'CreateTime' | 'LogAppendTime';
  producerId: Int64 | null;
  key: Bytes;
  value: Bytes;
  headers: { name: string; value: Bytes }[];
  /** The sizes and the count are those of the whole record, even if it is cut short. */
  keyBytes: number | null;
  valueBytes: number | null;
  headerCount: number;
  isTruncated: boolean;
}

/** What a header costs besides its name and value, so that a record cannot show a million empty ones. */
const HEADER_COST_BYTES = 24;
const RECORD_COST_BYTES = 200;

export function showInt64(value: bigint): Int64 {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function showBytes(bytes: Buffer | null, maxBytes: number): Bytes {
  if (!bytes) return null;
  let end = Math.min(bytes.length, maxBytes);
  if (!isUtf8(bytes)) return { base64: bytes.toString('base64', 0, end) };
  // Text is cut between characters.
  while (end > 0 && end < bytes.length && bytes[end]! >> 6 === 0b10) end--;
  return bytes.toString('utf8', 0, end);
}

/** Shows at most `maxBytes` each of the key, of the value, and of all the headers together. */
export function showRecord(
  partition: number,
  batch: RecordBatch,
  { offset, timestamp, key, value, headers: stored }: LogRecord,
  kind: RecordKind,
  maxBytes: number,
): ShownRecord {
  const headers: ShownRecord['headers'] = [];
  let leftBytes = maxBytes;
  for (const header of stored) {
    leftBytes -= HEADER_COST_BYTES + Buffer.byteLength(header.key);
    if (leftBytes < 0) break;
    headers.push({ name: header.key, value: showBytes(header.value, leftBytes) });
    leftBytes -= header.value?.length ?? 0;
  }
  const [keyBytes, valueBytes] = [key?.length ?? null, value?.length ?? null];
  return {
    partition,
    offset,
    kind,
    timestamp: showInt64(timestamp),
    timestampType: batch.isLogAppendTime ? 'LogAppendTime' : 'CreateTime',
    producerId: batch.hasProducerId ? showInt64(batch.producerId) : null,
    key: showBytes(key, maxBytes),
    value: showBytes(value, maxBytes),
    headers,
    keyBytes,
    valueBytes,
    headerCount: stored.length,
    isTruncated: leftBytes < 0 || Math.max(keyBytes ?? 0, valueBytes ?? 0) > maxBytes,
  };
}

/** Returns undefined at once if there is nothing to add, so that plain records cost no promise. */
export function addDecoded(
  shown: ShownRecord,
  record: LogRecord,
  decoding: RecordDecoding | undefined,
  maxLength: number,
): Promise<void> | undefined {
  // A marker's value begins with a zero byte too.
  if (!decoding || shown.kind.endsWith('-marker') || !mayNameSchema(record)) return undefined;
  return decoding.decode(record, maxLength).then((parts) => {
    Object.assign(shown, parts);
    shown.isTruncated ||= Boolean(parts.decodedKey?.isTruncated || parts.decodedValue?.isTruncated);
  });
}

/** Estimates the size of a shown record, for the limits of a page. */
export function shownSize(record: ShownRecord): number {
  const { key, value, headers } = record;
  const lengthOf = (bytes: Bytes): number => (typeof bytes === 'string' ? bytes : bytes?.base64)?.length ?? 0;
  return headers.reduce(
    (sum, header) => sum + HEADER_COST_BYTES + header.name.length + lengthOf(header.value),
    RECORD_COST_BYTES + lengthOf(key) + lengthOf(value) + decodedLength(record),
  );
}
