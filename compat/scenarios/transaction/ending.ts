import { coordinatorPartitionFor } from '../../../src/coordinator/runtime/partition-for.ts';
import { decode } from '../../../src/protocol/codec/codec.ts';
import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import {
  TransactionLogKey,
  TransactionLogValue,
} from '../../../src/protocol/messages/transaction-records.ts';
import { TRANSACTIONS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { batchesOf } from '../support/batches.ts';
import { createLog, endOffset, fetch, only } from '../support/requests.ts';
import { Producer, transactional, UNRECORDED } from './producer.ts';
import { contentsOf } from './reading.ts';

/**
 * Returns what the coordinator has stored for a transactional id. Ids and timestamps are renamed to fields that the
 * harness masks.
 */
async function storedFor(t: Context, transactionalId: string): Promise<Record<string, unknown>[]> {
  const partitions = [
    { partition: coordinatorPartitionFor(transactionalId, 50), partitionMaxBytes: 50_000_000 },
  ];
  const { responses } = await t.call(
    Fetch,
    11,
    { topics: [{ topic: TRANSACTIONS_TOPIC, partitions }] },
    UNRECORDED,
  );
  return batchesOf(only(only(responses).partitions))
    .flatMap((one) => [...one.records()])
    .filter(({ key }) => decode(TransactionLogKey, 0, key!.subarray(2)).transactionalId === transactionalId)
    .map(({ key, value }) => {
      const version = value!.readInt16BE();
      const stored = decode(TransactionLogValue, version, value!.subarray(2));
      const { previousProducerId, transactionLastUpdateTimestampMs, transactionStartTimestampMs, ...rest } =
        stored;
      const times = {
        timestamp: transactionLastUpdateTimestampMs,
        transactionStartTimeMs: transactionStartTimestampMs,
      };
      return { key, version, ...rest, ...times, previous: { producerId: previousProducerId } };
    });
}

export default [
  transactional(
    'before v5 a repeated end changes nothing, and any other end without a transaction gives 48',
    async (t) => {
      const topic = await createLog(t);
      const producer = await Producer.started(t, 1);
      assert.deepEqual([await producer.end(true), await producer.end(false)], [48, 48]);
      for (const version of [0, 1, 2, 3, 4]) {
        const isCommit = version % 2 === 0;
        await producer.write(topic, ['a']);
        assert.equal(await producer.end(isCommit, version, { producerEpoch: 1 }), version < 2 ? 47 : 90);
        const codes = [await producer.end(isCommit, version), await producer.end(isCommit, version)];
        assert.deepEqual([...codes, await producer.end(!isCommit, version)], [0, 0, 48]);
      }
      assert.equal(await endOffset(t, topic), 10n);
    },
  ),

  transactional(
    'v5 raises the epoch, knows a repeat by the old one, and may abort what never began',
    async (t) => {
      const topic = await createLog(t);
      const producer = await Producer.started(t, 2);
      const end = async (committed: boolean, producerEpoch: number): Promise<number[]> => {
        const reply = await t.call(EndTxn, 5, { ...producer.identity, producerEpoch, committed });
        await producer.settled();
        return [reply.errorCode, reply.producerEpoch];
      };
      assert.deepEqual(
        [await end(true, 0), await end(false, 0)],
        [
          [48, -1],
          [0, 1],
        ],
      );
      assert.deepEqual(
        [await end(false, 0), await end(true, 0), await end(true, 1)],
        [
          [0, 1],
          [48, -1],
          [48, -1],
        ],
      );
      producer.producerEpoch = 1;
      await producer.write(topic, ['a']);
      assert.deepEqual(
        [await end(true, 0), await end(true, 2), await end(true, 1)],
        [
          [90, -1],
          [90, -1],
          [0, 2],
        ],
      );
      assert.deepEqual(
        [await end(true, 1), await end(false, 1), await end(true, 0)],
        [
          [0, 2],
          [48, -1],
          [90, -1],
        ],
      );
      assert.deepEqual(
        [await end(true, 2), await end(false, 2)],
        [
          [48, -1],
          [0, 3],
        ],
      );
      assert.deepEqual(contentsOf(await fetch(t, topic)), ['a', 'commit 2']);
    },
  ),

  ...([1, 2] as const).map((version) =>
    transactional(`version ${version} leaves Kafka’s records in __transaction_state`, async (t) => {
      const topic = await createLog(t);
      const producer = await Producer.started(t, version, 'first', 'id');
      await producer.write(topic, ['a']);
      await producer.write(topic, ['b']);
      await producer.end(true);
      await producer.write(topic, ['c']);
      await new Producer(t, version, 'second', 'id').takeOver();
      const stored = t.note('records', await storedFor(t, producer.transactionalId));
      assert.deepEqual(
        stored.map(({ transactionStatus }) => transactionStatus),
        [0, 1, 2, 4, 1, 3, 5, 0],
      );
      const epochs = version === 2 ? [0, 0, 1, 1, 1, 2, 2, 3] : [0, 0, 0, 0, 0, 1, 1, 2];
      assert.deepEqual(
        stored.map(({ producerEpoch }) => producerEpoch),
        epochs,
      );
    }),
  ),
];
