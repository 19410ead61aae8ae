/** Certificates for tests, from an authority whose key never leaves this process. */
import type { KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { once } from './addon.ts';
import { der, derOid, Tag, toPem } from './der.ts';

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

interface Party {
  readonly name: Buffer;
  readonly keyId: Buffer;
  readonly publicKey: Buffer;
  readonly privateKey: KeyObject;
}

const sequence = (...parts: Buffer[]): Buffer => der(Tag.SEQUENCE, ...parts);
const derTrue = (): Buffer => der(Tag.BOOLEAN, Buffer.of(0xff));

function extension(oid: string, value: Buffer, isCritical = false): Buffer {
  return sequence(derOid(oid), ...(isCritical ? [derTrue()] : []), der(Tag.OCTET_STRING, value));
}

function newParty(title: string): Party {
  const crypto = process.getBuiltinModule('node:crypto');
  const pair = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const publicKey = pair.publicKey.export({ type: 'spki', format: 'der' });
  const keyId = crypto.createHash('sha256').update(publicKey).digest().subarray(0, 16);
  // Clients find an issuer by its name, and may trust several of these at once.
  const commonName = der(Tag.UTF8_STRING, Buffer.from(`${title} ${keyId.toString('hex', 0, 4)}`));
  const name = sequence(der(Tag.SET, sequence(derOid(Oid.COMMON_NAME), commonName)));
  return { name, keyId, publicKey, privateKey: pair.privateKey };
}

/** RFC 5280, section 4.1. The dates are fixed, since tests fake the clock, and the key dies with the process anyway. */
function issue(subject: Party, issuer: Party, extensions: Buffer[]): string {
  const algorithm = sequence(derOid(Oid.ECDSA_WITH_SHA256));
  const signed = sequence(
    der(Tag.EXPLICIT, der(Tag.INTEGER, Buffer.of(2))),
    der(Tag.INTEGER, Buffer.of(1), subject.keyId),
    algorithm,
    issuer.name,
    sequence(
      der(Tag.UTC_TIME, Buffer.from('000101000000Z')),
      der(Tag.GENERALIZED_TIME, Buffer.from('21991231235959Z')),
    ),
    subject.name,
    subject.publicKey,
    der(
      Tag.EXPLICIT + 3,
      sequence(
        // Python's strict checks want both ids.
        extension(Oid.SUBJECT_KEY_ID, der(Tag.OCTET_STRING, subject.keyId)),
        extension(Oid.AUTHORITY_KEY_ID, sequence(der(Tag.IMPLICIT, issuer.keyId))),
        ...extensions,
      ),
    ),
  );
  const signature = process.getBuiltinModule('node:crypto').sign('sha256', signed, issuer.privateKey);
  return toPem('CERTIFICATE', sequence(signed, algorithm, der(Tag.BIT_STRING, Buffer.of(0), signature)));
}

/** One for the process, so that what a client trusts outlasts restarts and forks. */
const authority = once(() => {
  const party = newParty('Ottla throwaway CA');
  const signsCertificates = der(Tag.BIT_STRING, Buffer.of(2, 0b0000_0100));
  const certificate = issue(party, party, [
    extension(Oid.BASIC_CONSTRAINTS, sequence(derTrue()), true),
    extension(Oid.KEY_USAGE, signsCertificates, true),
  ]);
  return { party, certificate };
});

function ipv6Bytes(address: string): Buffer {
  // URL spells a dotted tail in hex.
  const plain = new URL(`http://[${address.replace(/%.*/, '')}]`).hostname.slice(1, -1);
  const [head = '', tail = ''] = plain
    .split('::')
    .map((half) => half.replace(/(\w+):?/g, (_, group: string) => group.padStart(4, '0')));
  return Buffer.from(head + tail.padStart(32 - head.length, '0'), 'hex');
}

function alternativeName(host: string): Buffer {
  const family = isIP(host);
  if (family === 0) return der(Tag.IMPLICIT + 2, Buffer.from(host));
  return der(Tag.IMPLICIT + 7, family === 4 ? Buffer.from(host.split('.').map(Number)) : ipv6Bytes(host));
}

/** A server's key and certificate for these names and addresses, and the authority that a client must trust. */
export function throwawayCertificate(hosts: readonly string[]): {
  key: string;
  chain: string[];
  ca: string;
} {
  const { party: issuer, certificate: ca } = authority();
  const server = newParty('Ottla');
  const signsHandshakes = der(Tag.BIT_STRING, Buffer.of(7, 0b1000_0000));
  // Go refuses a whole certificate for one name that is not ASCII.
  const names = [...new Set(hosts)].filter((host) => isIP(host) !== 0 || /^[\w-]+(\.[\w-]+)*$/.test(host));
  const certificate = issue(server, issuer, [
    extension(Oid.BASIC_CONSTRAINTS, sequence(), true),
    extension(Oid.KEY_USAGE, signsHandshakes, true),
    extension(Oid.EXTENDED_KEY_USAGE, sequence(derOid(Oid.SERVER_AUTH))),
    extension(Oid.ALTERNATIVE_NAMES, sequence(...names.map(alternativeName))),
  ]);
  return {
    key: server.privateKey.export({ type: 'pkcs8', format: 'pem' }) as string,
    chain: [certificate],
    ca,
  };
}
