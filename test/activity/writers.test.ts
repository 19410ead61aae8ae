import { expect, test } from 'vitest';
import { startCluster } from '../../src/index.ts';
import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { produceRequest } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { kitOn, valued } from '../testing/support.ts';
import { dialAddress, recorded } from './support.ts';

const write = (client, clientId, values, acks = -1) =>
  client.as(clientId, Produce, 9, produceRequest('orders', batchOf(values), acks));

/** Returns who wrote each of the first offsets of `orders`. */
const writers = (broker, count) =>
  Promise.all(
    Array.from({ length: count }, async (_, offset) => {
      const writer = await broker.writerOf('orders', 0, offset);
      return writer && (writer.clientId ?? writer.source);
    }),
  );

test('each offset has its writer, through a restart and a clear()', async () => {
  const { broker, client } = await recorded();
  await write(client, 'a', ['1', '2']);
  await write(client, 'a', ['3']);
  await write(client, 'b', ['4']);
  await broker.produce('orders', valued('5'));
  await broker.restart({ crash: true });
  await broker.clear();
  expect(await writers(broker, 6)).toEqual(['a', 'a', 'a', 'b', 'kit', null]);
  expect(await broker.writerOf('orders', 0, 1)).toMatchObject({ firstOffset: 0, lastOffset: 2 });
});

test('a transaction marker and a deleted record have no writer', async () => {
  const { broker, client, producer } = await recorded();
  await write(client, 'a', ['1']);
  const transactional = await producer({ clientId: 'tx', transactionalId: 'tx' });
  for (const value of ['2', '3']) {
    const transaction = await transactional.transaction();
    await transaction.send({ topic: 'orders', messages: valued(value) });
    await transaction.commit();
  }
  await client.call(DeleteRecords, 2, { topics: [{ name: 'orders', partitions: [{ offset: 1 }] }] });
  expect(await writers(broker, 4)).toEqual([null, 'tx', null, 'tx']);
});

test('the writers of a deleted topic, or of the time before a restore, are not taken for the new ones', async () => {
  const { broker, client, dial } = await recorded();
  await write(client, 'old', ['1', '2']);
  await client.call(DeleteTopics, 4, { topicNames: ['orders'] });
  await client.create('orders');
  await write(client, 'new', ['1']);
  expect(await writers(broker, 2)).toEqual(['new', null]);

  const snapshot = await broker.snapshot();
  await write(client, 'undone', ['2', '3']);
  await broker.restore(snapshot);
  await write(await dial(), 'later', ['2']);
  expect(await writers(broker, 3)).toEqual([null, 'later', null]);
});

test('a write that a failover truncated is not taken for the record that replaced it', async () => {
  const { broker: cluster } = await kitOn({ topics: { orders: 1 } }, startCluster);
  const clients = await Promise.all(cluster.brokers.map((address) => dialAddress(address)));
  const leader = async (client) =>
    (await client.call(Metadata, 9, { topics: [{ name: 'orders' }] })).topics[0].partitions[0].leaderId;
  const first = await leader(clients[0]);
  await write(clients[first - 1], 'lost', ['committed']);
  await cluster.node(first).isolate();
  const second = await leader(clients[first % 3]);
  await write(clients[second - 1], 'kept', ['1']);
  // The isolated node still takes writes with acks=1, and these are the newest that the broker has seen.
  const { responses } = await write(clients[first - 1], 'lost', ['1', '2'], 1);
  expect(responses[0].partitionResponses[0]).toMatchObject({ errorCode: 0, baseOffset: 1n });
  await cluster.node(first).rejoin();
  expect(await writers(cluster, 3)).toEqual(['lost', 'kept', null]);
  expect(await cluster.writerOf('orders', 0, 0)).toMatchObject({ firstOffset: 0, lastOffset: 0 });
});
