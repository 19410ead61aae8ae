import type { Environment } from '../environment.ts';

/** The flags, options and environment variables that affect TLS and SASL. */
export interface SecurityInput {
  /**
   * Turns on TLS for the default listener, which is used when the settings name no listener. A TLS listener without a
   * key store then gets a throwaway certificate.
   */
  tls?: boolean;
  /** Passwords by user name, for PLAIN and SCRAM. Giving users also turns on SASL for the default listener. */
  users?: ReadonlyMap<string, string>;
  environment?: Environment;
}
