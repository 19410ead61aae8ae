import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { SaslAuthenticate } from '../../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../../src/protocol/messages/sasl-handshake.ts';
import {
  maskWithSignature,
  saltPassword,
  SCRAM_MECHANISMS,
  scramHmac,
  scramKeys,
} from '../../../src/protocol/scram.ts';
import { LOOPBACK } from '../../harness/broker.ts';
import { type Wire, withWire } from '../../harness/wire.ts';

export const passwordOf = (user: string): string => `${user}-secret`;

/** Logs in with SCRAM, and runs `work` on that connection. Returns undefined if the broker refuses the login. */
export function asUser<T>(
  port: number,
  user: string,
  mechanismName: string,
  work: (wire: Wire) => Promise<T>,
): Promise<T | undefined> {
  const mechanism = SCRAM_MECHANISMS.find(({ name }) => name === mechanismName)!;
  return withWire({ host: LOOPBACK, port }, async (wire) => {
    async function say(text: string): Promise<string | undefined> {
      const { errorCode, authBytes } = await wire.call(SaslAuthenticate, 2, { authBytes: Buffer.from(text) });
      return errorCode === ErrorCode.SASL_AUTHENTICATION_FAILED ? undefined : authBytes.toString();
    }
    assert.equal((await wire.call(SaslHandshake, 1, { mechanism: mechanismName })).errorCode, 0);
    const first = `n=${user},r=${randomUUID()}`;
    const challenge = await say(`n,,${first}`);
    if (challenge === undefined) return undefined;
    const [nonce, salt, iterations] = challenge.split(',').map((part) => part.slice(2));
    const salted = saltPassword(
      mechanism,
      passwordOf(user),
      Buffer.from(salt!, 'base64'),
      Number(iterations),
    );
    const { clientKey, storedKey, serverKey } = scramKeys(mechanism, salted);
    const signed = `${first},${challenge},c=biws,r=${nonce}`;
    const proof = maskWithSignature(mechanism, storedKey, signed, clientKey);
    const signature = await say(`c=biws,r=${nonce},p=${proof.toString('base64')}`);
    if (signature === undefined) return undefined;
    assert.equal(signature, `v=${scramHmac(mechanism, serverKey, signed).toString('base64')}`);
    return work(wire);
  });
}

export async function logsIn(port: number, user: string, mechanismName: string): Promise<boolean> {
  return (await asUser(port, user, mechanismName, () => Promise.resolve(true))) ?? false;
}
