import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { noteAcceptedConnection, currentAcceptBurst } from '../../src/host/accept-burst.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { brokerOn } from '../support/broker.ts';

test('clients that connect together do not each wait for a round of the busy ones', async () => {
  const { client, dial } = await brokerOn();
  const ask = (asker) => asker.call(ApiVersions, 0, {});
  const crowd = { size: 60, answered: 0 };
  for (let index = 0; index < crowd.size; index++)
    void dial()
      .then(ask)
      .then(() => crowd.answered++);

  let rounds = 0;
  for (; crowd.answered < crowd.size; rounds++) await ask(client);
  expect(rounds).toBeLessThan(15);
});

test('requests get their turn though clients never stop arriving', async () => {
  noteAcceptedConnection();
  const acceptBurst = currentAcceptBurst();
  let turns = 0;
  for (; turns < 1000 && currentAcceptBurst() === acceptBurst; turns++) {
    noteAcceptedConnection();
    await setImmediate();
  }
  expect(turns).toBe(64);
  await acceptBurst;
});
