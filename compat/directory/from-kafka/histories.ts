/** Makes each release of Kafka write transactions, the gaps that compaction leaves, and the old message formats. */
import assert from 'node:assert/strict';
import kafkajs, { type Transaction } from 'kafkajs';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import { commit } from '../../scenarios/group/offsets.ts';
import { batch, T0, timed } from '../../scenarios/support/batches.ts';
import { append, createLog, listOffset } from '../../scenarios/support/requests.ts';
import { newProducerId } from '../contents.ts';
import { metadataLogOf } from '../metadata-log.ts';
import { readBatches } from '../read-back.ts';

/** Lets the cleaner start as soon as a segment rolls. */
export const EAGER_CLEANER = { 'log.cleaner.backoff.ms': '100', 'log.cleaner.dedupe.buffer.size': '2097152' };

export const EAGER_SNAPSHOTS = {
  'metadata.log.max.record.bytes.between.snapshots': '512',
  'metadata.log.segment.ms': '1000',
  'metadata.max.retention.bytes': '1',
};

/**
 * Offsets 0 to 11 of `payments`, by default over several segments. The group `ledger` commits in each transaction, a partition each.
 *
 *   0 aborted   1 committed   2 commit   3 aborted   4 abort   5 aborted   6 abort   7 plain   8 open   9 committed   10 commit   11 plain
 */
export async function writeTransactions(t: Context, valueBytes = 400_000): Promise<void> {
  const topic = await createLog(t, 'payments', { partitions: 5, configs: { 'segment.bytes': '1048576' } });
  const send = async (transaction: Transaction): Promise<unknown> =>
    transaction.send({ topic: topic.name, messages: [{ partition: 0, value: Buffer.alloc(valueBytes) }] });
  const begin = async (partition: number): Promise<Transaction> => {
    const producer = t.kafkajs().producer({
      transactionalId: `payer-${partition}`,
      transactionTimeout: 900_000,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      retry: { initialRetryTime: 50, retries: 20 },
    });
    t.defer(() => producer.disconnect());
    await producer.connect();
    const transaction = await producer.transaction();
    await send(transaction);
    const topics = [{ topic: topic.name, partitions: [{ partition, offset: `${100 + partition}` }] }];
    await transaction.sendOffsets({ consumerGroupId: 'ledger', topics });
    return transaction;
  };
  // Kafka writes a transaction's markers after its EndTxn response.
  const reach = async (end: bigint): Promise<unknown> =>
    until(
      `offset ${end}`,
      () => listOffset(t, topic, -1),
      ({ offset }) => offset === end,
    );

  const earlier = [0, 3].map((partitionIndex) => ({ partitionIndex, committedOffset: 1 }));
  assert.deepEqual(await commit(t, 'ledger', [[topic, earlier]], 8), [0, 0]);
  const long = await begin(0);
  await (await begin(1)).commit();
  await reach(3n);
  await send(long);
  await long.abort();
  await reach(5n);
  await (await begin(2)).abort();
  await reach(7n);
  await append(t, topic, [batch(['plain'])]);
  await begin(3);
  await (await begin(4)).commit();
  await reach(11n);
  const lastCommit = { groupId: 'ledger', topics: [{ name: topic.name, partitionIndexes: [4] }] };
  await t.main.callUntil(
    OffsetFetch,
    7,
    lastCommit,
    ({ topics }) => topics[0]?.partitions[0]?.committedOffset === 104n,
  );
  await append(t, topic, [batch(['plain'])]);
}

/** Leaves `profiles` with gaps, a tombstone, and a producer's batch that has lost all its records. */
export async function writeCompacted(t: Context): Promise<void> {
  const configs = { 'cleanup.policy': 'compact', 'segment.ms': '600000', 'min.cleanable.dirty.ratio': '0' };
  const topic = await createLog(t, 'profiles', { configs });
  const producer = { producerId: await newProducerId(t), producerEpoch: 0, baseSequence: 0 };
  const timestamp = Date.now() - 3_600_000;
  await append(t, topic, [
    batch([{ key: 'a' }, { key: 'b' }], { ...producer, timestamp }),
    batch([{ key: 'a' }, { key: 'c' }, { key: 'd' }], { compression: 'gzip', timestamp }),
    batch([{ key: 'd' }], { timestamp }),
    batch([{ key: 'a' }, { key: 'b', value: null }, { key: 'd' }], { timestamp }),
    // This batch is late enough to roll a new segment, which lets the cleaner take the first one.
    batch([{ key: 'a' }], { timestamp: Date.now() }),
  ]);
  const counts = async (): Promise<string> =>
    (await readBatches(t, topic)).map((one) => one.recordCount).join();
  await until('the cleaner', counts, (found) => found === '0,1,3,1');
}

/** Kafka 2.8 converts what it is sent to the format that the topic names. */
export async function writeOldFormats(t: Context): Promise<Topic[]> {
  const topics = [];
  for (const [magic, version] of ['0.9.0', '0.10.2'].entries()) {
    const configs = {
      'message.format.version': version,
      'index.interval.bytes': '100',
      'segment.bytes': '1000',
    };
    const topic = await createLog(t, `magic${magic}`, { configs });
    const codecs = ['none', 'gzip', 'snappy', 'lz4'] as const;
    const batches = [...codecs, ...codecs, ...codecs].map((codec, index) =>
      timed(
        [0, 5, 10].map((stepMs) => 15 * index + stepMs),
        codec,
      ),
    );
    await append(t, topic, [...batches, batch([{ key: 'k', value: null }], { timestamp: T0 + 500 })]);
    const stored = (await readBatches(t, topic)).map((one) => `${one.magic} ${one.compression}`);
    assert.deepEqual(
      [...new Set(stored)],
      codecs.map((codec) => `${magic} ${codec}`),
    );
    topics.push(topic);
  }
  return topics;
}

/**
 * Kafka trims the metadata log once a minute, and no setting makes that sooner. The broker must run with
 * `EAGER_SNAPSHOTS`.
 */
export async function awaitTrimmedMetadata(dataDir: string): Promise<void> {
  const start = async (): Promise<number> => metadataLogOf(dataDir).start;
  await until('Kafka to trim its metadata log', start, (offset) => offset > 0);
}
