/**
 * Issues certificates for tests, from a certificate authority whose key never leaves this process. The keys are P-256,
 * which is much faster to generate than RSA. node-forge's certificate builder supports only RSA, so this file builds
 * the ASN.1 structure and lets Node sign it.
 */
import type { KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { once } from './addon.ts';
import { type Asn1, decodeDer, encodeDer, loadAsn1 } from './asn1.ts';

const Oid = {
  COMMON_NAME: '2.5.4.3',
  ECDSA_WITH_SHA256: '1.2.840.10045.4.3.2',
  SUBJECT_KEY_ID: '2.5.29.14',
  KEY_USAGE: '2.5.29.15',
  ALTERNATIVE_NAMES: '2.5.29.17',
  BASIC_CONSTRAINTS: '2.5.29.19',
  AUTHORITY_KEY_ID: '2.5.29.35',
  EXTENDED_KEY_USAGE: '2.5.29.37',
  SERVER_AUTH: '1.3.6.1.5.5.7.3.1',
};

/** The subject or the issuer of a certificate. */
interface KeyOwner {
  readonly name: Asn1;
  readonly keyId: Buffer;
  readonly publicKey: Asn1;
  readonly privateKey: KeyObject;
}

type Content = Buffer | Asn1[];

function create(tagClass: 'UNIVERSAL' | 'CONTEXT_SPECIFIC', type: number, content: Content): Asn1 {
  const asn1 = loadAsn1();
  const isConstructed = Array.isArray(content);
  return asn1.create(
    asn1.Class[tagClass],
    type,
    isConstructed,
    isConstructed ? content : content.toString('latin1'),
  );
}

const value = (type: keyof ReturnType<typeof loadAsn1>['Type'], content: Content): Asn1 =>
  create('UNIVERSAL', loadAsn1().Type[type], content);
/** A field that the schema writes as `[tag]`. */
const tagged = (tag: number, content: Content): Asn1 => create('CONTEXT_SPECIFIC', tag, content);
const sequence = (...parts: Asn1[]): Asn1 => value('SEQUENCE', parts);
const oid = (dotted: string): Asn1 =>
  value('OID', Buffer.from(loadAsn1().oidToDer(dotted).getBytes(), 'latin1'));
const booleanTrue = (): Asn1 => value('BOOLEAN', Buffer.of(0xff));

function extension(id: string, content: Asn1, isCritical = false): Asn1 {
  return sequence(oid(id), ...(isCritical ? [booleanTrue()] : []), value('OCTETSTRING', encodeDer(content)));
}

function createKeyOwner(title: string): KeyOwner {
  const crypto = process.getBuiltinModule('node:crypto');
  const pair = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const publicKey = pair.publicKey.export({ type: 'spki', format: 'der' });
  const keyId = crypto.createHash('sha256').update(publicKey).digest().subarray(0, 16);
  // The name includes part of the key id, because clients find an issuer by name and may trust several throwaway
  // certificate authorities at once.
  const commonName = value('UTF8', Buffer.from(`${title} ${keyId.toString('hex', 0, 4)}`));
  const name = sequence(value('SET', [sequence(oid(Oid.COMMON_NAME), commonName)]));
  return { name, keyId, publicKey: decodeDer(publicKey), privateKey: pair.privateKey };
}

/**
 * Returns a certificate in PEM, laid out as in RFC 5280, section 4.1. Its validity is fixed at the years 2000 to 2199,
 * because tests fake the clock, and the key is lost when the process ends anyway.
 */
function issue(subject: KeyOwner, issuer: KeyOwner, extensions: Asn1[]): string {
  const crypto = process.getBuiltinModule('node:crypto');
  const version3 = tagged(0, [value('INTEGER', Buffer.of(2))]);
  const serialNumber = value('INTEGER', Buffer.of(1, ...subject.keyId));
  const algorithm = sequence(oid(Oid.ECDSA_WITH_SHA256));
  const validity = sequence(
    value('UTCTIME', Buffer.from('000101000000Z')),
    value('GENERALIZEDTIME', Buffer.from('21991231235959Z')),
  );
  const allExtensions = sequence(
    // Python's strict certificate checks require both key ids.
    extension(Oid.SUBJECT_KEY_ID, value('OCTETSTRING', subject.keyId)),
    extension(Oid.AUTHORITY_KEY_ID, sequence(tagged(0, issuer.keyId))),
    ...extensions,
  );
  const signed = sequence(
    version3,
    serialNumber,
    algorithm,
    issuer.name,
    validity,
    subject.name,
    subject.publicKey,
    tagged(3, [allExtensions]),
  );
  const signature = crypto.sign('sha256', encodeDer(signed), issuer.privateKey);
  const certificate = sequence(signed, algorithm, value('BITSTRING', Buffer.of(0, ...signature)));
  return new crypto.X509Certificate(encodeDer(certificate)).toString();
}

/**
 * The process has one certificate authority, so that a client's trust still holds after a broker restarts or is forked.
 */
const authority = once(() => {
  const owner = createKeyOwner('Ottla throwaway CA');
  const keyCertSign = value('BITSTRING', Buffer.of(2, 0b0000_0100));
  const certificate = issue(owner, owner, [
    extension(Oid.BASIC_CONSTRAINTS, sequence(booleanTrue()), true),
    extension(Oid.KEY_USAGE, keyCertSign, true),
  ]);
  return { owner, certificate };
});

function ipv6Bytes(address: string): Buffer {
  // URL rewrites an embedded IPv4 address, as in ::ffff:1.2.3.4, in hex.
  const plain = new URL(`http://[${address.replace(/%.*/, '')}]`).hostname.slice(1, -1);
  const [head = '', tail = ''] = plain
    .split('::')
    .map((half) => half.replace(/(\w+):?/g, (_, group: string) => group.padStart(4, '0')));
  return Buffer.from(head + tail.padStart(32 - head.length, '0'), 'hex');
}

/** In a subject alternative name, `[2]` is a DNS name and `[7]` is an IP address. */
function alternativeName(host: string): Asn1 {
  const family = isIP(host);
  if (family === 0) return tagged(2, Buffer.from(host));
  return tagged(7, family === 4 ? Buffer.from(host.split('.').map(Number)) : ipv6Bytes(host));
}

/**
 * Returns a server key and certificate for the host names and addresses, and the CA certificate that clients must
 * trust.
 */
export function throwawayCertificate(hosts: readonly string[]): {
  key: string;
  chain: string[];
  ca: string;
} {
  const { owner: issuer, certificate: ca } = authority();
  const server = createKeyOwner('Ottla');
  const digitalSignature = value('BITSTRING', Buffer.of(7, 0b1000_0000));
  // Go refuses the whole certificate if one name in it is not ASCII, so such names are left out.
  const names = [...new Set(hosts)].filter((host) => isIP(host) !== 0 || /^[\w-]+(\.[\w-]+)*$/.test(host));
  const certificate = issue(server, issuer, [
    extension(Oid.BASIC_CONSTRAINTS, sequence(), true),
    extension(Oid.KEY_USAGE, digitalSignature, true),
    extension(Oid.EXTENDED_KEY_USAGE, sequence(oid(Oid.SERVER_AUTH))),
    extension(Oid.ALTERNATIVE_NAMES, sequence(...names.map(alternativeName))),
  ]);
  return {
    key: server.privateKey.export({ type: 'pkcs8', format: 'pem' }) as string,
    chain: [certificate],
    ca,
  };
}
