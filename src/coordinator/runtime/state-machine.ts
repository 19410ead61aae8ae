/** The contract between a coordinator's state machine and the `Runner` that runs it on a partition's log. */
import type { Timer } from '../../host/clock.ts';
import type { Lazy } from '../../host/lazy.ts';
import type { KafkaError } from '../../protocol/errors.ts';
import type { LogRecord } from '../../protocol/records/batch.ts';
import type { NewRecord } from '../../protocol/records/builder.ts';
import type { ProducerEpoch, TransactionEnd } from '../../protocol/records/control.ts';

/**
 * A state machine's answer to a request or a timer: the records to write, and the reply. Kafka calls this a
 * CoordinatorResult.
 */
export interface Decision<Record, Reply = void> {
  /** The records are appended as one batch and then applied. If the append fails, none of them is applied. */
  readonly records?: readonly Record[];
  /** If this is set, the records are written as part of this producer's transaction. */
  readonly producer?: ProducerEpoch;
  /** A commit or abort marker to write instead of records, for a transaction that has written to this partition. */
  readonly marker?: TransactionEnd;
  /** The runner sends this reply only after every record that the state machine has applied so far is committed. */
  readonly reply: Reply;
  /** How long this reply may wait for the followers. The default is the machine's `commitTimeoutMs`. */
  readonly timeoutMs?: number;
  /**
   * The runner calls this once: when the records are committed, or with the error if they were not written or
   * leadership was lost. Requests that wait in the state machine, such as a JoinGroup, are answered here. If this
   * returns a decision, the runner executes it next. A timeout is passed here only for a decision without records,
   * because written records stay applied when their reply times out.
   */
  readonly settled?: (error: KafkaError | undefined) => Decision<Record> | undefined;
}

/**
 * Holds the state of one partition of a log, like Kafka's CoordinatorShard. A state machine never awaits and does no
 * I/O.
 */
export interface StateMachine<Record> {
  /** How long a reply may wait for the followers before it fails with a timeout. */
  readonly commitTimeoutMs?: number;
  /**
   * Applies one record, like Kafka's `replay`. This is the only method that changes durable state, during a load and
   * afterwards alike. It must accept every record.
   */
  apply(record: Record, offset: number, transactionalProducerId?: bigint): void;
  /** Commits or aborts the records that were applied with this producer id. */
  endTransaction?(producerId: bigint, isCommit: boolean): void;
  /**
   * The runner calls this once the whole log has been replayed. It rebuilds the state that is not stored, such as
   * session deadlines.
   */
  loaded?(): Decision<Record> | undefined;
  /**
   * The runner calls this when it drops the state machine, even if the load has not ended. It answers waiting requests
   * and releases connections.
   */
  unloaded?(): void;
}

/**
 * A state machine's clock and timers. Timers start only once the log is loaded, and none fires after the machine is
 * dropped.
 */
export interface Scheduler<Record> {
  nowMs(): number;
  monotonicMs(): number;
  after(delayMs: number, decide: () => Decision<Record> | undefined): Timer;
}

export interface RecordFormat<Record> {
  encode(record: Record): NewRecord;
  /** Returns undefined for a record that this machine ignores. The record stays in the log. It may throw CodeNeeded. */
  decode(record: LogRecord): Record | undefined;
}

/** Says that the code for a record is not loaded yet. The partition's load waits for it, and reads the batch again. */
export class CodeNeeded extends Error {
  readonly code: Lazy<unknown>;

  constructor(code: Lazy<unknown>) {
    super('The code for a stored record is not loaded yet.');
    this.code = code;
  }
}
