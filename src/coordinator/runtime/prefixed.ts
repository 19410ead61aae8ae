/** A coordinator's stored key starts with an i16 type, and its value with an i16 version. */
import { decode, encodeTo } from '../../protocol/codec/codec.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import type { Init, Schema } from '../../protocol/codec/schema.ts';
import { Writer } from '../../protocol/codec/writer.ts';

export function prefixed<T>(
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

export function decodeValue<T>(schema: Schema<T>, bytes: Buffer | null): T | null {
  if (bytes === null) return null;
  const reader = new Reader(bytes);
  return decode(schema, reader.int16(), reader);
}

/** A stored time. The largest int64 would round up to a number that cannot be written again. */
export function timeOf(storedMs: bigint): number {
  return Math.min(Number(storedMs), Number.MAX_SAFE_INTEGER);
}
