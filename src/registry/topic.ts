/**
 * The registry's requests to the one partition of `_schemas`. They go over a Channel, so they pass a client's checks,
 * while injected faults, ACLs, quotas and the activity leave them alone.
 *
 * An append is conditional: it takes effect only if the log still ends where the writer read it. That keeps two writers
 * from giving out one id.
 *
 * - If the leader is in this process, the end offset is compared in the same synchronous step as the append.
 * - Under Kafka's controllers, other Ottla brokers may write too, and the leader may be Kafka. There the batch is the
 *   first of an idempotent producer (KIP-98) whose id follows from the expected offset. So of two writers that read the
 *   same end, the leader takes only the first, and treats the second as a duplicate or as out of order.
 */
import { createTopic } from '../admin/local/create-topic.ts';
import { alterTopicSettings, topicOverrides } from '../admin/local/settings.ts';
import { OutageError, throwOnOutage, type View } from '../cluster/view.ts';
import { UserError } from '../host/errors.ts';
import { escapeControls } from '../host/wording.ts';
import type { Topic } from '../metadata/image.ts';
import { type Channel, unreachableError } from '../network/channel.ts';
import { asKafkaError, type ErrorName, errorNameOf, KafkaError } from '../protocol/errors.ts';
import { Fetch } from '../protocol/messages/fetch.ts';
import { ListOffsets } from '../protocol/messages/list-offsets.ts';
import { Produce } from '../protocol/messages/produce.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { buildBatch, type NewRecord } from '../protocol/records/builder.ts';
import { completeBatches } from '../protocol/records/legacy.ts';
import { SCHEMAS_TOPIC } from '../protocol/topic-name.ts';
import type { Partition } from '../replica/partition.ts';
import { RegistryError } from './errors.ts';

const FETCH_BYTES = 256 * 1024;
/** A write is one batch. Compressed, the tombstones of a subject with very many versions fit in one too. */
const MAX_UNCOMPRESSED_RECORDS = 100;
const REPLICATION_TIMEOUT_MS = 10_000;
const EARLIEST_TIMESTAMP = -2n;
/** A controller counts its producer ids from 0, and so never reaches these. */
const FIRST_PRODUCER_ID = 2n ** 62n;

/** The errors after which the same request may succeed, once the metadata or the log has been read again. */
const RETRIABLE: ReadonlySet<ErrorName> = new Set<ErrorName>([
  'FENCED_LEADER_EPOCH',
  'LEADER_NOT_AVAILABLE',
  'NETWORK_EXCEPTION',
  'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
  'NOT_LEADER_OR_FOLLOWER',
  'OFFSET_NOT_AVAILABLE',
  'OUT_OF_ORDER_SEQUENCE_NUMBER',
  'REQUEST_TIMED_OUT',
  'UNKNOWN_LEADER_EPOCH',
  'UNKNOWN_TOPIC_ID',
  'UNKNOWN_TOPIC_OR_PARTITION',
]);

export const passingOutage = (reason: string): OutageError =>
  new OutageError({ reason: `topic ${SCHEMAS_TOPIC} ${reason}`, isPassing: true });

function throwStoreError(error: unknown): never {
  const { errorName, detail } = asKafkaError(error);
  if (RETRIABLE.has(errorName)) throw passingOutage(`answers ${errorName}`);
  if (errorName === 'MESSAGE_TOO_LARGE' || errorName === 'RECORD_LIST_TOO_LARGE')
    throw new RegistryError(
      'SCHEMA_TOO_LARGE',
      `The record is too large for the topic ${SCHEMAS_TOPIC}; split the schema with references, or raise the topic's max.message.bytes.`,
    );
  const cause =
    errorName === 'NOT_ENOUGH_REPLICAS'
      ? 'it has fewer in-sync replicas than min.insync.replicas; start one of its brokers'
      : escapeControls(detail ?? "the broker's log may say why").replace(/\.$/, '');
  throw new RegistryError('STORE_ERROR', `The topic ${SCHEMAS_TOPIC} answered ${errorName}: ${cause}.`);
}

function checkAnswer(errorCode: number, errorMessage?: string | null): void {
  if (errorCode) throwStoreError(new KafkaError(errorNameOf(errorCode), errorMessage ?? undefined));
}

export interface Fetched {
  readonly batches: readonly RecordBatch[];
  readonly logStartOffset: number;
  readonly highWatermark: number;
}

/** The partition's leader at one moment. Its methods throw OutageError or RegistryError. */
export class SchemasLeader {
  readonly topic: Topic;
  readonly leaderEpoch: number;
  /** The leader's replica, if it is in this process. */
  readonly replica: Partition | undefined;
  readonly #view: View;
  readonly #channel: Channel;
  readonly #isUnderQuorum: boolean;

  /** Returns undefined if the topic does not exist. */
  static find(view: View): SchemasLeader | undefined {
    const topic = view.image.topic(SCHEMAS_TOPIC);
    return topic && new SchemasLeader(view, topic);
  }

