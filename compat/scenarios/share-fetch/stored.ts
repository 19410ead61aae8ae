/** What the share partition stores, and what it makes of that after a load. */
import { coordinatorPartitionFor } from '../../../src/coordinator/runtime/partition-for.ts';
import { decode } from '../../../src/protocol/codec/codec.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DescribeShareGroupOffsets } from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { ShareFetch } from '../../../src/protocol/messages/share-fetch.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { ShareUpdateKey, ShareUpdateValue } from '../../../src/protocol/messages/share-state-records.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { Dice } from '../../harness/dice.ts';
import { scenario } from '../../harness/scenario.ts';
import { chosenSeeds } from '../../harness/seeds.ts';
import { until } from '../../harness/wait.ts';
import { configure } from '../group/consumer/consumers.ts';
import { baseOffsetsOf, batch, T0 } from '../support/batches.ts';
import { append, createLog, only } from '../support/requests.ts';

import {
  ACCEPT,
  ack,
  appendBatches,
  Consumer,
  createQueue,
  errorIn,
  GAP,
  onOneNode,
  type Queue,
  REJECT,
  RELEASE,
  RENEW,
  startAt,
  UNRECORDED,
  WAITING,
} from './queue.ts';

const name = '__share_group_state';
const SHARE_UPDATE = 1;
const READS_STATE = { needs: 'one node', disposable: 'it reads an internal topic' } as const;

/** Returns a function that reads the ShareUpdate records which have been stored for partition 0 since this call. */
export async function watchUpdates(t: Context, { groupId, topic }: Queue): Promise<() => Promise<string[]>> {
  const { topics } = await t.call(
    Metadata,
    9,
    { topics: [{ name }], allowAutoTopicCreation: false },
    UNRECORDED,
  );
  const partition = coordinatorPartitionFor(`${groupId}:${topic.id}:0`, only(topics).partitions.length);
  const latest = {
    replicaId: -1,
    topics: [{ name, partitions: [{ partitionIndex: partition, timestamp: -1 }] }],
  };
  const fetchOffset = only(only((await t.call(ListOffsets, 5, latest, UNRECORDED)).topics).partitions).offset;
  return async () => {
    const wanted = [{ topic: name, partitions: [{ partition, fetchOffset, partitionMaxBytes: 50_000_000 }] }];
    const { responses } = await t.call(Fetch, 11, { topics: wanted }, UNRECORDED);
    return [...batchesIn(only(only(responses).partitions).records!)]
      .flatMap((each) => [...each.records()])
      .filter(({ key }) => key!.readInt16BE() === SHARE_UPDATE)
      .filter(({ key }) => decode(ShareUpdateKey, 0, key!.subarray(2)).groupId === groupId)
      .map(({ value }) => {
        const { startOffset, deliveryCompleteCount, stateBatches } = decode(
          ShareUpdateValue,
          0,
          value!.subarray(2),
        );
        const ranges = stateBatches.map(
          (each) => ` ${each.firstOffset}-${each.lastOffset}#${each.deliveryCount}=${each.deliveryState}`,
        );
        return `from ${startOffset}, ${deliveryCompleteCount} complete:${ranges.join('')}`;
      });
  };
}

async function progress(t: Context, { groupId, topic }: Queue): Promise<[startOffset: bigint, lag: bigint]> {
  const groups = [{ groupId, topics: [{ topicName: topic.name, partitions: [0] }] }];
  const response = await t.call(DescribeShareGroupOffsets, 1, { groups });
  const { startOffset, lag } = only(only(only(response.groups).topics).partitions);
  return [startOffset, lag];
}

/** Joins a group until the partition is assigned, which leaves its start offset to `share.auto.offset.reset`. */
async function join(t: Context, { groupId, topic }: Queue): Promise<void> {
  let memberEpoch = 0;
  const beat = async (): Promise<boolean> => {
    const request = { groupId, memberId: 'a', memberEpoch, subscribedTopicNames: [topic.name] };
    const response = await t.call(ShareGroupHeartbeat, 1, request, UNRECORDED);
    if (!response.errorCode) memberEpoch = response.memberEpoch;
    return response.assignment?.topicPartitions.length === 1;
  };
  await until('the assignment', beat, Boolean);
  await t.call(ShareGroupHeartbeat, 1, { groupId, memberId: 'a', memberEpoch: -1 }, UNRECORDED);
}

