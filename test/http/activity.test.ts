import { expect, test } from 'vitest';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { dialAddress } from '../activity/support.ts';
import { batchOf } from '../support/fixtures.ts';
import { brokerWithApi } from '../support/http.ts';

async function started() {
  const { broker, api } = await brokerWithApi({ topics: { orders: 1 } });
  return { broker, api, client: await dialAddress(broker.brokers[0]) };
}

test('the routes give what the kit gives, and who made a topic', async () => {
  const { broker, api, client } = await started();
  const clientId = '../a b%/&?';
  await client.as(clientId, Metadata, 9, { topics: [{ name: 'ordres' }] });
  await client.produce('orders', batchOf(['a']));

  const { entries } = await api.get(`/api/activity?${new URLSearchParams({ clientId }).toString()}`);
  expect(entries).toHaveLength(2);
  expect(entries).toEqual(await broker.activity({ clientId }));
  expect((await api.get('/api/connections')).connections).toEqual(await broker.connections());
  expect(await api.get('/api/topics/orders/partitions/0/writer?offset=0')).toMatchObject({
    writer: { clientId: 'test' },
  });
  expect(await api.get('/api/topics/orders/partitions/0/writer?offset=1')).toEqual({ writer: null });
  expect(await api.get('/api/topics/ordres/origin')).toMatchObject({
    origin: { how: 'auto-created', clientId },
  });
  expect(await api.get('/api/topics/orders/origin')).toMatchObject({ origin: { how: 'start' } });
  await expect(api.get('/api/topics/none/origin')).rejects.toMatchObject({ status: 404 });
  await expect(api.get('/api/activity?limit=few')).rejects.toMatchObject({ status: 400 });
});

test('a stream begins at the present, at a cursor or with the newest entries, and misses nothing', async () => {
  const { api, client } = await started();
  const write = (count) => client.produce('orders', batchOf(Array(count).fill('a')));
  for (let count = 1; count <= 120; count++) await write(count);
  const [live, all, newest, resumed, fromEarlierProcess] = [
    await api.events('/api/activity/events?topic=orders'),
    await api.events('/api/activity/events?afterId=0'),
    await api.events('/api/activity/events?limit=2'),
    await api.events('/api/activity/events?limit=2', { 'last-event-id': '100' }),
    await api.events('/api/activity/events?afterId=99999'),
  ];
  await client.fetch('missing');
  await write(121);
  expect(await live.next()).toMatchObject({ event: 'entry', id: '122', data: { records: 121 } });
  expect((await newest.next()).data.records).toBe(119);
  expect((await resumed.next()).data.records).toBe(101);
  expect((await fromEarlierProcess.next()).data.records).toBe(1);
  for (let id = 1; id <= 122; id++) expect((await all.next()).data.id).toBe(id);
});

test("a group's lag is recorded from when the stream of changes opens, and the flow outlasts a cluster's outage", async () => {
  const config = { 'offsets.topic.num.partitions': 1 };
  const { broker, api } = await brokerWithApi({ size: 1, topics: { orders: 1 }, config });
  await broker.produce('orders', [{ value: 'a' }]);
  await api.post('/api/groups/reset', { group: 'billing', to: 'earliest', topics: ['orders'] });
  await (await api.events('/api/events')).next();
  await api.get('/api/flow');
  await broker.produce('orders', [{ value: 'b' }]);
  expect((await api.get('/api/lag-history?group=billing')).samples[0].lag).toBe(1);
  expect(await api.get('/api/flow')).toMatchObject({ groups: [{ group: 'billing', lag: 2 }] });
  await api.post('/api/nodes/1/kill');
  expect(await api.get('/api/flow')).toMatchObject({ topics: [{ topic: 'orders' }], groups: [] });
});
