import { Partitioners } from 'kafkajs';
import { expect, test } from 'vitest';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { produceRequest } from '../../support/broker.ts';
import { eventually } from '../../support/eventually.ts';
import { batchOf } from '../../support/fixtures.ts';
import { valued } from '../../testing/support.ts';
import { findingsOn } from './support.ts';

const LOSE_REPLY = { api: 'Produce', disconnect: 'after', times: 1 };
const KEYED = Array.from({ length: 40 }, (_, at) => ({ key: `customer-${at}`, value: 'v' }));

test('a retry after a lost reply is a finding, also if it goes to other partitions', async () => {
  const { broker, app, values, codes } = await findingsOn({ topics: { orders: 3 } });
  broker.inject(LOSE_REPLY);
  await app({ retry: { initialRetryTime: 10, maxRetryTime: 100, retries: 20 } }).send(valued('a', 'b'));
  expect((await values()).sort()).toEqual(['a', 'a', 'b', 'b']);
  expect(await broker.findings()).toMatchObject([
    {
      code: 'retry-stored-twice',
      message: expect.stringMatching(
        /"orders" has 2 records more than once.*client "app".*closed before the reply.*offset 0 of orders-\d/,
      ),
      fix: expect.stringContaining('idempotent'),
    },
  ]);
  await broker.clear();
  expect(await codes()).toEqual([]);
});

test('a retry after a request timeout is a finding', async () => {
  const { broker, app, values } = await findingsOn();
  let tries = 0;
  const retry = { initialRetryTime: 5, maxRetryTime: 20, retries: 1000 };
  const { send } = app(
    { requestTimeout: 150, enforceRequestTimeout: true, retry },
    { createPartitioner: () => () => (tries++, 0) },
  );
  const stall = broker.inject({ api: 'Produce', delayMs: 600_000, times: 1 });
  const sent = send(valued('a'));
  await eventually(() => expect(stall.hits).toBe(1));
  const triesBefore = tries;
  await eventually(() => expect(tries).toBeGreaterThan(triesBefore + 1));
  stall.remove();
  await sent;
  expect((await values()).slice(0, 2)).toEqual(['a', 'a']);
  expect(await broker.findings()).toMatchObject([{ code: 'retry-stored-twice' }]);
});

test('a batch that comes again with its timestamps after a reconnect is a retry, unless the timestamps are old', async () => {
  const { broker, dial, codes } = await findingsOn();
  async function sendOnNewConnection(batch) {
    const client = await dial();
    await client.call(Produce, 9, produceRequest('orders', batch));
    client.socket.end();
    await eventually(async () => expect((await broker.connections()).at(-1).closedAt).not.toBeNull());
  }
  for (const [timestamp, expected] of [
    [1000, []],
    [Date.now(), ['retry-stored-twice']],
  ]) {
    const batch = batchOf([String(timestamp)], { timestamp });
    await sendOnNewConnection(batch);
    await sendOnNewConnection(batch);
    expect(await codes()).toEqual(expected);
  }
});

test('equal records on purpose, an idempotent retry, and a retry whose first try was not stored are no findings', async () => {
  const { broker, app, values, codes } = await findingsOn();
  const patient = { retry: { initialRetryTime: 10, maxRetryTime: 100, retries: 20 } };
  const { send } = app(patient);
  await send(valued('tick', 'tick'));
  await Promise.all([send(valued('tick')), send(valued('tick'))]);
  await app().send(valued('tick'));
  broker.inject({ api: 'Produce', delayMs: 120, times: 1 });
  await send(valued('slow'));
  await send(valued('slow'));
  broker.inject({ ...LOSE_REPLY, disconnect: 'before' });
  await send(valued('once'));
  broker.inject(LOSE_REPLY);
  await app(patient, { idempotent: true }).send(valued('idempotent'));
  expect((await values()).slice(5)).toEqual(['slow', 'slow', 'once', 'idempotent']);
  expect(await codes()).toEqual([]);
});

