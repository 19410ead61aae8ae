/** Inputs of the kinds that the fuzzer has found faults with. */
import { expect, test } from 'vitest';
import { metadataRecord } from '../../src/metadata/records.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { parseEpochCheckpoint } from '../../src/storage/checkpoint.ts';
import { brokerOn } from '../support/broker.ts';
import {
  clusterOf,
  IDENTITY,
  level,
  logName,
  metadataSegment,
  TOPIC_ID,
  topicRecords,
} from '../support/directories.ts';
import { filesIn } from '../support/fixtures.ts';

const partition = (partitionId) =>
  metadataRecord('PartitionRecord', { topicId: TOPIC_ID, partitionId, replicas: [1], isr: [1], leader: 1 });

test.each([
  ['a topic whose name leads out of the directory', topicRecords('../outside'), 'is illegal'],
  ['a gap among the partitions', [...topicRecords('t'), partition(2)], 'lacks partition 1'],
  ['the highest partition', [...topicRecords('t'), partition(2 ** 31 - 1)], 'lacks partition 1'],
  ['a negative partition', [...topicRecords('t'), partition(-1)], 'the negative index -1'],
  [
    'no producer ids left',
    [metadataRecord('ProducerIdsRecord', { nextProducerId: 2n ** 63n - 1n })],
    'the next producer id',
  ],
])('metadata with %s is refused, and nothing is written', async (_, records, problem) => {
  const disk = clusterOf([level(21), ...records]);
  const before = filesIn(disk, '/');
  const failure = await brokerOn({ disk }).then(
    () => Object.keys(filesIn(disk, '/')).filter((path) => !(path in before)),
    (error) => error,
  );
  expect(failure).toMatchObject({ name: 'OttlaError', message: expect.stringContaining(problem) });
  expect(filesIn(disk, '/')).toEqual(before);
});

test("a leader epoch at the top of its range wraps as Java's does", async () => {
  const [topic, { body }] = topicRecords('t');
  const last = { ...body, leader: -1, leaderEpoch: 2 ** 31 - 1, partitionEpoch: 2 ** 31 - 1 };
  const { client } = await brokerOn({
    disk: clusterOf([level(21), topic, metadataRecord('PartitionRecord', last)]),
  });
  const { topics } = await client.call(Metadata, 12, { topics: null });
  expect(topics[0].partitions).toMatchObject([{ leaderId: 1, leaderEpoch: -(2 ** 31) }]);
});

test('an epoch that no int32 holds makes its checkpoint unreadable', () => {
  expect(parseEpochCheckpoint('0\n1\n2147483647 0\n')).toEqual([{ epoch: 2 ** 31 - 1, startOffset: 0 }]);
  expect(parseEpochCheckpoint('0\n1\n2147483648 0\n')).toBeUndefined();
});

test('a node id that no int32 holds is refused', async () => {
  const disk = clusterOf([level(21)], {
    'meta.properties': IDENTITY.replace('node.id=1', 'node.id=4294967297'),
  });
  await expect(brokerOn({ disk })).rejects.toMatchObject({ code: 'OTTLA_BAD_DIRECTORY' });
});

test('metadata segments that overlap are refused', async () => {
  const disk = clusterOf([level(21), ...topicRecords('t')], {
    [logName('__cluster_metadata-0', 1)]: metadataSegment([]),
  });
  await expect(brokerOn({ disk })).rejects.toThrow('reach into the next segment');
});
