import type { Clock, Timer } from '../host/clock.ts';
import type { PartitionState } from '../metadata/image.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { markerBatch, type TransactionEnd } from '../protocol/records/control.ts';
import type { Appended, Log } from '../storage/log.ts';
import type { Origin } from '../storage/producers.ts';
import { type FollowerFetch, Followers, type Leading } from './followers.ts';

/** In a request: the client does not know the leader's epoch. */
const ANY_EPOCH = -1;

/** For a sync that could not begin, as when no descriptor is free. */
const SYNC_RETRY_MS = 100;

interface CommitWaiter {
  readonly endOffset: number;
  readonly settle: (error: KafkaError | undefined) => void;
}

/** This node's replica of one partition: its role, its high watermark and whoever waits on them. */
export class Partition {
  readonly index: number;
  readonly log: Log;
  /** Settles once the sync that its opening called for, if any, has ended. */
  readonly opened: Promise<void>;
  /** Held by whoever changes its older segments across awaits: retention, the cleaner, or a truncation. */
  isBusy = false;
  readonly #clock: Clock;
  /** Undefined unless this node leads. */
  #leaderEpoch: number | undefined;
  /** Undefined unless this node leads, and other nodes have replicas. */
  #followers: Followers | undefined;
  /** Where the log ended when the present leader epoch began. */
  #epochStartOffset = 0;
  #highWatermark: number;
  /** `flush.messages` has asked for a sync up to here. Until that is done, only synced records count as committed. */
  #syncOffset: number;
  #flushTimer: Timer | undefined;
  #flushDueMs = 0;
  /** By rising offset. */
  readonly #commitWaiters: CommitWaiter[] = [];
  /** The last stable offset stays where it was until a marker is committed. Oldest first. */
  readonly #holds: { readonly offset: number; readonly markerOffset: number }[] = [];
  readonly #watchers = new Set<() => void>();
  /** Followers' fetches, which wait for the log's end and not for the high watermark. */
  readonly #endWatchers = new Set<() => void>();

  /** `knownCommitted` is for a partition with other replicas. Of one without, all that the log holds is committed. */
  constructor(index: number, log: Log, clock: Clock, knownCommitted = Infinity) {
    this.index = index;
    this.log = log;
    this.#clock = clock;
    // What a killed broker had appended may never have been synced, and a retry of it must not be acknowledged so.
    const promisesSyncs = Math.min(log.config.flushMessages, log.config.flushMs) < Number.MAX_SAFE_INTEGER;
    this.#syncOffset = promisesSyncs ? log.endOffset : log.recoveryPoint;
    this.#highWatermark = Math.max(log.startOffset, Math.min(knownCommitted, this.#ownOffset));
    this.opened = this.#owesSync ? this.#sync(knownCommitted) : Promise.resolve();
  }

  get isLeader(): boolean {
    return this.#leaderEpoch !== undefined;
  }

  get leaderEpoch(): number {
    return this.#leaderEpoch ?? ANY_EPOCH;
  }

  /** Records below this offset are committed. Consumers see no others. */
  get highWatermark(): number {
    return this.#highWatermark;
  }

