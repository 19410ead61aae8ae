/** The rights that requests about topics and their records need. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { CreatePartitions } from '../../../src/protocol/messages/create-partitions.ts';
import { CreateTopics, type CreateTopicsRequest } from '../../../src/protocol/messages/create-topics.ts';
import { DeleteRecords } from '../../../src/protocol/messages/delete-records.ts';
import { DeleteTopics, type DeleteTopicsRequest } from '../../../src/protocol/messages/delete-topics.ts';
import { DescribeProducers } from '../../../src/protocol/messages/describe-producers.ts';
import { DescribeTopicPartitions } from '../../../src/protocol/messages/describe-topic-partitions.ts';
import { Fetch, type FetchRequest } from '../../../src/protocol/messages/fetch.ts';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import {
  OffsetForLeaderEpoch,
  type OffsetForLeaderEpochRequest,
} from '../../../src/protocol/messages/offset-for-leader-epoch.ts';
import { Produce, type ProduceRequest } from '../../../src/protocol/messages/produce.ts';
import { batch } from '../../scenarios/support/batches.ts';
import { type Case, rights, type World } from './rights.ts';

const byName = (a: { name: string | null }, b: { name: string | null }): number =>
  String(a.name).localeCompare(String(b.name));

const named = ({ topics }: World): { name: string }[] => topics.map(({ name }) => ({ name }));

export function produceTo({ topics }: Pick<World, 'topics'>, records = batch(['a'])): Init<ProduceRequest> {
  const topicData = topics.map(({ name, id }) => ({
    name,
    topicId: id,
    partitionData: [{ index: 0, records }],
  }));
  return { acks: -1, timeoutMs: 30_000, topicData };
}

export function fetchFrom({ topics }: Pick<World, 'topics'>, currentLeaderEpoch = -1): Init<FetchRequest> {
  const partitions = [{ partition: 0, currentLeaderEpoch, partitionMaxBytes: 2 ** 20 }];
  return { topics: topics.map(({ name, id }) => ({ topic: name, topicId: id, partitions })) };
}

const fill = (world: World): Promise<unknown> =>
  world.t.call(Produce, 9, produceTo(world), { unrecorded: true });

const creation = (world: World): Init<CreateTopicsRequest> => ({
  topics: named(world).map(({ name }) => ({ name, numPartitions: 1, replicationFactor: 1 })),
  timeoutMs: 30_000,
});

const deletion = (world: World): Init<DeleteTopicsRequest> => ({
  ...(world.version >= 6 ? { topics: named(world) } : { topicNames: world.topics.map(({ name }) => name) }),
  timeoutMs: 30_000,
});

const epochs = ({ topics }: World): Init<OffsetForLeaderEpochRequest> => ({
  topics: topics.map(({ name }) => ({ topic: name, partitions: [{ partition: 0, leaderEpoch: 0 }] })),
});

export const TOPIC_CASES: Case[] = [
  rights(Produce, ['WRITE TOPIC'], (world) => produceTo(world)),
  rights(Fetch, ['READ TOPIC'], (world) => fetchFrom(world), { prepare: fill }),
  rights(
    Fetch,
    ['CLUSTER_ACTION CLUSTER'],
    (world) => ({
      ...fetchFrom(world, 0),
      ...(world.version < 15 ? { replicaId: 7 } : { replicaState: { replicaId: 7 } }),
    }),
    { label: 'by a follower', versions: [9, Infinity], refusal: 29, tolerates: [75] },
  ),
  rights(ListOffsets, ['DESCRIBE TOPIC'], (world) => ({
    replicaId: -1,
    topics: named(world).map(({ name }) => ({ name, partitions: [{ partitionIndex: 0, timestamp: -1 }] })),
  })),
  rights(Metadata, ['DESCRIBE TOPIC'], (world) => ({
    topics: named(world),
    includeTopicAuthorizedOperations: world.version >= 8,
    includeClusterAuthorizedOperations: world.version >= 8 && world.version <= 10,
  })),
  rights(
    Metadata,
    ['DESCRIBE TOPIC'],
    ({ topics }) => ({ topics: topics.map(({ id }) => ({ topicId: id, name: null })) }),
    { label: 'by id', versions: [12, Infinity] },
  ),
  rights(Metadata, ['DESCRIBE TOPIC'], ({ version }) => ({ topics: version === 0 ? [] : null }), {
    label: 'of all',
    omits: 'TOPIC',
  }),
  rights(DescribeTopicPartitions, ['DESCRIBE TOPIC'], (world) => ({ topics: named(world) }), {
    sorted: (reply) => ({ ...reply, topics: reply.topics.toSorted(byName) }),
  }),
  rights(DescribeTopicPartitions, ['DESCRIBE TOPIC'], () => ({}), { label: 'of all', omits: 'TOPIC' }),
  rights(CreateTopics, ['CREATE TOPIC'], creation, { isNew: true, tolerates: [36] }),
  rights(CreateTopics, ['CREATE TOPIC'], (world) => ({ ...creation(world), validateOnly: true }), {
    label: 'as a trial',
    isNew: true,
    view: ({ topics }) => topics.map((topic) => ({ ...topic, topicId: '' })),
    versions: [2, 6],
  }),
  rights(CreateTopics, ['CREATE CLUSTER'], creation, {
    isNew: true,
    refusal: 29,
    tolerates: [36],
    versions: [7, 7],
  }),
  rights(DeleteTopics, ['DELETE TOPIC'], deletion, { tolerates: [3] }),
  rights(DeleteTopics, ['DELETE CLUSTER'], deletion, { refusal: 29, versions: [6, 6] }),
  rights(
    DeleteTopics,
    ['DELETE TOPIC'],
    ({ topics }) => ({ topics: topics.map(({ id }) => ({ name: null, topicId: id })), timeoutMs: 30_000 }),
    { label: 'by id', versions: [6, 6] },
  ),
  rights(
    CreatePartitions,
    ['ALTER TOPIC'],
    (world) => ({
      topics: named(world).map(({ name }) => ({ name, count: 2 + world.version, assignments: null })),
      timeoutMs: 30_000,
    }),
    { sorted: ({ results }) => results.toSorted(byName) },
  ),
  rights(
    DeleteRecords,
    ['DELETE TOPIC'],
    (world) => ({
      topics: named(world).map(({ name }) => ({ name, partitions: [{ partitionIndex: 0, offset: 1 }] })),
      timeoutMs: 30_000,
    }),
    { prepare: fill },
  ),
  rights(OffsetForLeaderEpoch, ['DESCRIBE TOPIC'], epochs, { prepare: fill }),
  rights(OffsetForLeaderEpoch, ['CLUSTER_ACTION CLUSTER'], epochs, { prepare: fill, refusal: 29 }),
  rights(DescribeProducers, ['READ TOPIC'], (world) => ({
    topics: named(world).map(({ name }) => ({ name, partitionIndexes: [0] })),
  })),
];
