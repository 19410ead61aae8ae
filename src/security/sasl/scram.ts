/**
 * SCRAM (RFC 5802), without channel binding.
 *
 *   client: n,[a=<acting as>],n=<user>,r=<nonce>[,extensions]
 *   broker: r=<both nonces>,s=<salt>,i=<iterations>
 *   client: c=<binding>,r=<both nonces>[,extensions],p=<proof>
 *   broker: v=<signature>
 *
 * With the extension `tokenauth=true`, the name is the id of a delegation token, and the password is its HMAC in base64.
 */
import { timingSafeEqual } from 'node:crypto';
import type { Clock } from '../../host/clock.ts';
import type { Random } from '../../host/random.ts';
import type { ScramCredential } from '../../metadata/credentials.ts';
import { type DelegationToken, isExpired, tokenHmac } from '../../metadata/delegation-tokens.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import {
  maskWithSignature,
  MIN_ITERATIONS,
  saltPassword,
  scramHash,
  scramHmac,
  scramKeys,
  type ScramMechanism,
  unescapeSaslName,
} from '../../protocol/scram.ts';
import { splitPrincipal } from '../principal.ts';
import {
  type AuthFailure,
  type AuthSuccess,
  type Exchange,
  type Mechanism,
  authFailure,
  impersonationFailure,
  type Step,
} from './exchange.ts';

const CLIENT_FIRST = /^n,(?:a=([^,]+))?,((?:m=[^,]+,)?n=([^,]+),r=([!-+\--~]+)(,[^]*)?)$/;
const CLIENT_FINAL = /^(c=([^,]*),r=([^,]+)(,[^]*)?),p=([^,]*)$/;
const RANDOM_BYTES = 18;

type Keys = Pick<ScramCredential, 'salt' | 'iterations' | 'storedKey' | 'serverKey'>;

/** The keys that a client must prove, and the session that it then gets. */
interface Credential {
  readonly keys: Keys;
  readonly session: Omit<AuthSuccess, 'kind' | 'bytes'>;
}

export interface ScramSources {
  readonly image: Pick<MetadataImage, 'credentials' | 'delegationTokens'>;
  /** The users that the listener's settings name. */
  readonly passwords: ReadonlyMap<string, string>;
  /** The value of `delegation.token.secret.key`, or undefined if delegation tokens are off. */
  readonly tokenSecret: string | undefined;
  readonly clock: Clock;
  readonly random: Random;
}

function isAscii(text: string): boolean {
  return !/[\0\x80-\uffff]/.test(text); // oxlint-disable-line no-control-regex
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
}

/** Whether the text is a list of zero or more `,name=value` extensions. */
function areExtensions(text: string): boolean {
  return text
    .split(',')
    .slice(1)
    .every((each) => /^[A-Za-z]+=[^]/.test(each));
}

/** Returns the second step of the exchange, which checks the proof in the client's final message. */
function proofCheck(
  mechanism: ScramMechanism,
  { keys: { storedKey, serverKey }, session }: Credential,
  nonce: string,
  firstMessages: string,
): Exchange {
  const { user } = session;
  return (token) => {
    const [, signed, binding = '', echoed, extensions = '', proof = ''] = CLIENT_FINAL.exec(token) ?? [];
    if (signed === undefined || !isBase64(binding) || !isBase64(proof) || !areExtensions(extensions))
      return authFailure(user, 'the final message is not a valid SCRAM message');
    if (echoed !== nonce)
      return authFailure(user, 'the client changed the nonce, as librdkafka before 2.6.1 does');
    const authMessage = `${firstMessages},${signed}`;
    const clientKey = maskWithSignature(mechanism, storedKey, authMessage, Buffer.from(proof, 'base64'));
    const claimedKey = scramHash(mechanism, clientKey);
    if (claimedKey.length !== storedKey.length || !timingSafeEqual(claimedKey, storedKey))
      return authFailure(user, 'wrong password');
    const signature = scramHmac(mechanism, serverKey, authMessage);
    return { kind: 'accepted', ...session, bytes: Buffer.from(`v=${signature.toString('base64')}`) };
  };
}

