/** Inputs of the kinds that the fuzzer has found faults with. */
import { expect, test } from 'vitest';
import { metadataRecord } from '../../src/metadata/records.ts';
import { brokerOn } from '../support/broker.ts';
import { clusterOf, level, TOPIC_ID, topicRecords } from '../support/directories.ts';
import { filesIn } from '../support/fixtures.ts';

const partition = (partitionId) =>
  metadataRecord('PartitionRecord', { topicId: TOPIC_ID, partitionId, replicas: [1], isr: [1], leader: 1 });

test.each([
  ['a topic whose name leads out of the directory', topicRecords('../outside'), 'is illegal'],
  ['a gap among the partitions', [...topicRecords('t'), partition(2)], 'lacks partition 1'],
  ['the highest partition', [...topicRecords('t'), partition(2 ** 31 - 1)], 'lacks partition 1'],
  ['a negative partition', [...topicRecords('t'), partition(-1)], 'the number -1'],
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
