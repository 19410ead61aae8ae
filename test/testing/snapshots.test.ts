import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { MemoryFile } from '../../src/host/memory-file.ts';
import { keptLog, tempDir } from '../support/fixtures.ts';
import { failure, FORKS_IN_PROCESS, IS_REMOTE, kitOn, NOW, PATIENT, valued } from './support.ts';

const CAUGHT_UP = { until: 'caught-up', ...PATIENT };

test('a fork has records, offsets, settings and an open transaction, and goes its own way', async ({
  skip,
}) => {
  skip(IS_REMOTE, FORKS_IN_PROCESS);
  const origin = await kitOn({
    config: { 'num.partitions': 2 },
    topics: { orders: { partitions: 1, config: { 'max.message.bytes': 500 } } },
  });
  await origin.broker.produce('orders', valued('before'));
  await origin.consumer('billing', { fromBeginning: true });
  await origin.broker.waitForGroup('billing', CAUGHT_UP);
  const transaction = await (await origin.producer({ transactionalId: 'tx' })).transaction();
  await transaction.send({ topic: 'orders', messages: valued('open') });
  const snapshot = await origin.broker.snapshot();
  await transaction.commit();
  await origin.broker.waitForRecords('orders', { count: 2, ...PATIENT });

  const { lines, logger } = keptLog();
  const [one, other] = [await kitOn({ from: snapshot, logger }), await kitOn({ from: snapshot })];
  expect(lines).toEqual([]);
  await one.broker.produce('orders', valued('one'));
  expect(await one.values()).toEqual(['before']);
  // A new producer of that id aborts what the old one left open.
  await (await (await one.producer({ transactionalId: 'tx' })).transaction()).abort();
  await one.broker.waitForRecords('orders', { count: 2, ...PATIENT });
  expect([await origin.values(), await one.values(), await other.values()]).toEqual([
    ['before', 'open'],
    ['before', 'one'],
    ['before'],
  ]);

  expect(await failure(one.broker.waitForGroup('billing', NOW))).toContain('has no member now');
  const { seen } = await one.consumer('billing', { fromBeginning: true });
  await one.broker.waitForGroup('billing', CAUGHT_UP);
  expect(seen).toEqual(['one']);
  expect(await failure(one.broker.produce('orders', valued('x'.repeat(600))))).toContain('MESSAGE_TOO_LARGE');
  expect(await one.broker.produce('new', [{ partition: 1, value: 'x' }])).toHaveLength(1);
});

test('a snapshot and a fork read and write as little of 20 MB as of 1 MB', async ({ skip }) => {
  skip(IS_REMOTE, FORKS_IN_PROCESS);
  async function bytesMoved(megabytes) {
    const { broker } = await kitOn({ topics: { orders: 1 } });
    await broker.produce('orders', valued(...Array(100 * megabytes).fill('x'.repeat(10_000))));
    const spies = ['read', 'write'].map((name) => vi.spyOn(MemoryFile.prototype, name));
    const fork = await kitOn({ from: await broker.snapshot() });
    const moved = spies.flatMap(({ mock }) => mock.calls).reduce((sum, [bytes]) => sum + bytes.length, 0);
    for (const spy of spies) spy.mockRestore();
    expect(await fork.values()).toHaveLength(100 * megabytes);
    return moved;
  }
  const [small, large] = [await bytesMoved(1), await bytesMoved(20)];
  expect(large).toBeLessThan(small + 100_000);
});

test.each(['in memory', 'on disk'])(
  'restore() %s brings all back on the same port, again and again',
  async (where) => {
    const dataDir = where === 'on disk' ? tempDir() : undefined;
    const { broker, values, dial, admin } = await kitOn({ dataDir, topics: { orders: 1 } });
    if (dataDir) {
      mkdirSync(join(dataDir, 'notes-1'));
      writeFileSync(join(dataDir, 'notes-1', 'todo'), 'mine');
    }
    await broker.produce('orders', valued('kept'));
    const snapshot = await broker.snapshot();
    for (const value of ['first', 'second']) {
      const client = await dial();
      await broker.produce('orders', valued(value));
      await broker.produce('later', valued(value));
      expect([await values(), await values('later')]).toEqual([['kept', value], [value]]);
      await broker.clear();
      await broker.inject({ api: 'Metadata', disconnect: 'before' });
      await broker.restore(snapshot);
      await client.closed;
      expect(await values()).toEqual(['kept']);
    }
    expect(await (await admin()).listTopics()).toEqual(['orders']);
    if (dataDir) expect(readFileSync(join(dataDir, 'notes-1', 'todo'), 'utf8')).toBe('mine');
  },
);

