import { expect, test } from 'vitest';
import { ApiVersions } from '../../../src/protocol/messages/api-versions.ts';
import { ListTransactions } from '../../../src/protocol/messages/list-transactions.ts';
import { rawClient } from '../../support/broker.ts';
import { elapse } from '../../support/fixtures.ts';
import { producerOn, started } from './support.ts';

test('a costly pattern is matched in slices, between which others are served', async () => {
  const world = await started();
  const ids = ['a', 'b'].map((letter) => letter.repeat(600));
  for (const id of ids) await producerOn(world, 2, id);
  const other = await rawClient(world.broker.addresses[0]);
  const timers = world.clock.pendingTimers;
  let listed;
  const listing = world.client.call(ListTransactions, 2, { transactionalIdPattern: 'x{900}|b*' });
  void listing.then((reply) => (listed = reply));
  await expect.poll(() => world.clock.pendingTimers).toBe(timers + 1);
  expect([(await other.call(ApiVersions, 0, {})).errorCode, listed]).toEqual([0, undefined]);
  for (const _ of ids) await elapse(world.clock, 0);
  expect((await listing).transactionStates.map(({ transactionalId }) => transactionalId)).toEqual([ids[1]]);
});
