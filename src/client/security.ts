import type { SecureContextOptions } from 'node:tls';
import type { ClientErrorKind } from './errors.ts';

/**
 * The settings with which the client and the broker authenticate each other. Without `tls` and `login`, the connection
 * is plaintext and anonymous.
 */
export interface ClientSecurity {
  readonly tls?: ClientTls | undefined;
  readonly login?: Login | undefined;
  /** Whether a password or a token may be sent without TLS to an address that is not loopback. */
  readonly allowsCleartext?: boolean;
}

export interface ClientTls {
  /** The certificates to trust, as PEM. The default is Node's list of public authorities. */
  readonly ca?: string | undefined;
  /** The client's own certificate chain and key, as PEM. */
  readonly identity?: { readonly cert: string; readonly key: string } | undefined;
  /** Whether the broker's certificate must name the host that the client connected to. */
  readonly checksHost: boolean;
  /** The allowed TLS versions and ciphers. The defaults are Node's. */
  readonly versions?: Pick<SecureContextOptions, 'minVersion' | 'maxVersion' | 'ciphers'>;
}

export const PASSWORD_MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
export type PasswordMechanism = (typeof PASSWORD_MECHANISMS)[number];

export interface PasswordLogin {
  readonly mechanism: PasswordMechanism;
  readonly user: string;
  readonly password: string;
  /** If this is set, `user` is the id of a delegation token, and `password` is its HMAC in base64. */
  readonly isDelegationToken?: boolean;
}

export interface TokenLogin {
  readonly mechanism: 'OAUTHBEARER';
  /** Returns a token. It is called for each login, so that re-authentication never uses an expired token. */
  readonly token: () => Promise<string>;
  readonly extensions: ReadonlyMap<string, string>;
}

export type Login = PasswordLogin | TokenLogin;

export interface LoginFailure {
  readonly kind: ClientErrorKind;
  /** A clause that completes the message "Cannot log in to ...:". */
  readonly why: string;
}
