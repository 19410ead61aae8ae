import type { FileRange } from '../../host/disk.ts';
import { systemErrorCode } from '../../host/errors.ts';
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import type { Topic } from '../../metadata/image.ts';
import type { CachedPartition } from '../../replica/fetch-sessions.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, KafkaError, asKafkaError } from '../../protocol/errors.ts';
import type { FetchPartition, FetchRequest, PartitionData } from '../../protocol/messages/fetch.ts';
import { At, readInt64 } from '../../protocol/records/layout.ts';
import type { Partition } from '../../replica/partition.ts';
import { consumerIsolation, type FetchIsolation, type FollowerParams } from '../../replica/read-params.ts';
import type { Access } from '../../security/authorizer.ts';
import type { LogRead } from '../../storage/log-segments.ts';
import { accessFor } from '../access.ts';
import { memoizeByKey } from '../memoize.ts';
import type { Context } from '../handler.ts';
import { preferredReadReplica } from './replica-selector.ts';

/** From this version on, a consumer may read from a follower (KIP-392). */
const FIRST_FOLLOWER_READ_VERSION = 11;

/** The state of one partition within one Fetch request. */
export interface FetchPartitionStatus {
  readonly subscription: CachedPartition;
  /** The topic, or undefined if it does not exist or the client may not read it. */
  readonly topic: Topic | undefined;
  readonly isForbidden: boolean;
  response: Init<PartitionData>;
  sentBytes: number;
  /** The partition and the records of the last read that had no error and no diverging epoch. */
  partition: Partition | undefined;
  records: LogRead | undefined;
  /** The high watermark that the reader knows. It is set at the first read. */
  knownHighWatermark: number | undefined;
}

/**
 * Builds a partition's response as a single object literal. With a spread, V8 would give each response a new hidden
 * class, which slows down all the code that reads them.
 */
