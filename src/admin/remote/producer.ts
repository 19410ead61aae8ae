import { ErrorCode } from '../../protocol/errors.ts';
import { InitProducerId } from '../../protocol/messages/init-producer-id.ts';
import { Produce } from '../../protocol/messages/produce.ts';
import { partitionForKey } from '../../protocol/partitioner.ts';
import { BATCH_HEADER_BYTES, type RecordBatch } from '../../protocol/records/batch.ts';
import { buildBatch, type NewRecord } from '../../protocol/records/builder.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import type { Cluster } from '../../client/cluster.ts';
import { BROKER_TIMEOUT_MS } from '../../client/connection.ts';
import { throwIfError, onlyEntry } from '../../client/errors.ts';
import { recordSizeUpperBound } from '../records.ts';
import { partitionProblem, partitionIndexes } from './offsets.ts';
import { autoCreateTopic, describeTopicConfigs } from './topics.ts';

const ALL_REPLICAS = -1;
const FULL_REQUEST_BYTES = 512 * 1024;

export interface OutgoingRecord extends NewRecord {
  partition?: number;
}

interface Target {
  readonly topic: string;
  readonly partitionCount: number;
  readonly maxBatchBytes: number;
  readonly isCompacted: boolean;
  /** How old a record's own timestamp may be before retention deletes it. Infinity if that never happens. */
  readonly retentionMs: number;
}

function retentionMsOf(settings: ReadonlyMap<string, string | null>): number {
  const retentionMs = Number(settings.get('retention.ms') ?? -1);
  const isDeleting = settings.get('cleanup.policy')?.includes('delete');
  const keepsTimes = settings.get('message.timestamp.type') !== 'LogAppendTime';
  return isDeleting && keepsTimes && retentionMs >= 0 ? retentionMs : Infinity;
}

/** Writes to one topic. It is idempotent, with one batch in flight for a partition, so a retry neither repeats nor reorders. */
export class Producer {
  /** How many records the brokers have acknowledged. */
  acknowledgedCount = 0;
  readonly #cluster: Cluster;
  readonly #target: Target;
  readonly #identity: ProducerEpoch;
  /** By partition. */
  readonly #nextSequences = new Map<number, number>();
  /** By partition. */
  readonly #queued = new Map<number, NewRecord[]>();
  #queuedBytes = 0;
  #keylessCount = 0;

  private constructor(cluster: Cluster, target: Target, identity: ProducerEpoch) {
    this.#cluster = cluster;
    this.#target = target;
    this.#identity = identity;
  }

  static async open(cluster: Cluster, topic: string): Promise<Producer> {
    await autoCreateTopic(cluster, topic);
    const partitionCount = (await partitionIndexes(cluster, topic)).length;
    const settings = new Map(
      (await describeTopicConfigs(cluster, topic)).map(({ name, value }) => [name, value]),
    );
    const maxBatchBytes = Number(settings.get('max.message.bytes') ?? Infinity);
    const isCompacted = settings.get('cleanup.policy')?.includes('compact') ?? false;
    const { producerId, producerEpoch } = await cluster.withRetries(async () => {
      const reply = await (await cluster.anyBroker()).call(InitProducerId, { transactionalId: null });
      throwIfError('get a producer id', reply);
      return reply;
    });
    const target = {
      topic,
      partitionCount,
      maxBatchBytes,
      isCompacted,
      retentionMs: retentionMsOf(settings),
    };
    return new Producer(cluster, target, { producerId, producerEpoch });
  }

  get partitionCount(): number {
    return this.#target.partitionCount;
  }

  /** Whether the record is already old enough for the topic's retention to delete it. */
  isPastRetention({ timestamp = -1 }: OutgoingRecord): boolean {
    return timestamp >= 0 && Date.now() - Number(timestamp) > this.#target.retentionMs;
  }

  /** Why the broker would refuse the record. It refuses whole batches, and would not say which record was at fault. */
  findProblem(record: OutgoingRecord): string | undefined {
    const { topic, partitionCount, maxBatchBytes, isCompacted } = this.#target;
    if (isCompacted && record.key === null) return `${topic} is compacted, so give each record a key`;
    if (BATCH_HEADER_BYTES + recordSizeUpperBound(record) > maxBatchBytes) {
      const { sizeBytes } = buildBatch([record], { timestamp: 0 });
      if (sizeBytes > maxBatchBytes)
        return `it takes ${sizeBytes} bytes, and max.message.bytes of ${topic} is ${maxBatchBytes}; shorten it, or raise that`;
    }
    const problem = partitionProblem(topic, record.partition ?? 0, partitionCount);
    return problem && `${problem}; name one of those, or none`;
  }

  /** If not, flush first. An empty queue has room for any record. */
  hasRoomFor(record: OutgoingRecord): boolean {
    const roomBytes = Math.min(FULL_REQUEST_BYTES, this.#target.maxBatchBytes - BATCH_HEADER_BYTES);
    return this.#queuedBytes === 0 || this.#queuedBytes + recordSizeUpperBound(record) <= roomBytes;
  }

  add(record: OutgoingRecord): void {
    const { partitionCount } = this.#target;
    const partition =
      record.partition ??
      (record.key ? partitionForKey(record.key, partitionCount) : this.#keylessCount++ % partitionCount);
    if (!this.#queued.get(partition)?.push(record)) this.#queued.set(partition, [record]);
    this.#queuedBytes += recordSizeUpperBound(record);
  }

  async flush(): Promise<void> {
    if (this.#queuedBytes === 0) return;
    const { topic } = this.#target;
    const unsent = this.#takeBatches();
    await this.#cluster.withRetries(() =>
      this.#cluster.forEachLeader(topic, unsent.keys(), async (leader, own) => {
        const partitionData = own.map((index) => ({ index, records: unsent.get(index)?.bytes }));
        const { responses } = await leader.call(Produce, {
          acks: ALL_REPLICAS,
          timeoutMs: BROKER_TIMEOUT_MS,
          topicData: [{ name: topic, partitionData }],
        });
        const results = onlyEntry(responses).partitionResponses;
        for (const { index } of results.filter(({ errorCode }) => errorCode === ErrorCode.NONE)) {
          this.acknowledgedCount += unsent.get(index)?.recordCount ?? 0;
          unsent.delete(index);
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
      batches.set(partition, buildBatch(records, { ...this.#identity, baseSequence, timestamp }));
      this.#nextSequences.set(partition, (baseSequence + records.length) % 2 ** 31);
    }
    this.#queued.clear();
    this.#queuedBytes = 0;
    return batches;
  }
}
