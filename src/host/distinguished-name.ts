/** Formats a certificate's subject as Java's `X500Principal.getName()` does. ACLs hold principals in that form. */
import { type Asn1, decodeDer, encodeDer, loadAsn1 } from './asn1.ts';

/**
 * RFC 2253 has keywords only for these attributes. Any other, even an e-mail address, is an OID with a value in hex.
 */
const KEYWORDS: Readonly<Record<string, string>> = {
  '2.5.4.3': 'CN',
  '2.5.4.6': 'C',
  '2.5.4.7': 'L',
  '2.5.4.8': 'ST',
  '2.5.4.9': 'STREET',
  '2.5.4.10': 'O',
  '2.5.4.11': 'OU',
  '0.9.2342.19200300.100.1.1': 'UID',
  '0.9.2342.19200300.100.1.25': 'DC',
};

/**
 * The tags of the types that Java shows as text: UTF8String, PrintableString, T61String, IA5String, GeneralString and
 * BMPString.
 */
const TEXT_TAGS: readonly number[] = [0x0c, 0x13, 0x14, 0x16, 0x1b, 0x1e];

function childOf(parent: Asn1, index: number): Asn1 {
  const child = parent.value[index];
  if (typeof child !== 'object') throw new RangeError('a certificate lacks a field');
  return child;
}

const childrenOf = (parent: Asn1): Asn1[] =>
  Array.from({ length: parent.value.length }, (_, index) => childOf(parent, index));

/** node-forge's `derToOid` throws on an arc above 53 bits, and the OIDs under 2.25 have a 128-bit UUID as an arc. */
function formatOid(oid: Asn1): string {
  const arcs: bigint[] = [];
  let arc = 0n;
  for (const byte of Buffer.from(oid.value as string, 'latin1')) {
    arc = (arc << 7n) | BigInt(byte & 0x7f);
    if (byte >= 0x80) continue;
    arcs.push(arc);
    arc = 0n;
  }
  const [pair = 0n, ...rest] = arcs;
  const first = pair < 80n ? pair / 40n : 2n;
  return [first, pair - first * 40n, ...rest].join('.');
}

function escapeValue(text: string): string {
  return text
    .replace(/[,=+<>#;"\\]/g, '\\$&')
    .replaceAll('\0', '\\00')
    .replace(/^[ \r]+|[ \r]+$/g, (blanks) => blanks.replace(/[ \r]/g, '\\$&'));
}

function formatAttribute(attribute: Asn1): string {
  const [oid, value] = [formatOid(childOf(attribute, 0)), childOf(attribute, 1)];
  const [keyword, encoded] = [KEYWORDS[oid], encodeDer(value)];
  if (keyword === undefined || !TEXT_TAGS.includes(encoded.readUInt8(0)))
    return `${keyword ?? oid}=#${encoded.toString('hex')}`;
  // The raw bytes of every string type are read as UTF-8, so node-forge's decoding of a BMPString is undone.
  const bytes =
    value.type === loadAsn1().Type.BMPSTRING
      ? Buffer.from(value.value as string, 'utf16le').swap16()
      : Buffer.from(value.value as string, 'latin1');
  return `${keyword}=${escapeValue(bytes.toString('utf8'))}`;
}

/** Returns undefined if the certificate is malformed, or if its subject is not strict DER. OpenSSL also accepts BER. */
export function formatSubject(certificate: Buffer): string | undefined {
  const { Class } = loadAsn1();
  try {
    // The signed fields are: an optional version, serial number, algorithm, issuer, validity, subject.
    const fields = childOf(decodeDer(certificate), 0);
    const subject = childOf(fields, childOf(fields, 0).tagClass === Class.CONTEXT_SPECIFIC ? 5 : 4);
    if (!certificate.includes(encodeDer(subject))) return undefined;
    const names = childrenOf(subject).map((name) => childrenOf(name).map(formatAttribute).join('+'));
    return names.reverse().join(',');
  } catch {
    // node-forge reports malformed input with plain errors.
    return undefined;
  }
}
