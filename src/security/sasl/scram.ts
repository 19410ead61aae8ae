/**
 * SCRAM (RFC 5802), without channel binding.
 *
 *   client: n,[a=<acting as>],n=<user>,r=<nonce>[,extensions]
 *   broker: r=<both nonces>,s=<salt>,i=<iterations>
 *   client: c=<binding>,r=<both nonces>[,extensions],p=<proof>
 *   broker: v=<signature>
 */
import { timingSafeEqual } from 'node:crypto';
import type { Random } from '../../host/random.ts';
import type { ScramCredential, ScramCredentials } from '../../metadata/credentials.ts';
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
import { type Exchange, type Mechanism, authFailure, impersonationFailure, type Step } from './exchange.ts';

const CLIENT_FIRST = /^n,(?:a=([^,]+))?,((?:m=[^,]+,)?n=([^,]+),r=([!-+\--~]+)(,[^]*)?)$/;
const CLIENT_FINAL = /^(c=([^,]*),r=([^,]+)(,[^]*)?),p=([^,]*)$/;
const RANDOM_BYTES = 18;

type Keys = Pick<ScramCredential, 'salt' | 'iterations' | 'storedKey' | 'serverKey'>;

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
  user: string,
  { storedKey, serverKey }: Keys,
  nonce: string,
  firstMessages: string,
): Exchange {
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
    return { kind: 'accepted', user, bytes: Buffer.from(`v=${signature.toString('base64')}`) };
  };
}

/**
 * Creates a SCRAM mechanism. A credential in the metadata log takes precedence over a password in the settings. The
 * keys for such a password are derived when its user first authenticates.
 */
export function scram(
  mechanism: ScramMechanism,
  stored: ScramCredentials,
  passwords: ReadonlyMap<string, string>,
  random: Random,
): Mechanism {
  const derived = new Map<string, Keys>();

  function findKeys(user: string): Keys | undefined {
    const known = stored.get(user, mechanism.type) ?? derived.get(user);
    const password = passwords.get(user);
    if (known || password === undefined) return known;
    const salt = random(RANDOM_BYTES);
    const { storedKey, serverKey } = scramKeys(
      mechanism,
      saltPassword(mechanism, password, salt, MIN_ITERATIONS),
    );
    const keys = { salt, iterations: MIN_ITERATIONS, storedKey, serverKey };
    derived.set(user, keys);
    return keys;
  }

  return () => {
    let checkProof: Exchange | undefined;

    function handleClientFirst(token: string): Step {
      const [, authorizationId, bare, name = '', clientNonce, extensions = ''] =
        CLIENT_FIRST.exec(token) ?? [];
      if (bare === undefined || /=(?!2C|3D)/.test(name) || !areExtensions(extensions))
        return authFailure(undefined, 'the first message is not a valid SCRAM message');
      const user = unescapeSaslName(name);
      if (!isAscii(token)) return authFailure(user, "Kafka's SCRAM takes only ASCII names");
      if (/,tokenauth=true(,|$)/i.test(extensions))
        return authFailure(user, 'Ottla has no delegation tokens');
      const keys = findKeys(user);
      if (!keys)
        return authFailure(undefined, 'unknown user, or one without a credential for this mechanism');
      if (authorizationId !== undefined && authorizationId !== user) return impersonationFailure(user);
      if (keys.iterations < MIN_ITERATIONS)
        return authFailure(user, "the user's credential has too few iterations");
      const nonce = clientNonce + random(RANDOM_BYTES).toString('hex');
      const challenge = `r=${nonce},s=${keys.salt.toString('base64')},i=${keys.iterations}`;
      checkProof = proofCheck(mechanism, user, keys, nonce, `${bare},${challenge}`);
      return { kind: 'challenge', bytes: Buffer.from(challenge) };
    }

    return (token) => (checkProof ?? handleClientFirst)(token);
  };
}
