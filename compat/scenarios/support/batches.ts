import { compress, type Compression } from '../../../src/protocol/compression/index.ts';
import { batchesIn, RecordBatch } from '../../../src/protocol/records/batch.ts';
import { type BatchOptions, buildBatch } from '../../../src/protocol/records/builder.ts';
import {
  At,
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  CODEC_IDS,
} from '../../../src/protocol/records/layout.ts';

/** A fixed time, years back, so that it is the same on every broker and is never masked as the present. */
export const T0 = 1_700_000_000_000;

export const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'] as const;

export interface Item {
  key?: string | Buffer | null;
  value?: string | Buffer | null;
  timestamp?: number | bigint;
  headers?: { key: string; value: Buffer | null }[];
}

function toBytes(content: string | Buffer | null): Buffer | null {
  return typeof content === 'string' ? Buffer.from(content) : content;
}

/** A string stands for a record with that value. */
export function batch(items: readonly (string | Item)[], options: Partial<BatchOptions> = {}): Buffer {
  const records = items.map((item) => {
    const { key = null, value = 'v', ...rest }: Item = typeof item === 'string' ? { value: item } : item;
    return { key: toBytes(key), value: toBytes(value), ...rest };
  });
  return buildBatch(records, { timestamp: T0, ...options }).bytes;
}

/** Builds a batch with one record for each timestamp, given in milliseconds after T0. */
export function timed(offsetsMs: readonly number[], compression: Compression = 'none'): Buffer {
  const items = offsetsMs.map((offsetMs) => ({ timestamp: T0 + offsetMs }));
  return batch(items, { compression });
}

/** Returns an edited copy with a correct length and CRC, so that the edit is the batch's only fault. */
export function edited(bytes: Buffer, edit: (copy: Buffer) => unknown = () => {}): Buffer {
  const copy = Buffer.from(bytes);
  edit(copy);
  copy.writeInt32BE(copy.length - BATCH_PREFIX_BYTES, At.length);
  new RecordBatch(copy).seal();
  return copy;
}

/** Takes an uncompressed batch, compresses its records with `pack`, and declares the result as `codec`. */
export function repacked(
  plain: Buffer,
  codec: Compression,
  pack = (records: Buffer): Buffer => compress(codec, records),
): Buffer {
  const joined = Buffer.concat([
    plain.subarray(0, BATCH_HEADER_BYTES),
    pack(plain.subarray(BATCH_HEADER_BYTES)),
  ]);
  return edited(joined, (copy) => copy.writeInt16BE(CODEC_IDS.indexOf(codec), At.attributes));
}

/** A batch of exactly that size, for sizes around 1 MiB. */
export function batchOfSize(sizeBytes: number): Buffer {
  const overheadBytes = batch([{ value: Buffer.alloc(sizeBytes) }]).length - sizeBytes;
  const first = batch([{ value: Buffer.alloc(sizeBytes - overheadBytes) }]);
  // The varints of the lengths may have shrunk.
  return batch([{ value: Buffer.alloc(2 * sizeBytes - overheadBytes - first.length) }]);
}

export function batchesOf({ records }: { records: Buffer | null }): RecordBatch[] {
  return [...batchesIn(records ?? Buffer.alloc(0))];
}

export function baseOffsetsOf(partition: { records: Buffer | null }): number[] {
  return batchesOf(partition).map(({ baseOffset }) => baseOffset);
}

export function valuesOf(partition: { records: Buffer | null }): string[] {
  return batchesOf(partition).flatMap((one) => [...one.records()].map(({ value }) => String(value)));
}
