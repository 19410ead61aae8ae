import type { Environment } from '../environment.ts';

/** A user that a variable or a command of one of Kafka's Docker images defines. */
export interface ImageUser {
  readonly name: string;
  readonly password: string;
  /** The only listener on which the user can log in. If this is undefined, any SASL listener will do. */
  readonly listener?: string;
  /** The only mechanism by which the user can log in. If this is undefined, PLAIN and SCRAM will do. */
  readonly mechanism?: string;
}

/** The flags, options and environment variables that affect TLS and SASL. */
export interface SecurityInput {
  /**
   * Turns on TLS for the default listener, which is used when the settings name no listener. A TLS listener without a
   * key store then gets a throwaway certificate.
   */
  tls?: boolean;
  /** Passwords by user name, for PLAIN and SCRAM. Giving users also turns on SASL for the default listener. */
  users?: ReadonlyMap<string, string>;
  /** Unlike `users`, these do not turn SASL on. */
  imageUsers?: readonly ImageUser[];
  environment?: Environment;
}
