import { expect, test } from 'vitest';
import { encodeEvents, wakeups } from '../../src/http/api/event-stream.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { rawClient } from '../support/broker.ts';
import { brokerWithApi } from '../support/http.ts';

const ALL = ['topics', 'groups', 'faults', 'nodes'];

test('the stream of changes names only what has changed, and lives through a restart', async () => {
  const { broker, api } = await brokerWithApi({ topics: { orders: 1 } });
  const client = await rawClient({ host: '127.0.0.1', port: Number(broker.brokers[0].split(':')[1]) });
  await expect
    .poll(async () => (await client.call(FindCoordinator, 1, { key: 'billing' })).errorCode)
    .toBe(0);
  const events = await api.events('/api/events');
  const changed = async () => (await events.next()).data.changed;
  expect(await events.next()).toMatchObject({ event: 'change', data: { changed: ALL } });

  await broker.produce('orders', [{ value: 'a' }, { value: 'b' }]);
  expect(await changed()).toEqual(['topics']);
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, committedOffset: 1n }] }];
  await client.call(OffsetCommit, 8, { groupId: 'billing', generationIdOrMemberEpoch: -1, topics });
  expect(await changed()).toEqual(['groups']);
  broker.inject({ api: 'Produce', error: 'NOT_ENOUGH_REPLICAS' });
  expect(await changed()).toEqual(['faults']);
  await broker.restart();
  expect(await changed()).toEqual(ALL);
});

test('the stream of changes reports a node that goes down', async () => {
  const { broker, api } = await brokerWithApi({ size: 2 });
  const events = await api.events('/api/events');
  await events.next();
  await broker.node(2).kill();
  expect((await events.next()).data.changed).toContain('nodes');
});

test('wakes that come while the consumer is busy become one, and an abort ends the subscription', async () => {
  const listeners = new Set();
  const ending = new AbortController();
  const all = wakeups((wake) => (listeners.add(wake), () => listeners.delete(wake)), ending.signal);
  await all.next();
  for (let count = 0; count < 1000; count++) for (const wake of listeners) wake();
  expect((await all.next()).done).toBe(false);
  const last = all.next();
  ending.abort();
  expect((await last).done).toBe(true);
  expect(listeners.size).toBe(0);
});

test("a user's text cannot end an event", async () => {
  async function* one() {
    yield { event: 'entry', id: 7, data: 'a\r\n\nevent: forged' };
  }
  const { value } = await encodeEvents(one()).next();
  expect(String(value)).toBe('event: entry\nid: 7\ndata: "a\\r\\n\\nevent: forged"\n\n');
});
