import type { FileRange } from '../../host/disk.ts';
import { systemErrorCode } from '../../host/errors.ts';
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Subscription } from '../../replica/fetch-sessions.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, KafkaError, refusal } from '../../protocol/errors.ts';
import type { FetchRequest, PartitionData } from '../../protocol/messages/fetch.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Access } from '../../security/authorizer.ts';
import type { Read } from '../../storage/segments.ts';
import { accessOf } from '../access.ts';
import { onceEach } from '../once-each.ts';
import type { Context } from '../handler.ts';

export const READ_COMMITTED = 1;

export interface Slot {
  readonly subscription: Subscription;
  /** Undefined also if the client may not read it. */
  readonly topic: Topic | undefined;
  readonly isForbidden: boolean;
  answer: Init<PartitionData>;
  sentBytes: number;
  /** What the last attempt that was not refused read from, and what it found there. */
  partition: Partition | undefined;
  read: Read | undefined;
}

/** One literal, since V8 gives `{ ...marks, records }` a new shape each time, and that slows all who read it. */
function answerOf(
  { index, highWatermark, lastStableOffset, log }: Partition,
  records: FileRange[],
  abortedTransactions: Init<PartitionData>['abortedTransactions'],
): Init<PartitionData> {
  const logStartOffset = log.startOffset;
  return {
    partitionIndex: index,
    highWatermark,
    lastStableOffset,
    logStartOffset,
    abortedTransactions,
    records,
  };
}

/**
 * A follower needs ClusterAction, and a consumer Read on each topic. Every request of a session is asked anew, so the
 * session itself gives no right. The name is undefined for an unknown id.
 */
