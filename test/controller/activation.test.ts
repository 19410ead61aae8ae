import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { readFile, writeFile } from '../../src/host/files.ts';
import { metadataRecord } from '../../src/metadata/records.ts';
import { readStoredMetadata } from '../../src/metadata/stored.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { brokerOn } from '../support/broker.ts';
import {
  clusterOf,
  directoryOf,
  IDENTITY,
  level,
  logName,
  METADATA_LOG,
  metadataSegment,
  ROOT,
  TOPIC_ID,
  topicRecords,
} from '../support/directories.ts';
import { batchOf, copyOf, filesIn, namesIn, segmentOf, writeFiles } from '../support/fixtures.ts';

const ONE_RECORD = { [logName('t-0')]: segmentOf([batchOf(['a'])]) };
const describe = ({ client }) => client.call(Metadata, 12, { topics: null });
const otherBroker = metadataRecord('RegisterBrokerRecord', {
  brokerId: 2,
  fenced: false,
  endPoints: [{ name: 'PLAINTEXT', host: 'far' }],
});

function flipped(bytes, position) {
  bytes[position] ^= 0x40;
  return bytes;
}

test.each([
  ['a newer metadata.version', clusterOf([level(34)]), /newer than 4\.4: at byte 0 metadata.version is 34/],
  [
    'an unknown kind of record',
    clusterOf([level(33), Buffer.from([1, 99, 0, 0])]),
    /newer than 4\.4: at byte 91 a record has the unknown type 99/,
  ],
  [
    'a newer version of a record',
    clusterOf([level(33), Buffer.from([1, 3, 9, 0])]),
    /newer than 4\.4: .* PartitionRecord has version 9/,
  ],
  [
    'a newer meta.properties',
    directoryOf({ 'meta.properties': 'version=2' }),
    /meta.properties has version 2, from a Kafka newer/,
  ],
  [
    'a foreign meta.properties',
    directoryOf({ 'meta.properties': '<html>' }),
    /meta.properties lacks a valid version.*restore it/,
  ],
  [
    'partitions whose metadata log is gone',
    directoryOf({ 'meta.properties': IDENTITY, ...ONE_RECORD }),
    /has partitions, but no metadata .* --from/,
  ],
  [
    'replicas on another broker',
    clusterOf([level(21), ...topicRecords('t', [[1, 2]])]),
    /other nodes, such as 2.* --from/,
  ],
  [
    "a broker's copy of another controller's metadata",
    // A RegisterControllerRecord for controller 101, with no listeners and no features.
    clusterOf([level(21), Buffer.from([1, 27, 0, 0, 0, 0, 101, ...Array(17).fill(0), 1, 1, 0])]),
    /other nodes, such as 101.* --from/,
  ],
  ...[10, 70].map((position) => [
    `damage at byte ${position} of the metadata log`,
    directoryOf({
      'meta.properties': IDENTITY,
      [logName('__cluster_metadata-0')]: flipped(
        metadataSegment([level(21), ...topicRecords('t')]),
        position,
      ),
    }),
    /0\.log is damaged at byte 0: a batch is damaged, and more metadata follows it. Restore/,
  ]),
])('a directory with %s is refused untouched', async (_, disk, message) => {
  for (const name of ['.lock', '.kafka_cleanshutdown']) writeFile(disk, join(ROOT, name), '');
  const before = filesIn(disk, ROOT);
  await expect(brokerOn({ disk })).rejects.toThrow(message);
  expect(filesIn(disk, ROOT)).toEqual(before);
});

test('a metadata transaction without its end is void, and what is written after it counts', async () => {
  const disk = clusterOf([level(21), metadataRecord('BeginTransactionRecord', {}), ...topicRecords('void')]);
  await (await brokerOn({ disk, topics: { real: {} } })).broker.close();
  expect((await describe(await brokerOn({ disk }))).topics.map(({ name }) => name)).toEqual(['real']);
});

test('a partition that Kafka 4 left with an empty ISR is led again', async () => {
  const stop = {
    topicId: TOPIC_ID,
    partitionId: 0,
    leader: -1,
    isr: [],
    eligibleLeaderReplicas: [1],
    lastKnownElr: [1],
  };
  const disk = clusterOf(
    [level(33), ...topicRecords('t'), metadataRecord('PartitionChangeRecord', stop)],
    ONE_RECORD,
  );
  expect(await (await brokerOn({ disk })).client.values('t')).toEqual(['a']);
  const [partition] = readStoredMetadata(disk, METADATA_LOG).image.topic('t').partitions;
  expect(partition).toMatchObject({
    leader: 1,
    leaderEpoch: 2,
    isr: [1],
    eligibleLeaderReplicas: [],
    lastKnownElr: [],
  });
});