/** Three members fetch and acknowledge at random, mostly what they hold. Every response and stored record is compared. */
async function walk(t: Context, seed: number): Promise<void> {
  const dice = new Dice(seed);
  // At the limit of record locks a fetch can only time out, so the walks that reach it are slower.
  const isTight = seed % 2 === 0;
  const settings = {
    'share.delivery.count.limit': String(dice.between(2, 7)),
    'share.partition.max.record.locks': isTight ? '100' : '2000',
    'share.record.lock.duration.ms': '60000',
  };
  const queue = await createQueue(t, { settings });
  const updates = await watchUpdates(t, queue);
  const members = ['a', 'b', 'c'].map((id) => ({
    consumer: new Consumer(t, queue, id),
    held: [] as number[][],
  }));
  for (const { consumer } of members) await consumer.take();
  // Kafka may end the records with a part of a batch.
  const wholeBatches = {
    view: ({ responses }: Awaited<ReturnType<Consumer['fetch']>>) =>
      responses.flatMap(({ partitions }) =>
        partitions.map((each) => ({ ...each, records: baseOffsetsOf(each) })),
      ),
  };
  for (let step = 0; step < 120; step++) {
    const { consumer, held } = dice.pick(members);
    if (step % 12 === 0)
      await appendBatches(
        t,
        queue.topic,
        dice.some(3, () => dice.between(1, 24)),
      );
    if (held.length === 0 || dice.oneIn(4)) {
      const limits = { maxRecords: dice.between(1, 40), batchSize: dice.between(1, 30) };
      const mode = { shareAcquireMode: dice.below(2), maxBytes: dice.pick([1, 400, 2 ** 20, 2 ** 20]) };
      const { responses } = await consumer.fetch(
        { ...limits, ...mode, ...(isTight && { maxWaitMs: 100 }) },
        wholeBatches,
      );
      const ranges = responses[0]?.partitions[0]?.acquiredRecords ?? [];
      held.push(...ranges.map(({ firstOffset, lastOffset }) => [Number(firstOffset), Number(lastOffset)]));
      continue;
    }
    const [first, end] = held.splice(dice.below(held.length), 1)[0] as [number, number];
    const last = dice.oneIn(3) ? dice.between(first, end) : end;
    const type = (): number => dice.pick([ACCEPT, RELEASE, RELEASE, RELEASE, RELEASE, RELEASE, REJECT, GAP]);
    const types = Array.from({ length: dice.oneIn(3) ? last - first + 1 : 1 }, type);
    if (dice.oneIn(6)) await consumer.acknowledge(ack(dice.below(first + 1), last + dice.below(9), RENEW));
    await consumer.settle(ack(first, last, ...types));
    if (last < end) held.push([last + 1, end]);
  }
  t.note('stored', await updates());
}

