import fs from 'node:fs';
import type net from 'node:net';
import type { BufferPool } from './buffer-pool.ts';
import { type Chunk, copyChunk, isFileRange } from './disk.ts';
import { systemErrorCode } from './errors.ts';
import type { Sendfile } from './sendfile.ts';
import { descriptorOf } from './socket-input.ts';

/** `writeSync` is captured at import, so that a user's test that stubs it later does not swallow the responses. */
const { writeSync } = fs;

/** Below this size, one write of the header and records together costs less than a write plus a sendfile. */
const SENDFILE_MIN_BYTES = 128 * 1024;
/** The largest single write. It limits the file data that is held in memory for a client that stops reading. */
const WRITE_BYTES = 512 * 1024;
/**
 * When sendfile finds the socket full, this many bytes are written through Node's stream, because only such a write
 * gets a callback when the socket has room again.
 */
const PROBE_BYTES = 64 * 1024;

function slice(chunk: Chunk, start: number, end: number): Chunk {
  if (!isFileRange(chunk)) return chunk.subarray(start, end);
  return { source: chunk.source, position: chunk.position + start, length: end - start };
}

/**
 * Sends chunks in order, and combines many into one write. A file range is read only when the socket has room for it.
 */
export class SocketOutput {
  readonly #socket: net.Socket;
  readonly #pool: BufferPool;
  readonly #loadSendfile: () => Sendfile | undefined;
  readonly #onDrained: () => void;
  readonly #queue: Chunk[] = [];
  /** The index of the first unsent chunk in the queue. */
  #head = 0;
  #queuedBytes = 0;
  /**
   * The total size of the buffers that were queued since everything was last sent. Buffers count in full, because the
   * unsent part of a buffer keeps the whole buffer in memory.
   */
  #bufferBytes = 0;
  /** Whether Node holds a write that the kernel has not fully taken. `#pendingBuffer` is that write's pooled buffer. */
  #isWaiting = false;
  #pendingBuffer: Buffer | undefined;

  constructor(
    socket: net.Socket,
    pool: BufferPool,
    loadSendfile: () => Sendfile | undefined,
    onDrained: () => void,
  ) {
    this.#socket = socket;
    this.#pool = pool;
    this.#loadSendfile = loadSendfile;
    this.#onDrained = onDrained;
  }

  /** Whether the socket is full. The caller should then send nothing more until `onDrained` is called. */
  get isBackedUp(): boolean {
    return this.#isWaiting && !this.#socket.destroyed;
  }

  /** The memory that unsent responses take. File ranges take none. */
  get heldBytes(): number {
    return this.isBackedUp ? this.#bufferBytes + (this.#pendingBuffer?.length ?? 0) : 0;
  }

  /** Queues the chunks. They are sent at the next `flush`, or as soon as `WRITE_BYTES` are queued. */
  send(chunks: readonly Chunk[]): void {
    if (!this.#socket.writable) return;
    if (this.#queuedBytes === 0 && !this.#isWaiting) this.#bufferBytes = 0;
    for (const chunk of chunks) {
      if (chunk.length === 0) continue;
      if (!isFileRange(chunk)) this.#bufferBytes += chunk.length;
      this.#queue.push(chunk);
      this.#queuedBytes += chunk.length;
    }
    if (this.#queuedBytes >= WRITE_BYTES) this.flush();
  }

  flush(): void {
    try {
      while (this.#queuedBytes > 0 && !this.#isWaiting && this.#socket.writable) this.#sendSome();
    } catch (error) {
      if (systemErrorCode(error) === undefined) throw error;
      // The response's size is already fixed, so if a file is gone the connection has to close. The client then
      // retries.
      this.#socket.destroy(error as Error);
    }
  }

  #sendSome(): void {
    const first = this.#queue[this.#head] as Chunk;
    const sendfile = this.#sendfileFor(first);
    if (sendfile) {
      const sentBytes = Math.max(0, sendfile());
      this.#consume(sentBytes);
      if (sentBytes < first.length) this.#writeCombined(Math.min(PROBE_BYTES, this.#queuedBytes));
    } else if (!isFileRange(first) && first.length === this.#queuedBytes) {
      this.#consume(first.length);
      this.#write(first, undefined);
    } else {
      let byteCount = 0;
      for (let index = this.#head; index < this.#queue.length && byteCount < WRITE_BYTES; index++) {
        const chunk = this.#queue[index] as Chunk;
        if (index > this.#head && this.#sendfileFor(chunk)) break;
        byteCount += chunk.length;
      }
      this.#writeCombined(Math.min(byteCount, WRITE_BYTES));
    }
  }

  #sendfileFor(chunk: Chunk): (() => number) | undefined {
    if (chunk.length < SENDFILE_MIN_BYTES || !isFileRange(chunk)) return undefined;
    const [socketFd, fileFd] = [descriptorOf(this.#socket), chunk.source.open().fd];
    if (socketFd === undefined || fileFd === undefined) return undefined;
    const sendfile = this.#loadSendfile();
    return sendfile && (() => sendfile(socketFd, fileFd, chunk.position, chunk.length));
  }

  /** Copies the next bytes of the queue into one pooled buffer, and writes it. */
  #writeCombined(byteCount: number): void {
    const buffer = this.#pool.take(byteCount);
    for (let filled = 0; filled < byteCount;) {
      const chunk = this.#queue[this.#head] as Chunk;
      const piece = chunk.length > byteCount - filled ? slice(chunk, 0, byteCount - filled) : chunk;
      filled += copyChunk(piece, buffer, filled);
      this.#consume(piece.length);
    }
    this.#write(buffer.subarray(0, byteCount), buffer);
  }

  /** Drops bytes from the front of the first chunk. */
  #consume(byteCount: number): void {
    const first = this.#queue[this.#head] as Chunk;
    if (byteCount < first.length) this.#queue[this.#head] = slice(first, byteCount, first.length);
    else this.#head++;
    this.#queuedBytes -= byteCount;
    if (this.#queuedBytes === 0) this.#head = this.#queue.length = 0;
  }

  #write(bytes: Buffer, pooled: Buffer | undefined): void {
    const sentBytes = this.#writeAtOnce(bytes);
    if (sentBytes < bytes.length) {
      this.#socket.write(bytes.subarray(sentBytes), this.#afterWrite);
      this.#isWaiting = this.#socket.writableLength > 0;
    }
    if (this.#isWaiting) this.#pendingBuffer = pooled;
    else if (pooled) this.#pool.give(pooled);
  }

  /**
   * Writes straight to the file descriptor, and returns the number of bytes that the kernel took. This avoids the cost
   * of Node's stream, its write request object and its callback.
   */
  #writeAtOnce(bytes: Buffer): number {
    const fd = descriptorOf(this.#socket);
    if (fd === undefined) return 0;
    try {
      // Under `jest.mock('fs')`, `writeSync` writes nothing and returns undefined.
      return writeSync(fd, bytes) || 0;
    } catch {
      // The caller falls back to Node's stream, which waits for room or reports the failure.
      return 0;
    }
  }

  /**
   * Handles the end of a write through Node's stream. Node also calls this callback, later, for a write that completed
   * at once. `#isWaiting` filters out those calls.
   */
  readonly #afterWrite = (error?: Error | null): void => {
    if (error || !this.#isWaiting || this.#socket.writableLength > 0) return;
    this.#isWaiting = false;
    if (this.#pendingBuffer) this.#pool.give(this.#pendingBuffer);
    this.#pendingBuffer = undefined;
    this.#onDrained();
  };
}
