/**
 * OAUTHBEARER (RFC 7628), where ^A is the byte 1.
 *
 *   client: n,[a=<acting as>],^Aauth=Bearer <token>^A[<name>=<value>^A...]^A
 *   broker: nothing, or an error in JSON, which the client confirms with ^A
 */
import { type Mechanism, NO_BYTES, type AuthFailure, authFailure, type Step } from './exchange.ts';

export interface ValidToken {
  readonly user: string;
  readonly lifetimeMs: number;
}

export interface InvalidToken {
  readonly user: string | undefined;
  readonly reason: string;
  /** The listener's required scopes. Set only if a missing scope is the token's only problem. */
  readonly requiredScopes?: readonly string[];
}

export type TokenValidator = (
  token: string,
) => ValidToken | InvalidToken | Promise<ValidToken | InvalidToken>;

const SEPARATOR = '\x01';

function parse(message: string): { authorizationId: string | undefined; token: string } | undefined {
  const [header = '', ...pairs] = message.split(SEPARATOR);
  const start = /^n,(?:a=([^,]+))?,$/.exec(header);
  if (!start || pairs.pop() !== '' || pairs.pop() !== '') return undefined;
  if (!pairs.every((pair) => /^[A-Za-z]+=[ -~\t\r\n]+$/.test(pair))) return undefined;
  const auth = pairs.findLast((pair) => pair.startsWith('auth=')) ?? '';
  const token = /^auth=bearer +([\w~+/.-]+=*)$/i.exec(auth)?.[1];
  return token === undefined ? undefined : { authorizationId: start[1], token };
}

function errorJson({ requiredScopes }: InvalidToken): string {
  if (!requiredScopes) return '{"status":"invalid_token"}';
  return `{"status":"insufficient_scope", "scope":${JSON.stringify(`[${requiredScopes.join(', ')}]`)}}`;
}

export function oauthBearer(check: TokenValidator): Mechanism {
  return () => {
    let failure: AuthFailure | undefined;
    return async (message): Promise<Step> => {
      // After a rejected token, Kafka would accept another token on the same connection. RFC 7628 ends the exchange
      // instead, so each guess costs the client a new connection.
      if (failure) return message === SEPARATOR ? failure : authFailure(failure.user, failure.reason);
      const parsed = parse(message);
      if (!parsed) return authFailure(undefined, 'the message is not a valid OAUTHBEARER message');
      const verdict = await check(parsed.token);
      if ('reason' in verdict) {
        const error = errorJson(verdict);
        failure = authFailure(verdict.user, verdict.reason, error);
        return { kind: 'challenge', bytes: Buffer.from(error), failure };
      }
      const { user, lifetimeMs } = verdict;
      const { authorizationId = user } = parsed;
      if (authorizationId === user) return { kind: 'accepted', user, bytes: NO_BYTES, lifetimeMs };
      return authFailure(
        user,
        'the client asked to act as another user',
        `Authentication failed: Client requested an authorization id (${authorizationId}) that is different from the token's principal name (${user})`,
      );
    };
  };
}
