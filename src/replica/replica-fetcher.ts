import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock, Timer } from '../host/clock.ts';
import type { Channel } from '../network/channel.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { errorNameOf, KafkaError, asKafkaError } from '../protocol/errors.ts';
import {
  Fetch,
  type PartitionData,
  type FetchRequest,
  type FetchResponse,
} from '../protocol/messages/fetch.ts';
import { ListOffsets } from '../protocol/messages/list-offsets.ts';
import {
  type FollowedPartition,
  lastFetchedEpoch,
  type RepairContext,
  processPartitionData,
} from './follower-log.ts';
import { closingFields, FollowerSession, type WantedPartition } from './follower-session.ts';
import type { Partition } from './partition.ts';
import type { ReplicationQuota } from './replication-quota.ts';

/** A leader often learns of its role just after its followers do, so the first retries come quickly. */
const FIRST_BACKOFF_MS = 5;
/** How often a fetcher whose partitions are all throttled checks the quota again. */
const THROTTLE_CHECK_MS = 100;
/** The timestamps with which ListOffsets asks for the log end offset and the log start offset. */
const [LATEST, EARLIEST] = [-1, -2];
const SESSION_ERRORS = new Set(['FETCH_SESSION_ID_NOT_FOUND', 'INVALID_FETCH_SESSION_EPOCH']);

export interface FetcherContext extends Omit<RepairContext, 'fetchLeaderOffsets'> {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly fail: (error: unknown) => void;
  brokerEpoch(): bigint;
  channelTo(nodeId: number): Channel | undefined;
}

interface PartitionFetchState extends FollowedPartition {
  /**
   * The time at which the partition may be fetched again, on the monotonic clock. It is Infinity while the log is being
   * truncated, restarted at another offset, or flushed.
   */
  readyAtMs: number;
  backoffMs: number;
  /** False once a response has left this replica below the leader's high watermark. Only then can it be throttled. */
  isInSync: boolean;
}

/**
 * Replicates all the partitions that this broker follows from one leader, like Kafka's ReplicaFetcherThread.
 *
 * The fetcher sends one Fetch request, applies the response (see follower-log.ts), and sends the next. A partition that
 * fails is left out of the requests for a time, which doubles up to `replica.fetch.backoff.ms`. A throttled one is left
 * out while the follower's quota is exceeded.
 */
export class ReplicaFetcher {
  readonly #leaderId: number;
  readonly #context: FetcherContext;
  readonly #repairContext: RepairContext;
  readonly #quota: ReplicationQuota;
  readonly #session = new FollowerSession();
  /** The partitions, in the order of the next request. A partition that got records moves to the end, for fairness. */
  readonly #states = new Map<Partition, PartitionFetchState>();
  readonly #repairs = new Set<Promise<void>>();
  /** The number of the latest fetch. Responses to earlier fetches are ignored. */
  #fetchNumber = 0;
  #timer: Timer | undefined;

