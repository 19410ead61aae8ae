import type { Clock } from '../host/clock.ts';
import type { PartitionState } from '../metadata/image.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { markerBatch, type TransactionEnd } from '../protocol/records/control.ts';
import type { LogAppendInfo, UnifiedLog } from '../storage/unified-log.ts';
import type { AppendOrigin } from '../storage/producer-state-manager.ts';
import { FlushScheduler } from './flush-scheduler.ts';
import { IsrTracker, type IsrContext } from './isr-tracker.ts';
import { type CommitCallback, Purgatory } from './purgatory.ts';
import type { FetchIsolation, FollowerParams, ReadParams, ReadResult } from './read-params.ts';

const NO_LEADER_EPOCH = -1;

/**
 * This broker's replica of one partition, like Kafka's Partition. It owns the replica's role, the leader epoch, the
 * high watermark and the last stable offset, and the requests that wait for them.
 *
 *   log start offset <= last stable offset <= high watermark <= log end offset
 *
 * Every method is synchronous, so a check and the change that depends on it need no lock.
 */
export class Partition {
  readonly index: number;
  readonly log: UnifiedLog;
  /** Resolves when the flush that was needed on opening the log, if any, has ended. */
  readonly opened: Promise<void>;
  /**
   * True while retention, the log cleaner or a truncation is changing segments across awaits. Only one of the three may
   * work on the log at a time.
   */
  isBusy = false;
  readonly #clock: Clock;
  readonly #flusher: FlushScheduler;
  readonly #purgatory = new Purgatory();
  /** The leader epoch, while this broker is the leader. */
  #leaderEpoch: number | undefined;
  /** The latest leader epoch that the metadata has given this replica, in either role. */
  #knownEpoch = NO_LEADER_EPOCH;
  /** The log end offset at the moment when the current leader epoch began. */
  #leaderEpochStartOffset = 0;
  /** Defined while this broker is the leader and the partition has other replicas. */
  #isr: IsrTracker | undefined;
  #highWatermark: number;
  /** The transaction markers at or above the high watermark, oldest first. See `lastStableOffset`. */
  readonly #unreplicatedMarkers: { readonly firstUnstableOffset: number; readonly markerOffset: number }[] =
    [];

