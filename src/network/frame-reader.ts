import type { BufferPool } from '../host/buffer-pool.ts';
import { MalformedError } from '../protocol/errors.ts';
import { SIZE_BYTES } from '../protocol/frames.ts';

/** A read may run this far past the frame that it completes. What it brings of the next may have to be moved. */
const READ_AHEAD_BYTES = 64 * 1024;
/** Room for a larger frame is made as its bytes arrive, not on the strength of its declared size. */
const TRUSTED_BYTES = 1024 * 1024;

export interface FrameLimit {
  readonly bytes: number;
  /** The setting that it comes from. */
  readonly setting: string;
}

/**
 * Cuts a connection's bytes into frames. All connections of a broker read into one shared buffer; a connection takes
 * a buffer of its own only while it has bytes left over from a read.
 */
export class FrameReader {
  readonly #shared: Buffer;
  readonly #pool: BufferPool;
  readonly #usualLimit: FrameLimit;
  #limit: FrameLimit;
  #buffer: Buffer;
  #start = 0;
  #end = 0;

  constructor(shared: Buffer, pool: BufferPool, maxFrameBytes: number) {
    this.#shared = shared;
    this.#pool = pool;
    this.#usualLimit = { bytes: maxFrameBytes, setting: 'socket.request.max.bytes' };
    this.#limit = this.#usualLimit;
    this.#buffer = shared;
  }

  get unreadBytes(): number {
    return this.#end - this.#start;
  }

  /** It can only tighten the usual limit. Undefined goes back to that. */
  limit(limit: FrameLimit | undefined): void {
    this.#limit = limit && limit.bytes < this.#usualLimit.bytes ? limit : this.#usualLimit;
  }

  /** Where the next read goes. Call it before another connection reads: it clears out of the shared buffer. */
  room(): Buffer {
    const { unreadBytes } = this;
    if (unreadBytes === 0) {
      this.#moveTo(this.#shared);
      return this.#shared;
    }
    const missingBytes = unreadBytes < SIZE_BYTES ? 0 : SIZE_BYTES + this.#declaredBytes() - unreadBytes;
    const wantedBytes =
      missingBytes > 0 ? Math.min(missingBytes, Math.max(TRUSTED_BYTES, unreadBytes)) : SIZE_BYTES;
    const freeBytes = this.#buffer === this.#shared ? 0 : this.#buffer.length - this.#end;
    // A few bytes of the next frame must not pin the buffer of a huge one.
    const isMostlySpent = this.#start > Math.max(2 * TRUSTED_BYTES, unreadBytes);
    if (isMostlySpent || freeBytes < Math.min(wantedBytes, TRUSTED_BYTES))
      this.#moveTo(this.#pool.take(unreadBytes + wantedBytes));
    return this.#buffer.subarray(this.#end, this.#end + wantedBytes + READ_AHEAD_BYTES);
  }

  received(byteCount: number): void {
    this.#end += byteCount;
  }

  /** The next whole frame, less its size. It is a view, good until `room` is called. Throws MalformedError. */
  next(): Buffer | undefined {
    if (this.unreadBytes < SIZE_BYTES) return undefined;
    const frameBytes = this.#declaredBytes();
    if (frameBytes < 0 || frameBytes > this.#limit.bytes) {
      throw new MalformedError(
        `a frame declares ${frameBytes} bytes, and ${this.#limit.setting} is ${this.#limit.bytes}; ` +
          'check that the client speaks the Kafka protocol, without TLS',
      );
    }
    if (this.unreadBytes < SIZE_BYTES + frameBytes) return undefined;
    this.#start += SIZE_BYTES + frameBytes;
    return this.#buffer.subarray(this.#start - frameBytes, this.#start);
  }

  #declaredBytes(): number {
    return this.#buffer.readInt32BE(this.#start);
  }

  #moveTo(buffer: Buffer): void {
    const old = this.#buffer;
    this.#end = this.#end === this.#start ? 0 : old.copy(buffer, 0, this.#start, this.#end);
    this.#start = 0;
    this.#buffer = buffer;
    if (old !== this.#shared) this.#pool.give(old);
  }
}
