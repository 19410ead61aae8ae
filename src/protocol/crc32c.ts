import { once, tryAddon } from '../host/addon.ts';

type Checksum = (bytes: Uint8Array) => number;

/** Castagnoli's polynomial, with its lowest power in the highest bit. */
const POLYNOMIAL = 0x82f63b78;
const SLICE_BYTES = 16;

const fastest = once((): Checksum => {
  const addon = tryAddon('@node-rs/crc32') as { crc32c: Checksum } | undefined;
  return addon?.crc32c ?? portableCrc32c;
});

/** Loading the addon takes longer than JavaScript needs for this many bytes, which cover a start and a small test. */
let bytesBeforeAddon = 16 * 1024;

/** Returns the CRC-32C as an unsigned integer. It uses the processor's CRC instruction if the addon loads. */
export function crc32c(bytes: Uint8Array): number {
  if (bytesBeforeAddon >= 0 && (bytesBeforeAddon -= bytes.length) >= 0) return portableCrc32c(bytes);
  return fastest()(bytes);
}

/** Entry `256 * n + byte` is what `byte` adds to the remainder when `n` more bytes follow it. */
const remainders = once(() => {
  const table = new Int32Array(256 * SLICE_BYTES);
  for (let byte = 0; byte < 256; byte++) {
    let crc = byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
    table[byte] = crc;
  }
  for (let entry = 256; entry < table.length; entry++) {
    const crc = table[entry - 256]!;
    table[entry] = (crc >>> 8) ^ table[crc & 0xff]!;
  }
  return table;
});

/**
 * Computes CRC-32C in JavaScript, for platforms without the addon. The method is slicing-by-16, which is fast because
 * the sixteen table look-ups of a step do not depend on each other.
 */
export function portableCrc32c(bytes: Uint8Array): number {
  const table = remainders();
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let crc = -1;
  let at = 0;
  for (; at + SLICE_BYTES <= bytes.length; at += SLICE_BYTES) {
    crc =
      foldWord(table, words.getInt32(at, true) ^ crc, 12) ^
      foldWord(table, words.getInt32(at + 4, true), 8) ^
      foldWord(table, words.getInt32(at + 8, true), 4) ^
      foldWord(table, words.getInt32(at + 12, true), 0);
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ table[(crc ^ bytes[at]!) & 0xff]!;
  return ~crc >>> 0;
}

function foldWord(table: Int32Array, word: number, bytesAfter: number): number {
  const row = 256 * bytesAfter;
  return (
    table[row + 768 + (word & 0xff)]! ^
    table[row + 512 + ((word >>> 8) & 0xff)]! ^
    table[row + 256 + ((word >>> 16) & 0xff)]! ^
    table[row + (word >>> 24)]!
  );
}
