/**
 * OAUTHBEARER (RFC 7628), where ^A is the byte 1.
 *
 *   client: n,[a=<acting as>],^Aauth=Bearer <token>^A[<name>=<value>^A...]^A
 *   broker: nothing, or an error in JSON, which the client confirms with ^A
 */
import { type Mechanism, NO_BYTES, type Refusal, refused, type Step } from './exchange.ts';

export interface GoodToken {
  readonly user: string;
  readonly lifetimeMs: number;
}

export interface BadToken {
  readonly user: string | undefined;
  readonly reason: string;
  /** Set if all that the token lacks is some of these. */
  readonly requiredScopes?: readonly string[];
}

export type TokenCheck = (token: string) => GoodToken | BadToken | Promise<GoodToken | BadToken>;

const SEPARATOR = '\x01';

function parse(message: string): { actingAs: string | undefined; token: string } | undefined {
  const [header = '', ...pairs] = message.split(SEPARATOR);
  const start = /^n,(?:a=([^,]+))?,$/.exec(header);
  if (!start || pairs.pop() !== '' || pairs.pop() !== '') return undefined;
  if (!pairs.every((pair) => /^[A-Za-z]+=[ -~\t\r\n]+$/.test(pair))) return undefined;
  const auth = pairs.findLast((pair) => pair.startsWith('auth=')) ?? '';
  const token = /^auth=bearer +([\w~+/.-]+=*)$/i.exec(auth)?.[1];
  return token === undefined ? undefined : { actingAs: start[1], token };
}

function errorOf({ requiredScopes }: BadToken): string {
  if (!requiredScopes) return '{"status":"invalid_token"}';
  return `{"status":"insufficient_scope", "scope":${JSON.stringify(`[${requiredScopes.join(', ')}]`)}}`;
}

export function oauthBearer(check: TokenCheck): Mechanism {
  return () => {
    let refusal: Refusal | undefined;
    return async (message): Promise<Step> => {
      // Kafka would look at another token here. RFC 7628 ends the login, and so each guess costs a connection.
      if (refusal) return message === SEPARATOR ? refusal : refused(refusal.user, refusal.reason);
      const parsed = parse(message);
      if (!parsed) return refused(undefined, 'its message is not in the form of OAUTHBEARER');
      const verdict = await check(parsed.token);
      if ('reason' in verdict) {
        const error = errorOf(verdict);
        refusal = refused(verdict.user, verdict.reason, error);
        return { kind: 'challenge', bytes: Buffer.from(error), refusal };
      }
      const { user, lifetimeMs } = verdict;
      const { actingAs = user } = parsed;
      if (actingAs === user) return { kind: 'accepted', user, bytes: NO_BYTES, lifetimeMs };
      return refused(
        user,
        'it asked to act as another user',
        `Authentication failed: Client requested an authorization id (${actingAs}) that is different from the token's principal name (${user})`,
      );
    };
  };
}
