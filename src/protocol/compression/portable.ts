/*
 * LZ4 and snappy blocks in JavaScript, for platforms where the addons are not installed. Both formats are runs of literal
 * bytes and copies of earlier output. Integers are little-endian.
 *
 *   LZ4:     size, u32 | sequence...
 *            sequence:  literals (4 bits), copy - 4 (4 bits) | more length... | literals | distance, u16 | more length...
 *            A length of 15 goes on in bytes that add up, until one is not 255. The last sequence has no copy.
 *
 *   snappy:  size, varint | element...     The low 2 bits of an element's first byte give its kind, and n is the rest.
 *            0: n + 1 literals; from n = 60 the count less 1 is in the next n - 59 bytes
 *            1: a copy of 4 + n % 8 bytes, from n / 8 * 256 + the next byte
 *            2, 3: a copy of n + 1 bytes, from a u16 or a u32
 */

/** The part of the addons' interface that the codecs use. A compressed block starts with its decompressed size. */
export interface BlockCodec {
  compressSync(bytes: Buffer): Buffer;
  uncompressSync(block: Buffer): Buffer;
}

const MIN_COPY_BYTES = 4;
const MAX_DISTANCE = 0xffff;
const HASH_BITS = 12;
/** The LZ4 format requires that no copy starts within this many bytes of a block's end. */
const TAIL_BYTES = 12;

/** Calls `emit` for each run of literals and the copy that follows it. In the last call, the copy has a length of 0. */
function findCopies(bytes: Buffer, emit: (literals: Buffer, distance: number, length: number) => void): void {
  const lastSeen = new Int32Array(2 ** HASH_BITS).fill(-1);
  const end = bytes.length - TAIL_BYTES;
  let pending = 0;
  for (let at = 0; at + MIN_COPY_BYTES <= end;) {
    const slot = Math.imul(bytes.readInt32LE(at), 0x9e3779b1) >>> (32 - HASH_BITS);
    const from = lastSeen[slot]!;
    lastSeen[slot] = at;
    let length = 0;
    if (from >= 0 && at - from <= MAX_DISTANCE)
      while (at + length < end && bytes[from + length] === bytes[at + length]) length++;
    if (length < MIN_COPY_BYTES) {
      at++;
      continue;
    }
    emit(bytes.subarray(pending, at), at - from, length);
    pending = at += length;
  }
  emit(bytes.subarray(pending), 0, 0);
}

/**
 * Decompresses one block. Buffer's read methods throw at the end of the block, and this class checks all other bounds.
 */
class Inflater {
  readonly #block: Buffer;
  #output = Buffer.alloc(0);
  #at = 0;
  #filled = 0;

  constructor(block: Buffer) {
    this.#block = block;
  }

  get isAtEnd(): boolean {
    return this.#at === this.#block.length;
  }

  get inflated(): Buffer {
    return this.#output.subarray(0, this.#filled);
  }

  allow(byteCount: number): void {
    this.#output = Buffer.allocUnsafe(byteCount);
  }

  uint(byteCount: number): number {
    this.#at += byteCount;
    return this.#block.readUIntLE(this.#at - byteCount, byteCount);
  }

  literals(length: number): void {
    if (length > this.#block.length - this.#at) throw new Error('literals run past the end of the block');
    this.#block.copy(this.#output, this.#take(length), this.#at, (this.#at += length));
  }

  copy(distance: number, length: number): void {
    if (distance === 0 || distance > this.#filled) throw new Error('a copy reaches before the start');
    const output = this.#output;
    // The copy goes byte by byte, because its source may overlap the bytes that it is writing.
    for (let to = this.#take(length); to < this.#filled; to++) output[to] = output[to - distance]!;
  }

  #take(length: number): number {
    if (length > this.#output.length - this.#filled) throw new Error('the block is larger than it may be');
    this.#filled += length;
    return this.#filled - length;
  }
}

export const portableLz4: BlockCodec = {
  compressSync(bytes) {
    const out = [...Buffer.alloc(4)];
    const extend = (length: number): void => {
      for (let left = length - 15; left >= 0; left -= 255) out.push(Math.min(left, 255));
    };
    findCopies(bytes, (literals, distance, length) => {
      const extra = Math.max(0, length - MIN_COPY_BYTES);
      out.push((Math.min(literals.length, 15) << 4) | Math.min(extra, 15));
      extend(literals.length);
      for (const byte of literals) out.push(byte);
      if (length > 0) out.push(distance & 0xff, distance >> 8);
      extend(extra);
    });
    const block = Buffer.from(out);
    block.writeUInt32LE(bytes.length);
    return block;
  },

  uncompressSync(block) {
    const inflater = new Inflater(block);
    const extended = (nibble: number): number => {
      let length = nibble;
      for (let more = nibble === 15 ? 255 : 0; more === 255; length += more) more = inflater.uint(1);
      return length;
    };
    inflater.allow(inflater.uint(4));
    for (;;) {
      const token = inflater.uint(1);
      inflater.literals(extended(token >> 4));
      if (inflater.isAtEnd) return inflater.inflated;
      inflater.copy(inflater.uint(2), MIN_COPY_BYTES + extended(token & 15));
    }
  },
};

export const portableSnappy: BlockCodec = {
  /** The input must not be longer than 64 KiB. */
  compressSync(bytes) {
    const out: number[] = [];
    for (let left = bytes.length; out.length === 0 || left > 0; left >>= 7)
      out.push((left & 0x7f) | (left > 0x7f ? 0x80 : 0));
    findCopies(bytes, (literals, distance, length) => {
      const count = literals.length - 1;
      if (count >= 60) out.push(61 << 2, count & 0xff, count >> 8);
      else if (count >= 0) out.push(count << 2);
      for (const byte of literals) out.push(byte);
      for (let left = length; left > 0; left -= 64)
        out.push(((Math.min(left, 64) - 1) << 2) | 2, distance & 0xff, distance >> 8);
    });
    return Buffer.from(out);
  },

  uncompressSync(block) {
    const inflater = new Inflater(block);
    let size = 0;
    for (let [scale, byte] = [1, 0x80]; byte > 0x7f; scale *= 128) {
      byte = inflater.uint(1);
      size += (byte & 0x7f) * scale;
    }
    inflater.allow(size);
    while (!inflater.isAtEnd) {
      const first = inflater.uint(1);
      const [kind, n] = [first & 3, first >> 2];
      if (kind === 0) inflater.literals(1 + (n < 60 ? n : inflater.uint(n - 59)));
      else if (kind === 1) inflater.copy((n >> 3) * 256 + inflater.uint(1), MIN_COPY_BYTES + (n & 7));
      else inflater.copy(inflater.uint(kind === 2 ? 2 : 4), n + 1);
    }
    if (inflater.inflated.length < size) throw new Error('the block is smaller than it declares');
    return inflater.inflated;
  },
};
