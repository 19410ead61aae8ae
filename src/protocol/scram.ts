/** What both ends of a SCRAM login (RFC 5802) compute. As in Kafka, passwords are plain UTF-8, without SASLprep. */
import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';

export interface ScramMechanism {
  readonly name: string;
  /** Its number in the admin requests and the metadata log. */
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
  /** Only the client has it. */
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

/** Turns the client's key into its proof, and the proof back into the key. */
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
