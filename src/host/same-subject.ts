/**
 * Verifies a certificate that has the same subject as its certificate authority. Tutorial scripts make those, by giving
 * one distinguished name to everything. Unless key identifiers tell the two apart, OpenSSL takes such a certificate for
 * self-signed, and never looks for its issuer. Java looks for it in the trust store, and so does this file.
 *
 * The handshake has already proved that the peer holds the certificate's key. OpenSSL also goes on to check the
 * certificate's purpose and critical extensions, and reports only its last error. So if that error is the one about a
 * self-signed certificate, what remains is to check the issuer, and what OpenSSL checks before it looks for one.
 */
import type { X509Certificate } from 'node:crypto';
import { decodeDer, loadAsn1, oidOf, partsOf } from './asn1.ts';

/** The OIDs of RSA signatures over MD2, MD4 and MD5, which can be forged. */
const BROKEN_SIGNATURE = /^1\.2\.840\.113549\.1\.1\.[234]$/;
/** Java has the same limit. */
const MIN_RSA_BITS = 1024;

function isUsable({ validFrom, validTo, publicKey }: X509Certificate): boolean {
  const isStrong = (publicKey.asymmetricKeyDetails?.modulusLength ?? Infinity) >= MIN_RSA_BITS;
  return isStrong && Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo);
}

/** A version 1 certificate cannot say that it is an authority, so Java and OpenSSL take a self-signed one for one. */
function isAuthority(certificate: X509Certificate): boolean {
  if (certificate.ca) return true;
  const [firstField] = partsOf(partsOf(decodeDer(certificate.raw))[0]);
  const hasVersion = firstField?.tagClass === loadAsn1().Class.CONTEXT_SPECIFIC;
  return !hasVersion && certificate.verify(certificate.publicKey);
}

/** Parses the certificates of a trust store in PEM. */
export function parseTrusted(pem: string): X509Certificate[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((block) => new (process.getBuiltinModule('node:crypto').X509Certificate)(block));
}

/** Whether a peer's certificate, which OpenSSL refused with `errorCode`, is valid after all. */
export function isIssuedUnderSameSubject(
  errorCode: string,
  peer: Buffer,
  trusted: readonly X509Certificate[],
): boolean {
  if (errorCode !== 'DEPTH_ZERO_SELF_SIGNED_CERT') return false;
  const crypto = process.getBuiltinModule('node:crypto');
  try {
    const certificate = new crypto.X509Certificate(peer);
    const [, signatureAlgorithm] = partsOf(decodeDer(peer));
    if (!isUsable(certificate) || BROKEN_SIGNATURE.test(oidOf(partsOf(signatureAlgorithm)[0]))) return false;
    return trusted.some(
      (issuer) =>
        certificate.checkIssued(issuer) &&
        certificate.verify(issuer.publicKey) &&
        isAuthority(issuer) &&
        isUsable(issuer),
    );
  } catch {
    // The peer chose these bytes. If they cannot be parsed, the certificate stays refused.
    return false;
  }
}
