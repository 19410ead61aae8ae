/** What the readers of Java's binary key store formats (JKS, JCEKS and PKCS12) have in common. */

export interface KeyEntry {
  readonly alias: string | undefined;
  /** The key's certificates in DER, with its own first. PKCS12 stores no chains, so there this is undefined. */
  readonly chain: Buffer[] | undefined;
  /** Returns the key as PKCS #8 in DER, or undefined if the password is wrong. */
  decrypt(password: string): Buffer | undefined;
}

/** Certificates and keys are the very bytes that the file holds. Encoding them again could break their signatures. */
export interface KeyStore {
  readonly keys: KeyEntry[];
  /** `isEntry` is false for a certificate that is in the store only as an issuer in a key's chain. */
  readonly certificates: { der: Buffer; isEntry: boolean }[];
}

/** The store's password is wrong or missing, or the bytes under its checksum have changed. The two look the same. */
export class StorePasswordError extends Error {}
