/** ACL cases that involve more than one request or more than one rule. */
import assert from 'node:assert/strict';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { CreatePartitions } from '../../../src/protocol/messages/create-partitions.ts';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { DeleteTopics, type DeleteTopicState } from '../../../src/protocol/messages/delete-topics.ts';
import { DescribeCluster } from '../../../src/protocol/messages/describe-cluster.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { ZERO_UUID } from '../../../src/protocol/uuid.ts';
import type { Connection } from '../../harness/connection.ts';
import type { Scenario } from '../../harness/scenario.ts';
import { createLog, only } from '../../scenarios/support/requests.ts';
import { joinRequest } from './group-cases.ts';
import { codesIn, PREFIXED, setRules, withUsers } from './setup.ts';
import { fetchFrom, produceTo } from './topic-cases.ts';

export const CORNER_SCENARIOS: Scenario[] = [
  withUsers(
    'a full listing leaves forbidden topics out, and naming one gives 29 and no id, whether or not it exists',
    async (t, newUser) => {
      const [own, foreign] = [await t.createTopic('own'), await t.createTopic('foreign')];
      const { connection } = await newUser('reader', ['READ', 'TOPIC', own.name]);
      assert.equal(only((await connection.call(Metadata, 12, { topics: null })).topics).name, own.name);
      for (const name of [foreign.name, t.name('missing'), 'not legal', '__consumer_offsets']) {
        const { errorCode, topicId } = only(
          (await connection.call(Metadata, 12, { topics: [{ name }] })).topics,
        );
        assert.deepEqual([errorCode, topicId], [29, ZERO_UUID]);
      }
    },
  ),

  withUsers('a topic is made on first use only with Create, on it or on the cluster', async (t, newUser) => {
    const describe = ['DESCRIBE', 'TOPIC', t.name(''), PREFIXED] as const;
    const ask = (
      connection: Connection,
      label: string,
      allowAutoTopicCreation = true,
      unrecorded = false,
    ): Promise<number[]> =>
      connection
        .call(Metadata, 12, { topics: [{ name: t.name(label) }], allowAutoTopicCreation }, { unrecorded })
        .then(codesIn);
    const reader = await newUser('reader', describe);
    assert.deepEqual(await ask(reader.connection, 'never'), [29]);
    assert.deepEqual(await ask((await newUser('blind', ['CREATE', 'CLUSTER'])).connection, 'never'), [29]);
    await ask(
      (await newUser('on topic', describe, ['CREATE', 'TOPIC', t.name('a')])).connection,
      'a',
      true,
      true,
    );
    await ask((await newUser('on cluster', describe, ['CREATE', 'CLUSTER'])).connection, 'b', true, true);
    for (const label of ['a', 'b']) await t.awaitTopic(t.name(label));
    assert.deepEqual(await ask(reader.connection, 'a'), []);
    assert.deepEqual(await ask(reader.connection, 'never', false), [3]);
  }),

  withUsers(
    'a forbidden write with acks=0 closes the connection, and the allowed part of it is kept',
    async (t, newUser) => {
      const topics = [await createLog(t, 'own'), await createLog(t, 'foreign')];
      const { connection } = await newUser('writer', ['WRITE', 'TOPIC', topics[0]!.name]);
      await connection.expectClose(connection.frame(Produce, 9, { ...produceTo({ topics }), acks: 0 }));
      const { responses } = await t.main.callUntil(
        Fetch,
        12,
        fetchFrom({ topics }),
        (reply) => reply.responses[0]?.partitions[0]?.highWatermark === 1n,
      );
      assert.equal(responses[1]?.partitions[0]?.highWatermark, 0n);
    },
  ),

  withUsers(
    'a fetch session gives no right: not to another user, and not after a rule has gone',
    async (t, newUser) => {
      const topics = [await createLog(t)];
      const read = ['READ', 'TOPIC', topics[0]!.name] as const;
      const [reader, other] = [await newUser('reader', read), await newUser('other')];
      const { sessionId } = await reader.connection.call(Fetch, 12, {
        ...fetchFrom({ topics }),
        sessionEpoch: 0,
      });
      await t.call(Produce, 9, produceTo({ topics }));
      let sessionEpoch = 0;
      const next = async (connection: Connection): Promise<[number, boolean]> => {
        const { responses } = await connection.call(Fetch, 12, { sessionId, sessionEpoch: ++sessionEpoch });
        const { errorCode, records } = only(only(responses).partitions);
        return [errorCode, Boolean(records?.length)];
      };
      assert.deepEqual(await next(other.connection), [29, false]);
      assert.deepEqual(await next(reader.connection), [0, true]);
      await setRules(t, reader.principal, []);
      assert.deepEqual(await next(reader.connection), [29, false]);
      await setRules(t, reader.principal, [read]);
      assert.deepEqual(await next(reader.connection), [0, true]);
    },
  ),

  withUsers('a pattern matches only the topics that its member may describe', async (t, newUser) => {
    const [own] = [await t.createTopic('own'), await t.createTopic('foreign')];
    const groupId = t.name('group');
    const { connection } = await newUser(
      'member',
      ['READ', 'GROUP', groupId],
      ['DESCRIBE', 'TOPIC', own.name],
    );
    const request = joinRequest(groupId, { subscribedTopicRegex: `${t.name('')}.*` });
    const { assignment } = await connection.callUntil(ConsumerGroupHeartbeat, 1, request, (reply) =>
      Boolean(reply.assignment?.topicPartitions.length),
    );
    assert.deepEqual(assignment?.topicPartitions, [{ topicId: own.id, partitions: [0] }]);
  }),

  withUsers('CreateTopics shows the new topic’s settings only with DescribeConfigs', async (t, newUser) => {
    const { connection } = await newUser(
      'creator',
      ['CREATE', 'CLUSTER'],
      ['DESCRIBE_CONFIGS', 'TOPIC', t.name('shown')],
    );
    for (const label of ['shown', 'hidden']) {
      const topics = [{ name: t.name(label), numPartitions: 1, replicationFactor: 1 }];
      const made = only((await connection.call(CreateTopics, 7, { topics, timeoutMs: 30_000 })).topics);
      assert.deepEqual(
        [made.errorCode, made.topicConfigErrorCode, Boolean(made.configs?.length)],
        label === 'shown' ? [0, 0, true] : [0, 29, false],
      );
    }
  }),

  withUsers(
    'a topic that may be described but not deleted shows its name, and that it is missing',
    async (t, newUser) => {
      const { name, id } = await t.createTopic();
      const { connection } = await newUser('watcher', ['DESCRIBE', 'TOPIC', t.name(''), PREFIXED]);
      const remove = async (wanted: Init<DeleteTopicState>): Promise<unknown[]> => {
        const result = only(
          (await connection.call(DeleteTopics, 6, { topics: [wanted], timeoutMs: 30_000 })).responses,
        );
        return [result.errorCode, result.name];
      };
      assert.deepEqual(await remove({ name }), [29, name]);
      assert.deepEqual(await remove({ name: null, topicId: id }), [29, name]);
      assert.deepEqual(await remove({ name: t.name('missing') }), [3, t.name('missing')]);
    },
  ),

  withUsers(
    'a topic that is named twice gets 42 before any look at rights, and nothing is done',
    async (t, newUser) => {
      const { name, id } = await t.createTopic();
      const { connection } = await newUser('nobody');
      const [fresh, grown] = [
        { name: t.name('new'), numPartitions: 1, replicationFactor: 1 },
        { name, count: 2, assignments: null },
      ];
      const timeoutMs = 30_000;
      const replies = [
        await connection.call(CreateTopics, 7, { topics: [fresh, fresh], timeoutMs }),
        await connection.call(CreatePartitions, 3, { topics: [grown, grown], timeoutMs }),
        await connection.call(DeleteTopics, 5, { topicNames: [name, name], timeoutMs }),
        await connection.call(DeleteTopics, 6, { topics: [{ name, topicId: id }], timeoutMs }),
      ];
      assert.deepEqual(replies.map(codesIn), [[42], [42], [42], [42]]);
      assert.equal(
        only(
          (await t.call(Metadata, 12, { topics: null })).topics.filter((topic) =>
            topic.name?.startsWith(t.name('')),
          ),
        ).partitions.length,
        1,
      );
    },
  ),

  withUsers(
    'Describe on the cluster lists every group, and shows the other rights on the cluster',
    async (t, newUser) => {
      const groupId = t.name('group');
      const topics = [{ name: (await t.createTopic()).name, partitions: [{ partitionIndex: 0 }] }];
      await t.call(OffsetCommit, 8, { groupId, topics });
      const [watcher, creator] = [
        await newUser('watcher', ['ALTER', 'CLUSTER']),
        await newUser('creator', ['CREATE', 'CLUSTER']),
      ];
      assert.ok(
        (await watcher.connection.call(ListGroups, 5, {})).groups.some((group) => group.groupId === groupId),
      );
      const bitsOf = async (connection: Connection): Promise<number> =>
        (await connection.call(DescribeCluster, 2, { includeClusterAuthorizedOperations: true }))
          .clusterAuthorizedOperations;
      assert.deepEqual(
        [await bitsOf(watcher.connection), await bitsOf(creator.connection)],
        [(1 << 7) | (1 << 8), 0],
      );
    },
  ),
];
