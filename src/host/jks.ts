/**
 * Reads Java's JKS and JCEKS key stores. The two differ in their magic number and in how they encrypt a private key.
 * Numbers are big-endian.
 *
 *   file         | magic 4 | version 4 | count 4 | entry ... | SHA-1 checksum 20 |
 *   entry        | tag 4 | alias: text | creation time 8 | content |
 *     tag 1      | EncryptedPrivateKeyInfo in DER: bytes | count 4 | certificate ... |
 *     tag 2      | certificate |                                    a trusted certificate
 *     tag 3      | a serialized Java object |                       a secret key, only in JCEKS
 *   certificate  | type: text, only in version 2 | DER: bytes |
 *   text         | length 2 | UTF-8 |
 *   bytes        | length 4 | content |
 *
 * The checksum covers the store's password in UTF-16, a fixed phrase, and all earlier bytes of the file. Certificates
 * are not encrypted, so a trust store opens without its password.
 */
import { bytesOf, decodeDer, integerOf, oidOf, partsOf } from './asn1.ts';
import { type KeyStore, StorePasswordError } from './key-store.ts';

const FORMATS: Readonly<Record<string, string>> = { feedfeed: 'JKS', cececece: 'JCEKS' };
const Tag = { PRIVATE_KEY: 1, TRUSTED_CERTIFICATE: 2, SECRET_KEY: 3 };
const Oid = { JKS_PROTECTION: '1.3.6.1.4.1.42.2.17.1.1', JCEKS_PROTECTION: '1.3.6.1.4.1.42.2.19.1' };
const CHECKSUM_PHRASE = Buffer.from('Mighty Aphrodite');
const SHA1_BYTES = 20;
/** Java has the same limit. */
const MAX_ITERATIONS = 5_000_000;

const hash = (algorithm: string, ...parts: Buffer[]): Buffer =>
  process.getBuiltinModule('node:crypto').createHash(algorithm).update(Buffer.concat(parts)).digest();
const utf16 = (password: string): Buffer => Buffer.from(password, 'utf16le').swap16();

/**
 * JKS encrypts a key as `| salt 20 | key XOR pad | SHA-1 of the password and the key 20 |`. Each 20 bytes of the pad are
 * the SHA-1 of the password and the 20 bytes before, starting from the salt.
 */
function decryptJksKey(encrypted: Buffer, password: string): Buffer | undefined {
  const secret = utf16(password);
  const key = Buffer.from(encrypted.subarray(SHA1_BYTES, -SHA1_BYTES));
  let pad = encrypted.subarray(0, SHA1_BYTES);
  for (const [index, byte] of key.entries()) {
    if (index % SHA1_BYTES === 0) pad = hash('sha1', secret, pad);
    key[index] = byte ^ pad.readUInt8(index % SHA1_BYTES);
  }
  return hash('sha1', secret, key).equals(encrypted.subarray(-SHA1_BYTES)) ? key : undefined;
}

/**
 * JCEKS encrypts a key by Java's `PBEWithMD5AndTripleDES`. Each half of the salt is hashed with the password over and
 * over, and the two results make up `| Triple DES key 24 | IV 8 |`.
 */
function decryptJceksKey(
  encrypted: Buffer,
  salt: Buffer,
  iterations: number,
  password: string,
): Buffer | undefined {
  const secret = Buffer.from(password);
  const [first, second] = [Buffer.from(salt.subarray(0, 4)), salt.subarray(4)];
  if (first.equals(second)) first.reverse();
  const derived = Buffer.concat(
    [first, second].map((half) => {
      let digest = half;
      for (let round = 0; round < iterations; round++) digest = hash('md5', digest, secret);
      return digest;
    }),
  );
  const cipher = process
    .getBuiltinModule('node:crypto')
    .createDecipheriv('des-ede3-cbc', derived.subarray(0, 24), derived.subarray(24));
  try {
    const key = Buffer.concat([cipher.update(encrypted), cipher.final()]);
    // One wrong password in 256 leaves valid padding, but its result is not ASN.1.
    decodeDer(key);
    return key;
  } catch {
    return undefined;
  }
}

function keyDecrypter(encryptedKeyInfo: Buffer): (password: string) => Buffer | undefined {
  const [algorithm, data] = partsOf(decodeDer(encryptedKeyInfo));
  const [id, parameters] = partsOf(algorithm);
  const encrypted = bytesOf(data);
  if (oidOf(id) === Oid.JKS_PROTECTION) return (password) => decryptJksKey(encrypted, password);
  if (oidOf(id) !== Oid.JCEKS_PROTECTION) throw new Error(`a key has the unknown encryption ${oidOf(id)}`);
  const [saltField, iterationsField] = partsOf(parameters);
  const [salt, iterations] = [bytesOf(saltField), integerOf(iterationsField)];
  if (salt.length !== 8 || iterations < 1 || iterations > MAX_ITERATIONS)
    throw new Error('a key has invalid encryption parameters');
  return (password) => decryptJceksKey(encrypted, salt, iterations, password);
}

/** Returns `JKS` or `JCEKS`, or undefined if the file is in neither format. */
export const jksFormatOf = (file: Buffer): string | undefined => FORMATS[file.toString('hex', 0, 4)];

/** As in Java, the checksum is verified only if there is a password. Errors contain no secrets. */
export function readJks(file: Buffer, password: string | undefined): KeyStore {
  let position = 4;
  const take = (length: number): Buffer => {
    if (length > file.length - position) throw new Error('the file ends too early');
    return file.subarray(position, (position += length));
  };
  const number = (): number => take(4).readUInt32BE();
  const text = (): string => take(take(2).readUInt16BE()).toString();

  const version = number();
  if (version !== 1 && version !== 2) throw new Error(`its version, ${version}, is unknown`);
  const certificate = (): Buffer => {
    if (version === 2) text();
    return take(number());
  };

  const store: KeyStore = { keys: [], certificates: [] };
  for (let entriesLeft = number(); entriesLeft > 0; entriesLeft--) {
    const [tag, alias] = [number(), text(), take(8)];
    if (tag === Tag.TRUSTED_CERTIFICATE) {
      store.certificates.push({ der: certificate(), isEntry: true });
    } else if (tag === Tag.PRIVATE_KEY) {
      const decrypt = keyDecrypter(take(number()));
      const chain: Buffer[] = [];
      for (let left = number(); left > 0; left--) chain.push(certificate());
      store.keys.push({ alias, chain, decrypt });
      for (const [index, der] of chain.entries()) store.certificates.push({ der, isEntry: index === 0 });
    } else if (tag === Tag.SECRET_KEY) {
      // A serialized Java object has no length field, so the entries after it cannot be found.
      throw new Error('it holds a secret key, which keytool -delete can remove');
    } else {
      throw new Error(`an entry has the unknown tag ${tag}`);
    }
  }

  const [content, checksum] = [file.subarray(0, position), take(SHA1_BYTES)];
  if (password !== undefined && !hash('sha1', utf16(password), CHECKSUM_PHRASE, content).equals(checksum))
    throw new StorePasswordError();
  return store;
}
