import { InflationLimitError } from './codec.ts';
import { gzip } from './gzip.ts';
import { lz4 } from './lz4.ts';
import { snappy } from './snappy.ts';
import { zstd } from './zstd.ts';

export { InflationLimitError };

export type Compression = 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd';

/** The most that any batch, also a stored one, may inflate to. A batch is inflated whole, so this bounds our memory. */
export const MAX_INFLATED_BYTES = 256 * 1024 * 1024;

const CODECS = { gzip, snappy, lz4, zstd } as const;

/** Frames the result as Kafka's broker does. Only gzip and zstd have levels. */
export function compress(codec: Compression, bytes: Buffer, level?: number): Buffer {
  return codec === 'none' ? bytes : CODECS[codec].compress(bytes, level);
}

/**
 * Throws MalformedError for bad bytes, its subclass InflationLimitError past `maxBytes`, and
 * KafkaError if the codec's library cannot load. With `none`, returns `bytes` themselves.
 */
export function decompress(codec: Compression, bytes: Buffer, maxBytes: number): Buffer {
  const inflated = decompressBorrowed(codec, bytes, maxBytes);
  return codec === 'none' ? inflated : Buffer.from(inflated);
}

/** `decompress` without its copy: the result is valid only until the next call into this folder. */
export function decompressBorrowed(codec: Compression, bytes: Buffer, maxBytes: number): Buffer {
  return codec === 'none' ? bytes : CODECS[codec].inflate(bytes, maxBytes);
}
