/** Reads and writes ASN.1 with node-forge, which keeps bytes in latin1 strings. */
import type * as Forge from 'node-forge';
import { once, requireBundled } from './addon.ts';

export type Asn1 = Forge.asn1.Asn1;

/** Loads node-forge's ASN.1 module at first use, without the rest of the library. */
export const loadAsn1 = once(() => (requireBundled('node-forge') as typeof Forge).asn1);

/** Throws if the bytes are not one ASN.1 value. */
export const decodeDer = (bytes: Buffer): Asn1 => loadAsn1().fromDer(bytes.toString('latin1'));

export const encodeDer = (value: Asn1): Buffer => Buffer.from(loadAsn1().toDer(value).getBytes(), 'latin1');

/** Returns the values inside a SEQUENCE, a SET or an explicit tag. Like the functions below, it throws on bad input. */
export function partsOf(value: Asn1 | undefined): Asn1[] {
  if (!Array.isArray(value?.value)) throw new Error('an ASN.1 structure is missing');
  return value.value;
}

/** Returns the content of a value. BER may split a string into pieces, which are joined. */
export function bytesOf(value: Asn1 | undefined): Buffer {
  if (!value) throw new Error('an ASN.1 value is missing');
  return Array.isArray(value.value)
    ? Buffer.concat(value.value.map(bytesOf))
    : Buffer.from(value.value, 'latin1');
}

export const oidOf = (value: Asn1 | undefined): string =>
  loadAsn1().derToOid(bytesOf(value).toString('latin1'));

export const integerOf = (value: Asn1 | undefined): number =>
  loadAsn1().derToInteger(bytesOf(value).toString('latin1'));
