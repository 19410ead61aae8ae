import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { FlowMeter, WINDOW_MS } from '../../src/activity/flow/flow-meter.ts';
import { HISTORY_MS, LagHistory, SAMPLE_INTERVAL_MS } from '../../src/activity/flow/lag-history.ts';
import { WriteCounter } from '../../src/activity/flow/write-counter.ts';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { createShared } from '../../src/http/api/shared.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { dialAddress } from './support.ts';

const values = (count) => Array.from({ length: count }, () => ({ value: 'a' }));

/** All of its kafkajs clients have the default client id, unless they are given one. */
async function metered() {
  const config = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };
  const context = await startWithKit(readLibraryOptions({ topics: { orders: 1, payments: 1 }, config }));
  const { kit: broker, underTest } = context;
  onTestFinished(() => broker.close());
  const clock = new ManualClock();
  const meter = new FlowMeter(underTest.activity, clock);
  async function connect(kind, { clientId, ...options } = {}) {
    const client = new Kafka({ clientId, brokers: broker.brokers, logLevel: logLevel.NOTHING })[kind]({
      createPartitioner: Partitioners.DefaultPartitioner,
      maxWaitTimeInMs: 10,
      ...options,
    });
    onTestFinished(() => client.disconnect());
    await client.connect();
    return client;
  }
  async function consume(groupId, run) {
    const consumer = await connect('consumer', { groupId });
    await consumer.subscribe({ topics: ['orders'], fromBeginning: true });
    await consumer.run({ eachMessage: async () => {}, ...run });
    await broker.waitForGroup(groupId, { until: 'consuming' });
    return consumer;
  }
  const { read } = createShared(context);
  return { broker, underTest, clock, connect, consume, measure: () => meter.measure(read) };
}

test('writes are counted for each writer and topic, without markers, also after the writer has left', async () => {
  const { broker, clock, connect, measure } = await metered();
  await broker.produce('orders', values(100));
  expect(await measure()).toMatchObject({ windowMs: 0, writers: [{ source: 'kit', records: 0 }] });

  const brief = await connect('producer', { clientId: 'brief' });
  const topicMessages = [
    { topic: 'orders', messages: values(3) },
    { topic: 'payments', messages: values(4) },
  ];
  await brief.sendBatch({ topicMessages });
  await brief.disconnect();
  await broker.produce('orders', values(5));
  const ledger = await connect('producer', { clientId: 'ledger', transactionalId: 'ledger' });
  for (let count = 0; count < 2; count++) {
    const transaction = await ledger.transaction();
    await transaction.send({ topic: 'payments', messages: values(1) });
    // The marker is then the first thing that the next call finds in the log.
    if (count === 0) await measure();
    await transaction.commit();
  }
  clock.advance(2000);
  const { windowMs, topics, writers } = await measure();
  expect(windowMs).toBe(2000);
  expect(topics.map(({ topic, records }) => [topic, records])).toEqual([
    ['orders', 8],
    ['payments', 6],
  ]);
  expect(
    writers
      .map((each) => `${each.clientId ?? each.source} ${each.topic} ${each.records} ${each.isConnected}`)
      .sort(),
  ).toEqual([
    'brief orders 3 false',
    'brief payments 4 false',
    'kit orders 5 false',
    'ledger payments 2 true',
  ]);

  clock.advance(WINDOW_MS);
  await broker.restart();
  await broker.produce('orders', values(1));
  expect(await measure()).toMatchObject({ windowMs: WINDOW_MS, topics: [{ records: 1 }, { records: 0 }] });
});

test("a topic's total stays right when the oldest runs of offsets have been dropped", async () => {
  const { broker, underTest } = await metered();
  const counter = new WriteCounter();
  const counted = [];
  const add = (topic, client, records) => counted.push([topic, client?.source, records]);
  counter.count([], underTest.view, add);
  await broker.produce('payments', values(7));
  await broker.produce('orders', values(10));
  const [newest] = underTest.activity.writeRuns();
  counter.count([{ ...newest, firstOffset: 6 }], underTest.view, add);
  expect(counted).toEqual([
    ['orders', 'kit', 10],
    ['payments', undefined, 7],
  ]);
});

test('groups and a reader without a group are told apart, although they share a client id', async () => {
  const { broker, consume, measure } = await metered();
  await consume('billing');
  const paused = await consume('audit', { autoCommit: false });
  await measure();
  const reads = async () =>
    (await measure()).groups.map(({ group, lag, topics }) => [group, lag, topics[0]?.records]);
  await broker.produce('orders', values(5));
  await expect.poll(reads).toEqual([
    ['audit', 5, 5],
    ['billing', 0, 5],
  ]);
  await paused.disconnect();
  await broker.produce('orders', values(2));
  await broker.waitForGroup('billing', { until: 'caught-up' });
  expect((await reads()).at(-1)).toEqual(['billing', 0, 7]);
  expect((await measure()).readers).toEqual([]);

  const reader = await dialAddress(broker.brokers[0]);
  const topics = [
    { topic: 'orders', partitions: [{ partition: 0, fetchOffset: 4n, partitionMaxBytes: 1e6 }] },
  ];
  await reader.as('kafkajs', Fetch, 11, { replicaId: -1, maxBytes: 1e6, topics });
  expect((await measure()).readers).toMatchObject([
    { clientId: 'kafkajs', topic: 'orders', isConnected: true },
  ]);
  expect((await measure()).readers[0].records).toBeGreaterThan(0);
});

test('lag is recorded only while the history is held and for a while after, with gaps where it is unknown', async () => {
  const clock = new ManualClock(0);
  let groups = [{ group: 'billing', lag: 3 }];
  const history = new LagHistory(clock, async () => groups);
  const lags = async () => (await history.samples('billing')).map(({ time, lag }) => [time, lag]);
  async function run(ms) {
    for (let left = ms; left > 0; left -= SAMPLE_INTERVAL_MS) {
      await lags();
      clock.advance(SAMPLE_INTERVAL_MS);
    }
  }
  expect([await lags(), clock.pendingTimers]).toEqual([[], 0]);

  const [release, releaseOther] = [history.hold(), history.hold()];
  groups = [];
  await run(SAMPLE_INTERVAL_MS);
  groups = [{ group: 'billing', lag: 9 }];
  await run(SAMPLE_INTERVAL_MS);
  expect(await lags()).toEqual([
    [0, 3],
    [2000, null],
    [4000, 9],
  ]);

  releaseOther();
  releaseOther();
  await run(HISTORY_MS + 10_000);
  expect(await lags()).toHaveLength(HISTORY_MS / SAMPLE_INTERVAL_MS + 1);
  release();
  await run(HISTORY_MS - SAMPLE_INTERVAL_MS);
  expect(await lags()).not.toEqual([]);
  await run(SAMPLE_INTERVAL_MS);
  expect([await lags(), clock.pendingTimers]).toEqual([[], 0]);
});