/**
 * Creates a SCRAM mechanism. A credential in the metadata log takes precedence over a password in the settings. The
 * keys for such a password are derived when its user first authenticates.
 */
export function scram(
  mechanism: ScramMechanism,
  { image, passwords, tokenSecret, clock, random }: ScramSources,
): Mechanism {
  const userKeys = new Map<string, Keys>();
  const tokenKeys = new WeakMap<DelegationToken, Keys>();

  function deriveKeys(password: string): Keys {
    const salt = random(RANDOM_BYTES);
    const { storedKey, serverKey } = scramKeys(
      mechanism,
      saltPassword(mechanism, password, salt, MIN_ITERATIONS),
    );
    return { salt, iterations: MIN_ITERATIONS, storedKey, serverKey };
  }

  function findUser(user: string): Credential | AuthFailure {
    let keys = image.credentials.get(user, mechanism.type) ?? userKeys.get(user);
    const password = passwords.get(user);
    if (!keys && password !== undefined) userKeys.set(user, (keys = deriveKeys(password)));
    if (!keys && image.delegationTokens.get(user))
      return authFailure(
        undefined,
        "the user name is a delegation token's id; add tokenauth=true to sasl.jaas.config",
      );
    if (!keys) return authFailure(undefined, 'unknown user, or one without a credential for this mechanism');
    return { keys, session: { user } };
  }

  /** A failure names the token's owner and never its id, which is half of the credential. */
  function findToken(tokenId: string): Credential | AuthFailure {
    if (tokenSecret === undefined)
      return authFailure(undefined, 'delegation tokens are off; set delegation.token.secret.key');
    const token = image.delegationTokens.get(tokenId);
    if (!token) return authFailure(undefined, 'unknown delegation token, or one that has expired');
    const user = splitPrincipal(token.owner).principalName;
    if (isExpired(token, clock.nowMs())) return authFailure(user, 'the delegation token has expired');
    const keys = tokenKeys.get(token) ?? deriveKeys(tokenHmac(tokenId, tokenSecret).toString('base64'));
    tokenKeys.set(token, keys);
    const lifetimeMs = Number(token.expirationTimestamp) - clock.nowMs();
    return { keys, session: { user, lifetimeMs, isDelegated: true } };
  }

  return () => {
    let checkProof: Exchange | undefined;

    function handleClientFirst(token: string): Step {
      const [, authorizationId, bare, name = '', clientNonce, extensions = ''] =
        CLIENT_FIRST.exec(token) ?? [];
      if (bare === undefined || /=(?!2C|3D)/.test(name) || !areExtensions(extensions))
        return authFailure(undefined, 'the first message is not a valid SCRAM message');
      const claimed = unescapeSaslName(name);
      if (!isAscii(token)) return authFailure(claimed, "Kafka's SCRAM takes only ASCII names");
      const credential = /,tokenauth=true(,|$)/i.test(extensions) ? findToken(claimed) : findUser(claimed);
      if ('kind' in credential) return credential;
      const {
        keys,
        session: { user },
      } = credential;
      if (authorizationId !== undefined && authorizationId !== claimed) return impersonationFailure(user);
      if (keys.iterations < MIN_ITERATIONS)
        return authFailure(user, "the user's credential has too few iterations");
      const nonce = clientNonce + random(RANDOM_BYTES).toString('hex');
      const challenge = `r=${nonce},s=${keys.salt.toString('base64')},i=${keys.iterations}`;
      checkProof = proofCheck(mechanism, credential, nonce, `${bare},${challenge}`);
      return { kind: 'challenge', bytes: Buffer.from(challenge) };
    }

    return (token) => (checkProof ?? handleClientFirst)(token);
  };
}
