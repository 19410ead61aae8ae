/** The interface between the SASL authenticator and its mechanisms: PLAIN, SCRAM and OAUTHBEARER. */

export interface AuthFailure {
  readonly kind: 'failed';
  /**
   * The user name that the client claimed, if the exchange got that far. A name that the broker does not know is left out,
   * because it may be a password that was typed into the wrong field.
   */
  readonly user: string | undefined;
  /** The reason for the broker's log. It never contains a secret. */
  readonly reason: string;
  /** The message for the client. Without one, the client is told only that its credentials are invalid. */
  readonly message: string | undefined;
}

export interface AuthSuccess {
  readonly kind: 'accepted';
  readonly user: string;
  readonly bytes: Buffer;
  /** How long the credential remains valid, if it expires. */
  readonly lifetimeMs?: number;
  /** Whether the credential was a delegation token. `user` is then the token's owner. */
  readonly isDelegated?: boolean;
}

export interface Challenge {
  readonly kind: 'challenge';
  readonly bytes: Buffer;
  /** Set if authentication has failed, but the mechanism requires the client to acknowledge the error first. */
  readonly failure?: AuthFailure;
}

export type Step = AuthFailure | AuthSuccess | Challenge;

/** The broker's side of one authentication. It takes each client token in turn, until it fails or succeeds. */
export type Exchange = (token: string) => Step | Promise<Step>;

/** Starts a new authentication. */
export type Mechanism = () => Exchange;

export const NO_BYTES = Buffer.alloc(0);

export function authFailure(user: string | undefined, reason: string, message?: string): AuthFailure {
  return { kind: 'failed', user, reason, message };
}

export function impersonationFailure(user: string): AuthFailure {
  return authFailure(
    user,
    'the client asked to act as another user',
    'Authentication failed: Client requested an authorization id that is different from username',
  );
}
