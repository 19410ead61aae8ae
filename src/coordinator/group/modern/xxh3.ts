/**
 * Computes the 64-bit XXH3 hash with seed 0, which Kafka uses for a group's metadata hash. Inputs need 4 bytes or
 * more.
 */
import { invariant } from '../../../host/errors.ts';

const SECRET = Buffer.from(
  'b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221' +
    'b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8' +
    'a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3c581a0fffa1363eb' +
    '170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e',
  'hex',
);
const [P32_1, P32_2, P32_3] = [0x9e3779b1n, 0x85ebca77n, 0xc2b2ae3dn];
const [P64_1, P64_2, P64_3] = [0x9e3779b185ebca87n, 0xc2b2ae3d27d4eb4fn, 0x165667b19e3779f9n];
const [P64_4, P64_5] = [0x85ebca77c2b2ae63n, 0x27d4eb2f165667c5n];
const STRIPE_BYTES = 64;
const STRIPES_PER_BLOCK = 16;

const u64 = (value: bigint): bigint => BigInt.asUintN(64, value);
const secret = (at: number): bigint => SECRET.readBigUInt64LE(at);
const rotateLeft = (value: bigint, bits: bigint): bigint => u64((value << bits) | (value >> (64n - bits)));
const xorShift = (value: bigint, bits: bigint): bigint => value ^ (value >> bits);

function multiplyAndFold(a: bigint, b: bigint): bigint {
  return u64(xorShift(a * b, 64n));
}

function avalanche(sum: bigint): bigint {
  return xorShift(u64(xorShift(u64(sum), 37n) * 0x165667919e3779f9n), 32n);
}

function mix(input: Buffer, at: number, secretAt: number): bigint {
  return multiplyAndFold(
    input.readBigUInt64LE(at) ^ secret(secretAt),
    input.readBigUInt64LE(at + 8) ^ secret(secretAt + 8),
  );
}

function hash4To8(input: Buffer): bigint {
  const prime = 0x9fb21c651e98df25n;
  const ends = (BigInt(input.readUInt32LE(0)) << 32n) + BigInt(input.readUInt32LE(input.length - 4));
  let hash = ends ^ secret(8) ^ secret(16);
  hash = u64((hash ^ rotateLeft(hash, 49n) ^ rotateLeft(hash, 24n)) * prime);
  return xorShift(u64((hash ^ ((hash >> 35n) + BigInt(input.length))) * prime), 28n);
}

function hash9To16(input: Buffer): bigint {
  const low = input.readBigUInt64LE(0) ^ secret(24) ^ secret(32);
  const high = input.readBigUInt64LE(input.length - 8) ^ secret(40) ^ secret(48);
  const swapped = Buffer.alloc(8);
  swapped.writeBigUInt64BE(low);
  return avalanche(BigInt(input.length) + swapped.readBigUInt64LE() + high + multiplyAndFold(low, high));
}

function hash17To128(input: Buffer): bigint {
  let sum = BigInt(input.length) * P64_1;
  for (let i = 0; i * 32 < input.length; i++)
    sum += mix(input, 16 * i, 32 * i) + mix(input, input.length - 16 * (i + 1), 32 * i + 16);
  return avalanche(sum);
}

function hash129To240(input: Buffer): bigint {
  let sum = BigInt(input.length) * P64_1;
  for (let at = 0; at < 128; at += 16) sum += mix(input, at, at);
  sum = avalanche(sum);
  for (let at = 128; at + 16 <= input.length; at += 16) sum += mix(input, at, at - 125);
  return avalanche(sum + mix(input, input.length - 16, 119));
}

function hashLong(input: Buffer): bigint {
  const lanes = BigUint64Array.of(P32_3, P64_1, P64_2, P64_3, P64_4, P32_2, P64_5, P32_1);
  function addStripe(at: number, secretAt: number): void {
    for (let i = 0; i < 8; i++) {
      const value = input.readBigUInt64LE(at + 8 * i);
      const keyed = value ^ secret(secretAt + 8 * i);
      lanes[i ^ 1]! += value;
      lanes[i]! += (keyed & 0xffffffffn) * (keyed >> 32n);
    }
  }
  for (let stripe = 0; (stripe + 1) * STRIPE_BYTES < input.length; stripe++) {
    addStripe(stripe * STRIPE_BYTES, (stripe % STRIPES_PER_BLOCK) * 8);
    if ((stripe + 1) % STRIPES_PER_BLOCK === 0)
      lanes.set(lanes.map((lane, i) => (xorShift(lane, 47n) ^ secret(128 + 8 * i)) * P32_1));
  }
  addStripe(input.length - STRIPE_BYTES, 121);
  let sum = BigInt(input.length) * P64_1;
  for (let i = 0; i < 8; i += 2)
    sum += multiplyAndFold(lanes[i]! ^ secret(11 + 8 * i), lanes[i + 1]! ^ secret(19 + 8 * i));
  return avalanche(sum);
}

export function xxh3(input: Buffer): bigint {
  invariant(input.length >= 4, 'a hashed input has at least 4 bytes');
  if (input.length <= 8) return hash4To8(input);
  if (input.length <= 16) return hash9To16(input);
  if (input.length <= 128) return hash17To128(input);
  return input.length <= 240 ? hash129To240(input) : hashLong(input);
}
