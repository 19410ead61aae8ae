import { ErrorCode } from '../../protocol/errors.ts';
import { InitProducerId } from '../../protocol/messages/init-producer-id.ts';
import { Produce } from '../../protocol/messages/produce.ts';
import { partitionForKey } from '../../protocol/partitioner.ts';
import { BATCH_HEADER_BYTES, type RecordBatch } from '../../protocol/records/batch.ts';
import { buildBatch, type NewRecord } from '../../protocol/records/builder.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { BROKER_TIMEOUT_MS } from '../../client/connection.ts';
import { throwIfError, onlyEntry } from '../../client/errors.ts';
import { recordSizeUpperBound } from '../records.ts';
import { partitionProblem, partitionIndexes } from './offsets.ts';
import { autoCreateTopic, describeTopicConfigs } from './topics.ts';

const ACKS_ALL = -1;
const TARGET_REQUEST_BYTES = 512 * 1024;

export interface OutgoingRecord extends NewRecord {
  partition?: number;
}

interface TopicProperties {
  readonly topic: string;
  readonly partitionCount: number;
  readonly maxBatchBytes: number;
  readonly isCompacted: boolean;
  /**
   * Retention deletes a record when the timestamp that the producer gave it is this old. The value is Infinity if the
   * topic does not delete records by that timestamp.
   */
  readonly retentionMs: number;
}

function effectiveRetentionMs(settings: ReadonlyMap<string, string | null>): number {
  const retentionMs = Number(settings.get('retention.ms') ?? -1);
  const isDeleting = settings.get('cleanup.policy')?.includes('delete');
  const usesCreateTime = settings.get('message.timestamp.type') !== 'LogAppendTime';
  return isDeleting && usesCreateTime && retentionMs >= 0 ? retentionMs : Infinity;
}

/**
 * An idempotent producer (KIP-98) for one topic. It has at most one batch in flight for each partition, so a
 * retry neither duplicates nor reorders records.
 */
export class Producer {
  /** How many records the brokers have acknowledged. */
  acknowledgedCount = 0;
  readonly #cluster: ClusterClient;
  readonly #properties: TopicProperties;
  readonly #producerIdAndEpoch: ProducerEpoch;
  /** The sequence number of the next record, by partition. */
  readonly #nextSequences = new Map<number, number>();
  /** The records that `flush` will send, by partition. */
  readonly #queued = new Map<number, NewRecord[]>();
  #queuedBytes = 0;
  #keylessCount = 0;

  private constructor(
    cluster: ClusterClient,
    properties: TopicProperties,
    producerIdAndEpoch: ProducerEpoch,
  ) {
    this.#cluster = cluster;
    this.#properties = properties;
    this.#producerIdAndEpoch = producerIdAndEpoch;
  }

  /** Gets a producer id and the topic's settings. A missing topic is auto-created if the broker allows that. */
  static async open(cluster: ClusterClient, topic: string): Promise<Producer> {
    await autoCreateTopic(cluster, topic);
    const partitionCount = (await partitionIndexes(cluster, topic)).length;
    const settings = new Map(
      (await describeTopicConfigs(cluster, topic)).map(({ name, value }) => [name, value]),
    );
    const maxBatchBytes = Number(settings.get('max.message.bytes') ?? Infinity);
    const isCompacted = settings.get('cleanup.policy')?.includes('compact') ?? false;
    const { producerId, producerEpoch } = await cluster.withRetries(async () => {
      const response = await (await cluster.anyBroker()).call(InitProducerId, { transactionalId: null });
      throwIfError('get a producer id', response);
      return response;
    });
    const properties = {
      topic,
      partitionCount,
      maxBatchBytes,
      isCompacted,
      retentionMs: effectiveRetentionMs(settings),
    };
    return new Producer(cluster, properties, { producerId, producerEpoch });
  }

  get partitionCount(): number {
    return this.#properties.partitionCount;
  }

  /** Whether the record is already old enough for the topic's retention to delete it. */
  isPastRetention({ timestamp = -1 }: OutgoingRecord): boolean {
    return timestamp >= 0 && Date.now() - Number(timestamp) > this.#properties.retentionMs;
  }

  /**
   * Returns why the broker would refuse the record, with the fix, or undefined. This is checked here because
   * the broker refuses a whole batch, and would not say which record was at fault.
   */
  findProblem(record: OutgoingRecord): string | undefined {
    const { topic, partitionCount, maxBatchBytes, isCompacted } = this.#properties;
    if (isCompacted && record.key === null) return `${topic} is compacted, so give each record a key`;
    if (BATCH_HEADER_BYTES + recordSizeUpperBound(record) > maxBatchBytes) {
      const { sizeBytes } = buildBatch([record], { timestamp: 0 });
      if (sizeBytes > maxBatchBytes)
        return `it takes ${sizeBytes} bytes, and max.message.bytes of ${topic} is ${maxBatchBytes}; shorten the record, or raise that setting`;
    }
    const problem = partitionProblem(topic, record.partition ?? 0, partitionCount);
    return problem && `${problem}; name one of those, or none`;
  }

  /**
   * Whether the record fits into the next request. If not, call `flush` first. An empty queue has room for
   * any record.
   */
  hasRoomFor(record: OutgoingRecord): boolean {
    const roomBytes = Math.min(TARGET_REQUEST_BYTES, this.#properties.maxBatchBytes - BATCH_HEADER_BYTES);
    return this.#queuedBytes === 0 || this.#queuedBytes + recordSizeUpperBound(record) <= roomBytes;
  }

  /**
   * Queues a record. Unless it names a partition, its key's hash decides. Records without a key go
   * round-robin.
   */
  add(record: OutgoingRecord): void {
    const { partitionCount } = this.#properties;
    const partition =
      record.partition ??
      (record.key ? partitionForKey(record.key, partitionCount) : this.#keylessCount++ % partitionCount);
    if (!this.#queued.get(partition)?.push(record)) this.#queued.set(partition, [record]);
    this.#queuedBytes += recordSizeUpperBound(record);
  }

  async flush(): Promise<void> {
    if (this.#queuedBytes === 0) return;
    const { topic } = this.#properties;
    const unacknowledged = this.#takeBatches();
    await this.#cluster.withRetries(() =>
      this.#cluster.forEachLeader(topic, unacknowledged.keys(), async (leader, leaderPartitions) => {
        const partitionData = leaderPartitions.map((index) => ({
          index,
          records: unacknowledged.get(index)?.bytes,
        }));
        const { responses } = await leader.call(Produce, {
          acks: ACKS_ALL,
          timeoutMs: BROKER_TIMEOUT_MS,
          topicData: [{ name: topic, partitionData }],
        });
        const results = onlyEntry(responses).partitionResponses;
        for (const { index } of results.filter(({ errorCode }) => errorCode === ErrorCode.NONE)) {
          this.acknowledgedCount += unacknowledged.get(index)?.recordCount ?? 0;
          unacknowledged.delete(index);
        }
        for (const result of results) throwIfError(`produce to ${topic}-${result.index}`, result);
      }),
    );
  }

  #takeBatches(): Map<number, RecordBatch> {
    const batches = new Map<number, RecordBatch>();
    const timestamp = Date.now();
    for (const [partition, records] of this.#queued) {
      const baseSequence = this.#nextSequences.get(partition) ?? 0;
      batches.set(partition, buildBatch(records, { ...this.#producerIdAndEpoch, baseSequence, timestamp }));
      this.#nextSequences.set(partition, (baseSequence + records.length) % 2 ** 31);
    }
    this.#queued.clear();
    this.#queuedBytes = 0;
    return batches;
  }
}