function forbiddenTo(access: Access, isFollower: boolean): (name: string | undefined) => boolean {
  if (isFollower) {
    const isBroker = access.permits('CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME);
    return () => !isBroker;
  }
  const once = onceEach<boolean>();
  return (name) => name !== undefined && !once(name, () => access.permits('READ', 'TOPIC', name));
}

/** The reading of one Fetch request, which is done again each time that it is woken. */
export class FetchRead {
  /** Those that the last attempt read. */
  partitions: Partition[] = [];
  /** In the order of the reply: as asked, but with unknown ids next to last, and other refusals last. */
  readonly slots: Slot[];
  /** The most that the client's quota lets one reply hold: Infinity without a quota, and for a follower. */
  readonly quotaBytes: number;
  /** Negative for a consumer. */
  readonly followerId: number;
  readonly #request: FetchRequest;
  readonly #context: Context;
  readonly #knownCount: number;
  #isFirstAttempt = true;

  constructor(request: FetchRequest, subscriptions: Iterable<Subscription>, context: Context) {
    this.#request = request;
    this.#context = context;
    this.followerId = Math.max(request.replicaId, request.replicaState.replicaId);
    const isFollower = this.followerId >= 0;
    this.quotaBytes = isFollower ? Infinity : context.node.throttles.maxFetchBytes(context);
    const { image } = context.node;
    const access = accessOf(context);
    const forbids = access && forbiddenTo(access, isFollower);
    // A partition that is listed twice keeps its first place and its last offset.
    const slots = new Map<object | string, Slot>();
    // Unknown topics are numbered, or each partition's key would copy a name of any length.
    const numbers = new Map<string, number>();
    const numberOf = (name: string): number => numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
    for (const subscription of subscriptions) {
      const { from, wanted } = subscription;
      const found = context.version >= 13 ? image.topicById(from.topicId) : image.topic(from.topic);
      const isForbidden = forbids !== undefined && forbids(context.version >= 13 ? found?.name : from.topic);
      const topic = isForbidden ? undefined : found;
      const key =
        topic?.partitions[wanted.partition] ?? `${wanted.partition} ${numberOf(from.topic || from.topicId)}`;
      slots.set(key, {
        subscription,
        topic,
        isForbidden,
        answer: {},
        sentBytes: 0,
        partition: undefined,
        read: undefined,
      });
    }
    const [known, unknown]: [Slot[], Slot[]] = [[], []];
    for (const [key, slot] of slots) (typeof key === 'string' ? unknown : known).push(slot);
    const hasName = ({ topic, isForbidden }: Slot): number => Number(isForbidden || topic !== undefined);
    if (context.version >= 13 && unknown.length > 1) unknown.sort((a, b) => hasName(a) - hasName(b));
    this.slots = [...known, ...unknown];
    this.#knownCount = known.length;
  }

  /** Reads every partition. True if the reply is worth sending now. */
  attempt(): boolean {
    const { config } = this.#context.node;
    const maxBytes = Math.min(this.#request.maxBytes, config.get('fetch.max.bytes'), this.quotaBytes);
    let [readBytes, availableBytes, hasNews] = [0, 0, this.#knownCount === 0];
    this.partitions = [];
    for (const [place, slot] of this.slots.entries()) {
      slot.sentBytes = 0;
      try {
        availableBytes += this.#read(slot, Math.max(0, maxBytes - readBytes), readBytes === 0);
        readBytes += slot.sentBytes;
      } catch (error) {
        slot.answer = this.#refused(slot, refusal(error), place < this.#knownCount);
        // As in Kafka, a partition that was unknown from the start does not cut the wait for the others short.
        hasNews ||= place < this.#knownCount;
      }
    }
    this.#isFirstAttempt = false;
    return hasNews || availableBytes >= Math.min(this.#request.minBytes, maxBytes);
  }

  /** An offset above all the records in the slot's answer. If the log cannot tell, its end stands in. */
  sentEndOffset({ partition, read }: Slot): number {
    try {
      return read?.endOffset() ?? 0;
    } catch (error) {
      if (systemErrorCode(error) === undefined) throw error;
      return partition?.log.endOffset ?? 0;
    }
  }

  /** Fills the slot, and gives the bytes that count towards `minBytes`. Infinity means that waiting would bring nothing. */
  #read(slot: Slot, budgetBytes: number, isFirst: boolean): number {
    const { wanted } = slot.subscription;
    const partition = this.#leaderOf(slot);
    const { log } = partition;
    const isFollower = this.followerId >= 0;
    const isCommittedOnly = !isFollower && this.#request.isolationLevel === READ_COMMITTED;
    const offset = Number(wanted.fetchOffset);
    if (offset < log.startOffset) throw new KafkaError('OFFSET_OUT_OF_RANGE');
    if (wanted.lastFetchedEpoch >= 0) {
      const end = log.epochs.endOf(wanted.lastFetchedEpoch, log.endOffset);
      if (!end) throw new KafkaError('OFFSET_OUT_OF_RANGE');
      if (end.epoch < wanted.lastFetchedEpoch || end.endOffset < offset) {
        slot.answer = { divergingEpoch: end, ...answerOf(partition, [], null) };
        return Infinity;
      }
    }
    if (offset > log.endOffset) throw new KafkaError('OFFSET_OUT_OF_RANGE');

    if (isFollower && this.#isFirstAttempt) {
      const brokerEpoch = this.#request.replicaState.replicaEpoch;
      partition.noteFetch(this.followerId, {
        brokerEpoch,
        startOffset: Number(wanted.logStartOffset),
        endOffset: offset,
      });
    }

    this.partitions.push(partition);
    const partitionMaxBytes = Math.max(0, wanted.partitionMaxBytes);
    const visibleOffset = isCommittedOnly ? partition.lastStableOffset : partition.highWatermark;
    const ceilingOffset = isFollower ? log.endOffset : visibleOffset;
    const limits = {
      ceilingOffset,
      maxBytes: Math.min(budgetBytes, partitionMaxBytes),
      atLeastOne: isFirst,
      isFollower,
    };
    const read = log.read(offset, limits, isCommittedOnly);
    slot.partition = partition;
    slot.read = read;
    slot.answer = answerOf(
      partition,
      read ? [read.range] : [],
      isCommittedOnly ? (read?.aborted ?? []) : null,
    );
    // A follower is told at once that records were deleted, since DeleteRecords waits for it.
    if (!read)
      return isFollower && !this.#isFirstAttempt && log.startOffset > wanted.logStartOffset ? Infinity : 0;
    slot.sentBytes = read.range.length;
    const countedBytes =
      read.availableBytes === Infinity ? Infinity : Math.min(read.availableBytes, partitionMaxBytes);
    return Math.max(slot.sentBytes, countedBytes);
  }

  #leaderOf({ topic, isForbidden, subscription: { wanted } }: Slot): Partition {
    const { node, version } = this.#context;
    if (isForbidden) throw new KafkaError('TOPIC_AUTHORIZATION_FAILED');
    if (!topic && version >= 13) throw new KafkaError('UNKNOWN_TOPIC_ID');
    const partition = node.replicas.leader(topic && node.image.topicById(topic.id), wanted.partition);
    if (wanted.currentLeaderEpoch >= 0) partition.checkEpoch(wanted.currentLeaderEpoch);
    if (
      this.followerId >= 0 &&
      !partition.isFollowedBy(this.followerId, this.#request.replicaState.replicaEpoch)
    ) {
      throw new KafkaError(wanted.currentLeaderEpoch < 0 ? 'NOT_LEADER_OR_FOLLOWER' : 'UNKNOWN_LEADER_EPOCH');
    }
    return partition;
  }

  #refused({ subscription: { wanted } }: Slot, error: KafkaError, wasKnown: boolean): Init<PartitionData> {
    // Clients before v6 do not know that code, and retry this one.
    const isUnknownCode = error.errorName === 'KAFKA_STORAGE_ERROR' && this.#context.version < 6;
    return {
      partitionIndex: wanted.partition,
      errorCode: isUnknownCode ? ErrorCode.NOT_LEADER_OR_FOLLOWER : error.code,
      highWatermark: -1,
      abortedTransactions: wasKnown ? null : [],
      records: [],
    };
  }
}