test('a consumer that lives through restore() joins again at the restored offset', async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 1 } });
  const { seen } = await consumer('billing', { fromBeginning: true });
  await broker.produce('orders', valued('a'));
  await broker.waitForGroup('billing', CAUGHT_UP);
  const snapshot = await broker.snapshot();
  await broker.produce('orders', valued('b'));
  await broker.waitForGroup('billing', CAUGHT_UP);
  await broker.restore(snapshot);
  await broker.waitForGroup('billing', PATIENT);
  await broker.produce('orders', valued('c'));
  await broker.waitForGroup('billing', CAUGHT_UP);
  expect(seen).toEqual(['a', 'b', 'c']);
});

test('a saved snapshot boots without a warning, and a borrowed directory forks and stays untouched', async () => {
  const { broker } = await kitOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('saved'));
  const out = join(tempDir(), 'a', 'b');
  await (await broker.snapshot()).save(out);
  const segment = () => readFileSync(join(out, 'orders-0', '00000000000000000000.log'));
  const before = segment();

  const borrower = await kitOn({ from: out });
  await borrower.broker.produce('orders', valued('borrowed'));
  const snapshot = await borrower.broker.snapshot();
  await borrower.broker.restart({ crash: true });
  const fork = await kitOn({ from: snapshot });
  await fork.broker.produce('orders', valued('forked'));
  await fork.broker.advanceTime(1e12);
  await borrower.broker.restore(snapshot);
  expect([await borrower.values(), await fork.values()]).toEqual([
    ['saved', 'borrowed'],
    ['saved', 'borrowed', 'forked'],
  ]);
  expect(segment()).toEqual(before);

  const { lines, logger } = keptLog();
  expect(await (await kitOn({ dataDir: out, logger })).values()).toEqual(['saved']);
  expect(lines).toEqual([]);
});

test('what cannot be done is refused before anything is lost', async () => {
  const { broker } = await kitOn();
  const snapshot = await broker.snapshot();
  const out = tempDir();
  writeFileSync(join(out, 'mine'), '');
  expect(await failure(snapshot.save(out))).toContain('is not an empty directory');
  expect(readdirSync(out)).toEqual(['mine']);

  const other = await kitOn({ config: { 'node.id': 7 } });
  await other.broker.produce('orders', valued('a'));
  expect(await failure(other.broker.restore(snapshot))).toContain(
    IS_REMOTE ? 'it is of another broker' : 'The snapshot is of node 1',
  );
  expect(await other.values()).toEqual(['a']);

  expect(await failure(kitOn({ from: broker.snapshot() }))).toContain('The from option is a promise');
  const spread = await kitOn({ config: { 'log.dirs': `${tempDir()},${tempDir()}` } });
  expect(await failure(spread.broker.snapshot())).toContain('A snapshot is of one directory');
});

test('a producer that lives through restore() shares its id with no later one, and loses no record', async () => {
  const { broker, producer, values } = await kitOn({ topics: { orders: 1 } });
  const snapshot = await broker.snapshot();
  const send = (client, value) => client.send({ topic: 'orders', messages: valued(value) });
  const earlier = [];
  for (const expected of [
    ['a', 'b'],
    ['a', 'b', 'c'],
    ['a', 'b', 'c', 'c'],
  ]) {
    const later = await producer({ idempotent: true });
    await send(later, 'a');
    await send(later, 'b');
    for (const client of earlier) await send(client, 'c');
    expect(await values()).toEqual(expected);
    earlier.push(later);
    await broker.restore(snapshot);
  }
});

test('a topic of the options stays deleted through restart() and restore()', async () => {
  const { broker, admin } = await kitOn({ topics: { orders: 1 } });
  await (await admin()).deleteTopics({ topics: ['orders'] });
  await broker.restart();
  expect(await failure(broker.records('orders'))).toContain('does not exist');
  await broker.restore(await broker.snapshot());
  expect(await failure(broker.records('orders'))).toContain('does not exist');
});
