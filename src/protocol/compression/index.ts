import { DecompressionLimitError } from './codec.ts';
import { gzip } from './gzip.ts';
import { lz4 } from './lz4.ts';
import { snappy } from './snappy.ts';
import { zstd } from './zstd.ts';

export { DecompressionLimitError };

export type Compression = 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd';

/**
 * The limit on the decompressed size of any batch, including a stored one. A batch is decompressed in one piece, so
 * this bounds the memory that it takes.
 */
export const MAX_DECOMPRESSED_BYTES = 256 * 1024 * 1024;

const CODECS = { gzip, snappy, lz4, zstd } as const;

/** Compresses with the same framing as Kafka's broker. `level` applies only to gzip and zstd. */
export function compress(codec: Compression, bytes: Buffer, level?: number): Buffer {
  return codec === 'none' ? bytes : CODECS[codec].compress(bytes, level);
}

/**
 * Throws MalformedError for invalid data, its subclass DecompressionLimitError if the result would exceed `maxBytes`,
 * and KafkaError if the codec's library cannot be loaded. For the codec `none`, the result is `bytes` itself.
 */
export function decompress(codec: Compression, bytes: Buffer, maxBytes: number): Buffer {
  const inflated = decompressBorrowed(codec, bytes, maxBytes);
  return codec === 'none' ? inflated : Buffer.from(inflated);
}

/**
 * Works like `decompress`, but lends a shared buffer in place of a copy. The result is valid only until the next call
 * to any codec, so it must not be kept across an await.
 */
export function decompressBorrowed(codec: Compression, bytes: Buffer, maxBytes: number): Buffer {
  return codec === 'none' ? bytes : CODECS[codec].inflate(bytes, maxBytes);
}
