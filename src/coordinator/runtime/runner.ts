import type { Clock, Timer } from '../../host/clock.ts';
import { KafkaError, MalformedError, refusal } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { buildBatch } from '../../protocol/records/builder.ts';
import { markerIn, type ProducerEpoch } from '../../protocol/records/control.ts';
import type { Partition } from '../../replica/partition.ts';
import { whenCommittedWithin } from '../../replica/waiting.ts';
import type { Decision, RecordFormat, Scheduler, StateMachine } from './state-machine.ts';

/**
 * Runs a state machine on a partition that this node leads: decide, append, apply, reply on commit.
 * Nothing is ever rolled back. When leadership goes, the machine is dropped, and the next leader replays the log.
 */
export class Runner<Record, Machine extends StateMachine<Record>> {
  readonly partition: Partition;
  readonly #format: RecordFormat<Record>;
  readonly #clock: Clock;
  readonly #machine: Machine;
  readonly #timers = new Set<Timer>();
  #isClosed = false;

  /**
   * Replays the partition's log into a new machine, from `fromOffset` if the machine comes with what lies before.
   * If the log cannot be read, this throws and leaves nothing running.
   */
  constructor(
    partition: Partition,
    format: RecordFormat<Record>,
    clock: Clock,
    makeMachine: (scheduler: Scheduler<Record>) => Machine,
    fromOffset?: number,
  ) {
    this.partition = partition;
    this.#format = format;
    this.#clock = clock;
    this.#machine = makeMachine({
      nowMs: () => clock.nowMs(),
      monotonicMs: () => clock.monotonicMs(),
      after: (delayMs, decide) => this.#after(delayMs, decide),
    });
    try {
      for (const batch of partition.log.batches(fromOffset)) this.#replay(batch);
      this.#follow(this.#machine.loaded?.());
    } catch (error) {
      // The machine has seen only a part of the log, and its timers would write decisions that rest on that part.
      this.close();
      throw error;
    }
  }

  /** For reading. It may hold changes that are not committed yet, so a client's reply comes from `run`. */
  get machine(): Machine {
    return this.#machine;
  }

  /**
   * Carries out a decision, and gives its reply: at once, if nothing is left to commit.
   * A failed append, lost leadership or a timeout is a `KafkaError`, thrown or as a rejection.
   */
  run<Reply>(decide: (machine: Machine) => Decision<Record, Reply>): Reply | Promise<Reply> {
    if (this.#isClosed) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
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
    this.#carryOut(decision, done, isWrite ? undefined : timeoutMs);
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
    this.#isClosed = true;
    for (const timer of this.#timers) timer.cancel();
    this.#timers.clear();
    this.#machine.unloaded?.();
  }

  #replay(batch: RecordBatch): void {
    const producerId = batch.isTransactional ? batch.producerId : undefined;
    if (batch.isControl) {
      const marker = markerIn(batch);
      if (marker && producerId !== undefined) this.#machine.endTransaction?.(producerId, marker.isCommit);
      return;
    }
    for (const stored of batch.records()) {
      const record = this.#format.decode(stored);
      if (record !== undefined) this.#machine.apply(record, stored.offset, producerId);
    }
  }

  #carryOut(
    decision: Decision<Record, unknown>,
    done?: (error: KafkaError | undefined) => void,
    timeoutMs?: number,
  ): void {
    const settle = (error: KafkaError | undefined): void => {
      this.#follow(decision.settled?.(error));
      done?.(error);
    };
    const { records = [], producer, marker } = decision;
    let offset = 0;
    try {
      if (marker) this.partition.appendMarker(marker);
      else if (records.length > 0)
        offset = this.partition.append(this.#encode(records, producer), 'coordinator').baseOffset;
    } catch (error) {
      return settle(refusal(error));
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
        // Each key repeats its group's id, so a small request can ask for gigabytes.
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

  #follow(decision: Decision<Record> | undefined): void {
    if (decision && !this.#isClosed) this.#carryOut(decision);
  }

  #after(delayMs: number, decide: () => Decision<Record> | undefined): Timer {
    if (this.#isClosed) return { cancel: () => {} };
    const timer = this.#clock.after(delayMs, () => {
      this.#timers.delete(timer);
      this.#follow(decide());
    });
    this.#timers.add(timer);
    return {
      cancel: () => {
        this.#timers.delete(timer);
        timer.cancel();
      },
    };
  }
}
