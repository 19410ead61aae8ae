import type { Clock, Timer } from '../host/clock.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { markerBatch, type TransactionEnd } from '../protocol/records/control.ts';
import type { Appended, Log } from '../storage/log.ts';
import type { Origin } from '../storage/producers.ts';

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
  readonly #clock: Clock;
  /** Undefined unless this node leads. */
  #leaderEpoch: number | undefined;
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

  constructor(index: number, log: Log, clock: Clock) {
    this.index = index;
    this.log = log;
    this.#clock = clock;
    // What a killed broker had appended may never have been synced, and a retry of it must not be acknowledged so.
    const promisesSyncs = Math.min(log.config.flushMessages, log.config.flushMs) < Number.MAX_SAFE_INTEGER;
    this.#syncOffset = promisesSyncs ? log.endOffset : log.recoveryPoint;
    this.#highWatermark = this.isSyncing ? Math.max(log.startOffset, log.recoveryPoint) : log.endOffset;
    this.opened = this.#owesSync ? this.#sync() : Promise.resolve();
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

  lead(leaderEpoch: number): void {
    if (leaderEpoch === this.#leaderEpoch) return;
    this.log.beginEpoch(leaderEpoch);
    this.#leaderEpoch = leaderEpoch;
    if (this.#owesSync) this.#syncAfter(SYNC_RETRY_MS);
    this.#notifyWatchers();
  }

  resign(): void {
    this.#leaderEpoch = undefined;
    this.#flushTimer?.cancel();
    this.#flushTimer = undefined;
    this.#settleUpTo(Infinity, new KafkaError('NOT_LEADER_OR_FOLLOWER'));
    this.#notifyWatchers();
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
    const unstableOffset = batch.isControl ? log.firstUnstableOffset : undefined;
    const appended = log.append(batch, this.#leaderEpoch, origin);
    if (unstableOffset !== undefined)
      this.#holds.push({ offset: unstableOffset, markerOffset: appended.baseOffset });
    const { flushMessages, flushMs } = log.config;
    if (log.endOffset - Math.max(this.#syncOffset, log.recoveryPoint) >= flushMessages) {
      this.#syncOffset = log.endOffset;
      void this.#sync();
    } else if (flushMs < Number.MAX_SAFE_INTEGER) {
      this.#syncAfter(flushMs);
    }
    this.#advance();
    return appended;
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

  /** The watcher is called whenever the high watermark or the role changes. */
  watch(watcher: () => void): void {
    this.#watchers.add(watcher);
  }

  unwatch(watcher: () => void): void {
    this.#watchers.delete(watcher);
  }

  get #owesSync(): boolean {
    return this.isSyncing || this.log.hasUnsyncedCut;
  }

  #sync(): Promise<void> {
    const { log } = this;
    const { endOffset } = log;
    return log.flush().then(() => {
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

  /** The ISR is this node alone, so what its log holds is committed, unless a sync is owed. */
  #advance(): void {
    const { endOffset, recoveryPoint, failure } = this.log;
    const committed = this.isSyncing ? recoveryPoint : endOffset;
    if (committed > this.#highWatermark) {
      this.#highWatermark = committed;
      while (this.#holds[0] && this.#holds[0].markerOffset < committed) this.#holds.shift();
      this.#settleUpTo(committed, undefined);
      this.#notifyWatchers();
    }
    if (failure) this.#settleUpTo(Infinity, failure);
  }

  #settleUpTo(endOffset: number, error: KafkaError | undefined): void {
    // One at a time, since a callback may append and wait again.
    while (this.#commitWaiters[0] && this.#commitWaiters[0].endOffset <= endOffset) {
      this.#commitWaiters.shift()?.settle(error);
    }
  }

  #notifyWatchers(): void {
    for (const watcher of this.#watchers) watcher();
  }
}
