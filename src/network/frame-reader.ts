import type { BufferPool } from '../host/buffer-pool.ts';
import { SIZE_BYTES } from '../protocol/frames.ts';
import { UnreadableRequestError } from './events.ts';

/**
 * A read may go this far past the end of the current frame. The bytes of the next frame may have to be copied later.
 */
const READ_AHEAD_BYTES = 64 * 1024;
/** For a frame larger than this, the buffer grows as the bytes arrive, because the declared size may be false. */
const MAX_PREALLOCATED_BYTES = 1024 * 1024;
const HTTP_METHOD = /^(GET |PUT |POST|HEAD)$/;

export interface FrameLimit {
  readonly bytes: number;
  /** The name of the setting that the limit comes from, for the error message. */
  readonly setting: string;
}

/**
 * Splits a connection's bytes into size-prefixed frames, like Kafka's NetworkReceive. All the connections of a broker
 * read into one shared buffer. A connection takes its own buffer only while it has bytes left over from a read.
 */
export class FrameReader {
  readonly #shared: Buffer;
  readonly #pool: BufferPool;
  readonly #defaultLimit: FrameLimit;
  #limit: FrameLimit;
  #buffer: Buffer;
  #start = 0;
  #end = 0;

  constructor(shared: Buffer, pool: BufferPool, maxFrameBytes: number) {
    this.#shared = shared;
    this.#pool = pool;
    this.#defaultLimit = { bytes: maxFrameBytes, setting: 'socket.request.max.bytes' };
    this.#limit = this.#defaultLimit;
    this.#buffer = shared;
  }

  get unreadBytes(): number {
    return this.#end - this.#start;
  }

  /** Sets a limit that applies if it is below `socket.request.max.bytes`. Passing undefined removes it. */
  limit(limit: FrameLimit | undefined): void {
    this.#limit = limit && limit.bytes < this.#defaultLimit.bytes ? limit : this.#defaultLimit;
  }

  /**
   * Returns the buffer for the next read. It also moves any unread bytes out of the shared buffer, so it must be called
   * before another connection reads.
   */
  room(): Buffer {
    const { unreadBytes } = this;
    if (unreadBytes === 0) {
      this.#moveTo(this.#shared);
      return this.#shared;
    }
    const missingBytes = unreadBytes < SIZE_BYTES ? 0 : SIZE_BYTES + this.#declaredBytes() - unreadBytes;
    const wantedBytes =
      missingBytes > 0 ? Math.min(missingBytes, Math.max(MAX_PREALLOCATED_BYTES, unreadBytes)) : SIZE_BYTES;
    const freeBytes = this.#buffer === this.#shared ? 0 : this.#buffer.length - this.#end;
    // A few bytes of the next frame must not keep the buffer of a huge frame in memory.
    const isMostlySpent = this.#start > Math.max(2 * MAX_PREALLOCATED_BYTES, unreadBytes);
    if (isMostlySpent || freeBytes < Math.min(wantedBytes, MAX_PREALLOCATED_BYTES))
      this.#moveTo(this.#pool.take(unreadBytes + wantedBytes));
    return this.#buffer.subarray(this.#end, this.#end + wantedBytes + READ_AHEAD_BYTES);
  }

  received(byteCount: number): void {
    this.#end += byteCount;
  }

  /**
   * Returns the next complete frame without its size prefix, if there is one. The result is a view that is valid until
   * `room` is called. Throws MalformedError if the declared size is negative or above the limit.
   */
  next(): Buffer | undefined {
    if (this.unreadBytes < SIZE_BYTES) return undefined;
    const frameBytes = this.#declaredBytes();
    if (frameBytes < 0 || frameBytes > this.#limit.bytes) {
      throw new UnreadableRequestError(
        frameBytes < 0 ? 'MALFORMED_REQUEST' : 'REQUEST_TOO_LARGE',
        `a frame declares ${frameBytes} bytes, and ${this.#limit.setting} is ${this.#limit.bytes}; ` +
          (HTTP_METHOD.test(this.#buffer.toString('latin1', this.#start, this.#start + SIZE_BYTES))
            ? "this is an HTTP request, which belongs at the url in the broker's ready line"
            : 'check that the client speaks the Kafka protocol, without TLS'),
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
