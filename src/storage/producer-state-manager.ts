import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { readMarker, type ProducerEpoch, type TransactionEnd } from '../protocol/records/control.ts';
import type { ProducerSnapshotEntry } from './producer-snapshot.ts';
import type { AbortedTransaction } from './transaction-index.ts';

/** An idempotent producer may have this many batches in flight, and may retry any of them. */
const NUM_BATCHES_TO_RETAIN = 5;
const SEQUENCE_COUNT = 2 ** 31;
const MAX_EPOCH = 2 ** 15 - 1;

export interface BatchMetadata {
  readonly lastSequence: number;
  readonly lastOffset: number;
  readonly offsetDelta: number;
  readonly timestamp: bigint;
}

interface ProducerStateEntry {
  epoch: number;
  /** The last batches of the current epoch, oldest first. */
  batches: BatchMetadata[];
  timestamp: bigint;
  coordinatorEpoch: number;
}

/**
 * Marks a producer whose first transactional write to this partition is being verified with the transaction coordinator
 * (KIP-890). A transaction marker removes the guard. The write is then refused, so that it cannot land after its own
 * marker and leave a hanging transaction.
 */
export interface VerificationGuard {
  epoch: number;
  /**
   * The lowest sequence number that the producer has sent during the verification. If that batch is refused, a later
   * batch in flight must not be accepted as the producer's first.
   */
  firstSequence: number;
  readonly sinceMs: number;
}

/** The writer of a batch. The batches that a coordinator writes on behalf of a producer have no sequence numbers. */
export type AppendOrigin = 'client' | 'coordinator';

/**
 * The state of the idempotent and transactional producers of one partition (KIP-98).
 *
 * For each producer id it keeps the epoch and the last five batches. A batch with an older epoch is refused, which is
 * producer fencing. A batch that repeats one of the five is a duplicate, and gets the original offsets. Any other batch
 * must have the next sequence number.
 *
 * It also keeps the first offset of each open transaction. The lowest of these is the first unstable offset, which
 * limits the last stable offset, and so what read_committed consumers can read.
 */
export class ProducerStateManager {
  readonly #byId = new Map<bigint, ProducerStateEntry>();
  /** The first offset of each open transaction, by producer id. The map's insertion order is oldest first. */
  readonly #transactionStarts = new Map<bigint, number>();
  readonly #verificationGuards = new Map<bigint, VerificationGuard>();

  constructor(entries: readonly ProducerSnapshotEntry[] = []) {
    for (const {
      producerId,
      epoch,
      coordinatorEpoch,
      lastSequence,
      lastOffset,
      offsetDelta,
      timestamp,
    } of entries) {
      const batches = lastOffset < 0 ? [] : [{ lastSequence, lastOffset, offsetDelta, timestamp }];
      this.#byId.set(producerId, { epoch, batches, timestamp, coordinatorEpoch });
    }
    for (const { producerId, transactionStart } of entries.toSorted(
      (a, b) => a.transactionStart - b.transactionStart,
    )) {
      if (transactionStart >= 0) this.#transactionStarts.set(producerId, transactionStart);
    }
  }

  /** The first offset of the oldest open transaction, or undefined if no transaction is open. */
  get firstUnstableOffset(): number | undefined {
    return this.#transactionStarts.size === 0 ? undefined : this.#transactionStarts.values().next().value;
  }

  /** The first offset of each open transaction, by producer id, oldest first. */
  get openTransactions(): ReadonlyMap<bigint, number> {
    return this.#transactionStarts;
  }

