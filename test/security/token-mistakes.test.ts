import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { CreateDelegationToken } from '../../src/protocol/messages/create-delegation-token.ts';
import { Visitor } from '../../compat/security/sasl/visitor.ts';

test('the activity names tokenauth if a login with a delegation token leaves it out', async () => {
  const broker = await startBroker({
    users: { alice: 'pw' },
    config: { 'delegation.token.secret.key': 'k' },
  });
  onTestFinished(() => broker.close());
  const port = Number(broker.brokers[0].split(':').at(-1));
  const [alice, worker] = [1, 2].map(() => new Visitor({ host: '127.0.0.1', port }));
  await alice.logIn('PLAIN', '\0alice\0pw');
  const { tokenId, hmac } = await alice.wire.call(CreateDelegationToken, 3, {});
  expect(await worker.scram({ name: tokenId, password: hmac.toString('base64') })).toMatch(/^58/);
  const [{ reason }] = await broker.activity({ errorsOnly: true });
  expect(reason).toContain('add tokenauth=true');
  expect(reason).not.toContain(tokenId);
});
