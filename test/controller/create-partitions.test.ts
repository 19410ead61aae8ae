import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { CreatePartitions } from '../../src/protocol/messages/create-partitions.ts';
import { DescribeLogDirs } from '../../src/protocol/messages/describe-log-dirs.ts';
import { DescribeTopicPartitions } from '../../src/protocol/messages/describe-topic-partitions.ts';
import { OffsetForLeaderEpoch } from '../../src/protocol/messages/offset-for-leader-epoch.ts';
import { brokerOn } from '../support/broker.ts';
import { ROOT } from '../support/directories.ts';
import { batchOf, copyOf, tempDir, watchedDisk } from '../support/fixtures.ts';

const grow = (client, count) =>
  client.call(CreatePartitions, 3, { topics: [{ name: 't', count, assignments: null }] });

/** Returns the partition indexes of the open logs, for each log directory. */
async function hosted(client) {
  const { results } = await client.call(DescribeLogDirs, 5, { topics: null });
  return results.map(({ topics }) =>
    topics.flatMap(({ partitions }) => partitions.map(({ partitionIndex }) => partitionIndex)),
  );
}

test('a kill at any step of adding partitions leaves all of them or none, and the old records', async () => {
  const memory = new MemoryDisk(realClock);
  const kills = [];
  let isWatching = false;
  const disk = watchedDisk(memory, (operation) => {
    if (isWatching && /^(write|makeDirectory|rename)$/.test(operation)) kills.push(copyOf(memory, ROOT));
  });
  const { client } = await brokerOn({ disk, topics: { t: {} } });
  await client.produce('t', batchOf(['old']));
  isWatching = true;
  await grow(client, 3);

  const outcomes = new Set();
  for (const killed of kills.splice(0)) {
    const { client: later, broker } = await brokerOn({ disk: killed });
    outcomes.add(`${await hosted(later)} ${await later.values('t')}`);
    await broker.close();
  }
  expect([...outcomes]).toEqual(['0 old', '0,1,2 old']);
});

test('new partitions take turns among the directories', async () => {
  const overrides = { 'log.dirs': `${dirname(ROOT)}a,${dirname(ROOT)}b` };
  const { client } = await brokerOn({ dataDir: undefined, overrides, topics: { t: {} } });
  await grow(client, 4);
  expect(await hosted(client)).toEqual([
    [0, 2],
    [1, 3],
  ]);
});

test("a directory on disk reports its volume's size, and one in memory none", async () => {
  const spaceOf = async ({ client }) => (await client.call(DescribeLogDirs, 5, { topics: [] })).results[0];
  const { totalBytes, usableBytes } = await spaceOf(await brokerOn({ disk: realDisk, dataDir: tempDir() }));
  expect([usableBytes > 0n, totalBytes >= usableBytes]).toEqual([true, true]);
  expect(await spaceOf(await brokerOn())).toMatchObject({ totalBytes: -1n, usableBytes: -1n });
});

test("a page of partitions is no longer than the broker's limit", async () => {
  const { client } = await brokerOn({
    overrides: { 'max.request.partition.size.limit': 2 },
    topics: { t: {} },
  });
  await grow(client, 3);
  const { topics, nextCursor } = await client.call(DescribeTopicPartitions, 0, {});
  expect([topics[0].partitions.length, nextCursor]).toEqual([2, { topicName: 't', partitionIndex: 2 }]);
});

test('after a restart, the epoch before it ends where the new one begins', async () => {
  const { client, disk } = await brokerOn({ topics: { t: {} } });
  await client.produce('t', batchOf(['a', 'b']));
  const { client: later } = await brokerOn({ disk: copyOf(disk, ROOT) });
  await later.produce('t', batchOf(['c']));
  const partitions = [0, 1, 2, 3].map((leaderEpoch) => ({ leaderEpoch }));
  const { topics } = await later.call(OffsetForLeaderEpoch, 4, { topics: [{ topic: 't', partitions }] });
  expect(topics[0].partitions.map(({ leaderEpoch, endOffset }) => `${leaderEpoch} ${endOffset}`)).toEqual([
    '0 2',
    '0 2',
    '2 3',
    '-1 -1',
  ]);
});
