/** Key and trust stores. A file's content says what kind it is, since Java too opens PKCS12 under the type JKS. */
import type { KeyObject, X509Certificate } from 'node:crypto';
import path from 'node:path';
import { toPem } from '../../host/der.ts';
import { messageOf } from '../../host/errors.ts';
import { type Pkcs12, readPkcs12 } from '../../host/pkcs12.ts';
import { decodeText } from '../../host/text.ts';
import { readStoreFile, type StoreSettings } from './store-sources.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';

/** All in PEM. The key is not encrypted, and its own certificate is the chain's first. */
export interface Identity {
  readonly key: string;
  readonly chain: string[];
}

/** PEM text or an opened PKCS12 file, and what a message calls it. */
type Store = { readonly title: string } & ({ readonly pem: string } | Pkcs12);

/** By their first four bytes. */
const JAVA_FORMATS: Readonly<Record<string, string>> = { feedfeed: 'JKS', cececece: 'JCEKS' };

function shellWord(text: string): string {
  if (/^[\w./:-]+$/.test(text)) return text;
  return escapeControls(process.platform === 'win32' ? `"${text}"` : `'${text.replaceAll("'", `'\\''`)}'`);
}

function conversion(file: string, format: string): string {
  const converted = `${file.replace(/\.(jks|jceks)$/i, '')}.p12`;
  return `keytool -importkeystore -srckeystore ${shellWord(file)} -srcstoretype ${format} -destkeystore ${shellWord(converted)} -deststoretype PKCS12`;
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
      `${title} cannot be read as PKCS12 (${escapeControls(problem)}); use PEM, or a PKCS12 store with one password for all that is in it.`,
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
      `${title} is in Java's ${format} format, which Ottla does not read; use the file that this makes: ${conversion(file, format)}`,
    );
  }
  const text = decodeText(bytes);
  if (text.includes('-----BEGIN ')) return { title, pem: text };
  return { title, ...openPkcs12(title, bytes, settings, `ssl.${kind}.password`) };
}

/** Tidied for OpenSSL: a properties file joins the lines, and a variable may spell their ends as `\n`. */
function pemBlocks(text: string, label: RegExp): string[] {
  const blocks = text
    .replace(/\\[nr]?/g, '\n')
    .matchAll(/-----BEGIN ([A-Z\d ]+)-----([^]*?)-----END \1-----/g);
  return [...blocks]
    .filter(([, name = '']) => label.test(name))
    .map(([, name = '', body = '']) => {
      // OpenSSL's older way to encrypt a key.
      const [headers = '', cipher] =
        /^\s*Proc-Type: 4,ENCRYPTED\s*DEK-Info: (AES[\w-]+,\w{32}|[\w-]+,\w{16})/.exec(body) ?? [];
      const pem = toPem(name, Buffer.from(body.slice(headers.length), 'base64'));
      return cipher ? pem.replace('\n', () => `\nProc-Type: 4,ENCRYPTED\nDEK-Info: ${cipher}\n\n`) : pem;
    });
}

function parseCertificates(title: string, encoded: (string | Buffer)[]): X509Certificate[] {
  if (encoded.length === 0) throw badSetting(`${title} holds no whole certificate; add one.`);
  const crypto = process.getBuiltinModule('node:crypto');
  try {
    return encoded.map((each) => new crypto.X509Certificate(each));
  } catch {
    throw badSetting(`${title} holds a damaged certificate; export it again.`);
  }
}

function certificatesIn(store: Store): X509Certificate[] {
  const encoded =
    'pem' in store ? pemBlocks(store.pem, /^CERTIFICATE$/) : store.certificates.map(({ der }) => der);
  return parseCertificates(store.title, encoded);
}

function keyIn(store: Store, settings: StoreSettings): KeyObject {
  const keys =
    'pem' in store
      ? pemBlocks(store.pem, /PRIVATE KEY$/)
      : store.keys.map((der) => toPem('PRIVATE KEY', der));
  const [key] = keys;
  if (key === undefined)
    throw badSetting(`${store.title} holds no whole private key; add the certificate's key.`);
  if (keys.length > 1) throw badSetting(`${store.title} holds ${keys.length} private keys; keep one.`);
  const password = settings('ssl.key.password');
  if ('keys' in store && password && password.text !== settings('ssl.keystore.password')?.text)
    throw badSetting(
      `The key in ${store.title} has the store's password, not that of ${password.label}; remove that.`,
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

/** A PKCS12 store keeps no order, and may hold strangers. */
function chainFrom(own: X509Certificate, all: X509Certificate[]): X509Certificate[] {
  const others = all.filter(({ raw }) => !raw.equals(own.raw));
  const issuer = others.find((each) => own.checkIssued(each));
  return [own, ...(issuer ? chainFrom(issuer, others) : [])];
}

/** Undefined if the settings name none. */
export function readKeyStore(settings: StoreSettings): Identity | undefined {
  const [inlineKey, inlineChain] = ['ssl.keystore.key', 'ssl.keystore.certificate.chain'].map(settings);
  if (inlineKey && !inlineChain)
    throw badSetting(`${inlineKey.label} needs its certificate; set ssl.keystore.certificate.chain.`);
  if (inlineChain && !inlineKey)
    throw badSetting(`${inlineChain.label} needs its key; set ssl.keystore.key.`);
  const store = openStore(settings, 'keystore', 'ssl.keystore.key');
  if (!store) return undefined;
  const key = keyIn(store, settings);
  const certificates = certificatesIn(
    inlineChain ? { title: inlineChain.label, pem: inlineChain.text } : store,
  );
  const own = certificates.find((each) => each.checkPrivateKey(key));
  if (!own)
    throw badSetting(
      `The key in ${store.title} does not match its certificate; use the pair that was made together.`,
    );
  const chain = 'pem' in store ? new Set([own, ...certificates]) : chainFrom(own, certificates);
  return { key: key.export({ type: 'pkcs8', format: 'pem' }) as string, chain: [...chain].map(String) };
}

/** Certificates in PEM. Undefined if the settings name none. */
export function readTrustStore(settings: StoreSettings): string[] | undefined {
  const store = openStore(settings, 'truststore', 'ssl.truststore.certificates');
  if (!store) return undefined;
  if ('pem' in store) return certificatesIn(store).map(String);
  // Java trusts a store's entries, and not the issuers in a key's chain. openssl marks nothing in a store without a key.
  const entries = store.certificates.filter(({ isEntry }) => isEntry);
  const isUnmarked = entries.length === 0 && store.keys.length === 0;
  return certificatesIn(isUnmarked ? store : { ...store, certificates: entries }).map(String);
}
