import {
  type Compression,
  decompressBorrowed,
  DecompressionLimitError,
  MAX_DECOMPRESSED_BYTES,
} from '../compression/index.ts';

/**
 * A produced batch may decompress to this size, or to `MESSAGE_MULTIPLE` times the topic's `max.message.bytes` if that
 * is more.
 */
const BATCH_BYTES = 64 * 1024 * 1024;
const MESSAGE_MULTIPLE = 16;
const REQUEST_BYTES = 2 * BATCH_BYTES;
/** The highest compression ratio of any codec. zstd can encode a block of 128 KiB in 4 bytes. */
const MAX_RATIO = 32 * 1024;

/**
 * Decompresses the batches of one Produce request under one shared limit. The limit is per request because, until all
 * its batches are done, no other client is served and the addons' buffers are not freed.
 */
export class DecompressionBudget {
  #spentBytes = 0;

  /** Like `decompressBorrowed`, this lends a shared buffer that is valid only until the next call to any codec. */
  inflate(codec: Compression, payload: Buffer, maxMessageBytes: number): Buffer {
    if (codec === 'none') return payload;
    const batchBytes = Math.min(
      MAX_DECOMPRESSED_BYTES,
      Math.max(BATCH_BYTES, MESSAGE_MULTIPLE * maxMessageBytes),
    );
    const requestBytes = Math.max(REQUEST_BYTES, batchBytes);
    const maxBytes = Math.max(0, Math.min(batchBytes, requestBytes - this.#spentBytes));
    try {
      if (maxBytes === 0) throw new DecompressionLimitError(0);
      const inflated = decompressBorrowed(codec, payload, maxBytes);
      this.#spentBytes += inflated.length;
      return inflated;
    } catch (error) {
      // A codec that fails does not report how much it produced, so the most that it could have produced is counted.
      this.#spentBytes += Math.min(maxBytes, payload.length * MAX_RATIO);
      if (maxBytes === batchBytes || !(error instanceof DecompressionLimitError)) throw error;
      throw new DecompressionLimitError(requestBytes, "The request's batches together");
    }
  }
}
