/** The client's side of SCRAM (RFC 5802, KIP-84). The broker too must prove that it knows the password. */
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
import type { LoginFailure, PasswordLogin } from './security.ts';

/** This limit is far above the iteration counts that Kafka stores, and still costs no more than a second. */
export const MAX_SCRAM_ITERATIONS = 1_000_000;
/** This header asks for no channel binding and no authorization identity. */
const GS2_HEADER = 'n,,';

/**
 * Runs the exchange. `sendMessage` sends a SCRAM message and returns the broker's answer. Returns a failure
 * if the broker cannot be trusted, and undefined on success.
 */
export async function scramExchange(
  { mechanism: name, user, password, isDelegationToken }: PasswordLogin,
  sendMessage: (message: string) => Promise<string>,
): Promise<LoginFailure | undefined> {
  const mechanism = SCRAM_MECHANISMS.find((each) => each.name === name)!;
  const clientNonce = randomBytes(24).toString('hex');
  const clientFirstBare = `n=${escapeSaslName(user)},r=${clientNonce}${isDelegationToken ? ',tokenauth=true' : ''}`;
  const serverFirst = await sendMessage(GS2_HEADER + clientFirstBare);

  const [, nonce = '', salt = '', count] = /^r=([^,]+),s=([^,]+),i=(\d+)(?:,|$)/.exec(serverFirst) ?? [];
  if (!nonce.startsWith(clientNonce))
    return { kind: 'scram-broker-unproven', why: "the broker's challenge is not for this login" };
  const iterations = Number(count);
  if (iterations < MIN_ITERATIONS || iterations > MAX_SCRAM_ITERATIONS)
    return { kind: 'scram-iterations-out-of-range', why: `the broker asks for ${iterations} iterations` };

  const keys = scramKeys(
    mechanism,
    saltPassword(mechanism, password, Buffer.from(salt, 'base64'), iterations),
  );
  const clientFinalWithoutProof = `c=${Buffer.from(GS2_HEADER).toString('base64')},r=${nonce}`;
  const authMessage = [clientFirstBare, serverFirst, clientFinalWithoutProof].join();
  const proof = maskWithSignature(mechanism, keys.storedKey, authMessage, keys.clientKey);
  const serverFinal = await sendMessage(`${clientFinalWithoutProof},p=${proof.toString('base64')}`);

  const signature = Buffer.from(/^v=([^,]*)/.exec(serverFinal)?.[1] ?? '', 'base64');
  const expected = scramHmac(mechanism, keys.serverKey, authMessage);
  if (signature.length === expected.length && timingSafeEqual(signature, expected)) return undefined;
  return { kind: 'scram-broker-unproven', why: 'the broker did not show that it knows the password' };
}
