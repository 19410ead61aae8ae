import { once } from '../../host/addon.ts';
import { DecompressionLimitError } from './codec.ts';

const REUSED_BYTES = 4 * 1024 * 1024;

/**
 * All streams share this output buffer. Newly allocated memory causes a page fault for every 4 KiB, and those faults
 * cost more than copying the data.
 */
const reused = once(() => Buffer.allocUnsafeSlow(REUSED_BYTES));

/** Collects the decompressed blocks of one snappy or LZ4 stream, up to a limit on their total size. */
export class DecompressedBlocks {
  readonly #maxBytes: number;
  #bytes: Buffer | undefined;
  #length = 0;
  /** While this is false, `#bytes` is the first block itself, which has not been copied. */
  #isJoined = false;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Throws DecompressionLimitError if a block of this size would exceed the limit. */
  expect(blockBytes: number): void {
    if (this.#length + blockBytes > this.#maxBytes) throw new DecompressionLimitError(this.#maxBytes);
  }

  add(block: Buffer): void {
    this.expect(block.length);
    if (this.#bytes === undefined) this.#bytes = block;
    else this.#roomFor(this.#bytes, this.#length + block.length).set(block, this.#length);
    this.#length += block.length;
  }

  /** Returns all blocks as one buffer, which is valid only until the next stream is decompressed. */
  joined(): Buffer {
    return this.#bytes?.subarray(0, this.#length) ?? Buffer.alloc(0);
  }

  #roomFor(current: Buffer, neededBytes: number): Buffer {
    if (this.#isJoined && neededBytes <= current.length) return current;
    const larger =
      neededBytes <= REUSED_BYTES
        ? reused()
        : Buffer.allocUnsafeSlow(Math.min(4 * neededBytes, this.#maxBytes));
    current.copy(larger, 0, 0, this.#length);
    this.#isJoined = true;
    return (this.#bytes = larger);
  }
}