test('two partitioners on one topic are a finding that names both clients and no key', async () => {
  const { broker, app, codes } = await findingsOn({ topics: { orders: 4 } });
  await app({ clientId: 'new' }).send(KEYED);
  await broker.produce('orders', KEYED);
  expect(await codes()).toEqual([]);
  await app({ clientId: 'old' }, { createPartitioner: Partitioners.LegacyPartitioner }).send(KEYED);
  const findings = await broker.findings();
  expect(findings).toMatchObject([{ code: 'key-in-two-partitions', clientId: 'old', topics: ['orders'] }]);
  expect(findings[0].message).toMatch(
    /client "new" partitions by murmur2, and wrote it to partition \d at offset \d/,
  );
  expect(findings[0].message).toMatch(/client "old" partitions by another hash.*DefaultPartitioner/);
  expect(findings[0].message).not.toContain('customer');
});

test('a key that moves because partitions were added, the topic was recreated or the app chose is no finding', async () => {
  const { broker, app, admin, codes } = await findingsOn({ topics: { orders: 2, chosen: 2 } });
  const [stale, tools] = [app(), await admin()];
  await stale.send(KEYED);
  await tools.createPartitions({ topicPartitions: [{ topic: 'orders', count: 5 }] });
  await app().send(KEYED);
  await stale.send(KEYED);
  expect(await codes()).toEqual([]);

  await tools.deleteTopics({ topics: ['orders'] });
  await broker.createTopic('orders', { partitions: 3 });
  await app().send(KEYED);
  for (const partition of [0, 1])
    await app().send(
      KEYED.map((record) => ({ ...record, partition })),
      'chosen',
    );
  await app().send(KEYED, 'chosen');
  expect(await codes()).toEqual([]);
});

async function inTransaction() {
  const kit = await findingsOn();
  const producer = await kit.producer({ clientId: 'checkout', transactionalId: 'tx' });
  const transaction = await producer.transaction();
  await transaction.send({ topic: 'orders', messages: valued('open') });
  return { ...kit, transaction, leave: () => producer.disconnect() };
}

test('a transaction is a finding once it is idle and holds back other records, and until it ends', async () => {
  const { broker, transaction, codes } = await inTransaction();
  await broker.advanceTime(10_000);
  expect(await codes()).toEqual([]);
  await transaction.send({ topic: 'orders', messages: valued('busy') });
  await broker.produce('orders', valued('held back'));
  expect(await codes()).toEqual([]);
  await broker.advanceTime(10_000);
  expect(await broker.findings()).toMatchObject([
    {
      code: 'open-transaction',
      message: expect.stringMatching(/"tx" is open.*orders-0 from offset 0.*nothing for 1\d s/),
    },
  ]);
  await transaction.commit();
  expect(await codes()).toEqual([]);
});

test('a transaction whose producer has left is a finding at once, if the topic has a reader', async () => {
  const { broker, consumer, leave, codes } = await inTransaction();
  await consumer('billing', { fromBeginning: true, maxWaitTimeInMs: 10 });
  expect(await codes()).toEqual([]);
  await leave();
  const message = expect.stringContaining('client "checkout", has disconnected');
  await eventually(async () =>
    expect(await broker.findings()).toMatchObject([{ code: 'open-transaction', message }]),
  );
  await broker.clear();
  expect(await codes()).toEqual([]);
});

test("comparing records spares the topics of one writer, and gives way to the broker's clients between the others", async () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  const { broker, app, codes } = await findingsOn({
    topics: Object.fromEntries(['orders', ...names].map((name) => [name, 1])),
  });
  const { send } = app({ retry: { initialRetryTime: 10, maxRetryTime: 100, retries: 20 } });
  broker.inject(LOSE_REPLY);
  await send(valued('twice'));
  // These would use up the limit of 50,000 records before the turn of "orders" came.
  const many = Array.from({ length: 10_000 }, () => ({ value: 'v' }));
  for (const name of names) await broker.produce(name, many);
  expect(await codes()).toEqual(['retry-stored-twice']);

  for (const name of names) await send(valued('second writer'), name);
  let turns = 0;
  let turn = setImmediate(function count() {
    turns++;
    turn = setImmediate(count);
  });
  await codes();
  clearImmediate(turn);
  expect(turns).toBeGreaterThanOrEqual(names.length);
});
