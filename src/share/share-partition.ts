/**
 * One share group's progress through one partition that this broker leads, like Kafka's SharePartition (KIP-932).
 *
 *              fetch                accept
 *   AVAILABLE ------->  ACQUIRED  ---------> ACKNOWLEDGED
 *       ^                 |  |
 *       +-----------------+  +-------------> (ARCHIVING ->) ARCHIVED
 *    release, expired lock     reject, or a release at the delivery limit
 *
 * Acquisitions live only in memory. Every step out of ACQUIRED is written to the share coordinator, and its records stay
 * pending until that write ends. So a record is never redelivered, and the start offset never passes it, on the strength
 * of a change that may still fail.
 */
import type { SharePartitionKey } from '../coordinator/share/key.ts';
import type { StoredState } from '../coordinator/share/persister.ts';
import type { Timer } from '../host/clock.ts';
import type { KafkaError } from '../protocol/errors.ts';
import type { AcknowledgementBatch } from '../protocol/messages/share-fetch.ts';
import { AcknowledgeType, checkAcknowledgements } from './acknowledgements.ts';
import type { ShareContext } from './context.ts';
import type { DeadRecords } from './dead-letter-batches.ts';
import type { DeadLetterWriter } from './dead-letters.ts';
import type { ArchiveCause, ShareRecords } from './events.ts';
import { type DeliveredRange, InFlightRecords, newRun, RecordState, type Run } from './in-flight.ts';
import { type ShareSettings, shareSettings } from './settings.ts';
import { isFenced, type StateStore } from './state-store.ts';

export interface SharePartitionParts {
  readonly context: ShareContext;
  readonly key: SharePartitionKey;
  readonly topicName: string;
  readonly store: Pick<StateStore, 'write'>;
  readonly deadLetters: Pick<DeadLetterWriter, 'write'>;
  /** Called when a waiting fetch may now find records. */
  readonly onChange: () => void;
  /** Called when the coordinator has refused a write for good. The share partition must then be loaded anew. */
  readonly onFenced: () => void;
}

/** A run that is leaving the state ACQUIRED. `cause` is set if its records are given up on. */
interface Change {
  readonly run: Run;
  readonly cause: ArchiveCause | undefined;
}

export class SharePartition {
  readonly inFlight: InFlightRecords;
  readonly #parts: SharePartitionParts;
  /** The writes, and the dead letters, that have not ended. */
  readonly #work = new Set<Promise<unknown>>();
  /** It is due at or before the earliest deadline of any lock. */
  #lockTimer: { readonly timer: Timer; readonly dueMs: number } | undefined;
  #isClosed = false;

