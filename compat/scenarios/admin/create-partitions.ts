import type { Init } from '../../../src/protocol/codec/schema.ts';
import {
  CreatePartitions,
  type CreatePartitionsResponse,
  type CreatePartitionsTopic,
} from '../../../src/protocol/messages/create-partitions.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { only, pinCases, produce, UNKNOWN_NODE } from '../support/requests.ts';

type Growth = Init<CreatePartitionsTopic>;

/** Kafka answers in the order of a hash table. Returns the codes in the order of the names. */
async function grow(
  t: Context,
  topics: Growth[],
  { version = 3, validateOnly = false } = {},
): Promise<number[]> {
  const view = (reply: CreatePartitionsResponse): CreatePartitionsResponse => ({
    ...reply,
    results: reply.results.toSorted((a, b) => a.name.localeCompare(b.name)),
  });
  const request = {
    topics: topics.map((topic) => ({ assignments: null, ...topic })),
    validateOnly,
    timeoutMs: 30_000,
  };
  return view(await t.call(CreatePartitions, version, request, { view })).results.map(
    ({ errorCode }) => errorCode,
  );
}

async function awaitCount(t: Context, name: string, count: number): Promise<void> {
  const request = { topics: [{ name }], allowAutoTopicCreation: false };
  await t.main.callUntil(Metadata, 12, request, ({ topics }) => topics[0]?.partitions.length === count);
}

export default [
  scenario("every version adds partitions, which take records under the topic's settings", async (t) => {
    await t.eachVersion(CreatePartitions, async (version) => {
      const topic = await t.createTopic(`v${version}`, { configs: { 'cleanup.policy': 'compact' } });
      assert.deepEqual(await grow(t, [{ name: topic.name, count: 3 }], { version }), [0]);
      await awaitCount(t, topic.name, 3);
      await t.awaitTopic(topic.name);
      const codes = [];
      for (const key of [Buffer.from('k'), null]) {
        const { bytes } = buildBatch([{ key, value: null }], { timestamp: Date.now() });
        codes.push((await produce(t, topic, bytes, { partition: 2 })).errorCode);
      }
      assert.deepEqual(codes, [0, 87]);
    });
  }),

  scenario('a count that is no increase gives 37, a bad assignment 39, and nothing changes', async (t) => {
    const { name } = await t.createTopic('topic', { partitions: 2 });
    const { nodeId } = t.target;
    const assigned = (count: number, ...lists: number[][]): Growth => ({
      count,
      assignments: lists.map((brokerIds) => ({ brokerIds })),
    });
    await pinCases<Growth, number>(
      {
        'as many': [{ count: 2 }, 37],
        fewer: [{ count: 1 }, 37],
        none: [{ count: 0 }, 37],
        negative: [{ count: -1 }, 37],
        'an unknown topic': [{ name: t.name('missing'), count: 3 }, 3],
        'an illegal name': [{ name: 'a b', count: 3 }, 3],
        'an empty list of assignments': [assigned(3), 39],
        'too few assignments': [assigned(4, [nodeId]), 39],
        'too many assignments': [assigned(3, [nodeId], [nodeId]), 39],
        'no replica': [assigned(3, []), 39],
        'an unknown broker': [assigned(4, [nodeId], [UNKNOWN_NODE]), 39],
        'a broker twice': [assigned(3, [nodeId, nodeId]), 39],
      },
      async (growth) => only(await grow(t, [{ name, ...growth }])),
    );
    assert.deepEqual(await grow(t, [{ name, count: 9 }], { validateOnly: true }), [0]);
    assert.deepEqual(await grow(t, [{ name, ...assigned(3, [nodeId]) }]), [0]);
    await awaitCount(t, name, 3);
  }),

  scenario('topics fail one by one, and a repeated one once with 42', async (t) => {
    const [a, b] = [await t.createTopic('a'), await t.createTopic('b')];
    const missing = { name: t.name('c'), count: 2 };
    const both = (count: number): Growth[] => [
      { name: a.name, count },
      { name: b.name, count },
    ];
    assert.deepEqual(await grow(t, [...both(2), { name: a.name, count: 3 }, missing]), [42, 0, 3]);
    await awaitCount(t, b.name, 2);
    await awaitCount(t, a.name, 1);
    assert.deepEqual(await grow(t, []), []);
  }),

  scenario(
    'adding more than 10,000 partitions gives 44 for every topic of the request',
    async (t) => {
      const [a, b] = [await t.createTopic('a', { partitions: 2 }), await t.createTopic('b')];
      const missing = { name: t.name('c'), count: 2 };
      for (const count of [10_003, 2 ** 31 - 1])
        assert.deepEqual(await grow(t, [{ name: a.name, count }]), [44]);
      assert.deepEqual(await grow(t, [{ ...missing, count: 2 ** 31 - 1 }]), [3]);
      const both = [a, b].map(({ name }) => ({ name, count: 5002 }));
      assert.deepEqual(await grow(t, [...both, missing]), [44, 44, 44]);
      await awaitCount(t, a.name, 2);
    },
    { ownBroker: 'a broker without this limit could run out of memory' },
  ),

  scenario(
    'the offsets topic cannot grow, although Kafka lets it',
    async (t) => {
      const codes = await grow(t, [{ name: '__consumer_offsets', count: 51 }], { validateOnly: true });
      t.pinEach(codes, { kafka: [0], ottla: [44] });
    },
    { ownBroker: 'it names an internal topic' },
  ),
];