  constructor(leaderId: number, context: FetcherContext, quota: ReplicationQuota) {
    this.#quota = quota;
    this.#leaderId = leaderId;
    this.#context = context;
    const { logger } = context;
    this.#repairContext = {
      logger,
      checkpoint: () => context.checkpoint(),
      fetchLeaderOffsets: async (followed) => ({
        startOffset: await this.#fetchLeaderOffset(followed, EARLIEST),
        endOffset: await this.#fetchLeaderOffset(followed, LATEST),
      }),
    };
  }

  follow(partition: Partition, topic: string, topicId: string, leaderEpoch: number): void {
    if (this.#states.get(partition)?.leaderEpoch === leaderEpoch) return;
    this.unfollow(partition);
    const followed = { partition, topic, topicId, leaderEpoch, isCurrent: true };
    this.#states.set(partition, { ...followed, readyAtMs: 0, backoffMs: 0, isInSync: true });
    this.#session.reset();
    this.#fetchAfter(0);
  }

  unfollow(partition: Partition): void {
    const state = this.#states.get(partition);
    if (state) state.isCurrent = false;
    this.#states.delete(partition);
  }

  /** Ends the backoff of all partitions. Call it when the leader may have become reachable again. */
  retryNow(): void {
    const waiting = [...this.#states.values()].filter(
      ({ readyAtMs, backoffMs }) => backoffMs > 0 && readyAtMs < Infinity,
    );
    for (const state of waiting) state.readyAtMs = state.backoffMs = 0;
    if (waiting.length > 0) this.#fetchAfter(0);
  }

  /** Stops fetching, and resolves when every truncation, log restart or flush that the fetcher started has ended. */
  async close(): Promise<void> {
    for (const partition of this.#states.keys()) this.unfollow(partition);
    this.#fetchNumber++;
    this.#timer?.cancel();
    await Promise.all(this.#repairs);
  }

  /** Schedules the next fetch. If an earlier fetch is still waiting at the leader by then, its response is ignored. */
  #fetchAfter(delayMs: number): void {
    this.#timer?.cancel();
    this.#timer = this.#context.clock.after(delayMs, () => this.#fetch());
  }

  #fetch(): void {
    const { clock, fail } = this.#context;
    const fetchNumber = ++this.#fetchNumber;
    const nowMs = clock.monotonicMs();
    const ready: PartitionFetchState[] = [];
    let nextMs = Infinity;
    let hasThrottled = false;
    for (const state of this.#states.values()) {
      if (state.readyAtMs > nowMs) nextMs = Math.min(nextMs, state.readyAtMs);
      else if (this.#shouldThrottle(state)) hasThrottled = true;
      else ready.push(state);
    }
    if (hasThrottled && ready.length === 0) nextMs = Math.min(nextMs, nowMs + THROTTLE_CHECK_MS);
    this.#timer?.cancel();
    if (nextMs < Infinity) this.#fetchAfter(nextMs - nowMs);
    if (ready.length === 0 || this.#postponeForFlush(ready)) return;
    this.#call(this.#buildRequest(ready))
      .then((response) => {
        if (fetchNumber !== this.#fetchNumber) return this.#closeUnusedSession(response);
        this.#processResponse(ready, response);
        // A call to a leader in the same process resolves without a turn of the event loop. The timer forces a turn, in
        // which other connections are read. Without the timer, every single append would cause a fetch of all
        // partitions.
        this.#fetchAfter(0);
      })
      .catch(fail);
  }

  #shouldThrottle({ isInSync, topic, partition }: PartitionFetchState): boolean {
    return !isInSync && this.#quota.holdsBack(topic, partition.index);
  }

  /** Closes a session that an ignored response has opened, which would otherwise take up a slot on the leader. */
  async #closeUnusedSession(response: FetchResponse | KafkaError): Promise<void> {
    if (response instanceof KafkaError || [0, this.#session.id].includes(response.sessionId)) return;
    await this.#call({ ...this.#buildHeader(), ...closingFields(response.sessionId), maxWaitMs: 0 });
  }

  /**
   * Postpones the fetch and returns true if a partition is waiting for a flush. A fetch tells the leader that the
   * follower has every record below the fetch offset. With `flush.messages`, those records must be on disk first.
   */
  #postponeForFlush(ready: readonly PartitionFetchState[]): boolean {
    const flushing = ready.filter(({ partition }) => partition.hasPendingFlush);
    if (flushing.length === 0) return false;
    const flushed = Promise.all(flushing.map(({ partition }) => partition.log.flush()));
    for (const state of flushing) {
      const { partition } = state;
      const check = (): void => {
        if (partition.hasPendingFlush) throw partition.log.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
      };
      this.#pauseUntil(state, flushed.then(check));
    }
    return true;
  }

  #buildRequest(ready: readonly PartitionFetchState[]): Init<FetchRequest> {
    const partitionMaxBytes = this.#context.config.get('replica.fetch.max.bytes');
    const wanted = new Map<Partition, WantedPartition>();
    for (const { partition, topicId, leaderEpoch } of ready) {
      wanted.set(partition, {
        topicId,
        partition: partition.index,
        currentLeaderEpoch: leaderEpoch,
        fetchOffset: partition.log.endOffset,
        lastFetchedEpoch: lastFetchedEpoch(partition),
        logStartOffset: partition.log.startOffset,
        partitionMaxBytes,
      });
    }
    return { ...this.#buildHeader(), ...this.#session.nextRequest(wanted) };
  }

  #buildHeader(): Init<FetchRequest> {
    const { config, nodeId } = this.#context;
    return {
      replicaId: nodeId,
      replicaState: { replicaId: nodeId, replicaEpoch: this.#context.brokerEpoch() },
      maxWaitMs: config.get('replica.fetch.wait.max.ms'),
      minBytes: config.get('replica.fetch.min.bytes'),
      maxBytes: config.get('replica.fetch.response.max.bytes'),
    };
  }

  async #call(request: Init<FetchRequest>): Promise<FetchResponse | KafkaError> {
    try {
      const response = await this.#channel().call(Fetch, request);
      return response.errorCode ? new KafkaError(errorNameOf(response.errorCode)) : response;
    } catch (error) {
      return asKafkaError(error);
    }
  }

  #processResponse(ready: readonly PartitionFetchState[], response: FetchResponse | KafkaError): void {
    if (response instanceof KafkaError) {
      // The leader forgets its sessions at a restart, and may evict one. The next request opens another at once.
      if (!SESSION_ERRORS.has(response.errorName)) for (const state of ready) this.#backOff(state, response);
      return;
    }
    this.#session.advance(response.sessionId);
    const byTopic = new Map<string, PartitionFetchState[]>();
    for (const state of ready) {
      const states = byTopic.get(state.topicId) ?? [];
      byTopic.set(state.topicId, states);
      states[state.partition.index] = state;
    }
    for (const { topicId, partitions } of response.responses) {
      for (const data of partitions) {
        const state = byTopic.get(topicId)?.[data.partitionIndex];
        const isApplied = state?.isCurrent && this.#apply(state, data);
        // After an error of its own, the leader reports the partition's offsets again in any case.
        if (!isApplied && !data.errorCode) this.#session.reset();
      }
    }
  }

  /** Returns whether the log has taken the records and the leader's offsets. */
  #apply(state: PartitionFetchState, data: PartitionData): boolean {
    const { partition, topic } = state;
    if (data.records?.length) {
      this.#states.delete(partition);
      this.#states.set(partition, state);
      if (this.#quota.isThrottled(topic, partition.index)) this.#quota.record(data.records.length);
    }
    try {
      const repair = processPartitionData(state, data, this.#repairContext);
      if (repair) this.#pauseUntil(state, repair);
      else state.backoffMs = 0;
      state.isInSync = partition.log.endOffset >= data.highWatermark;
      return !repair;
    } catch (error) {
      this.#backOff(state, asKafkaError(error));
      return false;
    }
  }

  /**
   * Leaves a partition out of the fetches until `repair`, which is a truncation, a log restart or a flush, has ended.
   */
  #pauseUntil(state: PartitionFetchState, repair: Promise<void>): void {
    state.readyAtMs = Infinity;
    const ended: Promise<void> = repair
      .then(
        () => void (state.readyAtMs = 0),
        (error: unknown) => this.#backOff(state, asKafkaError(error)),
      )
      .then(() => (this.#states.size > 0 ? this.#fetchAfter(0) : undefined))
      .catch(this.#context.fail)
      .finally(() => this.#repairs.delete(ended));
    this.#repairs.add(ended);
  }

  #backOff(state: PartitionFetchState, error: KafkaError): void {
    const { config, clock, logger } = this.#context;
    const maxBackoffMs = Math.max(FIRST_BACKOFF_MS, config.get('replica.fetch.backoff.ms'));
    const previousMs = state.backoffMs;
    state.backoffMs = Math.min(maxBackoffMs, Math.max(FIRST_BACKOFF_MS, 2 * previousMs));
    state.readyAtMs = clock.monotonicMs() + state.backoffMs;
    // The warning is logged once, when the backoff first reaches its maximum.
    if (!state.isCurrent || previousMs === maxBackoffMs || state.backoffMs < maxBackoffMs) return;
    const { topic, partition } = state;
    logger.warn(
      { topic, partition: partition.index, leader: this.#leaderId, problem: error.message },
      'Cannot fetch a partition from its leader; retrying',
    );
  }

  async #fetchLeaderOffset(
    { topic, partition, leaderEpoch }: FollowedPartition,
    timestamp: number,
  ): Promise<number> {
    const partitions = [{ partitionIndex: partition.index, currentLeaderEpoch: leaderEpoch, timestamp }];
    const request = { replicaId: this.#context.nodeId, topics: [{ name: topic, partitions }] };
    const data = (await this.#channel().call(ListOffsets, request)).topics[0]?.partitions[0];
    if (!data || data.errorCode) throw new KafkaError(errorNameOf(data?.errorCode ?? -1));
    return Number(data.offset);
  }

  #channel(): Channel {
    const channel = this.#context.channelTo(this.#leaderId);
    if (channel) return channel;
    throw new KafkaError('BROKER_NOT_AVAILABLE');
  }
}
