import type { Clock, Timer } from '../../host/clock.ts';
import { invariant } from '../../host/errors.ts';
import type { Lazy } from '../../host/lazy.ts';
import { Pacer } from '../../host/pacer.ts';
import { KafkaError, MalformedError, asKafkaError } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { buildBatch } from '../../protocol/records/builder.ts';
import { readMarker, type ProducerEpoch } from '../../protocol/records/control.ts';
import type { Partition } from '../../replica/partition.ts';
import { whenCommittedWithin } from '../../replica/delayed-operations.ts';
import {
  CodeNeeded,
  type Decision,
  type RecordFormat,
  type Scheduler,
  type StateMachine,
} from './state-machine.ts';

/** A timer that the state machine has asked for. `timer` stays undefined until the partition is loaded. */
interface ScheduledDecision<Record> {
  readonly delayMs: number;
  readonly decide: () => Decision<Record> | undefined;
  timer?: Timer;
}

/**
 * Runs a state machine on one partition that this node leads. Kafka's counterpart is the per-partition context of its
 * CoordinatorRuntime. The group coordinator, the transaction coordinator and the embedded controller all use this class.
 *
 * A runner first loads: `loadSlice` replays the log into the machine. After that, each request takes four steps. The
 * machine decides on records and a reply, the runner appends the records, the machine applies them, and the reply is
 * released when the high watermark has passed them.
 *
 * Nothing is ever rolled back. When leadership is lost, the machine is dropped, and the next leader replays the log.
 */
export class Runner<Record, Machine extends StateMachine<Record>> {
  readonly partition: Partition;
  readonly #format: RecordFormat<Record>;
  readonly #clock: Clock;
  readonly #machine: Machine;
  readonly #scheduled = new Set<ScheduledDecision<Record>>();
  #state: 'loading' | 'active' | 'closed' = 'loading';
  /** The offset at which the load continues to replay the log. Undefined stands for the log start offset. */
  #loadOffset: number | undefined;

