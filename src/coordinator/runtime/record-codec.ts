/** In a coordinator's log, a record's key starts with an i16 record type, and its value starts with an i16 version. */
import { decode, encodeTo } from '../../protocol/codec/codec.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import type { Init, Schema } from '../../protocol/codec/schema.ts';
import { Writer } from '../../protocol/codec/writer.ts';

/** Encodes `fields` behind an i16 `prefix`, which is the record type for a key and the version for a value. */
export function encodeWithPrefix<T>(
  prefix: number,
  schema: Schema<T>,
  version: number,
  fields: Init<NoInfer<T>>,
): Buffer {
  const writer = new Writer();
  writer.int16(prefix);
  encodeTo(writer, schema, version, fields);
  return writer.toBuffer();
}

/** Decodes a value at the version that its prefix names. Returns null for a tombstone. */
export function decodeValue<T>(schema: Schema<T>, bytes: Buffer | null): T | null {
  if (bytes === null) return null;
  const reader = new Reader(bytes);
  return decode(schema, reader.int16(), reader);
}

/**
 * Converts a stored timestamp to a number. It is capped, because the largest int64 would round up to a number that
 * cannot be encoded again.
 */
export function timestampToNumber(storedMs: bigint): number {
  return Math.min(Number(storedMs), Number.MAX_SAFE_INTEGER);
}
