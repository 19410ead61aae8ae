import { join } from 'node:path';
import { expect, test } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { systemError } from '../../src/host/errors.ts';
import { readFile, withFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { brokerOn } from '../support/broker.ts';
import { logName, ROOT } from '../support/directories.ts';
import { batchOf, copyOf, elapse, filesIn, namesIn, watchedDisk, writeFiles } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';

/** Creates a disk that allows at most `limit.files` open files. */
function scarceDisk(limit) {
  let openCount = 0;
  return watchedDisk(new MemoryDisk(realClock), (operation, path) => {
    if (operation === 'close') openCount--;
    if (operation !== 'open') return;
    if (openCount >= limit.files) throw systemError('EMFILE', 'open', path);
    openCount++;
  });
}

test('more partitions than the limit on open files all work', async () => {
  const names = Array.from({ length: 40 }, (_, index) => `t${index}`);
  const { client, lines } = await brokerOn({
    disk: scarceDisk({ files: 12 }),
    topics: Object.fromEntries(names.map((name) => [name, {}])),
  });
  for (const name of names) await client.produce(name, batchOf([name]));
  for (const name of names) expect(await client.values(name)).toEqual([name]);
  expect((await client.create('one-more')).errorCode).toBe(0);
  expect(lines).toEqual([]);
});

test('writes and syncs go on once descriptors are free again', async () => {
  const [limit, clock] = [{ files: Infinity }, new ManualClock()];
  const { client, dial } = await brokerOn({
    disk: scarceDisk(limit),
    clock,
    topics: { synced: { 'flush.messages': '1' }, t: {} },
  });
  await client.produce('synced', batchOf(['a']));
  const idleTimers = clock.pendingTimers;
  limit.files = 0;
  const waiting = (await dial()).produce('synced', batchOf(['b']));
  await eventually(() => expect(clock.pendingTimers).toBe(idleTimers + 1));
  expect((await client.produce('t', batchOf(['refused']))).errorCode).toBe(56);

  limit.files = Infinity;
  clock.advance(100);
  expect(await waiting).toMatchObject({ errorCode: 0, baseOffset: 1n });
  await client.produce('t', batchOf(['stored']));
  expect(await client.values('t')).toEqual(['stored']);
});

test('a request for an answer of gigabytes closes only its connection', async () => {
  const { client, dial, lines } = await brokerOn();
  const greedy = await dial();
  const broker = { resourceType: 4, resourceName: '1', configurationKeys: null };
  void greedy.call(DescribeConfigs, 4, { resources: Array(500_000).fill(broker) });
  await greedy.closed;
  expect(lines).toMatchObject([{ problem: expect.stringContaining('ask for less at a time') }]);
  expect((await client.create('t')).errorCode).toBe(0);
});

async function withTwoCommits() {
  const { broker, client, disk } = await brokerOn({
    topics: { t: {} },
    overrides: { 'offsets.topic.num.partitions': 1, 'log.index.interval.bytes': 0 },
  });
  await client.call(FindCoordinator, 0, { key: 'g' });
  for (const groupId of ['first', 'second']) {
    await client.call(OffsetCommit, 8, {
      groupId,
      topics: [{ name: 't', partitions: [{ committedOffset: 7 }] }],
    });
  }
  await broker.close();
  return { disk, path: join(ROOT, logName('__consumer_offsets-0')) };
}

test.each([10, 80])(
  'damage at byte %i of the offsets log costs only its own batch, and is named',
  async (position) => {
    const { disk, path } = await withTwoCommits();
    withFile(disk, path, 'write', (file) => file.write(Buffer.from('?'), position));
    const { client, lines } = await brokerOn({ disk });
    const { topics } = await client.call(OffsetFetch, 7, { groupId: 'second', topics: null });
    expect(topics[0].partitions[0].committedOffset).toBe(7n);
    expect(lines).toMatchObject([{ level: 'error', file: path, position: 0 }]);
  },
);

test('a failure while the groups load fails the start, and frees the directory', async () => {
  const { disk, path } = await withTwoCommits();
  const failing = watchedDisk(disk, (operation, each, _, args) => {
    if (operation === 'read' && each === path && args[1] === 0) throw systemError('EIO', 'read', path);
  });
  await expect(brokerOn({ disk: failing })).rejects.toThrow(/Cannot use the data directory \(EIO/);
  expect(namesIn(disk, ROOT)).not.toContain('.lock');
});

test("a user's folder with a partition's name is never deleted with that topic", async () => {
  const disk = writeFiles(new MemoryDisk(realClock), { [join(ROOT, 'notes-0', 'mine.txt')]: 'mine' });
  const { client } = await brokerOn({ disk, topics: { notes: {} } });
  await client.call(DeleteTopics, 5, { topicNames: ['notes'] });
  const kept = Object.keys(filesIn(disk, ROOT)).find((path) => path.endsWith('mine.txt'));
  expect([kept, String(readFile(disk, kept))]).toEqual([expect.stringMatching(/-stray.mine\.txt$/), 'mine']);
});

test('once the directory has been removed, nothing that needs a sync is acknowledged', async () => {
  const { client, disk } = await brokerOn();
  await disk.removeTree(ROOT);
  expect((await client.create('t')).errorCode).toBe(56);
});

test('a listener that sends clients to a port of this machine which it does not hold is warned of', async () => {
  const overrides = {
    listeners: 'PLAINTEXT://127.0.0.1:0',
    'advertised.listeners': 'PLAINTEXT://localhost:9',
  };
  const { lines } = await brokerOn({ overrides, port: undefined });
  expect(lines).toMatchObject([{ message: expect.stringContaining('sends its clients on to port 9;') }]);
});

test('a sync that must be tried again does not wait for flush.ms', async () => {
  const [limit, clock] = [{ files: Infinity }, new ManualClock()];
  const topics = { t: { 'flush.messages': '2', 'flush.ms': '3600000' } };
  const { client, lines } = await brokerOn({ disk: scarceDisk(limit), clock, topics });
  await client.produce('t', batchOf(['a']));
  limit.files = 0;
  const waiting = client.produce('t', batchOf(['b']));
  await eventually(() => expect(lines).toHaveLength(1));
  limit.files = Infinity;
  await elapse(clock, 100);
  expect((await waiting).errorCode).toBe(0);
});

test('a recovery that takes long shows its progress', async () => {
  const first = await brokerOn({ topics: { t: {} } });
  for (let count = 0; count < 3; count++) await first.client.produce('t', batchOf(['v'.repeat(300_000)]));
  const clock = new ManualClock();
  const slow = watchedDisk(copyOf(first.disk, ROOT), (operation, path) => {
    if (operation === 'read' && path === join(ROOT, logName('t-0'))) clock.advance(1000);
  });
  const { notes } = await brokerOn({ disk: slow, clock });
  expect(notes).toEqual(
    [33, 66].map((percent) => `Recovering partition 1 of 1, at ${percent}% of this segment`),
  );
});

test.each(['t-0', '__cluster_metadata-0'])('a failed load of %s leaves no file open', async (partition) => {
  const first = await brokerOn({ topics: { t: {} } });
  await first.client.produce('t', batchOf(['a']));
  await first.broker.close();
  let [openCount, failureCount] = [0, 0];
  const disk = watchedDisk(first.disk, (operation, path) => {
    if (!path.startsWith(join(ROOT, partition))) return;
    if (operation === 'open' && path.endsWith('.snapshot')) {
      failureCount++;
      throw systemError('EIO', 'open', path);
    }
    openCount += { open: 1, close: -1 }[operation] ?? 0;
  });
  await Promise.allSettled([brokerOn({ disk, clock: new ManualClock() })]);
  expect({ openCount, hasFailed: failureCount > 0 }).toEqual({ openCount: 0, hasFailed: true });
});
