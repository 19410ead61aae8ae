import { randomBytes } from 'node:crypto';

/** Returns `byteCount` random bytes. */
export type Random = (byteCount: number) => Buffer;

export const realRandom: Random = (byteCount) => randomBytes(byteCount);

/** Returns the 16 bytes of a random version 4 UUID. */
export function randomUuidBytes(random: Random): Buffer {
  const bytes = random(16);
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x40, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes;
}
