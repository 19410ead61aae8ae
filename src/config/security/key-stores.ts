/**
 * Reads key stores and trust stores. The format is taken from the file's content and not from `ssl.*.type`, because
 * Java also opens a PKCS12 file when the type says JKS.
 */
import type { KeyObject, X509Certificate } from 'node:crypto';
import path from 'node:path';
import { toPem } from '../../host/pem.ts';
import { messageOf } from '../../host/errors.ts';
import { type Pkcs12, readPkcs12 } from '../../host/pkcs12.ts';
import { decodeText } from '../../host/text.ts';
import { readStoreFile, type StoreSettings } from './store-sources.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';

/** A private key and its certificate chain, in PEM. The key is not encrypted, and its certificate comes first. */
export interface Identity {
  readonly key: string;
  readonly chain: string[];
}

/** PEM text or an opened PKCS12 file. `title` names the store in messages. */
type Store = { readonly title: string } & ({ readonly pem: string } | Pkcs12);

/** The Java store formats that Ottla cannot read, by the first four bytes of the file. */
const JAVA_FORMATS: Readonly<Record<string, string>> = { feedfeed: 'JKS', cececece: 'JCEKS' };

function shellQuote(text: string): string {
  if (/^[\w./:-]+$/.test(text)) return text;
  return escapeControls(process.platform === 'win32' ? `"${text}"` : `'${text.replaceAll("'", `'\\''`)}'`);
}

function keytoolConversionCommand(file: string, format: string): string {
  const converted = `${file.replace(/\.(jks|jceks)$/i, '')}.p12`;
  return `keytool -importkeystore -srckeystore ${shellQuote(file)} -srcstoretype ${format} -destkeystore ${shellQuote(converted)} -deststoretype PKCS12`;
}

function openPkcs12(title: string, bytes: Buffer, settings: StoreSettings, passwordName: string): Pkcs12 {
  const password = settings(passwordName);
  try {
    return readPkcs12(bytes, password?.text ?? '');
  } catch (error) {
    const problem = messageOf(error);
    if (password && /[^ -~]/.test(password.text))
      throw badSetting(`${title} does not open with ${password.label}; as in Java, use a password in ASCII.`);
    if (problem.includes('MAC could not be verified')) {
      throw badSetting(
        password
          ? `${title} does not open with ${password.label}; correct that password.`
          : `${title} needs a password; set ${passwordName}.`,
      );
    }
    throw badSetting(
      `${title} cannot be read as PKCS12 (${escapeControls(problem)}); use PEM saved as UTF-8, or a PKCS12 store whose entries all have the store's password.`,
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
    throw unsupportedSetting(`${type.label} cannot be ${quote(type.text)}; use a store in PEM or PKCS12.`);
  if (location && inline) throw badSetting(`Both ${location.label} and ${inline.label} are set; remove one.`);
  if (!location) return inline && { title: inline.label, pem: inline.text };

  const bytes = readStoreFile(location);
  const file = path.resolve(location.text);
  const title = `${quote(file)} (${location.label})`;
  const format = JAVA_FORMATS[bytes.toString('hex', 0, 4)];
  if (format) {
    throw unsupportedSetting(
      `${title} is in Java's ${format} format, which Ottla does not read; convert it to PKCS12 with this command, and use the new file: ${keytoolConversionCommand(file, format)}`,
    );
  }
  const text = decodeText(bytes);
  if (text.includes('-----BEGIN ')) return { title, pem: text };
  return { title, ...openPkcs12(title, bytes, settings, `ssl.${kind}.password`) };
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

function readPrivateKey(store: Store, settings: StoreSettings): KeyObject {
  const keys =
    'pem' in store
      ? pemBlocks(store.pem, /PRIVATE KEY$/)
      : store.keys.map((der) => toPem('PRIVATE KEY', der));
  const [key] = keys;
  if (key === undefined)
    throw badSetting(`${store.title} holds no complete private key; add the certificate's key.`);
  if (keys.length > 1) throw badSetting(`${store.title} holds ${keys.length} private keys; keep one.`);
  const password = settings('ssl.key.password');
  if ('keys' in store && password && password.text !== settings('ssl.keystore.password')?.text)
    throw badSetting(
      `The key in ${store.title} has the store's password, not that of ${password.label}; remove that setting.`,
    );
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

/**
 * Builds the chain from a certificate up to its root. A PKCS12 store has no order, and may hold unrelated certificates.
 */
function buildChain(leaf: X509Certificate, all: X509Certificate[]): X509Certificate[] {
  const others = all.filter(({ raw }) => !raw.equals(leaf.raw));
  const issuer = others.find((each) => leaf.checkIssued(each));
  return [leaf, ...(issuer ? buildChain(issuer, others) : [])];
}

/** Returns undefined if the settings name no key store. */
export function readKeyStore(settings: StoreSettings): Identity | undefined {
  const [inlineKey, inlineChain] = ['ssl.keystore.key', 'ssl.keystore.certificate.chain'].map(settings);
  if (inlineKey && !inlineChain)
    throw badSetting(`${inlineKey.label} needs its certificate; set ssl.keystore.certificate.chain.`);
  if (inlineChain && !inlineKey)
    throw badSetting(`${inlineChain.label} needs its key; set ssl.keystore.key.`);
  const store = openStore(settings, 'keystore', 'ssl.keystore.key');
  if (!store) return undefined;
  const key = readPrivateKey(store, settings);
  const certificates = readCertificates(
    inlineChain ? { title: inlineChain.label, pem: inlineChain.text } : store,
  );
  const leaf = certificates.find((each) => each.checkPrivateKey(key));
  if (!leaf)
    throw badSetting(
      `The key in ${store.title} does not match its certificate; use the certificate that was issued for this key.`,
    );
  const chain = 'pem' in store ? new Set([leaf, ...certificates]) : buildChain(leaf, certificates);
  return { key: key.export({ type: 'pkcs8', format: 'pem' }) as string, chain: [...chain].map(String) };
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
