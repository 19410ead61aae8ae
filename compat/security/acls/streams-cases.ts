import assert from 'node:assert/strict';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { StreamsGroupDescribe } from '../../../src/protocol/messages/streams-group-describe.ts';
import {
  StreamsGroupHeartbeat,
  type StreamsGroupHeartbeatRequest,
  type Subtopology,
} from '../../../src/protocol/messages/streams-group-heartbeat.ts';
import { StreamsGroupTopologyDescriptionUpdate } from '../../../src/protocol/messages/streams-group-topology-description-update.ts';
import type { Scenario } from '../../harness/scenario.ts';
import { NO_TASKS, sortedReply } from '../../scenarios/group/streams/threads.ts';
import { type Case, rights, type World } from './rights.ts';
import { codesIn, PREFIXED, withUsers } from './setup.ts';

const QUIET = { unrecorded: true };

function joinRequest(groupId: string, subtopology: Init<Subtopology>): Init<StreamsGroupHeartbeatRequest> {
  return {
    groupId,
    memberId: 'member',
    rebalanceTimeoutMs: 60_000,
    topology: { subtopologies: [subtopology] },
    ...NO_TASKS,
  };
}

async function join({ t, groupId, topic }: World): Promise<void> {
  const request = joinRequest(groupId, { sourceTopics: [topic.name] });
  await t.main.callUntil(
    StreamsGroupHeartbeat,
    1,
    request,
    ({ activeTasks }) => activeTasks?.length === 1,
    QUIET,
  );
}

export const STREAMS_CASES: Case[] = [
  rights(
    StreamsGroupHeartbeat,
    ['READ GROUP', 'DESCRIBE TOPIC'],
    ({ groupId, topics }) => joinRequest(groupId, { sourceTopics: topics.map(({ name }) => name) }),
    // Kafka may take one more epoch to see the new topic.
    { prepare: join, view: ({ activeTasks }) => activeTasks },
  ),
  rights(
    StreamsGroupDescribe,
    ['DESCRIBE GROUP', 'DESCRIBE TOPIC'],
    ({ groupIds }) => ({ groupIds, includeAuthorizedOperations: true }),
    {
      prepare: join,
      view: ({ groups }) =>
        groups.map(({ topology, authorizedOperations }) => ({ topology, authorizedOperations })),
      sorted: ({ groups }) =>
        groups.map(({ groupId, errorCode, members, topology }) => ({
          groupId,
          errorCode,
          size: members.length,
          topology,
        })),
    },
  ),
  rights(
    StreamsGroupTopologyDescriptionUpdate,
    ['READ GROUP'],
    ({ groupId }) => ({ groupId, memberId: 'member' }),
    { tolerates: [35] },
  ),
];

export const STREAMS_SCENARIOS: Scenario[] = [
  withUsers(
    'a Streams group’s internal topics need Describe, and are made only with Create on all of them',
    async (t, newUser) => {
      const source = await t.createTopic('source');
      const [one, two] = [t.name('one'), t.name('two')];
      const request = joinRequest(t.name('app'), {
        sourceTopics: [source.name],
        stateChangelogTopics: [{ name: one }, { name: two }],
      });
      const group = ['READ', 'GROUP', t.name('app')] as const;
      const describe = ['DESCRIBE', 'TOPIC', t.name(''), PREFIXED] as const;

      const blind = await newUser('blind', group, ['DESCRIBE', 'TOPIC', source.name], ['CREATE', 'CLUSTER']);
      assert.deepEqual(codesIn(await blind.connection.call(StreamsGroupHeartbeat, 1, request)), [29]);
      const partial = await newUser('partial', group, describe, ['CREATE', 'TOPIC', one]);
      const { status } = await partial.connection.call(StreamsGroupHeartbeat, 1, request, {
        view: sortedReply,
      });
      assert.match(status?.[0]?.statusDetail ?? '', new RegExp(`Unauthorized to CREATE on topics ${two}`));
      const listed = await t.call(Metadata, 12, { topics: [{ name: one }], allowAutoTopicCreation: false });
      assert.deepEqual(codesIn(listed), [3]);

      const creator = await newUser(
        'creator',
        group,
        describe,
        ['CREATE', 'TOPIC', one],
        ['CREATE', 'TOPIC', two],
      );
      await creator.connection.call(StreamsGroupHeartbeat, 1, request, { view: sortedReply });
      for (const name of [one, two]) await t.awaitTopic(name);
    },
  ),
];
