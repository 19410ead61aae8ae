/**
 * Reads key stores and trust stores. The format is taken from the file's content and not from `ssl.*.type`, because
 * Java also opens a PKCS12 file when the type says JKS, and the reverse.
 */
import type { KeyObject, X509Certificate } from 'node:crypto';
import path from 'node:path';
import { toPem } from '../../host/pem.ts';
import { messageOf } from '../../host/errors.ts';
import { jksFormatOf, readJks } from '../../host/jks.ts';
import { type KeyEntry, type KeyStore, StorePasswordError } from '../../host/key-store.ts';
import { readPkcs12 } from '../../host/pkcs12.ts';
import { decodeText } from '../../host/text.ts';
import { readStoreFile, type StoreSettings } from './store-sources.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';

/** A private key and its certificate chain, in PEM. The key is not encrypted, and its certificate comes first. */
export interface Identity {
  readonly key: string;
  readonly chain: string[];
}

/** PEM text or an opened binary store. `title` names the store in messages. */
type Store = PemStore | BinaryStore;
type PemStore = { readonly title: string; readonly pem: string };
type BinaryStore = { readonly title: string } & KeyStore;

function unreadable(title: string, format: string, error: unknown): Error {
  return badSetting(
    `${title} cannot be read as ${format} (${escapeControls(messageOf(error))}); copy or export it again, as JKS, PKCS12 or PEM.`,
  );
}

function openBinaryStore(
  title: string,
  bytes: Buffer,
  settings: StoreSettings,
  passwordName: string,
): KeyStore {
  const password = settings(passwordName);
  const format = jksFormatOf(bytes);
  try {
    return (format ? readJks : readPkcs12)(bytes, password?.text);
  } catch (error) {
    if (!(error instanceof StorePasswordError)) throw unreadable(title, format ?? 'PKCS12', error);
    throw badSetting(
      password
        ? `${title} does not open with ${password.label}; correct that password, or if it is right, replace the damaged file.`
        : `${title} needs a password; set ${passwordName}.`,
    );
  }
}

function openStore(
  settings: StoreSettings,
  kind: 'keystore' | 'truststore',
  inlineName: string,
): Store | undefined {
  const [type, location, inline] = [`ssl.${kind}.type`, `ssl.${kind}.location`, inlineName].map(settings);
  if (type && !/^(PEM|PKCS12|JKS|JCEKS)$/i.test(type.text))
    throw unsupportedSetting(
      `${type.label} cannot be ${quote(type.text)}; use a store in JKS, PKCS12 or PEM.`,
    );
  if (location && inline) throw badSetting(`Both ${location.label} and ${inline.label} are set; remove one.`);
  if (!location) return inline && { title: inline.label, pem: inline.text };

  const bytes = readStoreFile(location);
  const title = `${quote(path.resolve(location.text))} (${location.label})`;
  const text = jksFormatOf(bytes) ? '' : decodeText(bytes);
  if (text.includes('-----BEGIN ')) return { title, pem: text };
  return { title, ...openBinaryStore(title, bytes, settings, `ssl.${kind}.password`) };
}

/**
 * Returns the PEM blocks whose label matches, reformatted so that OpenSSL accepts them. A properties file joins the
 * lines of a block, and an environment variable may spell the line breaks as `\n`.
 */
function pemBlocks(text: string, label: RegExp): string[] {
  const blocks = text
    .replace(/\\[nr]?/g, '\n')
    .matchAll(/-----BEGIN ([A-Z\d ]+)-----([^]*?)-----END \1-----/g);
  return [...blocks]
    .filter(([, name = '']) => label.test(name))
    .map(([, name = '', body = '']) => {
      // A key in OpenSSL's traditional format names its encryption in these headers, which must be kept.
      const [headers = '', cipher] =
        /^\s*Proc-Type: 4,ENCRYPTED\s*DEK-Info: (AES[\w-]+,\w{32}|[\w-]+,\w{16})/.exec(body) ?? [];
      const pem = toPem(name, Buffer.from(body.slice(headers.length), 'base64'));
      return cipher ? pem.replace('\n', () => `\nProc-Type: 4,ENCRYPTED\nDEK-Info: ${cipher}\n\n`) : pem;
    });
}

