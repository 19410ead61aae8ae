import {
  type Compression,
  decompressBorrowed,
  InflationLimitError,
  MAX_INFLATED_BYTES,
} from '../compression/index.ts';

/** A client's batch may inflate to this, or to a multiple of `max.message.bytes` on a topic for large messages. */
const BATCH_BYTES = 64 * 1024 * 1024;
const MESSAGE_MULTIPLE = 16;
const REQUEST_BYTES = 2 * BATCH_BYTES;
/** zstd's, which is the highest: a block of 128 KiB in 4 bytes. */
const MAX_RATIO = 32 * 1024;

/**
 * Inflates the batches of one request. They share an allowance, because until all are done nobody else is served and
 * the addons' garbage is not freed.
 */
export class Inflation {
  #spentBytes = 0;

  /** As `decompressBorrowed`. */
  inflate(codec: Compression, payload: Buffer, maxMessageBytes: number): Buffer {
    if (codec === 'none') return payload;
    const batchBytes = Math.min(
      MAX_INFLATED_BYTES,
      Math.max(BATCH_BYTES, MESSAGE_MULTIPLE * maxMessageBytes),
    );
    const requestBytes = Math.max(REQUEST_BYTES, batchBytes);
    const maxBytes = Math.max(0, Math.min(batchBytes, requestBytes - this.#spentBytes));
    try {
      if (maxBytes === 0) throw new InflationLimitError(0);
      const inflated = decompressBorrowed(codec, payload, maxBytes);
      this.#spentBytes += inflated.length;
      return inflated;
    } catch (error) {
      // A codec does not tell how far it came, so the most that it can have made counts.
      this.#spentBytes += Math.min(maxBytes, payload.length * MAX_RATIO);
      if (maxBytes === batchBytes || !(error instanceof InflationLimitError)) throw error;
      throw new InflationLimitError(requestBytes, "The request's batches together");
    }
  }
}