function partitionResponse(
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
 * Returns a test for whether a topic is unauthorized. A follower needs ClusterAction, and a consumer needs Read on each
 * topic. Every request of a fetch session is authorized again. The name is undefined for an unknown topic id.
 */
function unauthorizedTopicTest(access: Access, isFollower: boolean): (name: string | undefined) => boolean {
  if (isFollower) {
    const isBroker = access.authorize('CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME);
    return () => !isBroker;
  }
  const once = memoizeByKey<boolean>();
  return (name) => name !== undefined && !once(name, () => access.authorize('READ', 'TOPIC', name));
}

/** Returns the base offset of the batch after a range, or undefined if the segment ends there or cannot be read. */
function nextBatchOffset({ source, position, length }: FileRange): number | undefined {
  const bytes = Buffer.allocUnsafe(At.length);
  try {
    return source.open().read(bytes, position + length) === bytes.length
      ? readInt64(bytes, At.baseOffset)
      : undefined;
  } catch (error) {
    if (systemErrorCode(error) === undefined) throw error;
    return undefined;
  }
}

/** Reads the partitions of one Fetch request. A delayed fetch reads them again each time that it is woken. */
export class FetchReader {
  /** The partitions that the last attempt read, which a delayed fetch waits on. */
  partitions: Partition[] = [];
  /**
   * The partitions in response order. Existing partitions come first, in request order. Those with an unknown topic id
   * follow, and then the other unknown or unauthorized ones.
   */
  readonly statuses: FetchPartitionStatus[];
  /** The largest response that the client's quota allows. It is Infinity without a quota, and for a follower. */
  readonly quotaBytes: number;
  /** The broker id of the follower, or a negative number for a consumer. */
  readonly followerId: number;
  readonly #request: FetchRequest;
  readonly #context: Context;
  readonly #isolation: FetchIsolation;
  /** How many partitions existed and were authorized when the request arrived. They come first in `statuses`. */
  readonly #knownCount: number;
  #isFirstAttempt = true;

  constructor(request: FetchRequest, subscriptions: Iterable<CachedPartition>, context: Context) {
    this.#request = request;
    this.#context = context;
    this.followerId = Math.max(request.replicaId, request.replicaState.replicaId);
    const isFollower = this.followerId >= 0;
    this.#isolation = isFollower ? 'LOG_END' : consumerIsolation(request.isolationLevel);
    this.quotaBytes = isFollower ? Infinity : context.node.quotaManager.maxFetchBytes(context);
    const { image } = context.node;
    const access = accessFor(context);
    const isUnauthorized = access && unauthorizedTopicTest(access, isFollower);
    // A partition that is listed twice keeps its first position and its last fetch offset.
    const statuses = new Map<object | string, FetchPartitionStatus>();
    // The map key of an unknown partition has a number in place of the topic name. Otherwise every such key would copy
    // a name that can be very long.
    const numbers = new Map<string, number>();
    const topicNumber = (name: string): number =>
      numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
    for (const subscription of subscriptions) {
      const { from, wanted } = subscription;
      const found = context.version >= 13 ? image.topicById(from.topicId) : image.topic(from.topic);
      const isForbidden =
        isUnauthorized !== undefined && isUnauthorized(context.version >= 13 ? found?.name : from.topic);
      const topic = isForbidden ? undefined : found;
      const key =
        topic?.partitions[wanted.partition] ??
        `${wanted.partition} ${topicNumber(from.topic || from.topicId)}`;
      statuses.set(key, {
        subscription,
        topic,
        isForbidden,
        response: {},
        sentBytes: 0,
        partition: undefined,
        records: undefined,
        knownHighWatermark: undefined,
      });
    }
    const [known, unknown]: [FetchPartitionStatus[], FetchPartitionStatus[]] = [[], []];
    for (const [key, status] of statuses) (typeof key === 'string' ? unknown : known).push(status);
    const hasName = ({ topic, isForbidden }: FetchPartitionStatus): number =>
      Number(isForbidden || topic !== undefined);
    if (context.version >= 13 && unknown.length > 1) unknown.sort((a, b) => hasName(a) - hasName(b));
    this.statuses = [...known, ...unknown];
    this.#knownCount = known.length;
  }

  /** Reads every partition, and returns true if the response should be sent now. */
  attempt(): boolean {
    const { config } = this.#context.node;
    const maxBytes = Math.min(this.#request.maxBytes, config.get('fetch.max.bytes'), this.quotaBytes);
    let [readBytes, availableBytes, mustRespond] = [0, 0, this.#knownCount === 0];
    this.partitions = [];
    for (const [position, status] of this.statuses.entries()) {
      status.sentBytes = 0;
      try {
        availableBytes += this.#read(status, Math.max(0, maxBytes - readBytes), readBytes === 0);
        readBytes += status.sentBytes;
      } catch (error) {
        status.response = this.#errorResponse(status, asKafkaError(error), position < this.#knownCount);
        // As in Kafka, a partition that was unknown from the start does not end the wait for the others.
        mustRespond ||= position < this.#knownCount;
      }
    }
    this.#isFirstAttempt = false;
    return mustRespond || availableBytes >= Math.min(this.#request.minBytes, maxBytes);
  }

  /** Returns an offset above all records in a partition's response. After a disk error, it uses the log end offset. */
  sentEndOffset({ partition, records }: FetchPartitionStatus): number {
    try {
      return records?.endOffset() ?? 0;
    } catch (error) {
      if (systemErrorCode(error) === undefined) throw error;
      return partition?.log.endOffset ?? 0;
    }
  }

  /** Returns the number of offsets from the fetch offset to the end of a partition's records in the response. */
  sentOffsetCount(status: FetchPartitionStatus): number {
    const { records, subscription } = status;
    const isCutShort = records !== undefined && records.range.length < records.availableBytes;
    const endOffset = (isCutShort ? nextBatchOffset(records.range) : undefined) ?? this.sentEndOffset(status);
    return Math.max(0, endOffset - Number(subscription.wanted.fetchOffset));
  }

  /**
   * Reads one partition into its status, and returns the bytes that count towards `minBytes`. Infinity means that the
   * fetch must not wait. Throws KafkaError.
   */
  #read(status: FetchPartitionStatus, remainingBytes: number, minOneBatch: boolean): number {
    const { wanted } = status.subscription;
    const partition = this.#partitionOf(status);
    const { rackId } = this.#request;
    if (rackId && this.followerId < 0 && this.#isFirstAttempt) {
      const replicaId = preferredReadReplica(partition, rackId, Number(wanted.fetchOffset), this.#context);
      if (replicaId !== undefined) {
        status.response = { preferredReadReplica: replicaId, ...partitionResponse(partition, [], null) };
        return Infinity;
      }
    }
    status.knownHighWatermark ??= this.#knownHighWatermark(status, partition);
    const partitionMaxBytes = Math.max(0, wanted.partitionMaxBytes);
    const follower = this.#followerParams(wanted);
    const { records: found, divergingEpoch } = partition.read({
      fetchOffset: Number(wanted.fetchOffset),
      isolation: this.#isolation,
      maxBytes: Math.min(remainingBytes, partitionMaxBytes),
      minOneBatch,
      currentLeaderEpoch: wanted.currentLeaderEpoch,
      lastFetchedEpoch: wanted.lastFetchedEpoch,
      follower,
    });
    if (divergingEpoch) {
      status.response = { divergingEpoch, ...partitionResponse(partition, [], null) };
      return Infinity;
    }

    const records = found && follower && this.#shouldThrottle(status, partition) ? undefined : found;
    this.partitions.push(partition);
    status.partition = partition;
    status.records = records;
    const abortedTransactions = this.#isolation === 'TXN_COMMITTED' ? (records?.aborted ?? []) : null;
    status.response = partitionResponse(partition, records ? [records.range] : [], abortedTransactions);
    // If the log start offset has risen, a follower's delayed fetch completes at once. DeleteRecords is waiting for the
    // follower to adopt the new offset. A follower that was away gets it at once too, because this fetch may admit it
    // to the ISR, and as the next leader it would bring the deleted records back.
    if (!records) {
      if (
        follower &&
        partition.followers?.selectsReplicas &&
        partition.highWatermark > status.knownHighWatermark
      )
        return Infinity;
      const knownStart =
        follower && (follower.isRepeat || follower.logStartOffset >= 0) ? follower.logStartOffset : Infinity;
      return partition.log.startOffset > knownStart ? Infinity : 0;
    }
    status.sentBytes = records.range.length;
    const countedBytes =
      records.availableBytes === Infinity ? Infinity : Math.min(records.availableBytes, partitionMaxBytes);
    return Math.max(status.sentBytes, countedBytes);
  }

  /**
   * Returns the high watermark that a follower was last told. If consumers read from followers, a higher one completes
   * the follower's fetch at once. Without a fetch session, it is taken to be the one from before this fetch.
   */
  #knownHighWatermark({ subscription }: FetchPartitionStatus, partition: Partition): number {
    return subscription.highWatermark >= 0 ? subscription.highWatermark : partition.highWatermark;
  }

  #shouldThrottle({ topic }: FetchPartitionStatus, { index, followers }: Partition): boolean {
    const quota = this.#context.node.replicas.quotas.leader;
    return !followers?.isInSync(this.followerId) && quota.holdsBack(topic!.name, index);
  }

  #partitionOf({ topic, isForbidden, subscription: { wanted } }: FetchPartitionStatus): Partition {
    const { node, version } = this.#context;
    if (isForbidden) throw new KafkaError('TOPIC_AUTHORIZATION_FAILED');
    if (!topic && version >= 13) throw new KafkaError('UNKNOWN_TOPIC_ID');
    // The topic is looked up again, because it may have been deleted while the fetch waited.
    const partition = node.replicas.replica(topic && node.image.topicById(topic.id), wanted.partition);
    if (wanted.currentLeaderEpoch >= 0) partition.checkCurrentLeaderEpoch(wanted.currentLeaderEpoch);
    if (partition.isLeader || (this.followerId < 0 && version >= FIRST_FOLLOWER_READ_VERSION))
      return partition;
    throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
  }

  #followerParams({ logStartOffset }: FetchPartition): FollowerParams | undefined {
    if (this.followerId < 0) return undefined;
    return {
      brokerId: this.followerId,
      brokerEpoch: this.#request.replicaState.replicaEpoch,
      logStartOffset: Number(logStartOffset),
      isRepeat: !this.#isFirstAttempt,
    };
  }

  #errorResponse(
    { subscription: { wanted } }: FetchPartitionStatus,
    error: KafkaError,
    wasKnown: boolean,
  ): Init<PartitionData> {
    // Clients before v6 do not know KAFKA_STORAGE_ERROR, but they retry NOT_LEADER_OR_FOLLOWER.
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
