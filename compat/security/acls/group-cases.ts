/** The rights that requests about groups need. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { ConsumerGroupDescribe } from '../../../src/protocol/messages/consumer-group-describe.ts';
import {
  ConsumerGroupHeartbeat,
  type ConsumerGroupHeartbeatRequest,
} from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetDelete } from '../../../src/protocol/messages/offset-delete.ts';
import { OffsetFetch, type OffsetFetchRequest } from '../../../src/protocol/messages/offset-fetch.ts';
import { SyncGroup } from '../../../src/protocol/messages/sync-group.ts';
import type { Topic } from '../../harness/context.ts';
import { type Case, rights, type World } from './rights.ts';

const QUIET = { unrecorded: true };
const JOIN = {
  sessionTimeoutMs: 60_000,
  rebalanceTimeoutMs: 60_000,
  protocolType: 'test',
  protocols: [{ name: 'any' }],
};

export function offsetsOf({ topics }: World): {
  name: string;
  topicId: string;
  partitions: { partitionIndex: number; committedOffset: number }[];
}[] {
  return topics.map(({ name, id }) => ({
    name,
    topicId: id,
    partitions: [{ partitionIndex: 0, committedOffset: 5 }],
  }));
}

async function commit(world: World): Promise<void> {
  for (const groupId of world.groupIds)
    await world.t.call(OffsetCommit, 8, { groupId, topics: offsetsOf(world) }, QUIET);
}

async function joinClassic({ t, groupId }: World): Promise<void> {
  const { memberId, generationId } = await t.call(JoinGroup, 3, { groupId, ...JOIN }, QUIET);
  await t.call(SyncGroup, 3, { groupId, memberId, generationId, assignments: [{ memberId }] }, QUIET);
}

/** The member of `joinClassic`, while there is one. */
async function memberOf({
  t,
  groupId,
}: World): Promise<{ groupId: string; memberId: string; generationId: number }> {
  const { groups } = await t.call(DescribeGroups, 0, { groups: [groupId] }, QUIET);
  return { groupId, memberId: groups[0]?.members[0]?.memberId ?? 'gone', generationId: 1 };
}

export function joinRequest(
  groupId: string,
  subscription: Init<ConsumerGroupHeartbeatRequest>,
): Init<ConsumerGroupHeartbeatRequest> {
  return { groupId, memberId: 'member', rebalanceTimeoutMs: 60_000, topicPartitions: [], ...subscription };
}

async function joinConsumer({ t, groupId, topic }: World): Promise<void> {
  const request = joinRequest(groupId, { subscribedTopicNames: [topic.name] });
  await t.main.callUntil(
    ConsumerGroupHeartbeat,
    1,
    request,
    ({ assignment }) => assignment?.topicPartitions.length === 1,
    QUIET,
  );
}

function fetchOffsets(
  { version, groupId, groupIds }: World,
  topics: Topic[] | null,
): Init<OffsetFetchRequest> {
  const asked = topics?.map(({ name, id }) => ({ name, topicId: id, partitionIndexes: [0] })) ?? null;
  return version < 8
    ? { groupId, topics: asked }
    : { groups: groupIds.map((each) => ({ groupId: each, topics: asked })) };
}

export const GROUP_CASES: Case[] = [
  rights(FindCoordinator, ['DESCRIBE GROUP'], ({ version, groupId, groupIds }) =>
    version < 4 ? { key: groupId } : { coordinatorKeys: groupIds },
  ),
  rights(JoinGroup, ['READ GROUP'], async (world) => ({ ...JOIN, ...(await memberOf(world)) }), {
    prepare: joinClassic,
  }),
  rights(
    SyncGroup,
    ['READ GROUP'],
    async (world) => ({ ...(await memberOf(world)), protocolType: 'test', protocolName: 'any' }),
    { prepare: joinClassic },
  ),
  rights(Heartbeat, ['READ GROUP'], memberOf, { prepare: joinClassic }),
  rights(
    LeaveGroup,
    ['READ GROUP'],
    async (world) => {
      const { groupId, memberId } = await memberOf(world);
      return world.version < 3 ? { groupId, memberId } : { groupId, members: [{ memberId }] };
    },
    { prepare: joinClassic, tolerates: [25] },
  ),
  rights(
    DescribeGroups,
    ['DESCRIBE GROUP'],
    ({ version, groupIds }) => ({ groups: groupIds, includeAuthorizedOperations: version >= 3 }),
    { prepare: commit },
  ),
  rights(ListGroups, ['DESCRIBE GROUP'], () => ({}), { prepare: commit, omits: 'GROUP' }),
  rights(DeleteGroups, ['DELETE GROUP'], ({ groupIds }) => ({ groupsNames: groupIds }), {
    prepare: commit,
    tolerates: [69],
  }),
  rights(OffsetCommit, ['READ GROUP', 'READ TOPIC'], (world) => ({
    groupId: world.groupId,
    topics: offsetsOf(world),
  })),
  rights(OffsetFetch, ['DESCRIBE GROUP', 'DESCRIBE TOPIC'], (world) => fetchOffsets(world, world.topics), {
    prepare: commit,
  }),
  rights(OffsetFetch, ['DESCRIBE GROUP', 'DESCRIBE TOPIC'], (world) => fetchOffsets(world, null), {
    label: 'of all',
    versions: [2, 9],
    prepare: commit,
    omits: 'TOPIC',
  }),
  rights(
    OffsetDelete,
    ['DELETE GROUP', 'READ TOPIC'],
    (world) => ({ groupId: world.groupId, topics: offsetsOf(world) }),
    { prepare: commit },
  ),
  rights(
    ConsumerGroupHeartbeat,
    ['READ GROUP', 'DESCRIBE TOPIC'],
    ({ groupId, topics }) => joinRequest(groupId, { subscribedTopicNames: topics.map(({ name }) => name) }),
    { prepare: joinConsumer },
  ),
  rights(
    ConsumerGroupDescribe,
    ['DESCRIBE GROUP', 'DESCRIBE TOPIC'],
    ({ groupIds }) => ({ groupIds, includeAuthorizedOperations: true }),
    { prepare: joinConsumer },
  ),
];
