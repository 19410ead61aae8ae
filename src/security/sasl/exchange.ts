export interface Refusal {
  readonly kind: 'refused';
  /** Who the client claimed to be, if it came that far. */
  readonly user: string | undefined;
  /** For the log. It never holds a secret. */
  readonly reason: string;
  /** For the client. Without it, the client hears only that its credentials are invalid. */
  readonly message: string | undefined;
}

export interface Acceptance {
  readonly kind: 'accepted';
  readonly user: string;
  readonly bytes: Buffer;
  /** How long the credential is still good, if it ends. */
  readonly lifetimeMs?: number;
}

export interface Challenge {
  readonly kind: 'challenge';
  readonly bytes: Buffer;
  /** The login has failed, but the mechanism wants the client to confirm that it has heard so. */
  readonly refusal?: Refusal;
}

export type Step = Refusal | Acceptance | Challenge;

/** The broker's side of one login. It is not called again after a refusal or an acceptance. */
export type Exchange = (token: string) => Step | Promise<Step>;

/** Begins a login. */
export type Mechanism = () => Exchange;

export const NO_BYTES = Buffer.alloc(0);

export function refused(user: string | undefined, reason: string, message?: string): Refusal {
  return { kind: 'refused', user, reason, message };
}

export function refusedProxy(user: string): Refusal {
  return refused(
    user,
    'it asked to act as another user',
    'Authentication failed: Client requested an authorization id that is different from username',
  );
}
