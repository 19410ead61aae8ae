/** Reads and writes ASN.1 with node-forge, which keeps bytes in latin1 strings. */
import type * as Forge from 'node-forge';
import { once, requireAddon } from './addon.ts';

export type Asn1 = Forge.asn1.Asn1;

/** Loads node-forge's ASN.1 module at first use, without the rest of the library. */
export const loadAsn1 = once(() => requireAddon('node-forge/lib/asn1.js') as typeof Forge.asn1);

/** Throws if the bytes are not one ASN.1 value. */
export const decodeDer = (bytes: Buffer): Asn1 => loadAsn1().fromDer(bytes.toString('latin1'));

export const encodeDer = (value: Asn1): Buffer => Buffer.from(loadAsn1().toDer(value).getBytes(), 'latin1');
