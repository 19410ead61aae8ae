import { expect, test } from 'vitest';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { eventually } from '../../support/eventually.ts';
import { PATIENT, valued } from '../../testing/support.ts';
import { groupsOn } from './support.ts';

/** Every raw client has the client id "test", so only the order of events tells their fetches apart. */
async function withRecords() {
  const kit = await groupsOn({ topics: { orders: 1 } });
  await kit.broker.produce('orders', valued('a', 'b', 'c', 'd'));
  const join = (groupId) => kit.modern('m', { groupId });
  const reader = async (offset) => {
    const client = await kit.dial();
    await client.fetch('orders', offset);
    return client;
  };
  const both = async () => [...(await kit.positions('billing')), ...(await kit.positions('audit'))];
  return { ...kit, join, reader, both };
}

test("a consumer's fetch position is shown beside its commit", async () => {
  const { broker, app, describe } = await groupsOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('a', 'b', 'c'));
  const consumer = await app('app', { fromBeginning: true, run: { autoCommit: false } });
  await consumer.commitOffsets([{ topic: 'orders', partition: 0, offset: '1' }]);
  await eventually(async () =>
    expect((await describe()).positions).toMatchObject([
      { topic: 'orders', partition: 0, clientId: 'app', committed: 1, fetchOffset: 3, end: 3 },
    ]),
  );
});

test('a group without a commit shows where it began to read', async () => {
  const { broker, app, describe } = await groupsOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('a', 'b'));
  await app('app', { run: { autoCommit: false } });
  await eventually(async () => expect((await describe()).positions).toMatchObject([{ fetchOffset: 2 }]));
  await broker.produce('orders', valued('c'));
  await eventually(async () =>
    expect((await describe()).positions).toMatchObject([{ firstFetchOffset: 2, fetchOffset: 3 }]),
  );
});

test('groups that start one after another under one client id each have their own position', async () => {
  const { join, reader, both } = await withRecords();
  await join('billing');
  const billing = await reader(1);
  await join('audit');
  expect(await both()).toEqual([1, null]);
  await reader(3);
  await billing.fetch('orders', 2);
  expect(await both()).toEqual([2, 3]);
});

test('groups that start together under one client id have a position only while their fetches agree', async () => {
  const { join, reader, both, positions } = await withRecords();
  await join('billing');
  const audit = await join('audit');
  const one = await reader(1);
  expect(await both()).toEqual([null, null]);
  const other = await reader(3);
  expect(await both()).toEqual([null, null]);
  await one.fetch('orders', 3);
  expect(await both()).toEqual([3, 3]);

  await audit.beat({ memberEpoch: -1 });
  one.socket.destroy();
  await other.fetch('orders', 4);
  await eventually(async () => expect(await positions()).toEqual([4]));
});

test("a reader without a group, whose first fetch came before the member's, does not give the position", async () => {
  const { join, reader, positions } = await withRecords();
  await join('billing');
  await reader(4);
  await reader(1);
  expect(await positions()).toEqual([null]);
});

test("after a restart, a loaded member's fetch is not taken for another group's", async () => {
  const { broker, join, reader, both, positions } = await withRecords();
  await join('billing');
  await broker.restart();
  const first = await reader(1);
  expect(await positions()).toEqual([1]);
  first.socket.destroy();
  await eventually(async () => expect(await positions()).toEqual([null]));
  await join('audit');
  await reader(2);
  expect(await both()).toEqual([null, null]);
});

test('a group is followed in all its partitions, even when readers without a group have used up the spare rows', async () => {
  const { broker, dial, modern, positions } = await groupsOn({ topics: { orders: 300 } });
  const partitions = Array.from({ length: 300 }, (_, partition) => ({ partition, partitionMaxBytes: 1 }));
  const fetchAll = async (clientId) => {
    const client = await dial();
    const frame = client.frame(Fetch, 12, { topics: [{ topic: 'orders', partitions }] });
    // The client id comes after the frame's size, the API key, the version, the correlation id and its own length.
    frame.write(clientId, 14);
    client.socket.write(frame);
    await client.reply(Fetch, 12);
  };
  for (const clientId of ['aaaa', 'bbbb', 'cccc']) await fetchAll(clientId);
  await modern('m');
  await fetchAll('test');
  await broker.waitForGroup('billing', PATIENT);
  expect(await positions()).toEqual(Array(300).fill(0));
});