  /**
   * Pass `checkpointedHighWatermark` if the partition has other replicas. Without it, the whole log counts as
   * committed.
   */
  constructor(index: number, log: UnifiedLog, clock: Clock, checkpointedHighWatermark = Infinity) {
    this.index = index;
    this.log = log;
    this.#clock = clock;
    this.#flusher = new FlushScheduler(log, clock, {
      isLeader: () => this.isLeader,
      onFlushed: () => this.#maybeIncrementHighWatermark(),
    });
    const committedOffset = (): number =>
      Math.min(checkpointedHighWatermark, this.#flusher.committableOffset);
    this.#highWatermark = Math.max(log.startOffset, committedOffset());
    this.opened = this.#flusher.needsFlush
      ? this.#flusher.flush(() => this.#raiseHighWatermark(committedOffset()))
      : Promise.resolve();
  }

  get isLeader(): boolean {
    return this.#leaderEpoch !== undefined;
  }

  /** The current leader epoch, or -1 if this broker is not the leader. */
  get leaderEpoch(): number {
    return this.#leaderEpoch ?? NO_LEADER_EPOCH;
  }

  /** The log end offset at the moment when this replica last became the leader. */
  get leaderEpochStartOffset(): number {
    return this.#leaderEpochStartOffset;
  }

  /** Records below the high watermark are committed: every replica in the ISR has them. Consumers see no others. */
  get highWatermark(): number {
    return this.#highWatermark;
  }

  /**
   * The last stable offset (LSO, KIP-98), below which every transaction is decided. `read_committed` consumers read
   * only up to it.
   *
   * It is the first offset of the oldest open transaction, or the high watermark if that is lower. A transaction counts
   * as open until its marker is below the high watermark, because a leader change can still remove the marker before.
   */
  get lastStableOffset(): number {
    const beforeMarkers = this.#unreplicatedMarkers[0]?.firstUnstableOffset ?? Infinity;
    const { startOffset, firstUnstableOffset = Infinity } = this.log;
    return Math.min(this.#highWatermark, Math.max(beforeMarkers, startOffset), firstUnstableOffset);
  }

  /** The lowest log start offset among the live replicas. DeleteRecords waits for it (KIP-107). */
  get lowWatermark(): number {
    return Math.min(this.log.startOffset, this.#isr?.lowestStartOffset ?? Infinity);
  }

  /**
   * Whether appended records are waiting for the flush that `flush.messages` requires. Even a Produce request with
   * acks=1 waits for that flush.
   */
  get hasPendingFlush(): boolean {
    return this.#flusher.isPending;
  }

  /** The leader's record of its followers. It is undefined on a follower, and on the only replica. */
  get followers(): Pick<IsrTracker, 'isInSync' | 'followersHolding' | 'selectsReplicas'> | undefined {
    return this.#isr;
  }

  get hasFollowers(): boolean {
    return this.#isr !== undefined;
  }

  /**
   * Whether this is a new leader whose high watermark has not reached the start of its leader epoch. Until it has, the
   * high watermark may be lower than one that the previous leader reported to clients (KIP-207).
   */
  get hasStaleHighWatermark(): boolean {
    return this.#isr !== undefined && this.#highWatermark < this.#leaderEpochStartOffset;
  }

  /**
   * Whether the ISR is smaller than `min.insync.replicas`, capped at the replication factor. While it is, the high
   * watermark does not advance (KIP-966).
   */
  get isUnderMinIsr(): boolean {
    const isr = this.#isr;
    return (
      isr !== undefined && isr.inSyncCount < Math.min(this.log.config.minInSyncReplicas, isr.replicaCount)
    );
  }

  /**
   * Makes this replica the leader. Call it again whenever the partition's state changes. Omit `replicated` if this is
   * the only replica.
   */
  makeLeader(leaderEpoch: number, replicated?: { state: PartitionState; isrContext: IsrContext }): void {
    const isNewEpoch = leaderEpoch !== this.#leaderEpoch;
    this.#knownEpoch = leaderEpoch;
    if (isNewEpoch) {
      this.log.assignEpochStartOffset(leaderEpoch);
      this.#leaderEpoch = leaderEpoch;
      this.#leaderEpochStartOffset = this.log.endOffset;
      if (this.#flusher.needsFlush) this.#flusher.retrySoon();
    }
    if (isNewEpoch || !replicated) this.#stopTrackingIsr();
    const nowMs = this.#clock.monotonicMs();
    if (replicated && this.#isr) this.#isr.update(replicated.state, nowMs);
    else if (replicated) this.#isr = new IsrTracker(replicated.isrContext, replicated.state, nowMs);
    this.#maybeIncrementHighWatermark();
    if (isNewEpoch) this.#purgatory.wakeAll();
  }

  makeFollower(leaderEpoch: number): void {
    this.#knownEpoch = leaderEpoch;
    this.resign();
  }

  /** Gives up the leadership, if this replica has it. */
  resign(): void {
    this.#leaderEpoch = undefined;
    this.#stopTrackingIsr();
    this.#flusher.cancelTimer();
    this.abortDelayedOperations();
  }

  /**
   * Leader epoch fencing (KIP-320). A request names the leader epoch that its sender believes to be current, or -1 to
   * skip the check. An older epoch gets FENCED_LEADER_EPOCH, and the sender must refresh its metadata. A newer epoch
   * gets UNKNOWN_LEADER_EPOCH, because this broker's metadata is behind, and the sender retries.
   */
  checkCurrentLeaderEpoch(requestEpoch: number): void {
    if (requestEpoch === NO_LEADER_EPOCH || requestEpoch === this.#knownEpoch) return;
    throw new KafkaError(requestEpoch < this.#knownEpoch ? 'FENCED_LEADER_EPOCH' : 'UNKNOWN_LEADER_EPOCH');
  }

  /** Appends a batch as the leader. The log keeps no reference to the batch's bytes. Throws KafkaError. */
  append(batch: RecordBatch, origin: AppendOrigin = 'client'): LogAppendInfo {
    if (this.#leaderEpoch === undefined) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    const { log } = this;
    if (log.hasUnsyncedTruncation) throw log.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
    if (origin === 'coordinator' && this.isUnderMinIsr) throw new KafkaError('NOT_ENOUGH_REPLICAS');
    const firstUnstableOffset = batch.isControl ? log.firstUnstableOffset : undefined;
    const appended = log.append(batch, this.#leaderEpoch, origin);
    this.#afterAppend(appended.baseOffset, firstUnstableOffset);
    if (this.#isr) this.#purgatory.wakeFollowers();
    this.#maybeIncrementHighWatermark();
    return appended;
  }

  /** Appends a transaction's commit or abort marker as the leader. Throws KafkaError. */
  appendMarker(end: TransactionEnd): LogAppendInfo {
    const { producers, config } = this.log;
    producers.checkMarker(end);
    const isLogAppendTime = config.messageTimestampType === 'LogAppendTime';
    return this.append(markerBatch(end, this.#clock.nowMs(), isLogAppendTime), 'coordinator');
  }

  /**
   * Reads batches, like Kafka's `Partition.fetchRecords`. A follower serves them up to its own high watermark. Throws
   * KafkaError.
   *
   * If the reader's last fetched epoch shows that its log has diverged from the leader's, the result has a diverging
   * epoch and no records. Otherwise, a follower's fetch offset tells the leader how far that follower has replicated,
   * so its read can expand the ISR and advance the high watermark.
   */
  read(params: ReadParams): ReadResult {
    const { fetchOffset, isolation, follower, currentLeaderEpoch = -1, lastFetchedEpoch = -1 } = params;
    const { log } = this;
    if (currentLeaderEpoch >= 0) this.checkCurrentLeaderEpoch(currentLeaderEpoch);
    if (follower && !this.#isr?.isCurrentFollower(follower.brokerId, follower.brokerEpoch))
      throw new KafkaError(currentLeaderEpoch < 0 ? 'NOT_LEADER_OR_FOLLOWER' : 'UNKNOWN_LEADER_EPOCH');

    if (fetchOffset < log.startOffset) throw new KafkaError('OFFSET_OUT_OF_RANGE');
    if (lastFetchedEpoch >= 0) {
      const epochEnd = log.epochs.endOf(lastFetchedEpoch, log.endOffset);
      if (!epochEnd) throw new KafkaError('OFFSET_OUT_OF_RANGE');
      if (epochEnd.epoch < lastFetchedEpoch || epochEnd.endOffset < fetchOffset)
        return { records: undefined, divergingEpoch: epochEnd };
    }
    if (fetchOffset > log.endOffset) throw new KafkaError('OFFSET_OUT_OF_RANGE');

    if (follower && !follower.isRepeat) this.#updateFollowerFetchState(follower, fetchOffset);
    const limits = {
      maxOffset: this.maxReadableOffset(isolation),
      maxBytes: params.maxBytes,
      minOneBatch: params.minOneBatch,
      isFollower: follower !== undefined,
    };
    return {
      records: log.read(fetchOffset, limits, isolation === 'TXN_COMMITTED'),
      divergingEpoch: undefined,
    };
  }

  /** Returns the first offset that a reader with this isolation may not see. */
  maxReadableOffset(isolation: FetchIsolation): number {
    if (isolation === 'LOG_END') return this.log.endOffset;
    return isolation === 'TXN_COMMITTED' ? this.lastStableOffset : this.#highWatermark;
  }

  /** Raises the log start offset as the leader, and wakes the follower fetches so that they learn of it. */
  maybeIncrementLogStartOffset(offset: number): void {
    this.log.maybeIncrementLogStartOffset(offset);
    this.#purgatory.wakeFollowers();
  }

  /** Shrinks or expands the ISR if that is due. It runs on a timer, and when a broker is fenced or unfenced. */
  maybeUpdateIsr(): void {
    const nowMs = this.#clock.monotonicMs();
    this.#isr?.maybeShrinkIsr(this.log.endOffset, nowMs);
    this.#isr?.maybeExpandIsr(this.log.endOffset, nowMs);
    this.#maybeIncrementHighWatermark();
    // The low watermark ignores fenced followers, so it may have risen.
    this.#purgatory.wakeClients();
  }

  /** Appends a batch from the leader, with its offsets and leader epoch unchanged. */
  appendAsFollower(batch: RecordBatch): void {
    if (this.log.hasUnsyncedTruncation) void this.#flusher.flush();
    const firstUnstableOffset = batch.isControl ? this.log.firstUnstableOffset : undefined;
    this.log.appendAsFollower(batch);
    this.#afterAppend(batch.baseOffset, firstUnstableOffset);
  }

  /** Adopts the leader's high watermark and log start offset. The follower's log must not have diverged. */
  updateFromLeader(highWatermark: number, logStartOffset: number): void {
    this.#raiseHighWatermark(Math.min(highWatermark, this.log.endOffset));
    this.log.maybeIncrementLogStartOffset(Math.min(logStartOffset, this.#highWatermark));
  }

  /** Lowers the high watermark and the recovery point to `offset`, so that a checkpoint can precede a truncation. */
  prepareTruncation(offset: number): void {
    this.log.lowerCheckpointsTo(offset);
    this.#highWatermark = Math.max(this.log.startOffset, Math.min(this.#highWatermark, offset));
  }

  /** Truncates at most one segment of a follower's log. Repeat it until the log ends at or below `offset`. */
  truncateOneSegment(offset: number): void {
    this.log.truncateOneSegment(offset);
    this.#afterTruncation();
  }

  /** Makes a follower's log, which must be empty, start at `offset`. */
  restartAt(offset: number): void {
    this.log.startEmptyLogAt(offset);
    this.#highWatermark = offset;
    this.#afterTruncation();
  }

  /** Calls back, possibly at once, when the high watermark reaches `endOffset` or the wait fails. */
  whenCommitted(endOffset: number, callback: CommitCallback): void {
    if (endOffset <= this.#highWatermark) callback(undefined);
    else if (this.log.failure) callback(this.log.failure);
    else this.#purgatory.addWrite(endOffset, callback);
  }

  /** Fails a `whenCommitted` callback with REQUEST_TIMED_OUT, if it is still waiting. */
  expireCommitWait(callback: CommitCallback): void {
    this.#purgatory.expireWrite(callback);
  }

  /**
   * Calls `watcher` whenever the replica's role changes. A client's watcher is also called when the high or low
   * watermark moves, and a follower's watcher when the log start offset or log end offset moves.
   */
  watch(watcher: () => void, isFollower = false): void {
    this.#purgatory.watch(watcher, isFollower);
  }

  unwatch(watcher: () => void): void {
    this.#purgatory.unwatch(watcher);
  }

  /** Fails the waiting writes with NOT_LEADER_OR_FOLLOWER and wakes the waiting reads, so clients find the leader. */
  abortDelayedOperations(): void {
    this.#purgatory.failWrites(new KafkaError('NOT_LEADER_OR_FOLLOWER'));
    this.#purgatory.wakeAll();
  }

  #updateFollowerFetchState(
    { brokerId, brokerEpoch, logStartOffset }: FollowerParams,
    fetchOffset: number,
  ): void {
    const { lowWatermark } = this;
    // A follower must also reach the start of this leader epoch before it joins the ISR, because an earlier leader may
    // have committed any record below that offset.
    const joinOffset = Math.max(this.#highWatermark, this.#leaderEpochStartOffset);
    const fetch = { brokerEpoch, logStartOffset, fetchOffset };
    this.#isr?.recordFetch(brokerId, fetch, this.log.endOffset, joinOffset, this.#clock.monotonicMs());
    this.#maybeIncrementHighWatermark();
    if (this.lowWatermark > lowWatermark) this.#purgatory.wakeClients();
  }

  /**
   * Remembers a transaction marker until it is replicated, and tells the FlushScheduler about the append.
   * `firstUnstableOffset` is given only for a marker, and is the log's first unstable offset from before the append.
   */
  #afterAppend(baseOffset: number, firstUnstableOffset: number | undefined): void {
    if (firstUnstableOffset !== undefined)
      this.#unreplicatedMarkers.push({ firstUnstableOffset, markerOffset: baseOffset });
    this.#flusher.afterAppend();
  }

  #afterTruncation(): void {
    const { endOffset } = this.log;
    this.#highWatermark = Math.min(this.#highWatermark, endOffset);
    this.#flusher.afterTruncation();
    const markers = this.#unreplicatedMarkers;
    while ((markers.at(-1)?.markerOffset ?? -1) >= endOffset) markers.pop();
  }

  #stopTrackingIsr(): void {
    this.#isr?.close();
    this.#isr = undefined;
  }

  /**
   * Raises a leader's high watermark to the offset that the whole ISR has. While the ISR is below min.insync.replicas,
   * the high watermark does not advance. If the log has failed, the writes that wait for the high watermark fail too.
   */
  #maybeIncrementHighWatermark(): void {
    const { endOffset, failure } = this.log;
    if (this.isLeader && !this.isUnderMinIsr) {
      const replicatedOffset = this.#isr?.reachedOffset(endOffset, this.#clock.monotonicMs()) ?? endOffset;
      this.#raiseHighWatermark(Math.min(replicatedOffset, this.#flusher.committableOffset));
    }
    if (failure) this.#purgatory.failWrites(failure);
  }

  #raiseHighWatermark(offset: number): void {
    if (offset <= this.#highWatermark) return;
    this.#highWatermark = offset;
    const markers = this.#unreplicatedMarkers;
    while (markers[0] && markers[0].markerOffset < offset) markers.shift();
    this.#purgatory.completeWrites(offset);
    this.#purgatory.wakeClients();
    // A follower's consumers wait until it learns of the new high watermark.
    if (this.#isr?.selectsReplicas) this.#purgatory.wakeFollowers();
  }
}
