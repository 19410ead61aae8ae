/** Logins with a token or a frame damaged. No secret that is sent is a right one, so nobody may get in. */
import { resolveConfig } from '../../../src/config/resolve.ts';
import { MemoryDisk } from '../../../src/host/memory-disk.ts';
import { ManualClock } from '../../../src/host/manual-clock.ts';
import { encodeRequest, SIZE_BYTES } from '../../../src/protocol/frames.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { SaslAuthenticate } from '../../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../../src/protocol/messages/sasl-handshake.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import { mutateBytes, mutateText } from '../mutate.ts';
import { Subject } from '../subject.ts';

const base64url = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');
const EXPIRED = `${base64url({ alg: 'none' })}.${base64url({ sub: 'alice', exp: 1 })}.`;

/** A SCRAM proof names the nonce of the broker's last reply. */
const TOKENS: Record<string, ((nonce: string) => string)[]> = {
  PLAIN: [() => '\0alice\0wrong'],
  'SCRAM-SHA-256': [() => 'n,a=alice,n=alice,r=abc,x=y', (nonce) => `c=biws,r=${nonce},p=${'A'.repeat(43)}=`],
  OAUTHBEARER: [() => `n,,\x01auth=Bearer ${EXPIRED}\x01x=y\x01\x01`, () => '\x01'],
};

const frameOf = (api, version: number, request: object): Buffer =>
  encodeRequest(api, { version, correlationId: 1, clientId: 'fuzz' }, request).subarray(SIZE_BYTES);

async function tryLogin(dice: Dice, subject: Subject): Promise<string> {
  const wire = subject.dial();
  async function send(frame: Buffer): Promise<Buffer | undefined> {
    const size = Buffer.alloc(SIZE_BYTES);
    size.writeInt32BE(frame.length);
    wire.write(Buffer.concat([size, frame]));
    const reply = await subject.replyOn(wire);
    if (!reply && !wire.isClosed) throw new Error('A hang: a step of a login got no reply');
    return reply;
  }
  const damaged = (frame: Buffer) => (dice.oneIn(6) ? mutateBytes(dice, frame) : frame);

  const [mechanism, version] = [dice.pick(Object.keys(TOKENS)), dice.below(2)];
  let reply = await send(damaged(frameOf(SaslHandshake, version, { mechanism })));
  for (const tokenOf of TOKENS[mechanism]) {
    const token = Buffer.from(tokenOf(/r=([^,]*)/.exec(String(reply))?.[1] ?? ''));
    const authBytes = dice.oneIn(2) ? mutateText(dice, token) : token;
    reply = await send(
      version === 0 ? authBytes : damaged(frameOf(SaslAuthenticate, dice.below(3), { authBytes })),
    );
  }
  const last = await send(frameOf(Metadata, 1, { topics: [] }));
  if (last?.includes('127.0.0.1')) throw new Error('A request was served without a login');
  wire.close();
  return reply ? 'told' : 'closed';
}

export async function logins(dice: Dice, count: number, tally: (outcome: string) => void): Promise<void> {
  const config = resolveConfig({
    dataDir: '/data',
    users: new Map([['alice', 'nothing-like-what-is-sent']]),
    overrides: {
      'sasl.enabled.mechanisms': Object.keys(TOKENS).join(),
      'sasl.server.callback.handler.class':
        'org.apache.kafka.common.security.oauthbearer.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler',
    },
  });
  await Subject.run(dice, config, new MemoryDisk(new ManualClock()), async (subject) => {
    for (let index = 0; index < count; index++) tally(await tryLogin(dice, subject));
  });
}
