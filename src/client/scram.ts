/** The client's side of SCRAM (RFC 5802), in which the broker too must show that it knows the password. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import {
  escapeSaslName,
  maskWithSignature,
  MIN_ITERATIONS,
  saltPassword,
  SCRAM_MECHANISMS,
  scramHmac,
  scramKeys,
} from '../protocol/scram.ts';
import type { PasswordLogin } from './security.ts';

/** Far above what Kafka stores, and still no more than a second's work. */
const MOST_ITERATIONS = 1_000_000;
/** No channel binding, and no other user to act as. */
const HEADER = 'n,,';
const IMPOSTOR = 'check that this address is the broker that you mean';

/** `say` sends a message and gives the broker's. The result is why the broker cannot be trusted, if so. */
export async function scramExchange(
  { mechanism: name, user, password }: PasswordLogin,
  say: (message: string) => Promise<string>,
): Promise<string | undefined> {
  const mechanism = SCRAM_MECHANISMS.find((each) => each.name === name)!;
  const ownNonce = randomBytes(24).toString('hex');
  const first = `n=${escapeSaslName(user)},r=${ownNonce}`;
  const challenge = await say(HEADER + first);

  const [, nonce = '', salt = '', count] = /^r=([^,]+),s=([^,]+),i=(\d+)(?:,|$)/.exec(challenge) ?? [];
  if (!nonce.startsWith(ownNonce)) return `the broker's challenge is not for this login; ${IMPOSTOR}`;
  const iterations = Number(count);
  if (iterations < MIN_ITERATIONS || iterations > MOST_ITERATIONS)
    return `the broker asks for ${iterations} iterations; store the password with ${MIN_ITERATIONS} to ${MOST_ITERATIONS}`;

  const keys = scramKeys(
    mechanism,
    saltPassword(mechanism, password, Buffer.from(salt, 'base64'), iterations),
  );
  const final = `c=${Buffer.from(HEADER).toString('base64')},r=${nonce}`;
  const signed = [first, challenge, final].join();
  const proof = maskWithSignature(mechanism, keys.storedKey, signed, keys.clientKey);
  const verdict = await say(`${final},p=${proof.toString('base64')}`);

  const signature = Buffer.from(/^v=([^,]*)/.exec(verdict)?.[1] ?? '', 'base64');
  const expected = scramHmac(mechanism, keys.serverKey, signed);
  if (signature.length === expected.length && timingSafeEqual(signature, expected)) return undefined;
  return `the broker did not show that it knows the password; ${IMPOSTOR}`;
}
