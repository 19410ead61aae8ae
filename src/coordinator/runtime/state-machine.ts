import type { Timer } from '../../host/clock.ts';
import type { KafkaError } from '../../protocol/errors.ts';
import type { LogRecord } from '../../protocol/records/batch.ts';
import type { NewRecord } from '../../protocol/records/builder.ts';
import type { ProducerEpoch, TransactionEnd } from '../../protocol/records/control.ts';

/** What a machine wants done about a request or a deadline. */
export interface Decision<Record, Reply = void> {
  /** Appended as one batch and applied, or neither. */
  readonly records?: readonly Record[];
  /** The records belong to this producer's transaction. */
  readonly producer?: ProducerEpoch;
  /** In place of records: the end of a transaction that has written here. */
  readonly marker?: TransactionEnd;
  /** Held until all that the machine has seen so far is committed. */
  readonly reply: Reply;
  /** How long the reply may be held for other replicas, if not as long as the machine's others. */
  readonly timeoutMs?: number;
  /**
   * Called once, at that same moment, or with the error if the records were not written or leadership was lost.
   * Records stay applied when their reply times out, so only a decision without any hears of a timeout.
   * This is where parked calls are answered. What it returns is carried out as a further decision.
   */
  readonly settled?: (error: KafkaError | undefined) => Decision<Record> | undefined;
}

/** Owns the state of one log partition. It never awaits and does no I/O. */
export interface StateMachine<Record> {
  /** How long a reply may be held for other replicas. */
  readonly commitTimeoutMs?: number;
  /** The only writer of durable state, live and at restart alike. It refuses nothing. */
  apply(record: Record, offset: number, transactionalProducerId?: bigint): void;
  /** The marker for the records that were applied with this producer's id. */
  endTransaction?(producerId: bigint, isCommit: boolean): void;
  /** The log has been replayed: rebuild soft state, such as deadlines. */
  loaded?(): Decision<Record> | undefined;
  /** The machine is dropped: answer parked calls, and let go of connections. */
  unloaded?(): void;
}

/** A machine's way to time, and to act when no request has come. Nothing runs after the machine is dropped. */
export interface Scheduler<Record> {
  nowMs(): number;
  monotonicMs(): number;
  after(delayMs: number, decide: () => Decision<Record> | undefined): Timer;
}

export interface RecordFormat<Record> {
  encode(record: Record): NewRecord;
  /** Undefined for a record that means nothing to this machine. It stays in the log. */
  decode(record: LogRecord): Record | undefined;
}
