/**
 * Reads PKCS12 stores (RFC 7292), with node-forge's ciphers and key derivation. Node's own `pfx` option cannot read a
 * store without a key, or the ciphers of older tools. node-forge's own reader returns parsed certificates and keys, from
 * which their bytes cannot be recovered.
 *
 *   file         { version, ContentInfo of { ContentInfo of { SafeBag ... } ... }, optional MacData }
 *   ContentInfo  { type, [0] bytes }, or { type, [0] { version, { type, algorithm, [0] encrypted bytes } } }
 *   SafeBag      { type, [0] a key or a certificate, optional { { attribute, { value } } ... } }
 *   MacData      { { { hash }, HMAC }, salt, optional iterations }
 */
import type * as Forge from 'node-forge';
import { once, requireBundled } from './addon.ts';
import { type Asn1, bytesOf, decodeDer, encodeDer, integerOf, oidOf, partsOf } from './asn1.ts';
import { type KeyStore, StorePasswordError } from './key-store.ts';

const Oid = {
  DATA: '1.2.840.113549.1.7.1',
  PBES2: '1.2.840.113549.1.5.13',
  KEY_BAG: '1.2.840.113549.1.12.10.1.1',
  ENCRYPTED_KEY_BAG: '1.2.840.113549.1.12.10.1.2',
  CERTIFICATE_BAG: '1.2.840.113549.1.12.10.1.3',
  FRIENDLY_NAME: '1.2.840.113549.1.9.20',
  LOCAL_KEY_ID: '1.2.840.113549.1.9.21',
  /** keytool marks a trusted certificate with this attribute. */
  TRUSTED_KEY_USAGE: '2.16.840.1.113894.746875.1.1',
};
const MAC_HASHES = ['md5', 'sha1', 'sha256', 'sha384', 'sha512'] as const;

/** node-forge's password-based encryption, which its type declarations leave out. */
interface Pbe {
  readonly maxIterations: number;
  getCipher(oid: string, parameters: Asn1 | undefined, password: string): Forge.cipher.BlockCipher;
  generatePkcs12Key(
    password: string,
    salt: Forge.util.ByteBuffer,
    purpose: number,
    iterations: number,
    keyBytes: number,
    hash: Forge.md.MessageDigest,
  ): Forge.util.ByteBuffer;
}

const loadForge = once(() => requireBundled('node-forge') as typeof Forge & { pbe: Pbe });
const forgeBuffer = (value: Asn1 | undefined): Forge.util.ByteBuffer =>
  loadForge().util.createBuffer(bytesOf(value).toString('latin1'));

function isMacValid(macData: Asn1, content: Buffer, password: string): boolean {
  const { md, pbe, pki } = loadForge();
  const [digestInfo, salt, count] = partsOf(macData);
  const [algorithm, mac] = partsOf(digestInfo);
  const hashId = oidOf(partsOf(algorithm)[0]);
  const name = MAC_HASHES.find((each) => pki.oids[each] === hashId);
  if (!name) throw new Error(`its checksum has the unknown algorithm ${hashId}`);
  const iterations = count ? integerOf(count) : 1;
  if (iterations > pbe.maxIterations) throw new Error(`its checksum asks for ${iterations} iterations`);
  const [hash, macPurpose] = [md[name].create(), 3];
  const key = pbe.generatePkcs12Key(
    password,
    forgeBuffer(salt),
    macPurpose,
    iterations,
    hash.digestLength,
    hash,
  );
  const hmac = process
    .getBuiltinModule('node:crypto')
    .createHmac(name, Buffer.from(key.getBytes(), 'latin1'));
  return hmac.update(content).digest().equals(bytesOf(mac));
}

/** Returns undefined if the password is wrong. */
function decrypt(algorithm: Asn1 | undefined, data: Asn1 | undefined, password: string): Buffer | undefined {
  const { pbe, util } = loadForge();
  const [id, parameters] = partsOf(algorithm);
  // PBES2 takes the password in UTF-8. The older schemes take it in UTF-16, to which node-forge converts it.
  const secret = oidOf(id) === Oid.PBES2 ? util.encodeUtf8(password) : password;
  const cipher = pbe.getCipher(oidOf(id), parameters, secret);
  cipher.update(forgeBuffer(data));
  if (!cipher.finish()) return undefined;
  const plain = Buffer.from(cipher.output.getBytes(), 'latin1');
  try {
    // A wrong password may leave valid padding, but its result is not ASN.1.
    partsOf(decodeDer(plain));
    return plain;
  } catch {
    return undefined;
  }
}

function readContent(contentInfo: Asn1 | undefined, password = ''): Buffer {
  const [type, content] = partsOf(contentInfo);
  if (oidOf(type) === Oid.DATA) return bytesOf(content);
  const [, encryptedContentInfo] = partsOf(partsOf(content)[0]);
  const [, algorithm, data] = partsOf(encryptedContentInfo);
  const plain = decrypt(algorithm, data, password);
  if (!plain) throw new StorePasswordError();
  return plain;
}

/** As in Java, bags of other types, such as secret keys and revocation lists, play no part in TLS. */
function addBag(store: KeyStore, bag: Asn1): void {
  const [typeField, wrapped, attributeSet] = partsOf(bag);
  const [type, [value]] = [oidOf(typeField), partsOf(wrapped)];
  const attributes = new Map(
    (attributeSet ? partsOf(attributeSet) : []).map(partsOf).map(([id, values]) => [oidOf(id), values]),
  );
  // node-forge has already decoded this BMPString.
  const name = attributes.get(Oid.FRIENDLY_NAME);
  const alias = name && (partsOf(name)[0]?.value as string | undefined)?.toLowerCase();
  if (type === Oid.CERTIFICATE_BAG) {
    const isEntry = attributes.has(Oid.TRUSTED_KEY_USAGE) || attributes.has(Oid.LOCAL_KEY_ID);
    store.certificates.push({ der: bytesOf(partsOf(value)[1]), isEntry });
  } else if (type === Oid.ENCRYPTED_KEY_BAG) {
    const [algorithm, data] = partsOf(value);
    store.keys.push({ alias, chain: undefined, decrypt: (password) => decrypt(algorithm, data, password) });
  } else if (type === Oid.KEY_BAG && value) {
    // Only the key's envelope is written again here. The key is an opaque string inside it.
    store.keys.push({ alias, chain: undefined, decrypt: () => encodeDer(value) });
  }
}

/** As in Java, the checksum is verified only if there is a password. Errors contain no secrets. */
export function readPkcs12(file: Buffer, password: string | undefined): KeyStore {
  const [, contentInfo, macData] = partsOf(decodeDer(file));
  const content = readContent(contentInfo);
  if (macData && password !== undefined && !isMacValid(macData, content, password))
    throw new StorePasswordError();
  const store: KeyStore = { keys: [], certificates: [] };
  for (const safe of partsOf(decodeDer(content)))
    for (const bag of partsOf(decodeDer(readContent(safe, password)))) addBag(store, bag);
  return store;
}
