import { resolveTopicConfig } from '../config/topic-config.ts';
import type { SharePartitionKey } from '../coordinator/share/key.ts';
import { joinChunks } from '../host/disk.ts';
import { ResourceType } from '../metadata/image.ts';
import { ignoreUnreachable } from '../network/channel.ts';
import { ErrorCode, errorNameOf, KafkaError } from '../protocol/errors.ts';
import { CreateTopics } from '../protocol/messages/create-topics.ts';
import { Produce } from '../protocol/messages/produce.ts';
import type { LogRecord, RecordBatch } from '../protocol/records/batch.ts';
import { completeBatches } from '../protocol/records/legacy.ts';
import type { Partition } from '../replica/partition.ts';
import { storageError } from '../storage/storage-error.ts';
import type { ShareContext } from './context.ts';
import { type DeadRecords, letterBatches } from './dead-letter-batches.ts';
import { shareSettings } from './settings.ts';

const TOPIC_SWITCH = 'errors.deadletterqueue.group.enable';
const PRODUCE_TIMEOUT_MS = 30_000;

/** The waits before each retry. Together they outlast the failover of a leader whose session must expire. */
const RETRY_DELAYS_MS = [10, 100, 500, 1000, 2000, 4000, 4000, 4000];

const RETRIABLE: readonly number[] = [
  ErrorCode.NETWORK_EXCEPTION,
  ErrorCode.REQUEST_TIMED_OUT,
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.NOT_ENOUGH_REPLICAS,
  ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
  ErrorCode.KAFKA_STORAGE_ERROR,
  ErrorCode.NOT_CONTROLLER,
  ErrorCode.THROTTLING_QUOTA_EXCEEDED,
];

/**
 * Writes one share partition's dead letters (KIP-1191), in the order in which they became due. They go by Produce to
 * whichever broker leads their partition, which is the source partition's index modulo the number of partitions.
 */
export class DeadLetterWriter {
  readonly #context: ShareContext;
  readonly #key: SharePartitionKey;
  readonly #source: Partition;
  #last: Promise<void> = Promise.resolve();
  #endRetryWait: (() => void) | undefined;
  #isClosed = false;

  constructor(context: ShareContext, key: SharePartitionKey, source: Partition) {
    this.#context = context;
    this.#key = key;
    this.#source = source;
  }

  /** Resolves when the letters are committed or given up on. As in Kafka, their records are archived either way. */
  write(records: readonly DeadRecords[]): Promise<void> {
    return (this.#last = this.#last.then(() => this.#writeAll(records)));
  }

  close(): void {
    this.#isClosed = true;
    this.#endRetryWait?.();
  }

  async #writeAll(all: readonly DeadRecords[]): Promise<void> {
    const { config, image, clock } = this.#context;
    const { deadLetterTopic: name = '', copiesDeadRecords } = shareSettings(this.#context, this.#key.groupId);
    const problem = this.#topicProblem(name) ?? (await this.#retry(() => this.#createIfMissing(name)));
    if (this.#isClosed) return;
    if (problem) return this.#report(all, name, problem);

    const { maxMessageBytes, segmentBytes } = resolveTopicConfig(
      config,
      image.configs(ResourceType.TOPIC, name),
    );
    const maxBytes = Math.min(maxMessageBytes, segmentBytes);
    const original = copiesDeadRecords ? this.#originals() : () => undefined;
    for (const { batch, covered } of letterBatches(all, original, maxBytes, () => clock.nowMs())) {
      const failure = await this.#retry(() => this.#produce(name, batch));
      if (this.#isClosed) return;
      if (failure) this.#report(covered, name, failure);
    }
  }

  #topicProblem(name: string): string | undefined {
    const { config, image } = this.#context;
    const prefix = config.get('errors.deadletterqueue.topic.name.prefix') ?? '';
    if (name === '') return 'The group no longer has errors.deadletterqueue.topic.name.';
    if (!name.startsWith(prefix))
      return `The topic's name must start with "${prefix}"; rename it, or change errors.deadletterqueue.topic.name.prefix.`;
    if (!image.topic(name))
      return config.get('errors.deadletterqueue.auto.create.topics.enable')
        ? undefined
        : `The topic does not exist; create it with ${TOPIC_SWITCH}=true.`;
    if (image.configs(ResourceType.TOPIC, name).get(TOPIC_SWITCH)?.trim().toLowerCase() !== 'true')
      return `The topic does not take dead letters; set ${TOPIC_SWITCH}=true on it.`;
    return undefined;
  }

  async #createIfMissing(name: string): Promise<number | undefined> {
    const { image, controller } = this.#context;
    if (image.topic(name)) return ErrorCode.NONE;
    const configs = [
      { name: TOPIC_SWITCH, value: 'true' },
      { name: 'message.timestamp.type', value: 'CreateTime' },
    ];
    const topics = [{ name, numPartitions: -1, replicationFactor: -1, configs }];
    const response = await controller.forward(CreateTopics, { topics }).catch(ignoreUnreachable);
    const errorCode = response?.topics[0]?.errorCode;
    return errorCode === ErrorCode.TOPIC_ALREADY_EXISTS ? ErrorCode.NONE : errorCode;
  }

  async #produce(name: string, batch: RecordBatch): Promise<number | undefined> {
    const { image, channelTo } = this.#context;
    const topic = image.topic(name);
    if (!topic) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    const index = this.#key.partition % topic.partitions.length;
    const topicData = [{ topicId: topic.id, partitionData: [{ index, records: batch.bytes }] }];
    const response = await channelTo(topic.partitions[index]!.leader)
      ?.call(Produce, { acks: -1, timeoutMs: PRODUCE_TIMEOUT_MS, topicData })
      .catch(ignoreUnreachable);
    return response?.responses[0]?.partitionResponses[0]?.errorCode;
  }

