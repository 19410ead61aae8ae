/** The rights that requests about producers and transactions need. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { AddOffsetsToTxn } from '../../../src/protocol/messages/add-offsets-to-txn.ts';
import {
  AddPartitionsToTxn,
  type AddPartitionsToTxnRequest,
} from '../../../src/protocol/messages/add-partitions-to-txn.ts';
import { DescribeTransactions } from '../../../src/protocol/messages/describe-transactions.ts';
import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { ListTransactions } from '../../../src/protocol/messages/list-transactions.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { TxnOffsetCommit } from '../../../src/protocol/messages/txn-offset-commit.ts';
import {
  WriteTxnMarkers,
  type WriteTxnMarkersRequest,
} from '../../../src/protocol/messages/write-txn-markers.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { batch } from '../../scenarios/support/batches.ts';
import { offsetsOf } from './group-cases.ts';
import { type Case, rights, type World } from './rights.ts';
import { codesIn } from './setup.ts';
import { produceTo } from './topic-cases.ts';

const QUIET = { unrecorded: true };
const WRITE_ID = 'WRITE TRANSACTIONAL_ID';

interface Producer {
  readonly transactionalId: string;
  readonly producerId: bigint;
  readonly producerEpoch: number;
}

const succeeds = (reply: unknown): boolean => codesIn(reply).length === 0;
const partitionsOf = (topics: Topic[]): { name: string; partitions: number[] }[] =>
  topics.map(({ name }) => ({ name, partitions: [0] }));

async function init(t: Context, transactionalId: string): Promise<Producer> {
  await t.main.callUntil(FindCoordinator, 3, { key: transactionalId, keyType: 1 }, succeeds, QUIET);
  const { producerId, producerEpoch } = await t.main.callUntil(
    InitProducerId,
    4,
    { transactionalId, transactionTimeoutMs: 60_000 },
    succeeds,
    QUIET,
  );
  return { transactionalId, producerId, producerEpoch };
}

function addition(
  { transactionalId, producerId, producerEpoch }: Producer,
  topics: Topic[],
): Init<AddPartitionsToTxnRequest> {
  return {
    v3AndBelowTransactionalId: transactionalId,
    v3AndBelowProducerId: producerId,
    v3AndBelowProducerEpoch: producerEpoch,
    v3AndBelowTopics: partitionsOf(topics),
  };
}

/** Begins a transaction that includes the world's existing topics and its group. */
async function begin({ t, transactionalId, topics, groupId }: World): Promise<Producer> {
  const producer = await init(t, transactionalId);
  await t.main.callUntil(AddPartitionsToTxn, 3, addition(producer, topics.slice(0, 2)), succeeds, QUIET);
  await t.main.callUntil(AddOffsetsToTxn, 3, { ...producer, groupId }, succeeds, QUIET);
  return producer;
}

async function beginAll(world: World): Promise<void> {
  for (const transactionalId of world.transactionalIds) await begin({ ...world, transactionalId });
}

function markers({ topics }: World): Init<WriteTxnMarkersRequest> {
  return {
    markers: [{ producerId: 7_000_000, topics: topics.map(({ name }) => ({ name, partitionIndexes: [0] })) }],
  };
}

export const TRANSACTION_CASES: Case[] = [
  rights(
    FindCoordinator,
    ['DESCRIBE TRANSACTIONAL_ID'],
    ({ version, transactionalId, transactionalIds }) => ({
      keyType: 1,
      ...(version < 4 ? { key: transactionalId } : { coordinatorKeys: transactionalIds }),
    }),
    { versions: [1, Infinity], prepare: beginAll },
  ),
  rights(InitProducerId, ['IDEMPOTENT_WRITE CLUSTER'], () => ({ transactionalId: null })),
  rights(InitProducerId, ['WRITE TOPIC'], () => ({ transactionalId: null }), { refusal: 31 }),
  rights(
    InitProducerId,
    [WRITE_ID],
    ({ transactionalId }) => ({ transactionalId, transactionTimeoutMs: 60_000 }),
    { prepare: ({ t, transactionalId }) => init(t, transactionalId) },
  ),
  rights(
    AddPartitionsToTxn,
    [WRITE_ID, 'WRITE TOPIC'],
    async ({ t, transactionalId, topics }) => addition(await init(t, transactionalId), topics),
    { versions: [0, 3] },
  ),
  rights(
    AddPartitionsToTxn,
    ['CLUSTER_ACTION CLUSTER'],
    async ({ t, transactionalId, topics }) => ({
      transactions: [{ ...(await init(t, transactionalId)), topics: partitionsOf(topics) }],
    }),
    { versions: [4, 5] },
  ),
  rights(AddOffsetsToTxn, [WRITE_ID, 'READ GROUP'], async ({ t, transactionalId, groupId }) => ({
    ...(await init(t, transactionalId)),
    groupId,
  })),
  rights(
    Produce,
    [WRITE_ID, 'WRITE TOPIC'],
    async (world) => {
      const producer = await begin(world);
      return {
        ...produceTo(world, batch(['a'], { ...producer, baseSequence: 0, isTransactional: true })),
        transactionalId: producer.transactionalId,
      };
    },
    { label: 'in a transaction', versions: [11, Infinity] },
  ),
  rights(TxnOffsetCommit, [WRITE_ID, 'READ GROUP', 'READ TOPIC'], async (world) => ({
    ...(await begin(world)),
    groupId: world.groupId,
    topics: offsetsOf(world),
  })),
  rights(EndTxn, [WRITE_ID], async (world) => ({ ...(await begin(world)), committed: true })),
  rights(WriteTxnMarkers, ['CLUSTER_ACTION CLUSTER'], markers),
  rights(WriteTxnMarkers, ['ALTER CLUSTER'], markers),
  rights(
    DescribeTransactions,
    ['DESCRIBE TRANSACTIONAL_ID', 'DESCRIBE TOPIC'],
    ({ transactionalIds }) => ({ transactionalIds }),
    { prepare: beginAll, omits: 'TOPIC' },
  ),
  rights(ListTransactions, ['DESCRIBE TRANSACTIONAL_ID'], () => ({}), {
    prepare: beginAll,
    omits: 'TRANSACTIONAL_ID',
  }),
];
