/*
 * A record. Every number is a zigzag varint, and a negative length means null.
 *
 *   length | attributes (one unused byte) | timestampDelta (64 bits) | offsetDelta
 *          | keyLength | key | valueLength | value | headerCount | header...
 *
 *   header:  keyLength | key (UTF-8, never null) | valueLength | value
 */
import { MalformedError } from '../errors.ts';

export interface RecordHeader {
  key: string;
  value: Buffer | null;
}

/**
 * A varlong of up to seven bytes holds 49 bits, so a base timestamp can be added to it in a double without rounding.
 */
const NARROW_VARLONG_BYTES = 7;
const MAX_VARLONG_BYTES = 10;

/**
 * Iterates over uncompressed records and validates their structure. `next()` allocates nothing, and only notes where
 * the record's fields lie. The other methods extract a field on demand.
 */
export class RecordCursor {
  /** The index of the current record in its batch, starting at 0. */
  index = -1;
  /** The size of the current record, not counting its length field. */
  bodyBytes = 0;
  offsetDelta = 0;
  /**
   * The timestamp delta, or NaN if it is too large for a double. `exactTimestampDelta()` returns the delta in every
   * case.
   */
  timestampDelta = 0;

  readonly #bytes: Buffer;
  readonly #count: number;
  #at = 0;
  #timestampAt = 0;
  #keyAt = 0;
  #keyBytes = 0;
  #valueAt = 0;
  #valueBytes = 0;
  #headersAt = 0;
  #headerCount = 0;

  constructor(bytes: Buffer, count: number) {
    if (count < 0) throw new MalformedError(`The batch declares ${count} records`);
    this.#bytes = bytes;
    this.#count = count;
  }

  /** Moves to the next record, or returns false after the last. Throws MalformedError. */
  next(): boolean {
    if (this.index + 1 === this.#count) {
      if (this.#at === this.#bytes.length) return false;
      throw new MalformedError(`Bytes follow the ${this.#count} records that the batch declares`);
    }
    this.index++;
    this.bodyBytes = this.#varint();
    const end = this.#at + this.bodyBytes;
    if (end > this.#bytes.length) throw this.#malformed('runs past the end of the batch');

    this.#timestampAt = ++this.#at;
    this.timestampDelta = this.#narrowVarlong();
    this.offsetDelta = this.#varint();
    this.#keyBytes = this.#varint();
    this.#keyAt = this.#skip(this.#keyBytes, end);
    this.#valueBytes = this.#varint();
    this.#valueAt = this.#skip(this.#valueBytes, end);
    this.#headerCount = this.#varint();
    this.#headersAt = this.#at;
    if (this.#headerCount !== 0) this.#skipHeaders(end);
    if (this.#at !== end) throw this.#malformed('is not as long as it declares');
    return true;
  }

  get hasKey(): boolean {
    return this.#keyBytes >= 0;
  }

  /** Whether the key or the value has at least `minBytes`, of which the first is `byte`. */
  hasFieldStartingWith(byte: number, minBytes: number): boolean {
    return (
      (this.#keyBytes >= minBytes && this.#bytes[this.#keyAt] === byte) ||
      (this.#valueBytes >= minBytes && this.#bytes[this.#valueAt] === byte)
    );
  }

  key(): Buffer | null {
    return this.#view(this.#keyAt, this.#keyBytes);
  }

  value(): Buffer | null {
    return this.#view(this.#valueAt, this.#valueBytes);
  }

  headers(): RecordHeader[] {
    // The headers are the record's last field, so reading them again leaves the position at the record's end.
    const end = this.#at;
    this.#at = this.#headersAt;
    const headers: RecordHeader[] = [];
    while (headers.length < this.#headerCount) {
      const keyBytes = this.#varint();
      const key = this.#bytes.toString('utf8', this.#skip(keyBytes, end), this.#at);
      const valueBytes = this.#varint();
      headers.push({ key, value: this.#view(this.#skip(valueBytes, end), valueBytes) });
    }
    return headers;
  }

  exactTimestampDelta(): bigint {
    if (!Number.isNaN(this.timestampDelta)) return BigInt(this.timestampDelta);
    let zigzag = 0n;
    for (let at = this.#timestampAt, shift = 0n; ; at++, shift += 7n) {
      const byte = this.#bytes[at]!;
      zigzag |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    zigzag = BigInt.asUintN(64, zigzag);
    return (zigzag >> 1n) ^ -(zigzag & 1n);
  }

  #skipHeaders(end: number): void {
    if (this.#headerCount < 0) throw this.#malformed(`declares ${this.#headerCount} headers`);
    for (let left = this.#headerCount; left > 0; left--) {
      const keyBytes = this.#varint();
      if (keyBytes < 0) throw this.#malformed('has a header without a key');
      this.#skip(keyBytes, end);
      this.#skip(this.#varint(), end);
    }
  }

  /** Skips a field, and returns the position where it starts. */
  #skip(length: number, end: number): number {
    const start = this.#at;
    if (length > end - start) throw this.#malformed('has a field that runs past its end');
    if (length > 0) this.#at = start + length;
    return start;
  }

  #view(start: number, length: number): Buffer | null {
    return length < 0 ? null : this.#bytes.subarray(start, start + length);
  }

  #varint(): number {
    let zigzag = 0;
    for (let shift = 0; shift < 32; shift += 7) {
      const byte = this.#byte();
      zigzag |= (byte & 0x7f) << shift;
      if (byte < 0x80) return (zigzag >>> 1) ^ -(zigzag & 1);
    }
    throw this.#malformed('has a varint of more than 5 bytes');
  }

  /** Reads a varlong as a double. It multiplies instead of shifting, because JavaScript's shifts wrap at 32 bits. */
  #narrowVarlong(): number {
    let byte = this.#byte();
    const isNegative = (byte & 1) === 1;
    let magnitude = (byte & 0x7f) >>> 1;
    let length = 1;
    for (let scale = 64; byte >= 0x80; scale *= 128) {
      if (++length > MAX_VARLONG_BYTES) throw this.#malformed('has a varlong of more than 10 bytes');
      byte = this.#byte();
      magnitude += (byte & 0x7f) * scale;
    }
    if (length > NARROW_VARLONG_BYTES) return NaN;
    return isNegative ? -magnitude - 1 : magnitude;
  }

  #byte(): number {
    const byte = this.#bytes[this.#at++];
    if (byte === undefined) throw this.#malformed('is missing or cut off');
    return byte;
  }

  #malformed(fault: string): MalformedError {
    return new MalformedError(`Record ${this.index} ${fault}`);
  }
}
