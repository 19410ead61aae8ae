import type { Init } from '../../src/protocol/codec/schema.ts';
import { DeleteTopics, type DeleteTopicState } from '../../src/protocol/messages/delete-topics.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { assert } from '../harness/assert.ts';
import type { Context, Topic } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { batch } from './support/batches.ts';
import {
  append,
  createLog,
  endOffset,
  fetch,
  only,
  pinCases,
  produce,
  UNKNOWN_ID,
} from './support/requests.ts';
import { CHANGED_SETTINGS } from './support/settings.ts';

async function remove(t: Context, topics: Init<DeleteTopicState>[], version = 6): Promise<number[]> {
  const topicNames = topics.map(({ name }) => name ?? '');
  const { responses } = await t.call(DeleteTopics, version, { topics, topicNames, timeoutMs: 30_000 });
  return responses.map(({ errorCode }) => errorCode).sort((a, b) => a - b);
}

async function awaitGone(t: Context, { name }: Topic): Promise<void> {
  const request = { topics: [{ name }], allowAutoTopicCreation: false };
  await t.main.callUntil(Metadata, 12, request, ({ topics }) => only(topics).errorCode === 3);
}

export default [
  scenario('every version deletes a topic by name, and then gives 3', async (t) => {
    await t.eachVersion(DeleteTopics, async (version) => {
      const topic = await t.createTopic(`v${version}`);
      assert.deepEqual(await remove(t, [{ name: topic.name }], version), [0]);
      await awaitGone(t, topic);
      assert.deepEqual(await remove(t, [{ name: topic.name }], version), [3]);
    });
  }),

  scenario('the Metadata that creates a deleted topic again still gives 3', async (t) => {
    const topic = await t.createTopic();
    assert.deepEqual(await remove(t, [{ name: topic.name }]), [0]);
    // Kafka's broker learns of the deletion a moment after its reply.
    await awaitGone(t, topic);
    const { topics } = await t.call(Metadata, 12, {
      topics: [{ name: topic.name }],
      allowAutoTopicCreation: true,
    });
    assert.deepEqual([only(topics).errorCode, only(topics).partitions], [3, []]);
    await t.awaitTopic(topic.name);
  }),

  scenario('v6 deletes a topic by id and tells its name, and then gives 100', async (t) => {
    const topic = await t.createTopic();
    const { responses } = await t.call(DeleteTopics, 6, {
      topics: [{ topicId: topic.id }],
      timeoutMs: 30_000,
    });
    assert.deepEqual(responses, [{ name: topic.name, topicId: topic.id, errorCode: 0, errorMessage: null }]);
    await awaitGone(t, topic);
    assert.deepEqual(await remove(t, [{ topicId: topic.id }]), [100]);
  }),

  scenario('a topic that is named twice, both ways or not at all gives 42 and stays', async (t) => {
    const topic = await t.createTopic();
    const { name, id: topicId } = topic;
    await pinCases<Init<DeleteTopicState>[], number[]>(
      {
        'name and id in one': [[{ name, topicId }], [42]],
        'name and id apart': [[{ name }, { topicId }], [42]],
        'the name twice': [[{ name }, { name }], [42]],
        'the id twice': [[{ topicId }, { topicId }], [42]],
        neither: [[{}], [42]],
        'no topics': [[], []],
      },
      (topics) => remove(t, topics),
    );
    assert.deepEqual(await remove(t, [{ name }, { name }], 1), [42]);
    assert.equal(await endOffset(t, topic), 0n);
  }),

  scenario('unknown and illegal names leave their neighbours to be deleted', async (t) => {
    const topic = await t.createTopic();
    const topics = [
      { name: t.name('missing') },
      { name: topic.name },
      { name: 'a b' },
      { name: '' },
      { topicId: UNKNOWN_ID },
    ];
    assert.deepEqual(await remove(t, topics), [0, 3, 3, 3, 100]);
    await awaitGone(t, topic);
  }),

  scenario('a topic that is made again is empty, and its old id stays unknown', async (t) => {
    const old = await createLog(t);
    await append(t, old, [batch(['old'])]);
    assert.deepEqual(await remove(t, [{ name: old.name }]), [0]);
    await awaitGone(t, old);
    const renewed = await createLog(t);
    assert.notEqual(renewed.id, old.id);
    assert.equal(await endOffset(t, renewed), 0n);
    assert.equal((await produce(t, old, batch(['a']), { version: 13 })).errorCode, 100);
    assert.equal((await fetch(t, old, {}, { version: 13 })).errorCode, 100);
    assert.equal((await produce(t, renewed, batch(['a']), { version: 13 })).baseOffset, 0n);
  }),

  scenario(
    'a broker that forbids deletion gives 73, and 42 before v3',
    async (t) => {
      const topic = await t.createTopic();
      for (const version of [2, 3, 6]) {
        assert.deepEqual(await remove(t, [{ name: topic.name }], version), [version < 3 ? 42 : 73]);
      }
      assert.equal(await endOffset(t, topic), 0n);
    },
    { settings: CHANGED_SETTINGS },
  ),
];
