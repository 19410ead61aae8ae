import { ManualClock } from '../../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../../src/host/memory-disk.ts';
import { AlterShareGroupOffsets } from '../../../src/protocol/messages/alter-share-group-offsets.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { ShareGroupDescribe } from '../../../src/protocol/messages/share-group-describe.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { SHARE_STATE_TOPIC } from '../../../src/protocol/topic-name.ts';
import { brokerOn } from '../../support/broker.ts';

export const GROUP = 'queue';
export const ONE_PARTITION_EACH = {
  'offsets.topic.num.partitions': 1,
  'share.coordinator.state.topic.num.partitions': 1,
};

/** Starts a lone broker on a manual clock, with the topic `jobs` of two partitions. */
export async function shareBroker({
  clock = new ManualClock(),
  disk = new MemoryDisk(clock),
  overrides,
  ...input
} = {}) {
  const started = await brokerOn({
    clock,
    disk,
    overrides: { ...ONE_PARTITION_EACH, ...overrides },
    ...input,
  });
  const { client } = started;
  const { node } = started.broker;
  await client.create('jobs', 2);
  await client.call(FindCoordinator, 0, { key: GROUP });
  const persister = await node.shares.persister();
  const keyOf = (partition, groupId = GROUP) => ({
    groupId,
    topicId: node.image.topic('jobs').id,
    partition,
  });
  const beat = (memberId, memberEpoch, connection = client) =>
    connection.call(ShareGroupHeartbeat, 1, {
      groupId: GROUP,
      memberId,
      memberEpoch,
      subscribedTopicNames: ['jobs'],
    });
  return {
    ...started,
    clock,
    node,
    persister,
    keyOf,
    beat,
    stateLog: () => node.replicas.partitionsOf(node.image.topic(SHARE_STATE_TOPIC).id)[0].log,
    describe: async () => (await client.call(ShareGroupDescribe, 1, { groupIds: [GROUP] })).groups[0],
    deleteGroup: async () =>
      (await client.call(DeleteGroups, 2, { groupsNames: [GROUP] })).results[0].errorCode,
    alter: (startOffset) =>
      client.call(AlterShareGroupOffsets, 0, {
        groupId: GROUP,
        topics: [
          {
            topicName: 'jobs',
            partitions: [0, 1].map((partitionIndex) => ({ partitionIndex, startOffset })),
          },
        ],
      }),
    /** Returns each partition's start offset, or `none` if it has no state. */
    startOffsets: () =>
      Promise.all(
        [0, 1].map(async (partition) => {
          const { errorCode, startOffset } = await persister.read(keyOf(partition), 0);
          return errorCode ? 'none' : startOffset;
        }),
      ),
  };
}

export const partitionsIn = ({ assignment }) =>
  assignment.topicPartitions.flatMap(({ partitions }) => partitions);
