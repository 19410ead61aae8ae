import type { Clock, Timer } from '../host/clock.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { Appended, Log } from '../storage/log.ts';

/** In a request: the client does not know the leader's epoch. */
const ANY_EPOCH = -1;

/** For a sync that found no descriptor free. */
const SYNC_RETRY_MS = 100;

interface CommitWaiter {
  readonly endOffset: number;
  readonly settle: (error: KafkaError | undefined) => void;
}

/** This node's replica of one partition: its role, its high watermark and whoever waits on them. */
export class Partition {
  readonly index: number;
  readonly log: Log;
  readonly #clock: Clock;
  /** Undefined unless this node leads. */
  #leaderEpoch: number | undefined;
  #highWatermark: number;
  /** `flush.messages` has asked for a sync up to here. Until that is done, only synced records count as committed. */
  #syncOffset: number;
  #flushTimer: Timer | undefined;
  /** By rising offset. */
  readonly #commitWaiters: CommitWaiter[] = [];
  readonly #watchers = new Set<() => void>();

  constructor(index: number, log: Log, clock: Clock) {
    this.index = index;
    this.log = log;
    this.#clock = clock;
    this.#highWatermark = log.endOffset;
    this.#syncOffset = log.recoveryPoint;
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
    return Math.min(this.#highWatermark, this.log.firstUnstableOffset ?? Infinity);
  }

  /** Whether an append waits for the disk, as `flush.messages` can demand even under acks=1. */
  get isSyncing(): boolean {
    return this.log.recoveryPoint < this.#syncOffset;
  }

  lead(leaderEpoch: number): void {
    if (leaderEpoch === this.#leaderEpoch) return;
    this.log.beginEpoch(leaderEpoch);
    this.#leaderEpoch = leaderEpoch;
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

  append(batch: RecordBatch): Appended {
    if (this.#leaderEpoch === undefined) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    const { log } = this;
    const appended = log.append(batch, this.#leaderEpoch);
    const { flushMessages, flushMs } = log.config;
    if (log.endOffset - Math.max(this.#syncOffset, log.recoveryPoint) >= flushMessages) {
      this.#syncOffset = log.endOffset;
      this.#sync();
    } else if (flushMs < Number.MAX_SAFE_INTEGER) {
      this.#syncAfter(flushMs);
    }
    this.#advance();
    return appended;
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

  #sync(): void {
    const { endOffset } = this.log;
    void this.log.flush().then(() => {
      this.#advance();
      if (this.log.recoveryPoint < endOffset && !this.log.failure && this.isLeader)
        this.#syncAfter(SYNC_RETRY_MS);
    });
  }

  #syncAfter(delayMs: number): void {
    this.#flushTimer ??= this.#clock.after(delayMs, () => {
      this.#flushTimer = undefined;
      this.#sync();
    });
  }

  /** The ISR is this node alone, so what its log holds is committed, unless a sync is owed. */
  #advance(): void {
    const { endOffset, recoveryPoint, failure } = this.log;
    const committed = this.isSyncing ? recoveryPoint : endOffset;
    if (committed > this.#highWatermark) {
      this.#highWatermark = committed;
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
