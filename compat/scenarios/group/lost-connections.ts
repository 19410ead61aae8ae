import { encode } from '../../../src/protocol/codec/codec.ts';
import { ConsumerProtocolAssignment } from '../../../src/protocol/messages/consumer-assignment.ts';
import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { ConsumerProtocolSubscription } from '../../../src/protocol/messages/consumer-protocol.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { assert } from '../../harness/assert.ts';
import type { Connection } from '../../harness/connection.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { until } from '../../harness/wait.ts';
import { batch, valuesOf } from '../support/batches.ts';
import { append, createLog, fetch, fetchRequest, FOREVER_MS, only } from '../support/requests.ts';
import { awaitGroup, Member } from './members.ts';

const withVersion = (bytes: Buffer): Buffer => Buffer.concat([Buffer.alloc(2), bytes]);

function consumerOf(t: Context, { name }: Topic, label: string): Member {
  const metadata = withVersion(encode(ConsumerProtocolSubscription, 0, { topics: [name] }));
  return new Member(t, t.name('group'), label, {
    protocolType: 'consumer',
    protocols: [{ name: 'range', metadata }],
  });
}

async function takePartition(member: Member, { name }: Topic): Promise<void> {
  const assignedPartitions = [{ topic: name, partitions: [0] }];
  const assignment = withVersion(encode(ConsumerProtocolAssignment, 0, { assignedPartitions }));
  await member.join();
  assert.equal(
    (await member.sync([], { assignments: [{ memberId: member.memberId, assignment }] })).errorCode,
    0,
  );
}

/**
 * The member fetches a record and closes its connection. This resolves once the broker has had time to see the close.
 */
async function readAndClose(t: Context, topic: Topic, connection: Connection): Promise<void> {
  await append(t, topic, [batch(['a'])]);
  const { responses } = await connection.call(Fetch, 12, fetchRequest(topic));
  assert.deepEqual(valuesOf(only(only(responses).partitions)), ['a']);
  connection.close();
  await fetch(t, topic, { fetchOffset: 1 }, { minBytes: 2, maxWaitMs: 100 });
}

export default [
  scenario('a classic member that closes with records uncommitted is still waited for', async (t) => {
    const topic = await createLog(t);
    const [a, b] = [consumerOf(t, topic, 'a'), consumerOf(t, topic, 'b')];
    await takePartition(a, topic);
    await readAndClose(t, topic, a.connection);
    const joining = b.join();
    const request = { ...a.identity, generationId: a.generationId };
    await Promise.race([joining, awaitGroup(t, a.groupId, 'PreparingRebalance', 2)]);
    assert.equal((await t.call(Heartbeat, 4, request)).errorCode, 27);
    await t.call(LeaveGroup, 5, { groupId: a.groupId, members: [a.identity] });
    assert.equal((await joining).members.length, 1);
  }),

  scenario(
    'a member on the consumer protocol that closes with records uncommitted keeps its partition',
    async (t) => {
      const topic = await createLog(t);
      const [groupId, connection] = [t.name('group'), t.connect('a')];
      const joining = {
        groupId,
        rebalanceTimeoutMs: FOREVER_MS,
        subscribedTopicNames: [topic.name],
        topicPartitions: [],
      };
      const unrecorded = { unrecorded: true };
      let memberEpoch = 0;
      await until(
        'the first assignment',
        async () => {
          const reply = await connection.call(
            ConsumerGroupHeartbeat,
            1,
            { ...joining, memberId: 'a', memberEpoch },
            unrecorded,
          );
          memberEpoch = reply.memberEpoch;
          return reply;
        },
        ({ assignment }) => Boolean(assignment?.topicPartitions.length),
      );
      await readAndClose(t, topic, connection);
      const second = await t.call(ConsumerGroupHeartbeat, 1, { ...joining, memberId: 'b' }, unrecorded);
      const first = await t.call(
        ConsumerGroupHeartbeat,
        1,
        { groupId, memberId: 'a', memberEpoch },
        unrecorded,
      );
      const outcome = [second.assignment?.topicPartitions, first.errorCode];
      t.note('the second’s partitions, and the first’s error', outcome);
      assert.deepEqual(outcome, [[], 0]);
    },
  ),

  scenario('a member’s fetch for one byte outwaits shorter fetches', async (t) => {
    const topic = await createLog(t);
    await takePartition(consumerOf(t, topic, 'a'), topic);
    const waiting = t
      .connect()
      .call(Fetch, 11, fetchRequest(topic, [{}], { minBytes: 1, maxWaitMs: FOREVER_MS }));
    await fetch(t, topic, {}, { minBytes: 2, maxWaitMs: 500 });
    await append(t, topic, [batch(['a'])]);
    assert.deepEqual(valuesOf(only(only((await waiting).responses).partitions)), ['a']);
  }),
];