export default [
  onOneNode(
    'each acknowledgement stores its ranges, with the start offset from before it',
    async (t) => {
      const queue = await createQueue(t, { batches: [6] });
      const a = new Consumer(t, queue);
      await a.take();
      const updates = await watchUpdates(t, queue);
      await a.settle(ack(0, 4, ACCEPT, ACCEPT, RELEASE, REJECT, GAP));
      await a.settle(ack(5, 5, RENEW));
      assert.deepEqual(await progress(t, queue), [0n, 2n]);
      await a.take();
      await a.settle(ack(2, 2, ACCEPT));
      await a.send({ shareSessionEpoch: -1 });
      assert.deepEqual(t.note('stored', await until('the release', updates, (all) => all.length >= 3)), [
        'from 0, 4 complete: 0-1#1=2 2-2#1=0 3-4#1=4',
        'from 2, 3 complete: 2-2#2=2',
        'from 5, 0 complete: 5-5#1=0',
      ]);
    },
    READS_STATE,
  ),

  onOneNode(
    'after a load, delivery counts carry on, and a delivery that was never answered is not counted',
    async (t) => {
      const queue = await createQueue(t, { batches: [4, 4, 4] });
      const a = new Consumer(t, queue);
      assert.deepEqual(await a.take({ maxRecords: 8 }), ['0-7#1']);
      await a.settle(ack(0, 0, ACCEPT), ack(2, 3, RELEASE), ack(5, 5, ACCEPT));
      // The partition leaves the session, so the closing of the connection does not release the other records.
      await a.fetch({ topics: [], forgottenTopicsData: [{ topicId: queue.topic.id, partitions: [0] }] });
      a.connection.close();
      const probe = { groupId: queue.groupId, memberId: 'a', shareSessionEpoch: 99 };
      await t.main.callUntil(ShareFetch, 2, probe, (each) => errorIn(each) === 'SHARE_SESSION_NOT_FOUND');
      await progress(t, queue);
      assert.deepEqual(await new Consumer(t, queue, 'b').take(), ['1-1#1', '2-3#2', '4-4#1', '6-11#1']);
    },
  ),

  onOneNode(
    'an acknowledgement is fenced after the offset was altered, and fetching starts anew',
    async (t) => {
      const queue = await createQueue(t, { batches: [2, 2] });
      const a = new Consumer(t, queue);
      assert.deepEqual(await a.take(), ['0-3#1']);
      // The state epoch follows the group's epoch, which a member's coming and going raises.
      for (const memberEpoch of [0, -1]) {
        const request = {
          groupId: queue.groupId,
          memberId: 'a',
          memberEpoch,
          subscribedTopicNames: [queue.topic.name],
        };
        assert.equal((await t.call(ShareGroupHeartbeat, 1, request, UNRECORDED)).errorCode, 0);
      }
      await startAt(t, queue, 1);
      assert.equal(await a.acknowledge(ack(0, 3, ACCEPT)), 'NOT_LEADER_OR_FOLLOWER');
      assert.equal(await a.acknowledge(ack(0, 3, ACCEPT)), 'UNKNOWN_TOPIC_OR_PARTITION');
      assert.deepEqual(await a.take(), ['1-3#1']);
    },
  ),

  onOneNode('an acknowledgement for a deleted group fails, and stores nothing', async (t) => {
    const queue = await createQueue(t, { batches: [2] });
    const a = new Consumer(t, queue);
    await a.take();
    assert.equal(
      only((await t.call(DeleteGroups, 2, { groupsNames: [queue.groupId] })).results).errorCode,
      0,
    );
    assert.equal(await a.acknowledge(ack(0, 1, ACCEPT)), 'UNKNOWN_SERVER_ERROR');
  }),

  onOneNode(
    'share.auto.offset.reset decides where a new group starts',
    async (t) => {
      const topic = await createLog(t);
      const hourAgo = Date.now() - 3_600_000;
      await append(t, topic, [batch([{ timestamp: T0 }, { timestamp: T0 }])]);
      const strategies = ['latest', 'earliest', 'by_duration:P1DT2H'];
      const queues = strategies.map((_, index) => ({ groupId: t.name(`group-${index}`), topic }));
      for (const [index, { groupId }] of queues.entries())
        await configure(t, groupId, { 'share.auto.offset.reset': strategies[index]! });
      await Promise.all(queues.map((queue) => join(t, queue)));
      const [latest, earliest, recent] = queues.map(
        (queue, index) => new Consumer(t, queue, `member ${index}`),
      );
      const firstOffsets = {
        view: ({ responses }: Awaited<ReturnType<Consumer['fetch']>>) => responses.length,
      };
      const firstOffset = async (consumer: Consumer): Promise<unknown> =>
        (await consumer.fetch(WAITING, firstOffsets)).responses[0]?.partitions[0]?.acquiredRecords[0]
          ?.firstOffset;

      assert.deepEqual(await latest!.take(), []);
      assert.deepEqual(await progress(t, queues[0]!), [-1n, -1n]);
      const tooOld = await until(
        'the load',
        () => recent!.fetch({ maxWaitMs: 50, shareSessionEpoch: 0 }, UNRECORDED),
        ({ responses }) => responses.length > 0,
      );
      assert.equal(t.note('while every record is too old', errorIn(tooOld)), 'OFFSET_NOT_AVAILABLE');
      await append(t, topic, [batch([{ timestamp: T0 }, { timestamp: hourAgo }])]);
      const offsets = [await firstOffset(latest!), await firstOffset(earliest!), await firstOffset(recent!)];
      assert.deepEqual(t.note('first offsets', offsets), [2n, 0n, 3n]);
    },
    { slow: "it waits for Kafka's assignment interval" },
  ),

  onOneNode('a random walk', (t) => walk(t, 1), READS_STATE),

  ...chosenSeeds('1')
    .filter((seed) => seed !== 1)
    .map((seed) =>
      scenario(`a random walk, seed ${seed}`, (t) => walk(t, seed), { ownBroker: 'it has no recording' }),
    ),
];
