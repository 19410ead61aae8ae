import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { LogCleaner } from '../../src/storage/cleaner/log-cleaner.ts';
import { tempDir } from '../support/fixtures.ts';
import { failure, kitOn, PATIENT, valued } from './support.ts';

const DAY_MS = 24 * 3_600_000;
const COMPACTED = { 'cleanup.policy': 'compact' };
const keyed = (...pairs) => pairs.map(([key, value]) => ({ key, value }));

test('time adds up, records expire when it is due, and a live member stays', async () => {
  const { broker, consumer, values, admin } = await kitOn({ topics: { orders: 1 } });
  const { seen } = await consumer('billing', { fromBeginning: true });
  await broker.produce('orders', valued('old'));
  await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
  const client = await admin();
  const members = async () => (await client.describeGroups(['billing'])).groups[0].members;
  const before = await members();
  await broker.advanceTime(4 * DAY_MS);
  expect(await values()).toEqual(['old']);
  await broker.advanceTime(4 * DAY_MS);
  expect(await values()).toEqual([]);

  await broker.produce('orders', valued('new'));
  await broker.advanceTime(DAY_MS);
  await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
  expect([await values(), seen, await members()]).toEqual([['new'], ['old', 'new'], before]);
});

test('the offsets of a group that has left expire', async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('a'));
  const client = await consumer('billing', { fromBeginning: true });
  await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
  await client.disconnect();
  await broker.advanceTime(6 * DAY_MS);
  expect(await broker.offsets('billing')).toMatchObject([{ committed: 1 }]);
  await broker.advanceTime(2 * DAY_MS);
  expect(await broker.offsets('billing')).toEqual([]);
});

test('a transaction is aborted by the time that advanceTime returns', async () => {
  const { broker, producer, values } = await kitOn({ topics: { orders: 1 } });
  const transaction = await (
    await producer({ transactionalId: 'tx', transactionTimeout: 600_000 })
  ).transaction();
  await transaction.send({ topic: 'orders', messages: valued('late') });
  await broker.produce('orders', valued('behind'));
  await broker.advanceTime(500_000);
  expect(await values()).toEqual([]);
  await broker.advanceTime(100_001);
  expect(await values()).toEqual(['behind']);
  await expect(transaction.commit()).rejects.toThrow();
});

test('compact() keeps the last of each key, and drops a tombstone once its time is over', async () => {
  const { broker } = await kitOn({
    topics: { users: { config: COMPACTED }, empty: { config: COMPACTED }, orders: 1 },
  });
  const state = async () => (await broker.records('users')).map(({ key, value }) => [key, value]);
  await broker.produce('users', keyed(['a', '1'], ['b', '1'], ['a', '2'], ['c', 'x'.repeat(5000)]));
  await broker.compact('users');
  await broker.produce('users', keyed(['b', null], ['c', '2']));
  await broker.compact('users');
  expect(await state()).toEqual([
    ['a', '2'],
    ['b', null],
    ['c', '2'],
  ]);
  await broker.advanceTime(2 * DAY_MS);
  await broker.compact('users');
  expect(await state()).toEqual([
    ['a', '2'],
    ['c', '2'],
  ]);

  await broker.compact('empty');
  expect(await failure(broker.compact('orders'))).toContain(
    "give it the setting 'cleanup.policy': 'compact'",
  );
});

test.each([false, true])(
  'clients, data, waits and the date come through a restart with crash %s',
  async (crash) => {
    const { broker, producer, consumer, dial } = await kitOn({ topics: { orders: 1 } });
    const [client, { seen }, raw] = [
      await producer({ idempotent: true }),
      await consumer('billing', { fromBeginning: true }),
      await dial(),
    ];
    await client.send({ topic: 'orders', messages: valued('a') });
    await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
    await broker.advanceTime(DAY_MS / 2);
    const waiting = broker.waitForRecords('orders', { count: 2, ...PATIENT });
    await broker.restart({ crash });
    await raw.closed;
    await client.send({ topic: 'orders', messages: valued('b') });
    expect(await waiting).toMatchObject(valued('a', 'b'));
    await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
    expect(new Set(seen)).toEqual(new Set(['a', 'b']));
    const [{ timestamp }] = await broker.produce('audit', valued('x'));
    expect(timestamp).toBeGreaterThan(Date.now() + DAY_MS / 4);
  },
);

test('a crash writes nothing at the stop', async () => {
  const dataDir = tempDir();
  const { broker, values } = await kitOn({ dataDir, topics: { orders: 1 } });
  const hasCheckpoint = () => existsSync(join(dataDir, 'recovery-point-offset-checkpoint'));
  await broker.produce('orders', valued('a'));
  await broker.restart({ crash: true });
  expect([await values(), hasCheckpoint()]).toEqual([['a'], false]);
  await broker.restart();
  expect([await values(), hasCheckpoint()]).toEqual([['a'], true]);
});

test.each([
  ['compact()', (broker) => broker.compact('users')],
  ['advanceTime()', (broker) => broker.advanceTime(1)],
])('%s ends although a producer fills a segment during every pass', async (_, call) => {
  const config = { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': 0 };
  const { broker, values } = await kitOn({ topics: { users: { config } } });
  await broker.produce('users', [
    { key: 'a', value: 'old' },
    { key: 'a', value: 'new' },
  ]);
  const { clean } = Object.getOwnPropertyDescriptors(LogCleaner.prototype);
  let passes = 0;
  const spy = vi.spyOn(LogCleaner.prototype, 'clean').mockImplementation(function (candidates, isForced) {
    passes += candidates.length;
    for (const partition of passes < 20 ? candidates : []) {
      partition.append(
        buildBatch([{ key: Buffer.from('b'), value: Buffer.from('late') }], { timestamp: Date.now() }),
      );
      partition.log.roll();
    }
    return clean.value.call(this, candidates, isForced);
  });
  onTestFinished(() => spy.mockRestore());
  await call(broker);
  expect([passes, await values('users')]).toEqual([2, ['new', 'late']]);
});
