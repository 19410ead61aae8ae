import { OffsetDelete } from '../../../src/protocol/messages/offset-delete.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { Producer, transactional } from '../transaction/producer.ts';
import { Classic, subscribing } from './consumer/classics.ts';
import { Group } from './consumer/consumers.ts';
import { awaitGroup, Member, settle } from './members.ts';
import { commit, offsets } from './offsets.ts';

const BOTH = [0, 1].map((partitionIndex) => ({ partitionIndex, committedOffset: 5 }));

/** Sends OffsetDelete, and returns the group's error code, or else each partition's. */
async function remove(
  t: Context,
  groupId: string,
  ...wanted: [{ name: string }, number[]][]
): Promise<number | number[]> {
  const topics = wanted.map(([{ name }, indexes]) => ({
    name,
    partitions: indexes.map((partitionIndex) => ({ partitionIndex })),
  }));
  const reply = await t.call(OffsetDelete, 0, { groupId, topics });
  return (
    reply.errorCode || reply.topics.flatMap(({ partitions }) => partitions.map(({ errorCode }) => errorCode))
  );
}

export default [
  scenario('the named offsets go, and the others and their group stay', async (t) => {
    const [topic, groupId] = [await t.createTopic('topic', { partitions: 3 }), t.name('group')];
    await commit(t, groupId, [[topic, BOTH]]);
    assert.deepEqual(await remove(t, groupId, [topic, [2, 0]]), [0, 0]);
    assert.deepEqual(await offsets(t, groupId, [[topic, [0, 1]]]), [-1n, 5n]);
    assert.deepEqual(await remove(t, groupId, [topic, [1]]), [0]);
    assert.deepEqual(await remove(t, groupId, [topic, [1]]), [0]);
  }),

  transactional('an offset that an open transaction holds goes too', async (t) => {
    const [topic, groupId] = [await t.createTopic(), t.name('group')];
    const producer = await Producer.started(t, 2);
    assert.equal(await producer.commitOffset(groupId, topic, 5), 0);
    assert.deepEqual(await remove(t, groupId, [topic, [0]]), [0]);
    await producer.end(true);
    assert.deepEqual(await offsets(t, groupId, [[topic, [0]]]), [-1n]);
  }),

  scenario('unknown, repeated and empty parts of a request', async (t) => {
    const [topic, groupId] = [await t.createTopic('topic', { partitions: 2 }), t.name('group')];
    const missing = { name: t.name('missing') };
    assert.equal(await remove(t, groupId, [topic, [0]], [missing, [0]]), 69);
    assert.equal(await remove(t, '', [topic, [0]]), 24);
    await commit(t, groupId, [[topic, BOTH]]);
    assert.deepEqual(await remove(t, groupId), []);
    assert.deepEqual(await remove(t, groupId, [topic, []], [missing, []]), []);
    assert.deepEqual(await remove(t, groupId, [topic, [0, -1, 0, 2]], [missing, [0]]), [3, 3, 0, 0, 3]);
    assert.deepEqual(await remove(t, groupId, [topic, [0]], [topic, [1]]), [0, 0]);
    assert.deepEqual(await offsets(t, groupId, null), []);
  }),

  scenario('a classic group keeps the offsets of its last generation’s topics', async (t) => {
    const group = await Group.create(t, 2, {});
    const [x, y] = [group.topic, await group.addTopic('y', 2)];
    await commit(t, group.id, [
      [x, BOTH],
      [y, BOTH],
    ]);
    const [a, b] = [new Classic(group, 'a'), new Classic(group, 'b', subscribing(y))];
    await a.lead([0, 1]);
    assert.deepEqual(await remove(t, group.id, [x, [0]], [y, [0]]), [86, 0]);
    const joining = b.join();
    await awaitGroup(t, group.id, 'PreparingRebalance', 2);
    assert.deepEqual(await remove(t, group.id, [x, [0]], [y, [0]]), [86, 0]);
    await a.leave();
    await joining;
    assert.deepEqual(await remove(t, group.id, [x, [0]], [y, [1]]), [0, 86]);
    await b.leave();
    assert.deepEqual(await remove(t, group.id, [y, [1]]), [0]);
    assert.deepEqual(await offsets(t, group.id, null), [5n]);
  }),

  scenario('members whose topics are unknown keep all their group’s offsets', async (t) => {
    const topic = await t.createTopic();
    const worker = new Member(t, t.name('workers'), 'worker', { protocolType: 'connect' });
    const opaque = new Member(t, t.name('opaque'), 'opaque', { protocolType: 'consumer' });
    await Promise.all([settle(t, worker), settle(t, opaque)]);
    assert.equal(await remove(t, worker.groupId, [topic, [0]]), 68);
    assert.deepEqual(await remove(t, opaque.groupId, [topic, [0]]), [86]);
    await worker.leave();
    assert.deepEqual(await remove(t, worker.groupId, [topic, [0]]), [0]);
  }),

  scenario('a consumer group keeps the offsets of topics that it names or matches', async (t) => {
    const group = await Group.create(t, 2);
    const [x, y, z] = [group.topic, await group.addTopic('y', 2), await group.addTopic('z', 2)];
    await commit(t, group.id, [
      [x, BOTH],
      [y, BOTH],
      [z, BOTH],
    ]);
    const a = group.consumer('a', { subscribedTopicRegex: y.name });
    await a.join();
    await group.awaitEpoch(3);
    assert.deepEqual(await remove(t, group.id, [x, [0]], [y, [0]], [z, [0, 1]]), [86, 86, 0, 0]);
    await a.leave();
    assert.deepEqual(await remove(t, group.id, [x, [0, 1]], [y, [0]]), [0, 0, 0]);
    assert.deepEqual(await offsets(t, group.id, null), [5n]);
  }),
];
