import type { RecordHeader } from './cursor.ts';

export interface RecordContent {
  key: Buffer | null;
  value: Buffer | null;
  headers?: readonly RecordHeader[];
}

const MAX_VARINT_BYTES = 5;
const NO_HEADERS: readonly RecordHeader[] = [];

/** Encodes records in the format that cursor.ts draws, each number in its shortest form. */
export class RecordWriter {
  #bytes: Buffer;
  #at: number;

  /** The first `reservedBytes` are left unwritten, and the caller must fill them with the batch header. */
  constructor(reservedBytes: number) {
    this.#bytes = Buffer.allocUnsafe(reservedBytes + 256);
    this.#at = reservedBytes;
  }

  append(record: RecordContent, offsetDelta: number, timestampDelta: bigint): void {
    const { key, value, headers = NO_HEADERS } = record;
    const time = zigzag64(timestampDelta);
    let bodyBytes = 1 + varlongBytes(time) + varintBytes(offsetDelta);
    bodyBytes += fieldBytes(key) + fieldBytes(value) + varintBytes(headers.length);
    for (const header of headers) {
      const keyBytes = Buffer.byteLength(header.key);
      bodyBytes += varintBytes(keyBytes) + keyBytes + fieldBytes(header.value);
    }
    this.#reserve(MAX_VARINT_BYTES + bodyBytes);

    this.#varint(bodyBytes);
    this.#bytes[this.#at++] = 0;
    this.#varlong(time);
    this.#varint(offsetDelta);
    this.#field(key);
    this.#field(value);
    this.#varint(headers.length);
    for (const header of headers) {
      this.#varint(Buffer.byteLength(header.key));
      this.#at += this.#bytes.write(header.key, this.#at);
      this.#field(header.value);
    }
  }

  /** Returns the reserved bytes, followed by the records. */
  finish(): Buffer {
    return this.#bytes.subarray(0, this.#at);
  }

  #reserve(moreBytes: number): void {
    const neededBytes = this.#at + moreBytes;
    if (neededBytes <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(neededBytes, 2 * this.#bytes.length));
    this.#bytes.copy(larger, 0, 0, this.#at);
    this.#bytes = larger;
  }

  #field(bytes: Buffer | null): void {
    if (bytes === null) return this.#varint(-1);
    this.#varint(bytes.length);
    this.#bytes.set(bytes, this.#at);
    this.#at += bytes.length;
  }

  #varint(value: number): void {
    let rest = zigzag32(value);
    for (; rest >= 0x80; rest >>>= 7) this.#bytes[this.#at++] = (rest & 0x7f) | 0x80;
    this.#bytes[this.#at++] = rest;
  }

  #varlong(zigzag: bigint): void {
    let rest = zigzag;
    for (; rest >= 0x80n; rest >>= 7n) this.#bytes[this.#at++] = Number(rest & 0x7fn) | 0x80;
    this.#bytes[this.#at++] = Number(rest);
  }
}

function zigzag32(value: number): number {
  return ((value << 1) ^ (value >> 31)) >>> 0;
}

/**
 * The difference of two timestamps may need 65 bits. It wraps to 64 bits here, and the reader's addition wraps it back.
 */
function zigzag64(value: bigint): bigint {
  const wrapped = BigInt.asIntN(64, value);
  return wrapped < 0n ? -2n * wrapped - 1n : 2n * wrapped;
}

function varintBytes(value: number): number {
  return Math.ceil((32 - Math.clz32(zigzag32(value) | 1)) / 7);
}

function varlongBytes(zigzag: bigint): number {
  let length = 1;
  for (let rest = zigzag; rest >= 0x80n; rest >>= 7n) length++;
  return length;
}

function fieldBytes(bytes: Buffer | null): number {
  return bytes === null ? 1 : varintBytes(bytes.length) + bytes.length;
}
