import { type Chunk, joinChunks } from '../../host/disk.ts';
import { invariant } from '../../host/errors.ts';
import { MalformedError } from '../errors.ts';
import type { Uuid } from '../uuid.ts';
import { MAX_STRING_BYTES } from './reader.ts';

/**
 * The limit on a message's size, not counting record data. By default neither a broker nor librdkafka accepts a larger
 * frame.
 */
const MAX_WRITTEN_BYTES = 100 * 1024 * 1024;

/** Writes Kafka's primitive types. Record data is not copied: it becomes a chunk of its own. */
export class Writer {
  readonly #chunks: Chunk[] = [];
  #chunkedBytes = 0;
  #buffer = Buffer.allocUnsafe(128);
  /**
   * The bytes of `#buffer` from `#start` to `#end` are still to be added to `#chunks`. Those before `#start` are there
   * already.
   */
  #start = 0;
  #end = 0;

  get sizeBytes(): number {
    return this.#chunkedBytes + this.#end - this.#start;
  }

  /**
   * Reserves `byteCount` bytes, and returns their position. This may replace `#buffer`, so call it before reading that
   * field.
   */
  #reserve(byteCount: number): number {
    if (this.#end + byteCount > this.#buffer.length) {
      const usedBytes = this.#end - this.#start;
      if (usedBytes + byteCount > MAX_WRITTEN_BYTES) {
        throw new MalformedError(
          `its reply would take more than ${MAX_WRITTEN_BYTES} bytes; ask for less at a time`,
        );
      }
      const larger = Buffer.allocUnsafe(
        Math.min(MAX_WRITTEN_BYTES, Math.max(512, 2 * (usedBytes + byteCount))),
      );
      this.#buffer.copy(larger, 0, this.#start, this.#end);
      this.#buffer = larger;
      this.#start = 0;
      this.#end = usedBytes;
    }
    this.#end += byteCount;
    return this.#end - byteCount;
  }

  bool(value: boolean): void {
    this.int8(value ? 1 : 0);
  }

  int8(value: number): void {
    const at = this.#reserve(1);
    this.#buffer[at] = value;
  }

  int16(value: number): void {
    const at = this.#reserve(2);
    this.#buffer.writeInt16BE(value, at);
  }

  uint16(value: number): void {
    const at = this.#reserve(2);
    this.#buffer.writeUInt16BE(value, at);
  }

  int32(value: number): void {
    const at = this.#reserve(4);
    this.#buffer.writeInt32BE(value, at);
  }

  int64(value: bigint | number): void {
    const at = this.#reserve(8);
    if (typeof value === 'bigint') {
      this.#buffer.writeBigInt64BE(value, at);
    } else {
      this.#buffer.writeInt32BE(Math.floor(value / 2 ** 32), at);
      this.#buffer.writeUInt32BE(value >>> 0, at + 4);
    }
  }

  float64(value: number): void {
    const at = this.#reserve(8);
    this.#buffer.writeDoubleBE(value, at);
  }

  uuid(value: Uuid): void {
    const at = this.#reserve(16);
    invariant(this.#buffer.write(value, at, 16, 'base64url') === 16, 'a UUID has 16 bytes');
  }

  uvarint(value: number): void {
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.int8((rest & 0x7f) | 0x80);
    this.int8(rest);
  }

  /** Writes the length of an array or of a byte string. A length of -1 means null. */
  length(length: number, flexible: boolean): void {
    if (flexible) this.uvarint(length + 1);
    else this.int32(length);
  }

  string(value: string | null, flexible: boolean): void {
    const length = value === null ? -1 : Buffer.byteLength(value);
    // A client can cause this error, because a string that it sent can grow past the limit when the broker adds a
    // suffix or replaces invalid UTF-8.
    if (length > MAX_STRING_BYTES) throw new MalformedError(`a string of ${length} bytes cannot be encoded`);
    if (flexible) this.uvarint(length + 1);
    else this.int16(length);
    if (!value) return;
    const at = this.#reserve(length);
    this.#buffer.write(value, at);
  }

  bytes(value: Buffer | null, flexible: boolean): void {
    this.length(value === null ? -1 : value.length, flexible);
    if (value === null) return;
    const at = this.#reserve(value.length);
    this.#buffer.set(value, at);
  }

  records(value: Buffer | readonly Chunk[] | null, flexible: boolean): void {
    if (value === null) return this.length(-1, flexible);
    const chunks = Buffer.isBuffer(value) ? [value] : value;
    let length = 0;
    for (const chunk of chunks) length += chunk.length;
    this.length(length, flexible);
    if (length === 0) return;
    this.#cut();
    for (const chunk of chunks) this.#chunks.push(chunk);
    this.#chunkedBytes += length;
  }

  array<T>(
    items: readonly T[] | null,
    flexible: boolean,
    writeItem: (writer: Writer, item: T) => void,
  ): void {
    this.length(items === null ? -1 : items.length, flexible);
    if (items !== null) for (const item of items) writeItem(this, item);
  }

  taggedField(tag: number, writeValue: (writer: Writer) => void): void {
    const value = new Writer();
    writeValue(value);
    const bytes = value.toBuffer();
    this.uvarint(tag);
    this.uvarint(bytes.length);
    const at = this.#reserve(bytes.length);
    this.#buffer.set(bytes, at);
  }

  #cut(): void {
    if (this.#end === this.#start) return;
    this.#chunks.push(this.#buffer.subarray(this.#start, this.#end));
    this.#chunkedBytes += this.#end - this.#start;
    this.#start = this.#end;
  }

  toChunks(): Chunk[] {
    this.#cut();
    return this.#chunks;
  }

  /** Returns the message as one buffer, reading any file ranges now. */
  toBuffer(): Buffer {
    const chunks = this.toChunks();
    return chunks.length === 1 && Buffer.isBuffer(chunks[0]) ? chunks[0] : joinChunks(chunks);
  }
}
