/** Fills a broker with one of everything that lasts on disk. */
import assert from 'node:assert/strict';
import { DeleteGroups } from '../../src/protocol/messages/delete-groups.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { JoinGroup } from '../../src/protocol/messages/join-group.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { SyncGroup } from '../../src/protocol/messages/sync-group.ts';
import type { Context, Topic } from '../harness/context.ts';
import { commit } from '../scenarios/group/offsets.ts';
import { batch, CODECS, T0 } from '../scenarios/support/batches.ts';
import {
  append,
  createLog,
  deleteRecords,
  endOffset,
  listOffset,
  only,
  produce,
} from '../scenarios/support/requests.ts';

const BATCHES = 300;

export interface Written {
  readonly orders: Topic;
  readonly producerId: bigint;
  /** The idempotent producer's last batch in partition 1 of `orders`, and the offset that it got. */
  readonly lastBatch: Buffer;
  readonly lastBatchOffset: bigint;
}

export async function fill(t: Context): Promise<Written> {
  // Partition 0 rolls by size, partition 1 has a producer's state, and partition 2 stays empty.
  const orders = await createLog(t, 'orders', { partitions: 3, configs: { 'segment.bytes': '1048576' } });
  const plain = Array.from({ length: BATCHES }, (_, index) =>
    batch([{ value: Buffer.alloc(9000, index) }, 'small'], { timestamp: T0 + 10 * index }),
  );
  await append(t, orders, plain);
  const producerId = await newProducerId(t);
  // The batches have the present time, because Kafka forgets a producer whose last batch is dated over a day ago.
  const compressed = CODECS.map((compression, baseSequence) =>
    batch([compression], { compression, producerId, producerEpoch: 0, baseSequence, timestamp: Date.now() }),
  );
  await append(t, orders, compressed, 1);

  const users = await createLog(t, 'users.v1', { configs: { 'cleanup.policy': 'compact' } });
  await append(t, users, [batch([{ key: 'a' }, { key: 'b', value: null }])]);
  const gone = await createLog(t, 'gone');
  await append(t, gone, [batch(['a'])]);

  for (const groupId of ['billing', 'deleted']) {
    const partitions = [{ committedOffset: 17, committedLeaderEpoch: 0, committedMetadata: 'note' }];
    const topics = [orders, gone].map(({ name }) => ({ name, partitions }));
    const reply = await t.call(OffsetCommit, 8, { groupId, topics });
    assert.deepEqual(
      reply.topics.map((topic) => only(topic.partitions).errorCode),
      [0, 0],
    );
  }
  assert.equal(only((await t.call(DeleteGroups, 2, { groupsNames: ['deleted'] })).results).errorCode, 0);
  await t.call(DeleteTopics, 5, { topicNames: [gone.name], timeoutMs: 30_000 });
  await t.main.callUntil(
    OffsetFetch,
    7,
    { groupId: 'billing', topics: null },
    ({ topics }) => topics.length === 1,
  );
  await formStableGroup(t, 'workers');
  return { orders, producerId, lastBatch: compressed.at(-1)!, lastBatchOffset: BigInt(CODECS.length - 1) };
}

/** Checks that the broker knows the producer's last batch, and then has that producer go on. */
export async function resumeProducer(t: Context, written: Written): Promise<Written> {
  const { orders, producerId, lastBatch, lastBatchOffset } = written;
  const send = async (records: Buffer): Promise<unknown> => {
    const { errorCode, baseOffset } = await produce(t, orders, records, { partition: 1 });
    return errorCode === 0 ? baseOffset : `error ${errorCode}`;
  };
  // The producer is alone in its partition, so its sequence numbers equal its offsets.
  const baseSequence = Number(lastBatchOffset) + 1;
  const next = batch(['more'], { producerId, producerEpoch: 0, baseSequence, timestamp: Date.now() });
  assert.equal(await send(lastBatch), lastBatchOffset, 'A retry gets its first offset');
  assert.equal(await send(next), lastBatchOffset + 1n);
  return { ...written, lastBatch: next, lastBatchOffset: lastBatchOffset + 1n };
}

export async function newProducerId(t: Context): Promise<bigint> {
  const { errorCode, producerId } = await t.call(InitProducerId, 4, { transactionalId: null });
  assert.equal(errorCode, 0);
  return producerId;
}

/**
 * Adds a topic and a group named `label`. To what `fill` wrote, it adds records, a commit and a later log start offset.
 */
export async function writeMore(t: Context, written: Written, label: string): Promise<Written> {
  const { orders } = written;
  const end = await endOffset(t, orders);
  const large = { value: Buffer.alloc(400_000, label) };
  await append(
    t,
    orders,
    [0, 1, 2].map((step) => batch([large, label], { timestamp: T0 + 5 * Number(end) + step })),
  );
  assert.equal(await endOffset(t, orders), end + 6n);
  const { offset: start } = await listOffset(t, orders, -2);
  assert.equal((await deleteRecords(t, orders, start + 3n)).lowWatermark, start + 3n);

  const added = await createLog(t, label, { partitions: 2, configs: { 'max.message.bytes': '4096' } });
  await append(t, added, [batch([label], { compression: 'zstd' })], 1);
  assert.deepEqual(
    await commit(t, 'billing', [
      [orders, [{ committedOffset: end }]],
      [added, [{ partitionIndex: 1, committedOffset: 1 }]],
    ]),
    [0, 0],
  );
  await formStableGroup(t, label);
  return resumeProducer(t, written);
}

async function formStableGroup(t: Context, groupId: string): Promise<void> {
  const protocols = [{ name: 'shared', metadata: Buffer.from('wishes') }];
  const member = { groupId, groupInstanceId: 'worker-1', protocolType: 'work' };
  const { memberId, generationId } = await t.call(JoinGroup, 5, {
    ...member,
    protocols,
    sessionTimeoutMs: 600_000,
    rebalanceTimeoutMs: 60_000,
  });
  const assignments = [{ memberId, assignment: Buffer.from('share') }];
  assert.equal((await t.call(SyncGroup, 3, { ...member, memberId, generationId, assignments })).errorCode, 0);
}