  /** Pass `fromOffset` if the new machine already holds the state of all the records before that offset. */
  constructor(
    partition: Partition,
    format: RecordFormat<Record>,
    clock: Clock,
    createMachine: (scheduler: Scheduler<Record>) => Machine,
    fromOffset?: number,
  ) {
    this.partition = partition;
    this.#format = format;
    this.#clock = clock;
    this.#loadOffset = fromOffset;
    this.#machine = createMachine({
      nowMs: () => clock.nowMs(),
      monotonicMs: () => clock.monotonicMs(),
      after: (delayMs, decide) => this.#schedule({ delayMs, decide }),
    });
  }

  /**
   * True while the log is being replayed. The state machine has then applied only a part of the log, so callers must
   * neither read it nor call `run`.
   */
  get isLoading(): boolean {
    return this.#state === 'loading';
  }

  /**
   * Replays the next slice of the log, which is a limited number of records and bytes. At the end of the log it starts
   * the state machine's timers, and `isLoading` turns false. If the log cannot be read, this closes the runner and
   * throws. If a record needs code that is not loaded yet, the slice ends before its batch, and returns that code.
   */
  loadSlice(): Lazy<unknown> | undefined {
    try {
      if (!this.#replaySlice()) return undefined;
      this.#state = 'active';
      for (const scheduled of this.#scheduled) this.#startTimer(scheduled);
      this.#executeFollowUp(this.#machine.loaded?.());
      return undefined;
    } catch (error) {
      if (error instanceof CodeNeeded) return error.code;
      this.close();
      throw error;
    }
  }

  /**
   * The state machine, for reading only. It may hold changes that are not committed yet, so replies to clients must
   * come from `run`.
   */
  get machine(): Machine {
    return this.#machine;
  }

  /**
   * Executes a decision and returns its reply. The result is a promise only if the reply must wait for a commit. A
   * failed append, a loss of leadership or a timeout is a KafkaError, which is either thrown or a rejection.
   */
  run<Reply>(decide: (machine: Machine) => Decision<Record, Reply>): Reply | Promise<Reply> {
    if (this.#state === 'closed') throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    invariant(this.#state === 'active', 'a state machine decides only after its log is loaded');
    const decision = decide(this.#machine);
    const timeoutMs = this.partition.hasFollowers
      ? (decision.timeoutMs ?? this.#machine.commitTimeoutMs)
      : undefined;
    let outcome: { error: KafkaError | undefined } | undefined;
    let notify: ((error: KafkaError | undefined) => void) | undefined;
    const done = (error: KafkaError | undefined): void => {
      outcome = { error };
      notify?.(error);
    };
    const isWrite = decision.marker !== undefined || Boolean(decision.records?.length);
    this.#execute(decision, done, isWrite ? undefined : timeoutMs);
    if (outcome?.error) throw outcome.error;
    if (outcome) return decision.reply;
    return new Promise((resolve, reject) => {
      const timer =
        isWrite && timeoutMs !== undefined
          ? this.#clock.after(timeoutMs, () => reject(new KafkaError('REQUEST_TIMED_OUT')))
          : undefined;
      notify = (error) => {
        timer?.cancel();
        if (error) reject(error);
        else resolve(decision.reply);
      };
    });
  }

  close(): void {
    if (this.#state === 'closed') return;
    this.#state = 'closed';
    for (const { timer } of this.#scheduled) timer?.cancel();
    this.#scheduled.clear();
    this.#machine.unloaded?.();
  }

  /**
   * Replays a limited part of the log, called a slice, and returns true at the end of the log. A slice is measured in
   * records and bytes, and not in time, so that a simulation replays exactly. Each slice seeks by offset, because
   * compaction may replace segments between two slices. As in Kafka, `delete.retention.ms` keeps tombstones for long
   * enough that a load which has read a key also reads its deletion.
   */
  #replaySlice(): boolean {
    const { log } = this.partition;
    const pacer = new Pacer(this.#clock);
    for (const batch of log.batches(this.#loadOffset)) {
      this.#replayBatch(batch, pacer);
      this.#loadOffset = batch.lastOffset + 1;
      if (pacer.spend(batch.sizeBytes) && this.#loadOffset < log.endOffset) return false;
    }
    return true;
  }

  #replayBatch(batch: RecordBatch, pacer: Pacer): void {
    const producerId = batch.isTransactional ? batch.producerId : undefined;
    if (batch.isControl) {
      const marker = readMarker(batch);
      if (marker && producerId !== undefined) this.#machine.endTransaction?.(producerId, marker.isCommit);
      return;
    }
    // The whole batch is decoded first, so that CodeNeeded leaves none of it applied.
    const decoded = Array.from(batch.records(), (stored) => ({
      record: this.#format.decode(stored),
      offset: stored.offset,
    }));
    for (const { record, offset } of decoded) {
      if (record !== undefined) this.#machine.apply(record, offset, producerId);
      pacer.spend(0);
    }
  }

  /**
   * Appends the decision's records or marker, applies them, and calls `done` once the log up to there is committed.
   *
   * `timeoutMs` is passed only for a decision that writes nothing. Written records stay applied whatever happens to
   * their reply, so their `settled` callback must keep waiting for the commit.
   */
  #execute(
    decision: Decision<Record, unknown>,
    done?: (error: KafkaError | undefined) => void,
    timeoutMs?: number,
  ): void {
    const settle = (error: KafkaError | undefined): void => {
      this.#executeFollowUp(decision.settled?.(error));
      done?.(error);
    };
    const { records = [], producer, marker } = decision;
    let offset = 0;
    try {
      if (marker) this.partition.appendMarker(marker);
      else if (records.length > 0)
        offset = this.partition.append(this.#encode(records, producer), 'coordinator').baseOffset;
    } catch (error) {
      return settle(asKafkaError(error));
    }
    if (marker) this.#machine.endTransaction?.(marker.producerId, marker.isCommit);
    else for (const record of records) this.#machine.apply(record, offset++, producer?.producerId);
    const { endOffset } = this.partition.log;
    if (timeoutMs === undefined) this.partition.whenCommitted(endOffset, settle);
    else whenCommittedWithin(this.partition, endOffset, timeoutMs, this.#clock, settle);
  }

  #encode(records: readonly Record[], producer: ProducerEpoch | undefined): RecordBatch {
    const { maxMessageBytes } = this.partition.log.config;
    let encoded;
    let sizeBytes = 0;
    try {
      encoded = records.map((record) => {
        const stored = this.#format.encode(record);
        // Check the size record by record. Each key repeats its group id, so a small request can expand to gigabytes.
        sizeBytes += (stored.key?.length ?? 0) + (stored.value?.length ?? 0);
        if (sizeBytes > maxMessageBytes) throw new KafkaError('MESSAGE_TOO_LARGE');
        return stored;
      });
    } catch (error) {
      if (error instanceof MalformedError) throw new KafkaError('MESSAGE_TOO_LARGE', error.message);
      throw error;
    }
    const batch = buildBatch(encoded, {
      timestamp: this.#clock.nowMs(),
      producerId: producer?.producerId,
      producerEpoch: producer?.producerEpoch,
      ...(producer && { baseSequence: 0, isTransactional: true }),
    });
    if (batch.sizeBytes > maxMessageBytes) throw new KafkaError('MESSAGE_TOO_LARGE');
    return batch;
  }

  /** Executes a decision that no request waits for. */
  #executeFollowUp(decision: Decision<Record> | undefined): void {
    if (decision && this.#state === 'active') this.#execute(decision);
  }

  /**
   * A timer that is set during the load starts only after the load. Otherwise its callback would see the state of only
   * a part of the log.
   */
  #schedule(scheduled: ScheduledDecision<Record>): Timer {
    if (this.#state !== 'closed') this.#scheduled.add(scheduled);
    if (this.#state === 'active') this.#startTimer(scheduled);
    return {
      cancel: () => {
        this.#scheduled.delete(scheduled);
        scheduled.timer?.cancel();
      },
    };
  }

  #startTimer(scheduled: ScheduledDecision<Record>): void {
    scheduled.timer = this.#clock.after(scheduled.delayMs, () => {
      this.#scheduled.delete(scheduled);
      this.#executeFollowUp(scheduled.decide());
    });
  }
}
