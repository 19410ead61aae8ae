const SMALLEST_BITS = 16;
const LARGEST_BITS = 21;
const KEPT_PER_SIZE = 4;

/** Large buffers for reuse. A fresh one costs page faults and collections: about twice the CPU per byte moved. */
export class BufferPool {
  /** By the power of two of their size. */
  readonly #free: Buffer[][] = [];

  /** Holds at least that many bytes, of old content. */
  take(byteCount: number): Buffer {
    const bits = Math.max(SMALLEST_BITS, Math.ceil(Math.log2(byteCount)));
    if (bits > LARGEST_BITS) return Buffer.allocUnsafeSlow(byteCount);
    return this.#free[bits]?.pop() ?? Buffer.allocUnsafeSlow(2 ** bits);
  }

  give(buffer: Buffer): void {
    if (buffer.length > 2 ** LARGEST_BITS) return;
    const free = (this.#free[Math.log2(buffer.length)] ??= []);
    if (free.length < KEPT_PER_SIZE) free.push(buffer);
  }
}
