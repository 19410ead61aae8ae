/**
 * Reads PKCS12 stores with node-forge. Node's own `pfx` option cannot read a store without a key, or the ciphers of
 * older tools.
 */
import type * as Forge from 'node-forge';
import { once, requireAddon } from './addon.ts';
import { decodeDer, encodeDer } from './asn1.ts';

export interface Pkcs12 {
  /** The private keys, as PKCS #8 in DER. */
  readonly keys: Buffer[];
  /** `isEntry` is false for a certificate that is in the store only as part of a key's certificate chain. */
  readonly certificates: { der: Buffer; isEntry: boolean }[];
}

const loadForge = once(() => {
  const forge = requireAddon('node-forge') as typeof Forge;
  // keytool marks a trusted certificate with this attribute. node-forge drops attributes that it has no name for.
  forge.pki.oids['2.16.840.1.113894.746875.1.1'] = 'trustedKeyUsage';
  return forge;
});

/** Throws node-forge's errors, whose messages contain no secrets. */
export function readPkcs12(bytes: Buffer, password: string): Pkcs12 {
  const { pkcs12, pki } = loadForge();
  const { safeContents } = pkcs12.pkcs12FromAsn1(decodeDer(bytes), password);
  const store: Pkcs12 = { keys: [], certificates: [] };
  // node-forge parses RSA keys and certificates, and returns the others as unparsed ASN.1.
  for (const { type, key, cert, asn1: unparsed, attributes } of safeContents.flatMap(
    (each) => each.safeBags,
  )) {
    if (type === pki.oids.certBag) {
      const isEntry = 'trustedKeyUsage' in attributes || 'localKeyId' in attributes;
      store.certificates.push({ der: encodeDer(cert ? pki.certificateToAsn1(cert) : unparsed), isEntry });
    } else {
      store.keys.push(encodeDer(key ? pki.wrapRsaPrivateKey(pki.privateKeyToAsn1(key)) : unparsed));
    }
  }
  return store;
}
