import {
  type Compression,
  decompressBorrowed,
  InflationLimitError,
  MAX_INFLATED_BYTES,
} from '../compression/index.ts';

/** A client's batch may inflate to this, or to a multiple of `max.message.bytes` on a topic for large messages. */
export const PRODUCED_INFLATED_BYTES = 64 * 1024 * 1024;
const MESSAGE_MULTIPLE = 16;
/** zstd's, which is the highest: a block of 128 KiB in 4 bytes. */
const MAX_RATIO = 32 * 1024;

/** Inflates the batches of one request. They share an allowance, since nobody else is served until all are done. */
export class Inflation {
  #leftBytes = MAX_INFLATED_BYTES;

  /** As `decompressBorrowed`. */
  inflate(codec: Compression, payload: Buffer, maxMessageBytes: number): Buffer {
    if (codec === 'none') return payload;
    const batchBytes = Math.max(PRODUCED_INFLATED_BYTES, MESSAGE_MULTIPLE * maxMessageBytes);
    const maxBytes = Math.min(batchBytes, this.#leftBytes);
    try {
      if (maxBytes <= 0) throw new InflationLimitError(0);
      const inflated = decompressBorrowed(codec, payload, maxBytes);
      this.#leftBytes -= inflated.length;
      return inflated;
    } catch (error) {
      const isSpent = maxBytes < Math.min(batchBytes, MAX_INFLATED_BYTES);
      // A codec does not tell how far it came. Twice the most, because its garbage stays until the request is over.
      this.#leftBytes -= 2 * Math.max(0, Math.min(maxBytes, payload.length * MAX_RATIO));
      if (!isSpent || !(error instanceof InflationLimitError)) throw error;
      throw new InflationLimitError(MAX_INFLATED_BYTES, "The request's batches together");
    }
  }
}
