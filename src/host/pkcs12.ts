/** Node's own `pfx` cannot read a store that has no key, nor the ciphers of older tools. */
import type * as Forge from 'node-forge';
import { once, requireAddon } from './addon.ts';

export interface Pkcs12 {
  /** PKCS #8, in DER. */
  readonly keys: Buffer[];
  /** `isEntry` is false for one that is there only as a link in some key's chain. */
  readonly certificates: { der: Buffer; isEntry: boolean }[];
}

const library = once(() => {
  const forge = requireAddon('node-forge') as typeof Forge;
  // keytool's mark on a trusted certificate. The library drops attributes that it has no name for.
  forge.pki.oids['2.16.840.1.113894.746875.1.1'] = 'trustedKeyUsage';
  return forge;
});

/** Throws the library's errors, which hold no secret. */
export function readPkcs12(bytes: Buffer, password: string): Pkcs12 {
  const { asn1, pkcs12, pki } = library();
  const encoded = (value: Forge.asn1.Asn1): Buffer => Buffer.from(asn1.toDer(value).getBytes(), 'latin1');
  const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(bytes.toString('latin1')), password);
  const store: Pkcs12 = { keys: [], certificates: [] };
  // The library parses what is RSA, and leaves the rest as it came.
  for (const { type, key, cert, asn1: unparsed, attributes } of safeContents.flatMap(
    (each) => each.safeBags,
  )) {
    if (type === pki.oids.certBag) {
      const isEntry = 'trustedKeyUsage' in attributes || 'localKeyId' in attributes;
      store.certificates.push({ der: encoded(cert ? pki.certificateToAsn1(cert) : unparsed), isEntry });
    } else {
      store.keys.push(encoded(key ? pki.wrapRsaPrivateKey(pki.privateKeyToAsn1(key)) : unparsed));
    }
  }
  return store;
}
