import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { TxnOffsetCommit } from '../../../src/protocol/messages/txn-offset-commit.ts';
import { assert } from '../../harness/assert.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import { gather, Member } from '../group/members.ts';
import { commit } from '../group/offsets.ts';
import { only, UNKNOWN_ID } from '../support/requests.ts';
import { Producer, transactional } from './producer.ts';

/** Returns the committed offset of partition 0, or the error code as text. */
async function fetched(
  t: Context,
  groupId: string,
  { name }: Topic,
  requireStable = true,
  options = {},
): Promise<number | string> {
  const request = { groupId, topics: [{ name, partitionIndexes: [0] }], requireStable };
  const { errorCode, committedOffset } = only(
    only((await t.call(OffsetFetch, 7, request, options)).topics).partitions,
  );
  return errorCode === 0 ? Number(committedOffset) : `error ${errorCode}`;
}

export default [
  transactional(
    'at every version an offset is unstable until its transaction ends, and counts if that commits',
    async (t) => {
      const topic = await t.createTopic();
      await t.eachVersion(TxnOffsetCommit, async (version) => {
        const groupId = t.name(`v${version}`);
        const producer = await Producer.started(t, 1, `v${version}`);
        let expected = -1;
        for (const [offset, isCommit] of [false, true, false].entries()) {
          if (version < 5) assert.equal(await producer.addOffsets(groupId, version), 0);
          assert.equal(await producer.commitOffset(groupId, topic, offset, {}, version), 0);
          assert.deepEqual(
            [await fetched(t, groupId, topic), await fetched(t, groupId, topic, false)],
            ['error 88', expected],
          );
          const all = await t.call(OffsetFetch, 9, {
            groups: [{ groupId, topics: null }],
            requireStable: true,
          });
          assert.equal(
            only(all.groups).topics[0]?.partitions[0]?.errorCode,
            expected === -1 ? undefined : 88,
          );
          await producer.end(isCommit, version < 5 ? 4 : 5);
          if (isCommit) expected = offset;
          assert.equal(await fetched(t, groupId, topic), expected);
        }
      });
    },
  ),

  transactional('without AddOffsetsToTxn it gives 48, and 120 at v4', async (t) => {
    const [topic, groupId] = [await t.createTopic(), t.name('group')];
    const producer = await Producer.started(t, 1);
    for (const version of [0, 3, 4])
      assert.equal(await producer.commitOffset(groupId, topic, 1, {}, version), version < 4 ? 48 : 120);
    assert.equal(await fetched(t, groupId, topic), -1);
  }),

  transactional('the offset that was written last wins, whenever its transaction commits', async (t) => {
    const [topic, groupId] = [await t.createTopic(), t.name('group')];
    const [early, late] = [await Producer.started(t, 2, 'early'), await Producer.started(t, 2, 'late')];
    await early.commitOffset(groupId, topic, 1);
    await commit(t, groupId, [[topic, [{ partitionIndex: 0, committedOffset: 2 }]]]);
    assert.equal(await fetched(t, groupId, topic), 'error 88');
    await early.end(true);
    assert.equal(await fetched(t, groupId, topic), 2);

    await early.commitOffset(groupId, topic, 3);
    await late.commitOffset(groupId, topic, 4);
    await late.end(true);
    assert.deepEqual(
      [await fetched(t, groupId, topic), await fetched(t, groupId, topic, false)],
      ['error 88', 4],
    );
    await early.end(true);
    assert.equal(await fetched(t, groupId, topic), 4);
  }),

  transactional(
    'a member is checked only if it is named, and may commit while the sync is awaited',
    async (t) => {
      const topic = await t.createTopic();
      const member = new Member(t, t.name('group'), 'member', { groupInstanceId: 'one' });
      const producer = await Producer.started(t, 2);
      const send = (fields: object, version = 5, groupId = member.groupId): Promise<number> =>
        producer.commitOffset(groupId, topic, 1, fields, version);
      const ofNoGroup = { generationIdOrMemberEpoch: 1, memberId: 'x' };
      assert.deepEqual(
        [await send(ofNoGroup), await send(ofNoGroup, 6), await send({}, 5, '')],
        [22, 69, 24],
      );

      await gather(t, member);
      const named = { ...member.identity, generationIdOrMemberEpoch: member.generationId };
      assert.deepEqual([await send({}), await send(named)], [0, 0]);
      assert.equal(await send({ ...named, generationIdOrMemberEpoch: 7 }), 22);
      assert.equal(await send({ ...named, generationIdOrMemberEpoch: -1 }), 22);
      assert.equal(await send({ ...named, memberId: 'x' }), 82);
      assert.equal(await send({ ...named, memberId: 'x', groupInstanceId: null }), 25);
    },
  ),

  transactional('an unknown partition, or too much metadata, fails alone', async (t) => {
    const [{ name, id }, groupId] = [await t.createTopic('topic', { partitions: 2 }), t.name('group')];
    const producer = await Producer.started(t, 2);
    const partitions = [
      { partitionIndex: 0 },
      { partitionIndex: 1, committedMetadata: 'x'.repeat(4097) },
      { partitionIndex: 2 },
    ];
    const topics = [
      { name, topicId: id, partitions },
      { name: t.name('none'), topicId: UNKNOWN_ID, partitions: [{}] },
    ];
    for (const version of [5, 6]) {
      const reply = await t.call(TxnOffsetCommit, version, { ...producer.identity, groupId, topics });
      const codes = reply.topics.map((topic) => topic.partitions.map(({ errorCode }) => errorCode));
      assert.deepEqual(codes, [[3, 0, 12], [version < 6 ? 3 : 100]]);
      assert.deepEqual(
        (await t.call(TxnOffsetCommit, version, { ...producer.identity, groupId })).topics,
        [],
      );
    }
  }),

  transactional('deleting the group or the topic takes an offset out of its transaction', async (t) => {
    const [kept, gone] = [await t.createTopic('kept'), await t.createTopic('gone')];
    const [deleted, other] = [t.name('deleted'), t.name('other')];
    const producer = await Producer.started(t, 2);
    await producer.commitOffset(deleted, kept, 1);
    await producer.commitOffset(other, gone, 1);
    assert.equal(only((await t.call(DeleteGroups, 2, { groupsNames: [deleted] })).results).errorCode, 0);
    await t.call(DeleteTopics, 5, { topicNames: [gone.name], timeoutMs: 30_000 });
    await until(
      'the tombstone',
      () => fetched(t, other, gone, true, { unrecorded: true }),
      (offset) => offset === -1,
    );
    await producer.end(true);
    assert.deepEqual([await fetched(t, deleted, kept), await fetched(t, other, gone)], [-1, -1]);
  }),
];
