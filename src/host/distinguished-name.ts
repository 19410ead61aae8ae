/** A certificate's subject as Java's `X500Principal.getName()` spells it, which is what ACLs hold. */
import { type DerValue, readDer, readOid, Tag } from './der.ts';

/** RFC 2253 names only these. Any other attribute, an e-mail address too, is an OID and its value in hex. */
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

const TEXT_TAGS: readonly number[] = [
  Tag.UTF8_STRING,
  Tag.PRINTABLE_STRING,
  Tag.T61_STRING,
  Tag.IA5_STRING,
  Tag.GENERAL_STRING,
  Tag.BMP_STRING,
];

function partsOf(value: DerValue | undefined): DerValue[] {
  if (!value) throw new RangeError('a certificate lacks a field');
  return readDer(value.content);
}

function escaped(text: string): string {
  return text
    .replace(/[,=+<>#;"\\]/g, '\\$&')
    .replaceAll('\0', '\\00')
    .replace(/^[ \r]+|[ \r]+$/g, (blanks) => blanks.replace(/[ \r]/g, '\\$&'));
}

function attributeText(attribute: DerValue): string {
  const [type, value] = partsOf(attribute);
  if (!type || !value) throw new RangeError('a name lacks a value');
  const oid = readOid(type.content);
  const keyword = KEYWORDS[oid];
  if (keyword === undefined || !TEXT_TAGS.includes(value.tag))
    return `${keyword ?? oid}=#${value.whole.toString('hex')}`;
  return `${keyword}=${escaped(value.content.toString('utf8'))}`;
}

/** Undefined if the certificate is not strict DER, which OpenSSL lets pass. */
export function subjectOf(certificate: Buffer): string | undefined {
  try {
    const fields = partsOf(partsOf(readDer(certificate)[0])[0]);
    // [version,] serial number, algorithm, issuer, validity, subject
    const subject = fields[fields[0]?.tag === Tag.EXPLICIT ? 5 : 4];
    const names = partsOf(subject).map((name) => partsOf(name).map(attributeText).join('+'));
    return names.reverse().join(',');
  } catch (error) {
    // Buffer's own RangeError fails `instanceof` inside Jest.
    if ((error as Error).name === 'RangeError') return undefined;
    throw error;
  }
}