  /** `read_committed` consumers see no records from here on, because a transaction among them is open. */
  get lastStableOffset(): number {
    const held = Math.max(this.#holds[0]?.offset ?? Infinity, this.log.startOffset);
    return Math.min(this.#highWatermark, held, this.log.firstUnstableOffset ?? Infinity);
  }

  /** Whether an append waits for the disk, as `flush.messages` can demand even under acks=1. */
  get isSyncing(): boolean {
    return this.log.recoveryPoint < this.#syncOffset;
  }

  get hasFollowers(): boolean {
    return this.#followers !== undefined;
  }

  /** A new leader's high watermark may be behind one that clients have seen, until its followers have fetched. */
  get isCatchingUp(): boolean {
    return this.#followers !== undefined && this.#highWatermark < this.#epochStartOffset;
  }

  /** Nothing is committed meanwhile. The minimum never exceeds the number of replicas. */
  get lacksReplicas(): boolean {
    const followers = this.#followers;
    if (!followers) return false;
    return followers.inSyncCount < Math.min(this.log.config.minInSyncReplicas, followers.replicaCount);
  }

  /** The lowest log start among the replicas that are up. */
  get lowWatermark(): number {
    return Math.min(this.log.startOffset, this.#followers?.lowestStartOffset ?? Infinity);
  }

  /** Call it again for each change of the partition's state. Without `shared`, this is its only replica. */
  lead(leaderEpoch: number, shared?: { state: PartitionState; leading: Leading }): void {
    const isNewEpoch = leaderEpoch !== this.#leaderEpoch;
    if (isNewEpoch) {
      this.log.beginEpoch(leaderEpoch);
      this.#leaderEpoch = leaderEpoch;
      this.#epochStartOffset = this.log.endOffset;
      if (this.#owesSync) this.#syncAfter(SYNC_RETRY_MS);
    }
    if (isNewEpoch || !shared) this.#forgetFollowers();
    const nowMs = this.#clock.monotonicMs();
    if (shared && this.#followers) this.#followers.update(shared.state, nowMs);
    else if (shared) this.#followers = new Followers(shared.leading, shared.state, nowMs);
    this.#advance();
    if (isNewEpoch) this.#notifyAll();
  }

  resign(): void {
    this.#leaderEpoch = undefined;
    this.#forgetFollowers();
    this.#flushTimer?.cancel();
    this.#flushTimer = undefined;
    this.dismissWaiters();
  }

  /** Sends those who wait here to look for the leader. */
  dismissWaiters(): void {
    this.#settleUpTo(Infinity, new KafkaError('NOT_LEADER_OR_FOLLOWER'));
    this.#notifyAll();
  }

  /** Whether that broker, in that life of its, is a follower here. */
  isFollowedBy(brokerId: number, brokerEpoch: bigint): boolean {
    return this.#followers?.has(brokerId) === true && !this.#followers.isStale(brokerId, brokerEpoch);
  }

  /** For a fetch whose log agrees with ours up to its offset. */
  noteFetch(brokerId: number, fetch: FollowerFetch): void {
    const { lowWatermark } = this;
    // Below the epoch's start there may be records that an earlier leader has committed.
    const joinOffset = Math.max(this.#highWatermark, this.#epochStartOffset);
    this.#followers?.noteFetch(brokerId, fetch, this.log.endOffset, joinOffset, this.#clock.monotonicMs());
    this.#advance();
    if (this.lowWatermark > lowWatermark) notify(this.#watchers);
  }

  reviewFollowers(): void {
    const nowMs = this.#clock.monotonicMs();
    this.#followers?.dropLaggards(this.log.endOffset, nowMs);
    this.#followers?.admitWaiting(this.log.endOffset, nowMs);
    this.#advance();
    // A follower that is gone no longer holds the low watermark back.
    notify(this.#watchers);
  }

  /** Hides the records before the offset, and tells the followers. */
  advanceStart(offset: number): void {
    this.log.advanceStart(offset);
    notify(this.#endWatchers);
  }

  /** Refuses a client whose idea of the leader is older or newer than ours. */
  checkEpoch(clientEpoch: number): void {
    if (clientEpoch === ANY_EPOCH || clientEpoch === this.#leaderEpoch) return;
    throw new KafkaError(clientEpoch < this.leaderEpoch ? 'FENCED_LEADER_EPOCH' : 'UNKNOWN_LEADER_EPOCH');
  }

  append(batch: RecordBatch, origin: Origin = 'client'): Appended {
    if (this.#leaderEpoch === undefined) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    const { log } = this;
    if (log.hasUnsyncedCut) throw log.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
    if (origin === 'coordinator' && this.lacksReplicas) throw new KafkaError('NOT_ENOUGH_REPLICAS');
    const unstableOffset = batch.isControl ? log.firstUnstableOffset : undefined;
    const appended = log.append(batch, this.#leaderEpoch, origin);
    this.#afterAppend(appended.baseOffset, unstableOffset);
    if (this.#followers) notify(this.#endWatchers);
    this.#advance();
    return appended;
  }

  /** As a follower. */
  appendCopy(batch: RecordBatch): void {
    if (this.log.hasUnsyncedCut) void this.#sync();
    const unstableOffset = batch.isControl ? this.log.firstUnstableOffset : undefined;
    this.log.appendCopy(batch);
    this.#afterAppend(batch.baseOffset, unstableOffset);
  }

  /** As a follower whose log agrees with its leader's. */
  followMarks(highWatermark: number, startOffset: number): void {
    this.#commit(Math.min(highWatermark, this.log.endOffset));
    this.log.advanceStart(Math.min(startOffset, this.#highWatermark));
  }

  /** As a follower, before a truncation. */
  distrustFrom(offset: number): void {
    this.log.distrustFrom(offset);
    this.#highWatermark = Math.max(this.log.startOffset, Math.min(this.#highWatermark, offset));
  }

  cutToward(offset: number): void {
    this.log.cutToward(offset);
    this.#afterCut();
  }

  restartAt(offset: number): void {
    this.log.restartAt(offset);
    this.#highWatermark = offset;
    this.#afterCut();
  }

  appendMarker(end: TransactionEnd): Appended {
    const { producers, config } = this.log;
    producers.checkMarker(end);
    const isLogAppendTime = config.messageTimestampType === 'LogAppendTime';
    return this.append(markerBatch(end, this.#clock.nowMs(), isLogAppendTime), 'coordinator');
  }

  /** Calls back, perhaps at once, when all below the offset is committed, or with the reason why it will not be. */
  whenCommitted(endOffset: number, settle: CommitWaiter['settle']): void {
    if (endOffset <= this.#highWatermark) return settle(undefined);
    if (this.log.failure) return settle(this.log.failure);
    const before = this.#commitWaiters.findLastIndex((waiter) => waiter.endOffset <= endOffset);
    this.#commitWaiters.splice(before + 1, 0, { endOffset, settle });
  }

  /** Settles a waiter that is still waiting, as timed out. */
  giveUp(settle: CommitWaiter['settle']): void {
    const at = this.#commitWaiters.findIndex((waiter) => waiter.settle === settle);
    if (at >= 0) this.#commitWaiters.splice(at, 1)[0]?.settle(new KafkaError('REQUEST_TIMED_OUT'));
  }

  /** The watcher is called whenever the role changes, and a watermark, or with `isFollower` the log's start or end. */
  watch(watcher: () => void, isFollower = false): void {
    (isFollower ? this.#endWatchers : this.#watchers).add(watcher);
  }

  unwatch(watcher: () => void): void {
    if (!this.#watchers.delete(watcher)) this.#endWatchers.delete(watcher);
  }

  /** What this replica's own log holds, as far as `flush.messages` lets that count. */
  get #ownOffset(): number {
    return this.isSyncing ? this.log.recoveryPoint : this.log.endOffset;
  }

  #afterAppend(baseOffset: number, unstableOffset: number | undefined): void {
    const { log } = this;
    if (unstableOffset !== undefined) this.#holds.push({ offset: unstableOffset, markerOffset: baseOffset });
    const { flushMessages, flushMs } = log.config;
    if (log.endOffset - Math.max(this.#syncOffset, log.recoveryPoint) >= flushMessages) {
      this.#syncOffset = log.endOffset;
      void this.#sync();
    } else if (flushMs < Number.MAX_SAFE_INTEGER) {
      this.#syncAfter(flushMs);
    }
  }

  #afterCut(): void {
    const { endOffset } = this.log;
    this.#highWatermark = Math.min(this.#highWatermark, endOffset);
    this.#syncOffset = Math.min(this.#syncOffset, endOffset);
    while ((this.#holds.at(-1)?.markerOffset ?? -1) >= endOffset) this.#holds.pop();
  }

  #forgetFollowers(): void {
    this.#followers?.close();
    this.#followers = undefined;
  }

  get #owesSync(): boolean {
    return this.isSyncing || this.log.hasUnsyncedCut;
  }

  #sync(knownCommitted = 0): Promise<void> {
    const { log } = this;
    const { endOffset } = log;
    return log.flush().then(() => {
      this.#commit(Math.min(knownCommitted, this.#ownOffset));
      this.#advance();
      if ((log.recoveryPoint < endOffset || log.hasUnsyncedCut) && !log.failure && this.isLeader)
        this.#syncAfter(SYNC_RETRY_MS);
    });
  }

  #syncAfter(delayMs: number): void {
    const dueMs = this.#clock.monotonicMs() + delayMs;
    if (this.#flushTimer && this.#flushDueMs <= dueMs) return;
    this.#flushTimer?.cancel();
    this.#flushDueMs = dueMs;
    this.#flushTimer = this.#clock.after(delayMs, () => {
      this.#flushTimer = undefined;
      void this.#sync();
    });
  }

  /** As the leader, commits what every replica in the ISR holds. */
  #advance(): void {
    const { endOffset, failure } = this.log;
    if (this.isLeader && !this.lacksReplicas) {
      const reached = this.#followers?.reachedOffset(endOffset, this.#clock.monotonicMs()) ?? endOffset;
      this.#commit(Math.min(reached, this.#ownOffset));
    }
    if (failure) this.#settleUpTo(Infinity, failure);
  }

  #commit(offset: number): void {
    if (offset <= this.#highWatermark) return;
    this.#highWatermark = offset;
    while (this.#holds[0] && this.#holds[0].markerOffset < offset) this.#holds.shift();
    this.#settleUpTo(offset, undefined);
    notify(this.#watchers);
  }

  #settleUpTo(endOffset: number, error: KafkaError | undefined): void {
    // One at a time, since a callback may append and wait again.
    while (this.#commitWaiters[0] && this.#commitWaiters[0].endOffset <= endOffset) {
      this.#commitWaiters.shift()?.settle(error);
    }
  }

  #notifyAll(): void {
    notify(this.#watchers);
    notify(this.#endWatchers);
  }
}

function notify(watchers: ReadonlySet<() => void>): void {
  for (const watcher of watchers) watcher();
}