  /** `stored.startOffset` must not be -1. Dead letters that the last leader left unfinished are written again. */
  constructor(parts: SharePartitionParts, stored: Omit<StoredState, 'stateEpoch'>) {
    this.#parts = parts;
    this.inFlight = new InFlightRecords(stored.startOffset);
    for (const { firstOffset, lastOffset, deliveryState, deliveryCount } of stored.stateBatches) {
      const batch = { firstOffset: Math.max(firstOffset, this.inFlight.endOffset), lastOffset };
      const isKept = deliveryState >= RecordState.ACKNOWLEDGED && deliveryState <= RecordState.ARCHIVED;
      const state = isKept ? deliveryState : RecordState.AVAILABLE;
      if (batch.firstOffset <= lastOffset) this.inFlight.add(newRun(batch, state, deliveryCount, batch));
    }
    this.inFlight.dropCompleted();
    const { deliveryCountLimit } = this.#settings();
    this.#writeDeadLetters(
      this.inFlight.runs.map((run) => ({
        run,
        cause: run.deliveryCount >= deliveryCountLimit ? 'delivery limit' : 'rejected',
      })),
    );
  }

  /** Returns the deadline for a lock that is taken now, and makes sure that it will be enforced. */
  startLock({ lockDurationMs }: ShareSettings): number {
    const deadlineMs = this.#parts.context.clock.monotonicMs() + lockDurationMs;
    this.#expireLocksBy(deadlineMs);
    return deadlineMs;
  }

  /** Takes back the ranges that were acquired in this synchronous step, because the member will never see them. */
  undoAcquire(ranges: readonly DeliveredRange[]): void {
    for (const run of ranges.flatMap((range) => this.inFlight.overlapping(range))) {
      run.state = RecordState.AVAILABLE;
      run.deliveryCount--;
    }
  }

  /** Resolves once the acknowledgements are committed. Throws KafkaError, and then the member still has its locks. */
  async acknowledge(memberId: string, batches: readonly AcknowledgementBatch[]): Promise<void> {
    const { inFlight } = this;
    const settings = this.#settings();
    const changes: Change[] = [];
    for (const range of checkAcknowledgements(inFlight, memberId, batches, settings.allowsRenewal)) {
      for (const run of inFlight.overlapping(range)) {
        if (!run.batch) continue;
        inFlight.narrow(run, range);
        if (range.type === AcknowledgeType.RENEW) run.lockDeadlineMs = this.startLock(settings);
        else changes.push(unlock(run, range.type, settings));
      }
    }
    const error = await this.#commit(changes, settings, true);
    if (error) throw error;
  }

  /** Releases the records of a member whose share session has ended. */
  async releaseMember(memberId: string): Promise<void> {
    await this.#release(this.#lockedRuns().filter((run) => run.memberId === memberId));
  }

  /** Brings the deadline of every lock closer, and resolves once the locks that expire are released. */
  async advanceTime(ms: number): Promise<void> {
    for (const run of this.inFlight.runs) run.lockDeadlineMs -= ms;
    await this.#expireLocks();
  }

  get isIdle(): boolean {
    return this.#work.size === 0;
  }

  /** Resolves when no write is in progress, and no dead letter is left to write. */
  async whenIdle(): Promise<void> {
    while (!this.isIdle) await Promise.allSettled(this.#work);
  }

  /** Starts nothing more. What is stored is enough for the next leader, or the next load. */
  close(): void {
    this.#isClosed = true;
    this.#lockTimer?.timer.cancel();
  }

  #settings(): ShareSettings {
    return shareSettings(this.#parts.context, this.#parts.key.groupId);
  }

  #lockedRuns(): Run[] {
    return this.inFlight.runs.filter(({ state }) => state === RecordState.ACQUIRED);
  }

  #expireLocksBy(dueMs: number): void {
    if (this.#isClosed || dueMs >= (this.#lockTimer?.dueMs ?? Infinity)) return;
    const { clock, fail } = this.#parts.context;
    this.#lockTimer?.timer.cancel();
    const timer = clock.after(
      Math.ceil(dueMs - clock.monotonicMs()),
      () => void this.#expireLocks().catch(fail),
    );
    this.#lockTimer = { timer, dueMs };
  }

  async #expireLocks(): Promise<void> {
    const { clock, events } = this.#parts.context;
    this.#lockTimer?.timer.cancel();
    this.#lockTimer = undefined;
    const nowMs = clock.monotonicMs();
    const expired: Run[] = [];
    let nextDueMs = Infinity;
    for (const run of this.#lockedRuns()) {
      if (run.lockDeadlineMs <= nowMs) expired.push(run);
      else nextDueMs = Math.min(nextDueMs, run.lockDeadlineMs);
    }
    this.#expireLocksBy(nextDueMs);
    for (const run of expired) events?.shares?.onLockExpired(this.#describe(run), run.memberId);
    await this.#release(expired);
  }

  /** Nobody would repeat these releases, so they hold even if their write fails. */
  async #release(runs: readonly Run[]): Promise<void> {
    const settings = this.#settings();
    const changes = runs.map((run) => unlock(run, AcknowledgeType.RELEASE, settings));
    await this.#commit(changes, settings, false);
  }

  async #commit(
    changes: readonly Change[],
    { deadLetterTopic }: ShareSettings,
    undoesOnError: boolean,
  ): Promise<KafkaError | undefined> {
    const runs = changes.map(({ run }) => run);
    return this.#write(runs, (error) => {
      if (error && undoesOnError) {
        for (const run of runs) {
          run.state = RecordState.ACQUIRED;
          this.#expireLocksBy(run.lockDeadlineMs);
        }
        return;
      }
      for (const { run, cause } of changes)
        if (cause)
          this.#parts.context.events?.shares?.onArchived(this.#describe(run), cause, deadLetterTopic);
      this.#writeDeadLetters(changes);
    });
  }

  /** Stores the states of the runs. `onEnd` is called in the step in which they stop being pending. */
  async #write(runs: readonly Run[], onEnd?: (error?: KafkaError) => void): Promise<KafkaError | undefined> {
    if (runs.length === 0) return undefined;
    const batches = runs.map(({ firstOffset, lastOffset, state, deliveryCount }) => ({
      firstOffset,
      lastOffset,
      deliveryState: state,
      deliveryCount,
    }));
    for (const run of runs) run.isPending = true;
    const ended = this.#parts.store.write(batches, this.inFlight).then((error) => {
      if (error && isFenced(error)) this.#parts.onFenced();
      if (this.#isClosed) return error;
      for (const run of runs) run.isPending = false;
      onEnd?.(error);
      this.inFlight.dropCompleted();
      this.#parts.onChange();
      return error;
    });
    return this.#track(ended);
  }

  /**
   * ARCHIVING is stored before a letter is written, and ARCHIVED after it (KIP-1191). A crash in between repeats the
   * letter and never loses it.
   */
  #writeDeadLetters(changes: readonly Change[]): void {
    const due = changes.filter(({ run }) => run.state === RecordState.ARCHIVING);
    if (due.length === 0) return;
    const records = due.map(({ run, cause }): DeadRecords => ({ ...this.#describe(run), cause: cause! }));
    const archived = this.#parts.deadLetters.write(records).then(async () => {
      if (this.#isClosed) return;
      for (const { run } of due) run.state = RecordState.ARCHIVED;
      await this.#write(due.map(({ run }) => run));
    });
    this.#track(archived).catch(this.#parts.context.fail);
  }

  #track<Result>(work: Promise<Result>): Promise<Result> {
    this.#work.add(work);
    return work.finally(() => this.#work.delete(work));
  }

  #describe({ firstOffset, lastOffset, deliveryCount }: Run): ShareRecords {
    const { key, topicName: topic } = this.#parts;
    return { groupId: key.groupId, topic, partition: key.partition, firstOffset, lastOffset, deliveryCount };
  }
}

/** Gives an acquired run the state that an acknowledgement of this type leads to. */
function unlock(run: Run, type: number, { deliveryCountLimit, deadLetterTopic }: ShareSettings): Change {
  const isExhausted = type === AcknowledgeType.RELEASE && run.deliveryCount >= deliveryCountLimit;
  if (isExhausted || type === AcknowledgeType.REJECT) {
    run.state = deadLetterTopic === undefined ? RecordState.ARCHIVED : RecordState.ARCHIVING;
    return { run, cause: isExhausted ? 'delivery limit' : 'rejected' };
  }
  if (type === AcknowledgeType.GAP) run.state = RecordState.ARCHIVED;
  else run.state = type === AcknowledgeType.ACCEPT ? RecordState.ACKNOWLEDGED : RecordState.AVAILABLE;
  return { run, cause: undefined };
}
