/**
 * Avro's binary encoding of numbers and lengths. An int or a long is a zigzag varint: its sign is in the lowest bit, and each
 * byte holds seven bits, lowest first, with the top bit set if another byte follows.
 */
import { count } from '../../../host/wording.ts';
import { ValueError } from '../../format.ts';

/** An integer is a number if it is safe, and otherwise a bigint. */
export type Integer = number | bigint;

/** Kafka's default for `socket.request.max.bytes`. Defaults can make a small value encode to much more. */
const MAX_ENCODED_BYTES = 100 * 1024 * 1024;

export function narrowed(integer: bigint): Integer {
  const number = Number(integer);
  return Number.isSafeInteger(number) ? number : integer;
}

export class BinaryReader {
  readonly #bytes: Buffer;
  #position = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get remainingBytes(): number {
    return this.#bytes.length - this.#position;
  }

  byte(): number {
    return this.#bytes[this.#advance(1)]!;
  }

  long(): Integer {
    // Seven bytes hold 49 bits, which a number keeps exactly.
    let zigzag = 0;
    for (let weight = 1; weight < 2 ** 49; weight *= 128) {
      const byte = this.byte();
      zigzag += (byte & 127) * weight;
      if (byte < 128) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    let wide = BigInt(zigzag);
    for (let shift = 49n; shift < 64n; shift += 7n) {
      const byte = this.byte();
      wide |= BigInt(byte & 127) << shift;
      if (byte < 128 && wide >> 64n === 0n) return narrowed((wide >> 1n) ^ -(wide & 1n));
    }
    throw new ValueError('a number has more than 64 bits');
  }

  int(): number {
    const value = this.long();
    if (typeof value === 'number' && (value | 0) === value) return value;
    throw new ValueError(`${value} does not fit the 32 bits of an int`);
  }

  float(): number {
    return this.#bytes.readFloatLE(this.#advance(4));
  }

  double(): number {
    return this.#bytes.readDoubleLE(this.#advance(8));
  }

  /** The result shares the payload's memory. */
  fixed(length: number): Buffer {
    const start = this.#advance(length);
    return this.#bytes.subarray(start, this.#position);
  }

  /** The result shares the payload's memory. */
  bytes(): Buffer {
    const length = this.long();
    if (length < 0) throw new ValueError(`a length of ${length} is negative`);
    return this.fixed(Number(length));
  }

  /** Returns the position before the move. */
  #advance(length: number): number {
    if (length > this.remainingBytes) {
      throw new ValueError(`the payload ends ${count(length - this.remainingBytes, 'byte')} too early`);
    }
    this.#position += length;
    return this.#position - length;
  }
}

export class BinaryWriter {
  #bytes = Buffer.allocUnsafe(256);
  #length = 0;

  byte(value: number): void {
    this.#reserve(1);
    this.#bytes[this.#length++] = value;
  }

  /** `value` must fit 64 bits. */
  long(value: Integer): void {
    let zigzag: number;
    if (typeof value === 'number' && Math.abs(value) < 2 ** 52) {
      zigzag = value < 0 ? -2 * value - 1 : 2 * value;
    } else {
      let wide = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
      for (; wide >> 53n !== 0n; wide >>= 7n) this.byte(Number(wide & 127n) | 128);
      zigzag = Number(wide);
    }
    for (; zigzag >= 128; zigzag = Math.floor(zigzag / 128)) this.byte((zigzag % 128) | 128);
    this.byte(zigzag);
  }

  float(value: number): void {
    this.#reserve(4);
    this.#length = this.#bytes.writeFloatLE(value, this.#length);
  }

  double(value: number): void {
    this.#reserve(8);
    this.#length = this.#bytes.writeDoubleLE(value, this.#length);
  }

  fixed(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  bytes(bytes: Uint8Array): void {
    this.long(bytes.length);
    this.fixed(bytes);
  }

  string(text: string): void {
    if (!text.isWellFormed())
      throw new ValueError('the string holds half a surrogate pair, which UTF-8 cannot store');
    this.bytes(Buffer.from(text));
  }

  finish(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  #reserve(byteCount: number): void {
    const needed = this.#length + byteCount;
    if (needed <= this.#bytes.length) return;
    if (needed > MAX_ENCODED_BYTES)
      throw new ValueError(`the encoded value is larger than ${MAX_ENCODED_BYTES} bytes`);
    const larger = Buffer.allocUnsafe(Math.min(needed * 2, MAX_ENCODED_BYTES));
    this.#bytes.copy(larger, 0, 0, this.#length);
    this.#bytes = larger;
  }
}