  /** `attempt` returns an error code, or undefined if no broker answered. Resolves with the reason for a failure. */
  async #retry(attempt: () => Promise<number | undefined>): Promise<string | undefined> {
    for (let count = 0; !this.#isClosed; count++) {
      const errorCode = (await attempt()) ?? ErrorCode.NETWORK_EXCEPTION;
      if (errorCode === ErrorCode.NONE) break;
      const delayMs = RETRY_DELAYS_MS[count];
      if (delayMs === undefined || !RETRIABLE.includes(errorCode) || this.#isClosed)
        return `The write failed with ${errorNameOf(errorCode)}; check the topic's settings and its leader.`;
      await new Promise<void>((resolve) => {
        const timer = this.#context.clock.after(delayMs, resolve);
        this.#endRetryWait = () => resolve(timer.cancel());
      });
    }
    return undefined;
  }

  /** Returns a lookup of the source log's records. It keeps one decoded batch, so the offsets should rise. */
  #originals(): (offset: number) => LogRecord | undefined {
    const { log } = this.#source;
    let known = { fromOffset: 0, endOffset: 0, records: new Map<number, LogRecord>() };
    return (offset) => {
      if (offset < log.startOffset) return undefined;
      if (offset >= known.fromOffset && offset < known.endOffset) return known.records.get(offset);
      try {
        const read = log.read(offset, {
          maxOffset: this.#source.highWatermark,
          maxBytes: 1,
          minOneBatch: true,
        });
        const [batch] = completeBatches(joinChunks(read ? [read.range] : []));
        const records = new Map<number, LogRecord>();
        known = { fromOffset: offset, endOffset: (batch?.lastOffset ?? Infinity) + 1, records };
        // A decompressed batch is only lent, so the keys and values are copied.
        for (const { key, value, ...record } of batch && !batch.isControl ? batch.records() : [])
          records.set(record.offset, {
            ...record,
            key: key && Buffer.from(key),
            value: value && Buffer.from(value),
          });
      } catch (error) {
        if (!(error instanceof KafkaError)) storageError(error, log.directory, this.#context.logger);
      }
      return known.records.get(offset);
    };
  }

  #report(all: readonly DeadRecords[], topic: string, problem: string): void {
    const { logger, events } = this.#context;
    const [first] = all;
    const fields = {
      group: this.#key.groupId,
      source: `${first?.topic}-${first?.partition}`,
      topic,
      problem,
    };
    logger.error(
      { ...fields, firstOffset: first?.firstOffset },
      'Archived records without their dead letters',
    );
    for (const records of all) events?.shares?.onDeadLetterFailure(records, topic, problem);
  }
}