function parseCertificates(title: string, encoded: (string | Buffer)[]): X509Certificate[] {
  if (encoded.length === 0) throw badSetting(`${title} holds no complete certificate; add one.`);
  const crypto = process.getBuiltinModule('node:crypto');
  try {
    return encoded.map((each) => new crypto.X509Certificate(each));
  } catch {
    throw badSetting(`${title} holds a damaged certificate; export it again.`);
  }
}

function readCertificates(store: Store): X509Certificate[] {
  const encoded =
    'pem' in store ? pemBlocks(store.pem, /^CERTIFICATE$/) : store.certificates.map(({ der }) => der);
  return parseCertificates(store.title, encoded);
}

const noKey = (title: string): Error =>
  badSetting(`${title} holds no complete private key; add the certificate's key.`);

function readPemKey(store: PemStore, settings: StoreSettings): KeyObject {
  const keys = pemBlocks(store.pem, /PRIVATE KEY$/);
  const [key] = keys;
  if (key === undefined) throw noKey(store.title);
  if (keys.length > 1) throw badSetting(`${store.title} holds ${keys.length} private keys; keep one.`);
  const password = settings('ssl.key.password');
  const isEncrypted = /ENCRYPTED[ \n]/.test(key);
  if (isEncrypted && !password)
    throw badSetting(`The key in ${store.title} is encrypted; set ssl.key.password.`);
  try {
    return process
      .getBuiltinModule('node:crypto')
      .createPrivateKey({ key, passphrase: password?.text ?? '' });
  } catch {
    throw badSetting(
      isEncrypted
        ? `The key in ${store.title} does not open with ${password?.label}; correct that password, or encrypt the key with AES if it is right.`
        : `The key in ${store.title} is damaged; export it again.`,
    );
  }
}

/** As in Kafka, a key opens with `ssl.key.password`, and with the store's password only if that is not set. */
function readStoredKey(title: string, entry: KeyEntry, settings: StoreSettings): KeyObject {
  const keyPassword = settings('ssl.key.password');
  const password = keyPassword ?? settings('ssl.keystore.password');
  const subject = `The key ${entry.alias ? `${quote(entry.alias)} ` : ''}in ${title}`;
  try {
    const key = entry.decrypt(password?.text ?? '');
    if (key) return process.getBuiltinModule('node:crypto').createPrivateKey(toPem('PRIVATE KEY', key));
  } catch (error) {
    throw unreadable(subject, 'a private key', error);
  }
  if (!password) throw badSetting(`${title} needs a password; set ssl.keystore.password.`);
  throw badSetting(
    `${subject} does not open with ${password.label}; ${keyPassword ? "correct that password, or remove it if the key has the store's" : "set ssl.key.password to the key's own password"}.`,
  );
}

/**
 * Builds the chain from a certificate up to its root. A PKCS12 store has no order, and may hold unrelated certificates.
 */
function buildChain(leaf: X509Certificate, all: X509Certificate[]): X509Certificate[] {
  const others = all.filter(({ raw }) => !raw.equals(leaf.raw));
  const issuer = others.find((each) => leaf.checkIssued(each) && leaf.verify(each.publicKey));
  return [leaf, ...(issuer ? buildChain(issuer, others) : [])];
}

function findOwnCertificate(title: string, key: KeyObject, certificates: X509Certificate[]): X509Certificate {
  const own = certificates.find((each) => each.checkPrivateKey(key));
  if (own) return own;
  throw badSetting(
    `The key in ${title} does not match its certificate; use the certificate that was issued for this key.`,
  );
}