  /**
   * Returns the guard for a write that the transaction coordinator must verify, or undefined if the producer already
   * has an open transaction here. Throws `INVALID_PRODUCER_EPOCH` if the producer is fenced.
   */
  maybeStartVerification(
    producer: ProducerEpoch,
    sequence: number,
    nowMs: number,
  ): VerificationGuard | undefined {
    const { producerId, producerEpoch: epoch } = producer;
    if (this.#getUnlessFenced(producer)?.epoch === epoch && this.#transactionStarts.has(producerId))
      return undefined;
    const guard = this.#verificationGuards.get(producerId) ?? {
      epoch,
      firstSequence: sequence,
      sinceMs: nowMs,
    };
    this.#verificationGuards.set(producerId, guard);
    if (epoch > guard.epoch || (epoch === guard.epoch && sequence < guard.firstSequence))
      Object.assign(guard, { epoch, firstSequence: sequence });
    return guard;
  }

  /**
   * Whether the write may be appended: either no marker has removed its guard since `maybeStartVerification`, or
   * another request has opened the producer's transaction here.
   */
  isVerified({ producerId, producerEpoch }: ProducerEpoch, guard: VerificationGuard | undefined): boolean {
    if (guard && this.#verificationGuards.get(producerId) === guard) return true;
    return this.#transactionStarts.has(producerId) && this.#byId.get(producerId)?.epoch === producerEpoch;
  }

  /**
   * Throws if the marker comes from a fenced coordinator or a fenced producer epoch, or if it arrives after the
   * producer has begun its next transaction.
   */
  checkMarker(end: TransactionEnd): void {
    const { producerId, producerEpoch, coordinatorEpoch } = end;
    const producer = this.#getUnlessFenced(end);
    if (!producer) return;
    const isOfNextTransaction =
      end.transactionVersion >= 2 &&
      producerEpoch === producer.epoch &&
      this.#transactionStarts.has(producerId);
    if (isOfNextTransaction && producerEpoch < MAX_EPOCH) {
      const detail = `Producer ${producerId} has begun another transaction under epoch ${producerEpoch}.`;
      throw new KafkaError('INVALID_PRODUCER_EPOCH', detail);
    }
    if (coordinatorEpoch < producer.coordinatorEpoch) {
      const detail = `The marker has coordinator epoch ${coordinatorEpoch}, but an earlier marker had ${producer.coordinatorEpoch}.`;
      throw new KafkaError('TRANSACTION_COORDINATOR_FENCED', detail);
    }
  }

  /**
   * Checks the batch's producer epoch and sequence, and throws if it may not be appended. If the batch is a duplicate,
   * it returns the metadata of the original.
   */
  check(batch: RecordBatch, origin: AppendOrigin): BatchMetadata | undefined {
    const { producerId, producerEpoch, baseSequence, lastSequence, lastOffsetDelta } = batch;
    const producer = this.#getUnlessFenced(batch);
    if (origin === 'coordinator') return undefined;
    if (!producer) {
      // An unknown producer may start at any sequence, because its earlier state may have expired.
      const first = this.#verificationGuards.get(producerId)?.firstSequence ?? baseSequence;
      if (baseSequence > first) throw outOfOrder(batch, first);
      return undefined;
    }
    const batches = producerEpoch === producer.epoch ? producer.batches : [];
    for (const stored of batches) {
      if (stored.lastSequence === lastSequence && stored.offsetDelta === lastOffsetDelta) return stored;
    }
    const expected = ((batches.at(-1)?.lastSequence ?? -1) + 1) % SEQUENCE_COUNT;
    if (baseSequence !== expected && producer.epoch !== -1) throw outOfOrder(batch, expected);
    if (!batch.isTransactional && this.#transactionStarts.has(producerId)) {
      throw new KafkaError(
        'INVALID_TXN_STATE',
        `Producer ${producerId} sent a non-transactional batch while its transaction is open on this partition.`,
      );
    }
    return undefined;
  }

  /**
   * Updates the state for a batch that is in the log, and returns the transaction that the batch aborts, if any. It
   * never refuses a batch, because recovery also replays through it. It needs only the header, except for a control
   * batch.
   */
  apply(batch: RecordBatch): AbortedTransaction | undefined {
    const {
      producerId,
      lastSequence,
      lastOffset,
      lastOffsetDelta: offsetDelta,
      maxTimestamp: timestamp,
    } = batch;
    if (batch.isControl) return this.#endTransaction(batch);
    const { batches } = this.#updateEntry(batch);
    batches.push({ lastSequence, lastOffset, offsetDelta, timestamp });
    if (batches.length > NUM_BATCHES_TO_RETAIN) batches.shift();
    if (batch.isTransactional && !this.#transactionStarts.has(producerId)) {
      this.#transactionStarts.set(producerId, batch.baseOffset);
      this.#verificationGuards.delete(producerId);
    }
    return undefined;
  }

  /**
   * Whether the batch is its producer's last data batch. If the producer has none in its current epoch, a marker of
   * that epoch counts instead.
   */
  isLastBatchOfProducer(batch: RecordBatch): boolean {
    const producer = this.#byId.get(batch.producerId);
    const last = producer?.batches.at(-1);
    return last
      ? last.lastOffset === batch.lastOffset
      : batch.isControl && batch.producerEpoch === producer?.epoch;
  }

  /** Removes the producers whose last timestamp is at or before the time, unless they have an open transaction. */
  expire(timeMs: number): this {
    for (const [producerId, { timestamp }] of this.#byId) {
      if (timestamp <= timeMs && !this.#transactionStarts.has(producerId)) this.#byId.delete(producerId);
    }
    for (const [producerId, { sinceMs }] of this.#verificationGuards) {
      if (sinceMs <= timeMs) this.#verificationGuards.delete(producerId);
    }
    return this;
  }

  toEntries(): ProducerSnapshotEntry[] {
    return [...this.#byId].map(([producerId, { batches, ...producer }]) => ({
      producerId,
      ...(batches.at(-1) ?? { lastSequence: -1, lastOffset: -1, offsetDelta: 0 }),
      ...producer,
      transactionStart: this.#transactionStarts.get(producerId) ?? -1,
    }));
  }

