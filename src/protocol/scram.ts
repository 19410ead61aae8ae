/**
 * The computations that the client and the broker share in a SCRAM login (RFC 5802, KIP-84). As in Kafka, passwords are
 * plain UTF-8, without SASLprep.
 */
import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';

export interface ScramMechanism {
  readonly name: string;
  /** The number that stands for the mechanism in the admin requests and in the metadata log. */
  readonly type: number;
  readonly digest: string;
  readonly keyBytes: number;
}

export const SCRAM_MECHANISMS: readonly ScramMechanism[] = [
  { name: 'SCRAM-SHA-256', type: 1, digest: 'sha256', keyBytes: 32 },
  { name: 'SCRAM-SHA-512', type: 2, digest: 'sha512', keyBytes: 64 },
];

export const MIN_ITERATIONS = 4096;
export const MAX_ITERATIONS = 16384;

export interface ScramKeys {
  /** Only the client keeps this key. The broker stores its hash, `storedKey`. */
  readonly clientKey: Buffer;
  readonly storedKey: Buffer;
  readonly serverKey: Buffer;
}

export function scramHash({ digest }: ScramMechanism, bytes: Buffer): Buffer {
  return createHash(digest).update(bytes).digest();
}

export function scramHmac({ digest }: ScramMechanism, key: Buffer, text: string): Buffer {
  return createHmac(digest, key).update(text).digest();
}

export function saltPassword(
  { digest, keyBytes }: ScramMechanism,
  password: string,
  salt: Buffer,
  iterations: number,
): Buffer {
  return pbkdf2Sync(password, salt, iterations, keyBytes, digest);
}

export function scramKeys(mechanism: ScramMechanism, saltedPassword: Buffer): ScramKeys {
  const clientKey = scramHmac(mechanism, saltedPassword, 'Client Key');
  return {
    clientKey,
    storedKey: scramHash(mechanism, clientKey),
    serverKey: scramHmac(mechanism, saltedPassword, 'Server Key'),
  };
}

/** XORs the bytes with the client signature. That turns a client key into a proof, and a proof back into the key. */
export function maskWithSignature(
  mechanism: ScramMechanism,
  storedKey: Buffer,
  authMessage: string,
  keyOrProof: Buffer,
): Buffer {
  const signature = scramHmac(mechanism, storedKey, authMessage);
  return Buffer.from(keyOrProof.map((byte, index) => byte ^ (signature[index] ?? 0)));
}

export function escapeSaslName(name: string): string {
  return name.replaceAll('=', '=3D').replaceAll(',', '=2C');
}

export function unescapeSaslName(escaped: string): string {
  return escaped.replaceAll('=2C', ',').replaceAll('=3D', '=');
}