test("borrowed, one broker's directory out of a cluster serves what it holds, and names the rest", async () => {
  const disk = clusterOf([level(21), otherBroker, ...topicRecords('t', [[2, 1], [2]])], ONE_RECORD);
  const started = await brokerOn({ disk, from: [ROOT] });
  const { brokers, topics } = await describe(started);
  expect(brokers.map(({ nodeId }) => nodeId)).toEqual([1]);
  expect(topics[0].partitions).toMatchObject(Array(2).fill({ errorCode: 0, leaderId: 1, replicaNodes: [1] }));
  expect(await started.client.values('t')).toEqual(['a']);
  expect(started.lines.filter(({ partitions }) => partitions)).toMatchObject([{ partitions: ['t-1'] }]);
});

test('several log.dirs share the partitions, and leaving one out stops the start', async () => {
  const [a, b] = [resolve('/logs/a'), resolve('/logs/b')];
  const on = (disk, ...directories) =>
    brokerOn({ disk, dataDir: undefined, overrides: { 'log.dirs': directories.join() } });
  const { broker, client, disk } = await on(undefined, a, b);
  for (const name of ['t', 'u']) await client.create(name).then(() => client.produce(name, batchOf([name])));
  await broker.close();
  expect([a, b].map((path) => namesIn(disk, path).filter((name) => /^.-0$/.test(name)))).toEqual([
    ['t-0'],
    ['u-0'],
  ]);

  await expect(on(disk, a)).rejects.toThrow(/u-0 is missing, and so is one of the 2 data directories/);
  expect(await (await on(copyOf(disk, resolve('/logs')), a, b)).client.values('u')).toEqual(['u']);
  disk.makeDirectory(join(a, 'u-0'));
  await expect(on(disk, a, b)).rejects.toThrow(/u-0 and .*u-0 are the same partition/);
});

test('a ZooKeeper-era directory is adopted once, with its ids, epochs and sequences, and keeps its records', async () => {
  const sequenced = () => batchOf(['b'], { producerId: 5000n, producerEpoch: 0, baseSequence: 0 });
  const disk = directoryOf({
    'meta.properties': 'version=0\nbroker.id=1001\ncluster.id=MkU3OEVBNTcwNTJENDM2Qk\n',
    [logName('t-0')]: segmentOf([batchOf(['a']), sequenced()], 0, 4),
    [logName('t-1')]: '',
    [logName('t-2')]: '',
    't-2/partition.metadata': `version: 0\ntopic_id: ${TOPIC_ID}`,
  });
  const first = await brokerOn({ disk, overrides: { 'log.retention.ms': 1 } });
  const { clusterId, controllerId, topics } = await describe(first);
  expect([clusterId, controllerId, topics[0].topicId]).toEqual(['MkU3OEVBNTcwNTJENDM2Qk', 1001, TOPIC_ID]);
  expect(topics[0].partitions.map(({ leaderEpoch }) => leaderEpoch)).toEqual([5, 1, 1]);
  expect((await first.client.produce('t', sequenced())).baseOffset).toBe(1n);
  expect((await first.client.call(InitProducerId, 4, { transactionalId: null })).producerId).toBeGreaterThan(
    5000n,
  );
  const resources = [{ resourceType: 2, resourceName: 't', configurationKeys: ['retention.ms'] }];
  expect((await first.client.call(DescribeConfigs, 4, { resources })).results[0].configs[0].value).toBe('-1');
  expect(first.lines.filter(({ message }) => message.includes('ZooKeeper'))).toHaveLength(1);
  await first.broker.close();
  expect(String(readFile(disk, join(ROOT, 'meta.properties')))).toMatch(
    /directory.id=.*\nnode.id=1001\nversion=1/,
  );

  const second = await brokerOn({ disk });
  expect([await second.client.values('t'), second.lines]).toEqual([['a', 'b'], []]);
});

test.each([
  [[0, 1, 2], 3],
  [[0, 3, 47], 50],
])('with offsets partitions %j, groups are spread over %i', async (indexes, count) => {
  const disk = directoryOf(
    Object.fromEntries(indexes.map((index) => [logName(`__consumer_offsets-${index}`), ''])),
  );
  expect((await describe(await brokerOn({ disk }))).topics[0].partitions).toHaveLength(count);
});

test('a torn end of the metadata log is cut, unless a clean stop and a partition prove that more was lost', async () => {
  const whole = metadataSegment([level(21), ...topicRecords('t')]);
  const torn = () =>
    directoryOf({ 'meta.properties': IDENTITY, [logName('__cluster_metadata-0')]: whole.subarray(0, 100) });
  expect((await describe(await brokerOn({ disk: torn() }))).topics).toEqual([]);
  const partition = { [join(ROOT, logName('t-0'))]: '' };
  expect((await describe(await brokerOn({ disk: writeFiles(torn(), partition) }))).topics).toEqual([]);
  const disk = writeFiles(torn(), { ...partition, [join(ROOT, '.kafka_cleanshutdown')]: '' });
  await expect(brokerOn({ disk })).rejects.toThrow(
    /damaged at byte 91: the readable metadata ends there, and has no record of t-0/,
  );
});
