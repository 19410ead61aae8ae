import { MalformedError } from '../errors.ts';
import type { Uuid } from '../uuid.ts';

export const MAX_STRING_BYTES = 0x7fff;

/**
 * The limit on the items of all arrays in one message. It bounds memory, because one byte on the wire can decode to an
 * object a hundred times its size.
 */
export const MAX_ARRAY_ITEMS = 1_000_000;

/** Reads Kafka's primitive types. Every length is checked against the bytes left before it is used. */
export class Reader {
  readonly #bytes: Buffer;
  #position = 0;
  #itemsLeft = MAX_ARRAY_ITEMS;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get remaining(): number {
    return this.#bytes.length - this.#position;
  }

  /** Advances by `byteCount` bytes, and returns the position where they start. */
  skip(byteCount: number): number {
    const start = this.#position;
    if (byteCount < 0 || byteCount > this.#bytes.length - start) {
      throw new MalformedError(
        `${byteCount} bytes are expected at byte ${start}, with ${this.remaining} left`,
      );
    }
    this.#position = start + byteCount;
    return start;
  }

  bool(): boolean {
    return this.int8() !== 0;
  }

  int8(): number {
    return this.#bytes.readInt8(this.skip(1));
  }

  int16(): number {
    return this.#bytes.readInt16BE(this.skip(2));
  }

  uint16(): number {
    return this.#bytes.readUInt16BE(this.skip(2));
  }

  int32(): number {
    return this.#bytes.readInt32BE(this.skip(4));
  }

  int64(): bigint {
    return this.#bytes.readBigInt64BE(this.skip(8));
  }

  float64(): number {
    return this.#bytes.readDoubleBE(this.skip(8));
  }

  uuid(): Uuid {
    return this.#bytes.toString('base64url', this.skip(16), this.#position);
  }

  uvarint(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.int8();
      value |= (byte & 0x7f) << shift;
      if (byte >= 0) return value >>> 0;
    }
    throw new MalformedError(`a varint is longer than 5 bytes at byte ${this.#position}`);
  }

  // The methods below take a length that the caller has just read. The caller handles a negative length, which means
  // null.

  string(length: number): string {
    if (length > MAX_STRING_BYTES) throw new MalformedError(`a string declares ${length} bytes`);
    return this.#bytes.toString('utf8', this.skip(length), this.#position);
  }

  /** Returns a copy of the bytes, which stays valid after the frame's buffer is reused. */
  bytes(length: number): Buffer {
    return Buffer.from(this.records(length));
  }

  /** Returns a view of the bytes, which is valid only until the frame's buffer is reused. */
  records(length: number): Buffer {
    return this.#bytes.subarray(this.skip(length), this.#position);
  }

  array<T>(length: number, readItem: (reader: Reader) => T): T[] {
    if (length < 0 || length > this.remaining) {
      throw new MalformedError(`an array declares ${length} items, with ${this.remaining} bytes left`);
    }
    this.#itemsLeft -= length;
    if (this.#itemsLeft < 0) throw new MalformedError(`arrays hold more than ${MAX_ARRAY_ITEMS} items`);
    const items: T[] = [];
    for (let index = 0; index < length; index++) items.push(readItem(this));
    return items;
  }

  skipTaggedFields(): void {
    for (let count = this.uvarint(); count > 0; count--) {
      this.uvarint();
      this.skip(this.uvarint());
    }
  }
}
