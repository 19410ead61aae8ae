const SMALLEST_BITS = 16;
const LARGEST_BITS = 21;
const KEPT_PER_SIZE = 4;

/**
 * Keeps large buffers for reuse. New buffers cause page faults and garbage collection, which about doubles the CPU cost
 * per byte.
 */
export class BufferPool {
  /** The free buffers, indexed by the base-2 logarithm of their size. */
  readonly #free: Buffer[][] = [];

  /** Returns a buffer of at least `byteCount` bytes. It is not zeroed, and may hold old data. */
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
