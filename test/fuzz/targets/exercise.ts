import { DescribeConfigs } from '../../../src/protocol/messages/describe-configs.ts';
import { DeleteRecords } from '../../../src/protocol/messages/delete-records.ts';
import { DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { DescribeTransactions } from '../../../src/protocol/messages/describe-transactions.ts';
import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import { ListTransactions } from '../../../src/protocol/messages/list-transactions.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { NOW_MS } from '../batches.ts';
import type { Subject } from '../subject.ts';

/** Uses all that a start has loaded, since much is parsed only when it is first needed. */
export async function exercise(subject: Subject): Promise<void> {
  const topics = (await subject.call(Metadata, 12, { topics: null }))?.topics ?? [];
  const everywhere = (fields: object) =>
    topics.map(({ name, partitions }) => {
      const each = partitions
        .slice(0, 2)
        .map(({ partitionIndex: index }) => ({ index, partition: index, partitionIndex: index, ...fields }));
      return { name, topic: name, partitions: each, partitionData: each };
    });

  for (const [fetchOffset, isolationLevel] of [
    [0, 1],
    [3, 0],
    [9, 1],
    [25, 0],
  ])
    await subject.call(Fetch, 12, {
      isolationLevel,
      topics: everywhere({ fetchOffset, partitionMaxBytes: 500 }),
    });
  for (const timestamp of [-2, -3, 1, NOW_MS + 10_002])
    await subject.call(ListOffsets, 7, { replicaId: -1, topics: everywhere({ timestamp }) });
  const resources = topics.slice(-2).map(({ name }) => ({ resourceType: 2, resourceName: name }));
  await subject.call(DescribeConfigs, 4, { resources });

  const groups = ((await subject.call(ListGroups, 4, {}))?.groups ?? []).map(({ groupId }) => groupId);
  await subject.call(DescribeGroups, 5, { groups });
  await subject.call(OffsetFetch, 8, { groups: groups.map((groupId) => ({ groupId, topics: null })) });

  const listed = (await subject.call(ListTransactions, 0, {}))?.transactionStates ?? [];
  const transactionalIds = listed.map(({ transactionalId }) => transactionalId);
  const described = await subject.call(DescribeTransactions, 0, { transactionalIds });
  for (const [index, state] of (described?.transactionStates ?? []).entries()) {
    await subject.call(EndTxn, index % 2 === 0 ? 3 : 5, { ...state, committed: true });
    const { transactionalId } = state;
    await subject.call(InitProducerId, 4, { transactionalId, transactionTimeoutMs: 1000 });
  }

  await subject.call(InitProducerId, 4, { transactionalId: null });
  const record = { key: Buffer.from('k'), value: null };
  const { bytes } = buildBatch([record], {
    timestamp: NOW_MS,
    producerId: 7n,
    producerEpoch: 0,
    baseSequence: 30,
  });
  await subject.call(Produce, 9, { acks: -1, topicData: everywhere({ records: bytes }) });
  // Long enough for checkpoints, retention and the cleaner.
  for (const ms of [16_000, 300_000, 1]) await subject.pass(ms);
  await subject.call(DeleteRecords, 2, { topics: everywhere({ offset: 11 }) });
}
