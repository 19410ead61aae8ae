/** The rights that the requests about a share group's members, offsets and state need. */
import { SHARE_KEY_TYPE } from '../../../src/coordinator/share/key.ts';
import { AlterShareGroupOffsets } from '../../../src/protocol/messages/alter-share-group-offsets.ts';
import { DeleteShareGroupOffsets } from '../../../src/protocol/messages/delete-share-group-offsets.ts';
import { DeleteShareGroupState } from '../../../src/protocol/messages/delete-share-group-state.ts';
import { DescribeShareGroupOffsets } from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { InitializeShareGroupState } from '../../../src/protocol/messages/initialize-share-group-state.ts';
import { ReadShareGroupStateSummary } from '../../../src/protocol/messages/read-share-group-state-summary.ts';
import { ReadShareGroupState } from '../../../src/protocol/messages/read-share-group-state.ts';
import { ShareGroupDescribe } from '../../../src/protocol/messages/share-group-describe.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { WriteShareGroupState } from '../../../src/protocol/messages/write-share-group-state.ts';
import type { Topic } from '../../harness/context.ts';
import { configure } from '../../scenarios/group/consumer/consumers.ts';
import { awaitShareCoordinators, PROMPT } from '../../scenarios/share/members.ts';
import { UNKNOWN_ID } from '../../scenarios/support/requests.ts';
import { type Case, rights, type World } from './rights.ts';

const QUIET = { unrecorded: true };

const offsetsOf = (
  topics: readonly Topic[],
): { topicName: string; partitions: { startOffset: number }[] }[] =>
  topics.map(({ name }) => ({ topicName: name, partitions: [{ startOffset: 0 }] }));

/** Creates the group without members, with a start offset in each topic that exists. */
async function initialize({ t, groupId, topics }: World): Promise<void> {
  const existing = topics.filter(({ id }) => id !== UNKNOWN_ID);
  await configure(t, groupId, PROMPT);
  for (const topic of existing) await awaitShareCoordinators(t, groupId, topic, 1);
  await t.call(AlterShareGroupOffsets, 0, { groupId, topics: offsetsOf(existing) }, QUIET);
  await t.main.callUntil(
    DescribeShareGroupOffsets,
    0,
    { groups: [{ groupId, topics: null }] },
    ({ groups }) => groups[0]?.topics.length === existing.length,
    QUIET,
  );
}

async function join(world: World): Promise<void> {
  const { t, groupId, topic } = world;
  await initialize(world);
  await t.call(
    ShareGroupHeartbeat,
    1,
    { groupId, memberId: 'member', subscribedTopicNames: [topic.name] },
    QUIET,
  );
}

const STATE_APIS = [
  InitializeShareGroupState,
  ReadShareGroupState,
  WriteShareGroupState,
  ReadShareGroupStateSummary,
  DeleteShareGroupState,
] as (typeof InitializeShareGroupState)[];

export const SHARE_GROUP_CASES: Case[] = [
  rights(
    ShareGroupHeartbeat,
    ['READ GROUP', 'DESCRIBE TOPIC'],
    ({ groupId, topics }) => ({
      groupId,
      memberId: 'member',
      subscribedTopicNames: topics.map(({ name }) => name),
    }),
    { prepare: join },
  ),
  rights(
    ShareGroupDescribe,
    ['DESCRIBE GROUP', 'DESCRIBE TOPIC'],
    ({ groupIds }) => ({ groupIds, includeAuthorizedOperations: true }),
    { prepare: join },
  ),
  rights(
    DescribeShareGroupOffsets,
    ['DESCRIBE GROUP', 'DESCRIBE TOPIC'],
    ({ groupIds, topics }) => ({
      groups: groupIds.map((groupId) => ({
        groupId,
        topics: topics.map(({ name }) => ({ topicName: name, partitions: [0] })),
      })),
    }),
    { prepare: initialize },
  ),
  rights(
    DescribeShareGroupOffsets,
    ['DESCRIBE GROUP', 'DESCRIBE TOPIC'],
    ({ groupIds }) => ({ groups: groupIds.map((groupId) => ({ groupId, topics: null })) }),
    { label: 'of all', prepare: initialize, omits: 'TOPIC' },
  ),
  rights(
    AlterShareGroupOffsets,
    ['READ GROUP', 'READ TOPIC'],
    ({ groupId, topics }) => ({ groupId, topics: offsetsOf(topics) }),
    // Kafka tells the id of a topic that the client may not read. Ottla does not.
    {
      prepare: initialize,
      sorted: (reply) => ({
        ...reply,
        responses: reply.responses.map((topic) => ({ ...topic, topicId: '' })),
      }),
    },
  ),
  rights(
    DeleteShareGroupOffsets,
    ['DELETE GROUP', 'READ TOPIC'],
    ({ groupId, topics }) => ({ groupId, topics: offsetsOf(topics) }),
    { prepare: initialize, tolerates: [3] },
  ),
  rights(
    FindCoordinator,
    ['CLUSTER_ACTION CLUSTER'],
    ({ groupId }) => ({ keyType: SHARE_KEY_TYPE, coordinatorKeys: [`${groupId}:${UNKNOWN_ID}:0`] }),
    { label: 'of a share-partition', versions: [6, 6], prepare: initialize },
  ),
  ...STATE_APIS.map((api) =>
    rights(
      api,
      ['CLUSTER_ACTION CLUSTER'],
      ({ groupId, topic }) => ({ groupId, topics: [{ topicId: topic.id, partitions: [{ stateEpoch: 1 }] }] }),
      { prepare: initialize },
    ),
  ),
];