  /**
   * Returns the producer's entry, if any. Throws if the given epoch is older, which means that the producer is fenced.
   */
  #getUnlessFenced({ producerId, producerEpoch }: ProducerEpoch): ProducerStateEntry | undefined {
    const producer = this.#byId.get(producerId);
    if (!producer || producerEpoch >= producer.epoch) return producer;
    const detail = `Producer ${producerId} sent epoch ${producerEpoch}, but is fenced by epoch ${producer.epoch}.`;
    throw new KafkaError('INVALID_PRODUCER_EPOCH', detail);
  }

  #updateEntry({
    producerId,
    producerEpoch: epoch,
    maxTimestamp: timestamp,
  }: RecordBatch): ProducerStateEntry {
    let producer = this.#byId.get(producerId);
    if (!producer) {
      producer = { epoch, batches: [], timestamp, coordinatorEpoch: -1 };
      this.#byId.set(producerId, producer);
    }
    if (producer.epoch !== epoch) producer.batches = [];
    producer.epoch = epoch;
    producer.timestamp = timestamp;
    return producer;
  }

  #endTransaction(batch: RecordBatch): AbortedTransaction | undefined {
    const marker = readMarker(batch);
    if (!marker) return undefined;
    const { producerId, lastOffset } = batch;
    this.#updateEntry(batch).coordinatorEpoch = marker.coordinatorEpoch;
    const firstOffset = this.#transactionStarts.get(producerId);
    this.#transactionStarts.delete(producerId);
    this.#verificationGuards.delete(producerId);
    if (marker.isCommit || firstOffset === undefined) return undefined;
    const lastStableOffset = this.firstUnstableOffset ?? lastOffset + 1;
    return { version: 0, producerId, firstOffset, lastOffset, lastStableOffset };
  }
}

function outOfOrder({ producerId, baseSequence }: RecordBatch, expected: number): KafkaError {
  const detail = `Producer ${producerId} sent sequence ${baseSequence}, but the next expected sequence is ${expected}.`;
  return new KafkaError('OUT_OF_ORDER_SEQUENCE_NUMBER', detail);
}