  private constructor(view: View, topic: Topic) {
    if (topic.partitions.length !== 1)
      throw new RegistryError(
        'STORE_ERROR',
        `The topic ${SCHEMAS_TOPIC} has ${topic.partitions.length} partitions, and a registry needs its records in one order; create it again with one partition.`,
      );
    const { leader, leaderEpoch } = topic.partitions[0]!;
    this.#view = view;
    this.topic = topic;
    this.leaderEpoch = leaderEpoch;
    const node = view.leaderNode(topic, 0);
    this.#isUnderQuorum = node?.config.form === 'quorum';
    const isRemote = this.#isUnderQuorum && leader >= 0 && leader !== node!.nodeId;
    if (!isRemote) throwOnOutage([view.outage(topic, 0)]);
    this.replica = isRemote ? undefined : view.partition(topic, 0);
    this.#channel = node?.channelTo(leader) ?? throwStoreError(unreachableError('There is no channel.'));
  }

  async logStartOffset(): Promise<number> {
    const partitions = [{ partitionIndex: 0, timestamp: EARLIEST_TIMESTAMP }];
    const { topics } = await this.#channel
      .call(ListOffsets, { replicaId: -1, topics: [{ name: SCHEMAS_TOPIC, partitions }] })
      .catch(throwStoreError);
    const { errorCode, offset } = topics[0]!.partitions[0]!;
    checkAnswer(errorCode);
    return Number(offset);
  }

  /** Resolves to undefined if the log does not hold this offset. */
  async fetch(offset: number): Promise<Fetched | undefined> {
    const partitions = [
      {
        partition: 0,
        currentLeaderEpoch: this.leaderEpoch,
        fetchOffset: BigInt(offset),
        partitionMaxBytes: FETCH_BYTES,
      },
    ];
    const topics = [{ topic: SCHEMAS_TOPIC, topicId: this.topic.id, partitions }];
    const response = await this.#channel.call(Fetch, { topics }).catch(throwStoreError);
    checkAnswer(response.errorCode);
    const { errorCode, records, logStartOffset, highWatermark } = response.responses[0]!.partitions[0]!;
    if (errorNameOf(errorCode) === 'OFFSET_OUT_OF_RANGE') return undefined;
    checkAnswer(errorCode);
    return {
      batches: completeBatches(records),
      logStartOffset: Number(logStartOffset),
      highWatermark: Number(highWatermark),
    };
  }

  /** Appends one batch if the log ends at `endOffset`. Only a read of the log tells for certain whether it is there. */
  async append(records: readonly NewRecord[], endOffset: number): Promise<void> {
    if (this.replica) {
      throwOnOutage([this.#view.writeOutage(this.topic, 0)]);
      if (this.replica.isUnderMinIsr) throwStoreError(new KafkaError('NOT_ENOUGH_REPLICAS'));
      if (this.replica.log.endOffset !== endOffset) throw passingOutage('has records that are not read yet');
    }
    const producer = { producerId: FIRST_PRODUCER_ID + BigInt(endOffset), producerEpoch: 0, baseSequence: 0 };
    const timestamp = this.#view.leaderNode(this.topic, 0)!.clock.nowMs();
    const compression = records.length > MAX_UNCOMPRESSED_RECORDS ? 'gzip' : 'none';
    const { bytes } = buildBatch(records, { timestamp, compression, ...(this.#isUnderQuorum && producer) });
    const partitionData = [{ index: 0, records: bytes }];
    const topicData = [{ name: SCHEMAS_TOPIC, topicId: this.topic.id, partitionData }];
    const { responses } = await this.#channel
      .call(Produce, { acks: -1, timeoutMs: REPLICATION_TIMEOUT_MS, topicData })
      .catch(throwStoreError);
    const { errorCode, errorMessage } = responses[0]!.partitionResponses[0]!;
    checkAnswer(errorCode, errorMessage);
  }
}

/**
 * Makes sure that the topic exists and is compacted, and returns whether it had to change anything. A topic that a
 * client has auto-created has the policy `delete`, under which retention would remove the schemas.
 */
export async function prepareTopic(view: View): Promise<boolean> {
  const config = { 'cleanup.policy': 'compact' };
  const exists = view.image.topic(SCHEMAS_TOPIC) !== undefined;
  if (exists && topicOverrides(view, SCHEMAS_TOPIC)['cleanup.policy'] === 'compact') return false;
  try {
    if (exists) await alterTopicSettings(view, SCHEMAS_TOPIC, config);
    else await createTopic(view, { name: SCHEMAS_TOPIC, partitions: 1, config });
  } catch (error) {
    if (!(error instanceof UserError)) throwStoreError(error);
    if (error.code !== 'OTTLA_TOPIC_EXISTS')
      throw new RegistryError('STORE_ERROR', error.message, { cause: error });
  }
  return true;
}
