/** Fills a broker with one of everything that lasts on disk, and reads it all back. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { DeleteGroups } from '../../src/protocol/messages/delete-groups.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { DescribeGroups } from '../../src/protocol/messages/describe-groups.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { JoinGroup } from '../../src/protocol/messages/join-group.ts';
import { ListGroups } from '../../src/protocol/messages/list-groups.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { SyncGroup } from '../../src/protocol/messages/sync-group.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batch, batchesOf, CODECS, T0 } from '../scenarios/support/batches.ts';
import { append, createLog, endOffset, fetch, listOffset, only } from '../scenarios/support/requests.ts';

const BATCHES = 300;

export interface Written {
  readonly orders: Topic;
  readonly producerId: bigint;
  /** The idempotent producer's last batch in partition 1 of `orders`, and where it went. */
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
  const { producerId } = await t.call(InitProducerId, 5, { transactionalId: null });
  // With the present time, because Kafka forgets a producer whose last batch is dated over a day ago.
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

async function readPartition(t: Context, topic: Topic, partition: number): Promise<unknown> {
  const end = await endOffset(t, topic, partition);
  const hash = createHash('sha256');
  for (let fetchOffset = 0; fetchOffset < end;) {
    const batches = batchesOf(await fetch(t, topic, { partition, fetchOffset }));
    for (const { bytes } of batches) hash.update(bytes);
    fetchOffset = batches.at(-1)!.lastOffset + 1;
  }
  // These go through the offset index and the time index of each segment.
  const byOffset = [];
  const byTime = [];
  for (let offset = 0; offset < end; offset += 37) {
    byOffset.push(
      batchesOf(await fetch(t, topic, { partition, fetchOffset: offset, partitionMaxBytes: 1 }))[0]
        ?.baseOffset,
    );
    byTime.push(await listOffset(t, topic, T0 + 5 * offset, { partitionIndex: partition }));
  }
  return { end, sha256: hash.digest('hex'), byOffset, byTime };
}

/** All that a client can see of what `fill` wrote. */
export async function readBack(t: Context): Promise<Record<string, unknown>> {
  const contents: Record<string, unknown> = { clusterId: t.target.clusterId };
  for (const { name, topicId, isInternal, partitions } of (await t.call(Metadata, 12, { topics: null }))
    .topics) {
    const topic = await t.awaitTopic(name!);
    const resources = [{ resourceType: 2, resourceName: topic.name, configurationKeys: null }];
    const { configs } = only((await t.call(DescribeConfigs, 4, { resources })).results);
    const own = configs
      .filter(({ configSource }) => configSource === 1)
      .map((one) => `${one.name}=${one.value}`);
    const logs = [];
    for (let index = 0; index < partitions.length; index++) {
      logs.push(isInternal ? 'internal' : await readPartition(t, topic, index));
    }
    contents[`topic ${name}`] = { topicId, configs: own.sort(), logs };
  }
  for (const { groupId } of (await t.call(ListGroups, 0, {})).groups) {
    const { topics: offsets } = await t.call(OffsetFetch, 7, { groupId, topics: null });
    const { groups } = await t.call(DescribeGroups, 5, { groups: [groupId] });
    contents[`group ${groupId}`] = { offsets, ...only(groups) };
  }
  return contents;
}
