const PRIME_1 = 0x9e3779b1 | 0;
const PRIME_2 = 0x85ebca77 | 0;
const PRIME_3 = 0xc2b2ae3d | 0;
const PRIME_4 = 0x27d4eb2f;
const PRIME_5 = 0x165667b1;
const STRIPE_BYTES = 16;

/** Returns XXH32 with seed 0 as an unsigned integer. LZ4 frames use it as their checksum. */
export function xxhash32(bytes: Buffer): number {
  const { length } = bytes;
  let at = length - (length % STRIPE_BYTES);
  let hash = ((at === 0 ? PRIME_5 : hashStripes(bytes, at)) + length) | 0;
  for (; at + 4 <= length; at += 4) {
    hash = Math.imul(rotate(hash + Math.imul(bytes.readInt32LE(at), PRIME_3), 17), PRIME_4);
  }
  for (; at < length; at++) {
    hash = Math.imul(rotate(hash + Math.imul(bytes[at]!, PRIME_5), 11), PRIME_1);
  }
  hash = Math.imul(hash ^ (hash >>> 15), PRIME_2);
  hash = Math.imul(hash ^ (hash >>> 13), PRIME_3);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function hashStripes(bytes: Buffer, end: number): number {
  const words = new DataView(bytes.buffer, bytes.byteOffset, end);
  let a = (PRIME_1 + PRIME_2) | 0;
  let b = PRIME_2;
  let c = 0;
  let d = -PRIME_1;
  for (let at = 0; at < end; at += STRIPE_BYTES) {
    a = mix(a, words.getInt32(at, true));
    b = mix(b, words.getInt32(at + 4, true));
    c = mix(c, words.getInt32(at + 8, true));
    d = mix(d, words.getInt32(at + 12, true));
  }
  return rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
}

function mix(lane: number, word: number): number {
  return Math.imul(rotate(lane + Math.imul(word, PRIME_2), 13), PRIME_1);
}

function rotate(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}