function toIdentity(key: KeyObject, chain: X509Certificate[]): Identity {
  return {
    key: key.export({ type: 'pkcs8', format: 'pem' }) as string,
    chain: chain.map(String),
  };
}

/** Java tries the types of keys in this order. It uses no other type, except DSA in suites that Ottla does not offer. */
const KEY_TYPES = ['ec', 'ed25519', 'ed448', 'rsa', 'rsa-pss'];

/**
 * Among several keys of one type, Kafka uses the first that it finds in a Java `HashMap` of their aliases. This returns
 * an alias's place in that map, so that a store gives the same certificate in Ottla as in Kafka.
 */
function hashMapBucket(alias: string, aliasCount: number): number {
  const hash = alias.split('').reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0);
  const buckets = Math.max(16, 2 ** Math.ceil(Math.log2(aliasCount / 0.75)));
  return (hash ^ (hash >>> 16)) & (buckets - 1);
}

function readStoredIdentities(store: BinaryStore, settings: StoreSettings): Identity[] {
  const { title, keys } = store;
  if (keys.length === 0) throw noKey(title);
  const bucketOf = ({ alias = '' }: KeyEntry): number => hashMapBucket(alias, keys.length);
  const opened = keys
    .toSorted((a, b) => bucketOf(a) - bucketOf(b))
    .map((entry) => ({ chain: entry.chain, key: readStoredKey(title, entry, settings) }));
  const chosen = KEY_TYPES.flatMap((type) => opened.find(({ key }) => key.asymmetricKeyType === type) ?? []);
  if (chosen.length === 0) {
    throw unsupportedSetting(
      `${title} holds only a key of type ${opened[0]?.key.asymmetricKeyType}, which TLS 1.3 cannot use; make one with keytool -genkeypair -keyalg RSA.`,
    );
  }
  return chosen.map(({ key, chain }) => {
    const certificates = chain ? parseCertificates(title, chain) : readCertificates(store);
    const own = findOwnCertificate(title, key, certificates);
    return toIdentity(key, chain ? certificates : buildChain(own, certificates));
  });
}

/**
 * Returns one identity for each type of key in the key store, with the one that Java prefers first. The list is empty if
 * the settings name no key store.
 */
export function readKeyStore(settings: StoreSettings): Identity[] {
  const [inlineKey, inlineChain] = ['ssl.keystore.key', 'ssl.keystore.certificate.chain'].map(settings);
  if (inlineKey && !inlineChain)
    throw badSetting(`${inlineKey.label} needs its certificate; set ssl.keystore.certificate.chain.`);
  if (inlineChain && !inlineKey)
    throw badSetting(`${inlineChain.label} needs its key; set ssl.keystore.key.`);
  const store = openStore(settings, 'keystore', 'ssl.keystore.key');
  if (!store) return [];
  if ('keys' in store) return readStoredIdentities(store, settings);
  const key = readPemKey(store, settings);
  const certificates = readCertificates(
    inlineChain ? { title: inlineChain.label, pem: inlineChain.text } : store,
  );
  return [
    toIdentity(key, [...new Set([findOwnCertificate(store.title, key, certificates), ...certificates])]),
  ];
}

/** Returns the trusted certificates in PEM, or undefined if the settings name no trust store. */
export function readTrustStore(settings: StoreSettings): string[] | undefined {
  const store = openStore(settings, 'truststore', 'ssl.truststore.certificates');
  if (!store) return undefined;
  if ('pem' in store) return readCertificates(store).map(String);
  // Java trusts only the certificates that are entries of the store, and not the issuers in a key's chain. But when
  // openssl writes a store without a key, it marks no certificate as an entry. All certificates of such a store are
  // trusted.
  const entries = store.certificates.filter(({ isEntry }) => isEntry);
  const isUnmarked = entries.length === 0 && store.keys.length === 0;
  return readCertificates(isUnmarked ? store : { ...store, certificates: entries }).map(String);
}
