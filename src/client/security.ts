import type { SecureContextOptions } from 'node:tls';

/** How a connection proves who is at each end. Without either part it is plaintext, and anonymous. */
export interface ClientSecurity {
  readonly tls?: ClientTls | undefined;
  readonly login?: Login | undefined;
  /** Whether the user has asked for a password or a token to be sent without TLS, even beyond loopback. */
  readonly allowsCleartext?: boolean;
}

export interface ClientTls {
  /** The certificates to trust, as PEM. By default, Node's public authorities. */
  readonly ca?: string | undefined;
  /** The client's own certificate chain and key, as PEM. */
  readonly identity?: { readonly cert: string; readonly key: string } | undefined;
  /** Whether the broker's certificate must name the host that was dialled. */
  readonly checksHost: boolean;
  /** By default, Node's. */
  readonly versions?: Pick<SecureContextOptions, 'minVersion' | 'maxVersion' | 'ciphers'>;
}

export const PASSWORD_MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
export type PasswordMechanism = (typeof PASSWORD_MECHANISMS)[number];

export interface PasswordLogin {
  readonly mechanism: PasswordMechanism;
  readonly user: string;
  readonly password: string;
}

export interface TokenLogin {
  readonly mechanism: 'OAUTHBEARER';
  /** Called for each login, so that a session is never renewed with a token that has run out. */
  readonly token: () => Promise<string>;
  readonly extensions: ReadonlyMap<string, string>;
}

export type Login = PasswordLogin | TokenLogin;
