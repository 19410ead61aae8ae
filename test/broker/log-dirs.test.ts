import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { AlterReplicaLogDirs } from '../../src/protocol/messages/alter-replica-log-dirs.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { DescribeLogDirs } from '../../src/protocol/messages/describe-log-dirs.ts';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf, elapse, filesIn, namesIn, writeFiles } from '../support/fixtures.ts';

const RATE = 'replica.alter.log.dirs.io.max.bytes.per.second';
const FUTURE = `t-0.${'a'.repeat(32)}-future`;
const VALUES = Array.from({ length: 40 }, (_, index) => String(index).padEnd(930, '.'));

async function start(disk = new MemoryDisk(new ManualClock(1000))) {
  const clock = new ManualClock(1000);
  const overrides = { 'log.dirs': '/a,/b,/c', 'replica.fetch.max.bytes': 1024 };
  const started = await brokerOn({ disk, clock, dataDir: undefined, overrides });
  const { client, broker } = started;
  const paths = broker.node.config.logDirs;
  const describe = async () => (await client.call(DescribeLogDirs, 5, { topics: null })).results;
  const state = () => broker.node.image.topic('t').partitions[0];
  return {
    ...started,
    paths,
    pass: (ms) => elapse(clock, ms),
    assigned: () => broker.node.image.brokers.get(1).logDirs.indexOf(state().directories[0]),
    move: async (to) => {
      const dirs = [{ path: paths[to], topics: [{ name: 't', partitions: [0] }] }];
      return (await client.call(AlterReplicaLogDirs, 2, { dirs })).results[0].partitions[0].errorCode;
    },
    throttle: (value) =>
      client.call(IncrementalAlterConfigs, 1, {
        resources: [{ resourceType: 4, resourceName: '1', configs: [{ name: RATE, value: String(value) }] }],
      }),
    places: async () =>
      (await describe()).map(({ topics }) => {
        const found = topics[0]?.partitions[0];
        return found && (found.isFutureKey ? `future, lag ${found.offsetLag}` : 'current');
      }),
    folders: () =>
      paths.map((path) =>
        namesIn(disk, path)
          .filter((name) => name.startsWith('t-0') && !name.endsWith('-delete'))
          .map((name) => name.replace(/\..*-/, '-'))
          .join(),
      ),
  };
}

/** Starts a broker whose partition `t-0` is in the first directory, and holds 40 batches of 1000 bytes. */
async function filled() {
  const started = await start();
  await started.client.create('t');
  await started.move(0);
  await started.pass(0);
  for (const value of VALUES) await started.client.produce('t', batchOf([value]));
  return started;
}

test('a throttled move shows its lag, and ends with the same files once the rate is raised', async () => {
  const { client, disk, paths, move, throttle, pass, places, folders, assigned } = await filled();
  const before = filesIn(disk, join(paths[0], 't-0'));
  await throttle(1000);
  expect(await move(1)).toBe(0);
  expect(folders()).toEqual(['t-0', 't-0-future', '']);
  await pass(0);
  // The quota allows a first burst of ten windows.
  expect(await places()).toEqual(['current', 'future, lag 30', undefined]);
  await pass(5000);
  expect([(await places())[1], assigned()]).toEqual([expect.stringMatching(/lag (2\d|30)$/), 0]);

  await throttle(1e9);
  await pass(1000);
  expect([await places(), folders(), assigned()]).toEqual([
    [undefined, 'current', undefined],
    ['', 't-0', ''],
    1,
  ]);
  expect(Object.values(filesIn(disk, join(paths[1], 't-0')))).toEqual(
    expect.arrayContaining(Object.values(before)),
  );
  await client.produce('t', batchOf(['last']));
  expect(await client.values('t')).toEqual([...VALUES, 'last']);
});

test('a move is replaced by one to a third directory, and cancelled by naming its own or deleting the topic', async () => {
  const { client, move, throttle, pass, folders } = await filled();
  await throttle(1);
  for (const [to, expected] of [
    [1, ['t-0', 't-0-future', '']],
    [2, ['t-0', '', 't-0-future']],
    [0, ['t-0', '', '']],
    [1, ['t-0', 't-0-future', '']],
  ]) {
    expect([await move(to), folders()]).toEqual([0, expected]);
    await pass(0);
  }
  await client.call(DeleteTopics, 5, { topicNames: ['t'] });
  await pass(0);
  expect(folders()).toEqual(['', '', '']);
});

test('a replica is created in the directory that was named before it existed', async () => {
  const { client, move, folders } = await start();
  expect(await move(2)).toBe(3);
  await client.create('t');
  expect(folders()).toEqual(['', '', 't-0']);
});

test('a move that a stop interrupts carries on after the next start', async () => {
  const first = await filled();
  await first.throttle(1000);
  await first.move(1);
  await first.pass(0);
  await first.broker.close();
  const { client, throttle, pass, folders } = await start(first.disk);
  await throttle(1e9);
  await pass(1000);
  expect([folders(), await client.values('t')]).toEqual([['', 't-0', ''], VALUES]);
});

test('a future log in the assigned directory becomes the replica only if there is no other', async () => {
  const { broker, disk, paths } = await filled();
  await broker.close();
  disk.rename(join(paths[0], 't-0'), join(paths[0], FUTURE));
  const second = await start(disk);
  expect([second.folders(), await second.client.values('t')]).toEqual([['t-0', '', ''], VALUES]);

  await second.client.produce('t', batchOf(['only in the replica']));
  await second.broker.close();
  const files = Object.entries(filesIn(disk, join(paths[0], 't-0')));
  writeFiles(
    disk,
    Object.fromEntries(files.map(([path, bytes]) => [path.replace(paths[0], paths[1]), bytes])),
  );
  disk.rename(join(paths[0], 't-0'), join(paths[0], FUTURE));
  disk.remove(join(paths[0], FUTURE, `${'0'.repeat(20)}.log`));
  const third = await start(disk);
  await third.pass(0);
  expect([third.folders(), third.assigned()]).toEqual([['t-0', '', ''], 0]);
  expect(await third.client.values('t')).toEqual([...VALUES, 'only in the replica']);
});

test('segments that compaction replaces or retention deletes during a move do not come back', async () => {
  const { broker, client, disk, paths, move, throttle, pass, folders } = await start();
  const configs = [
    { name: 'cleanup.policy', value: 'compact,delete' },
    { name: 'internal.segment.bytes', value: '3000' },
  ];
  await client.call(CreateTopics, 7, {
    topics: [{ name: 't', numPartitions: 1, replicationFactor: 1, configs }],
  });
  await move(0);
  await pass(0);
  for (const [index, value] of VALUES.slice(0, 20).entries())
    await client.produce(
      't',
      buildBatch([{ key: Buffer.from([index % 16]), value: Buffer.from(value) }], { timestamp: 1000 }),
    );
  await throttle(1000);
  await move(1);
  await pass(0);

  const [partition] = broker.node.replicas.all();
  partition.maybeIncrementLogStartOffset(2);
  await broker.logMaintenance.deletePurged([partition]);
  await broker.logMaintenance.compactNow([partition]);
  await throttle(1e9);
  await pass(1000);
  expect(folders()).toEqual(['', 't-0', '']);
  expect(namesIn(disk, join(paths[1], 't-0')).filter((name) => name.includes('.log'))).toEqual(
    partition.log.segments.all.map(({ file }) => basename(file.path)),
  );
  await broker.close();
  expect(await (await start(disk)).client.values('t', 2)).toEqual(VALUES.slice(4, 20));
});
