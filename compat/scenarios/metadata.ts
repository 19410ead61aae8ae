import { Metadata, type MetadataResponse } from '../../src/protocol/messages/metadata.ts';
import { ZERO_UUID } from '../../src/protocol/uuid.ts';
import { assert } from '../harness/assert.ts';
import type { Context } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { batch } from './support/batches.ts';
import { fetch, listOffset, only, pinCases, produce, UNKNOWN_ID } from './support/requests.ts';
import { CHANGED_SETTINGS } from './support/settings.ts';

const NO_CREATION = { allowAutoTopicCreation: false };

function codes({ topics }: MetadataResponse): number[] {
  return topics.map(({ errorCode }) => errorCode).sort((a, b) => a - b);
}

/** Kafka creates topics in the order of the requests, so once a later one is there, an earlier one would be. */
async function assertNeverCreated(t: Context, name: string): Promise<void> {
  await t.createTopic('later');
  assert.deepEqual(codes(await t.call(Metadata, 12, { topics: [{ name }], ...NO_CREATION })), [3]);
}

export default [
  scenario('every version describes the broker and a topic', async (t) => {
    const { name, id } = await t.createTopic('orders', { partitions: 3 });
    const { nodeId, advertised, clusterId } = t.target;
    await t.eachVersion(Metadata, async (version) => {
      const reply = await t.call(Metadata, version, { topics: [{ name }] });
      assert.deepEqual(reply.brokers, [{ nodeId, ...advertised, rack: null }]);
      assert.equal(reply.controllerId, version >= 1 ? nodeId : -1);
      assert.equal(reply.clusterId, version >= 2 ? clusterId : null);
      const { topicId, partitions } = only(reply.topics);
      assert.equal(topicId, version >= 10 ? id : ZERO_UUID);
      assert.deepEqual(
        partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex),
        [0, 1, 2].map((partitionIndex) => ({
          errorCode: 0,
          partitionIndex,
          leaderId: nodeId,
          leaderEpoch: version >= 7 ? 0 : -1,
          replicaNodes: [nodeId],
          isrNodes: [nodeId],
          offlineReplicas: [],
        })),
      );
    });
  }),

  scenario('a null list means all topics, and an empty one all in v0 and none later', async (t) => {
    const { name } = await t.createTopic();
    const lists = async (version: number, topics: [] | null): Promise<boolean> =>
      (await t.call(Metadata, version, { topics })).topics.some((topic) => topic.name === name);
    assert.deepEqual([await lists(1, null), await lists(13, null), await lists(0, [])], [true, true, true]);
    for (const version of [1, 13])
      assert.deepEqual((await t.call(Metadata, version, { topics: [] })).topics, []);
  }),

  scenario('an unknown name gives 3, and an illegal one 17', async (t) => {
    for (const version of [4, 13]) {
      await pinCases(
        {
          unknown: [t.name('missing'), 3],
          'the longest': [t.name('').padEnd(249, 'x'), 3],
          'too long': [t.name('').padEnd(250, 'x'), 17],
          empty: ['', 17],
          dot: ['.', 17],
          dots: ['..', 17],
          space: [t.name('a b'), 17],
          slash: [t.name('a/b'), 17],
          'not ASCII': [t.name('é'), 17],
        },
        async (name) => only(codes(await t.call(Metadata, version, { topics: [{ name }], ...NO_CREATION }))),
      );
    }
    assert.deepEqual(codes(await t.call(Metadata, 13, { topics: [{ name: t.name('a b') }] })), [17]);
  }),

  scenario('a repeated name is answered once, and a bad name leaves its neighbours alone', async (t) => {
    const { name } = await t.createTopic();
    const missing = t.name('missing');
    const topics = [name, missing, name, '..', missing].map((one) => ({ name: one }));
    assert.deepEqual(codes(await t.call(Metadata, 12, { topics, ...NO_CREATION })), [0, 3, 17]);
  }),

  scenario('from v12 a topic is found by its id, and an unknown id gives 100', async (t) => {
    const { name, id } = await t.createTopic();
    for (const version of [12, 13]) {
      const topics = [id, UNKNOWN_ID, id].map((topicId) => ({ topicId, name: null }));
      const reply = await t.call(Metadata, version, { topics });
      const found = reply.topics.map((topic) => [topic.errorCode, topic.name, topic.topicId]);
      assert.deepEqual(
        new Set(found),
        new Set([
          [0, name, id],
          [100, null, UNKNOWN_ID],
        ]),
      );
    }
  }),

  scenario('where a request has ids, its names are ignored', async (t) => {
    const [first, second] = [await t.createTopic('first'), await t.createTopic('second')];
    for (const topics of [
      [{ topicId: first.id, name: second.name }],
      [{ topicId: first.id, name: null }, { name: second.name }],
    ]) {
      assert.equal(only((await t.call(Metadata, 12, { topics })).topics).name, first.name);
    }
  }),

  scenario('v10 and v11 have room for an id or a null name, and refuse both with 42', async (t) => {
    const { name, id } = await t.createTopic();
    for (const version of [10, 11]) {
      for (const topic of [{ topicId: id, name: null }, { topicId: id, name }, { name: null }]) {
        const reply = await t.call(Metadata, version, { topics: [topic] });
        assert.deepEqual([codes(reply), reply.brokers], [[42], []]);
      }
    }
  }),

  scenario('without an authorizer every operation is allowed, for whoever asks', async (t) => {
    const topics = [{ name: (await t.createTopic()).name }, { name: t.name('missing') }];
    const asked = { includeClusterAuthorizedOperations: true, includeTopicAuthorizedOperations: true };
    for (const version of [8, 10, 13]) {
      const reply = await t.call(Metadata, version, { topics, ...asked, ...NO_CREATION });
      assert.equal(reply.clusterAuthorizedOperations, version <= 10 ? 8096 : -(2 ** 31));
      assert.deepEqual(
        reply.topics.map((topic) => topic.topicAuthorizedOperations),
        [3576, 3576],
      );
    }
  }),

  scenario('the offsets topic is marked internal, and the metadata log is not a topic', async (t) => {
    const topics = [{ name: '__consumer_offsets' }, { name: '__cluster_metadata' }];
    // Leader epochs are not compared, because those of an existing topic depend on how often its broker has restarted.
    const view = (reply: MetadataResponse): unknown[] =>
      reply.topics
        .map((one) => [one.name, one.errorCode, one.isInternal, one.partitions.length].join(' '))
        .sort();
    const reply = await t.call(Metadata, 12, { topics, ...NO_CREATION }, { view });
    assert.deepEqual(view(reply), ['__cluster_metadata 3 false 0', '__consumer_offsets 0 true 50']);
  }),

  scenario(
    'a request that allows it creates a missing topic, and before v4 every request does',
    async (t) => {
      for (const version of [0, 3, 4, 13]) {
        const topics = [{ name: t.name(`v${version}`) }];
        await t.call(Metadata, version, { topics, allowAutoTopicCreation: true }, { unrecorded: true });
        await t.awaitTopic(t.name(`v${version}`));
        assert.equal(
          only((await t.call(Metadata, 12, { topics, ...NO_CREATION })).topics).partitions.length,
          1,
        );
      }
    },
  ),

  scenario(
    'the reply that sets off the creation still gives 3',
    async (t) => {
      for (const version of [1, 13]) {
        const name = t.name(`v${version}`);
        assert.deepEqual(codes(await t.call(Metadata, version, { topics: [{ name }] })), [3]);
        await t.awaitTopic(name);
      }
    },
    { strictOnly: 'the dev profile completes the topic in the first reply' },
  ),

  scenario('Produce, Fetch, ListOffsets and a Metadata that forbids it create no topic', async (t) => {
    const missing = { name: t.name('missing'), id: UNKNOWN_ID };
    assert.equal((await produce(t, missing, batch(['a']))).errorCode, 3);
    assert.equal((await fetch(t, missing)).errorCode, 3);
    assert.equal((await listOffset(t, missing, -1)).errorCode, 3);
    assert.deepEqual(
      codes(await t.call(Metadata, 4, { topics: [{ name: missing.name }], ...NO_CREATION })),
      [3],
    );
    await assertNeverCreated(t, missing.name);
  }),

  scenario(
    'no request creates a topic if the broker forbids it',
    async (t) => {
      const name = t.name('missing');
      for (const version of [0, 4, 13]) {
        assert.deepEqual(codes(await t.call(Metadata, version, { topics: [{ name }] })), [3]);
      }
      await assertNeverCreated(t, name);
    },
    { settings: CHANGED_SETTINGS },
  ),
];
