import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { markerIn, type ProducerEpoch, type TransactionEnd } from '../protocol/records/control.ts';
import type { ProducerEntry } from './producer-snapshot.ts';
import type { AbortedTransaction } from './transaction-index.ts';

/** A client may have this many batches in flight, and may send any of them again. */
const REMEMBERED_BATCHES = 5;
const SEQUENCE_COUNT = 2 ** 31;
const MAX_EPOCH = 2 ** 15 - 1;

export interface StoredBatch {
  readonly lastSequence: number;
  readonly lastOffset: number;
  readonly offsetDelta: number;
  readonly timestamp: bigint;
}

interface Producer {
  epoch: number;
  /** Of this epoch, oldest first. */
  batches: StoredBatch[];
  timestamp: bigint;
  coordinatorEpoch: number;
}

/** A producer that is asking its coordinator whether it may begin a transaction here. A marker voids the answer. */
export interface Applicant {
  epoch: number;
  /** If its first batch is turned away, the ones in flight behind it must not pass for the first. */
  firstSequence: number;
  readonly sinceMs: number;
}

/** Batches that a coordinator writes for a producer have no sequence. */
export type Origin = 'client' | 'coordinator';

/** The epochs and sequences that make a partition's producers idempotent, and their open transactions. */
export class Producers {
  readonly #byId = new Map<bigint, Producer>();
  /** The first offset of each open transaction, oldest first. */
  readonly #transactionStarts = new Map<bigint, number>();
  readonly #applicants = new Map<bigint, Applicant>();

  constructor(entries: readonly ProducerEntry[] = []) {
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

  /** Where the oldest open transaction begins. */
  get firstUnstableOffset(): number | undefined {
    return this.#transactionStarts.size === 0 ? undefined : this.#transactionStarts.values().next().value;
  }

  /** Undefined if the producer has a transaction open here already. Throws if it is fenced. */
  admit(producer: ProducerEpoch, sequence: number, nowMs: number): Applicant | undefined {
    const { producerId, producerEpoch: epoch } = producer;
    if (this.#unfenced(producer)?.epoch === epoch && this.#transactionStarts.has(producerId))
      return undefined;
    const applicant = this.#applicants.get(producerId) ?? { epoch, firstSequence: sequence, sinceMs: nowMs };
    this.#applicants.set(producerId, applicant);
    if (epoch > applicant.epoch || (epoch === applicant.epoch && sequence < applicant.firstSequence))
      Object.assign(applicant, { epoch, firstSequence: sequence });
    return applicant;
  }

  /** Whether no marker has come since `admit`, or the producer has begun its transaction by another request. */
  isAdmitted({ producerId, producerEpoch }: ProducerEpoch, applicant: Applicant | undefined): boolean {
    if (applicant && this.#applicants.get(producerId) === applicant) return true;
    return this.#transactionStarts.has(producerId) && this.#byId.get(producerId)?.epoch === producerEpoch;
  }

  /** Throws if the marker is from a coordinator that has been replaced, or is late for its transaction. */
  checkMarker(end: TransactionEnd): void {
    const { producerId, producerEpoch, coordinatorEpoch } = end;
    const producer = this.#unfenced(end);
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
      const detail = `The marker has coordinator epoch ${coordinatorEpoch}, after one with ${producer.coordinatorEpoch}.`;
      throw new KafkaError('TRANSACTION_COORDINATOR_FENCED', detail);
    }
  }

  /** Throws if the batch may not come next. Returns the stored batch that it repeats, if it is a retry. */
  check(batch: RecordBatch, origin: Origin): StoredBatch | undefined {
    const { producerId, producerEpoch, baseSequence, lastSequence, lastOffsetDelta } = batch;
    const producer = this.#unfenced(batch);
    if (origin === 'coordinator') return undefined;
    if (!producer) {
      // Its earlier batches may have expired, so an unknown producer may start anywhere.
      const first = this.#applicants.get(producerId)?.firstSequence ?? baseSequence;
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
      throw new KafkaError('INVALID_TXN_STATE', `Producer ${producerId} has a transaction open here.`);
    }
    return undefined;
  }

  /**
   * Takes in a batch that is in the log, and returns the transaction that it aborts, if any. It refuses nothing, since
   * recovery replays through it. A header is enough, except of a control batch.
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
    const { batches } = this.#seen(batch);
    batches.push({ lastSequence, lastOffset, offsetDelta, timestamp });
    if (batches.length > REMEMBERED_BATCHES) batches.shift();
    if (batch.isTransactional && !this.#transactionStarts.has(producerId)) {
      this.#transactionStarts.set(producerId, batch.baseOffset);
      this.#applicants.delete(producerId);
    }
    return undefined;
  }

  /** Whether the batch is all that shows its producer's sequence, or else its epoch. */
  isLast(batch: RecordBatch): boolean {
    const producer = this.#byId.get(batch.producerId);
    const last = producer?.batches.at(-1);
    return last
      ? last.lastOffset === batch.lastOffset
      : batch.isControl && batch.producerEpoch === producer?.epoch;
  }

  /** Forgets the producers whose last batch is dated no later than that, unless they have a transaction open. */
  expire(timeMs: number): this {
    for (const [producerId, { timestamp }] of this.#byId) {
      if (timestamp <= timeMs && !this.#transactionStarts.has(producerId)) this.#byId.delete(producerId);
    }
    for (const [producerId, { sinceMs }] of this.#applicants) {
      if (sinceMs <= timeMs) this.#applicants.delete(producerId);
    }
    return this;
  }

  toEntries(): ProducerEntry[] {
    return [...this.#byId].map(([producerId, { batches, ...producer }]) => ({
      producerId,
      ...(batches.at(-1) ?? { lastSequence: -1, lastOffset: -1, offsetDelta: 0 }),
      ...producer,
      transactionStart: this.#transactionStarts.get(producerId) ?? -1,
    }));
  }

  #unfenced({ producerId, producerEpoch }: ProducerEpoch): Producer | undefined {
    const producer = this.#byId.get(producerId);
    if (!producer || producerEpoch >= producer.epoch) return producer;
    const detail = `Producer ${producerId} sent epoch ${producerEpoch}, but has reached ${producer.epoch}.`;
    throw new KafkaError('INVALID_PRODUCER_EPOCH', detail);
  }

  #seen({ producerId, producerEpoch: epoch, maxTimestamp: timestamp }: RecordBatch): Producer {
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
    const marker = markerIn(batch);
    if (!marker) return undefined;
    const { producerId, lastOffset } = batch;
    this.#seen(batch).coordinatorEpoch = marker.coordinatorEpoch;
    const firstOffset = this.#transactionStarts.get(producerId);
    this.#transactionStarts.delete(producerId);
    this.#applicants.delete(producerId);
    if (marker.isCommit || firstOffset === undefined) return undefined;
    const lastStableOffset = this.firstUnstableOffset ?? lastOffset + 1;
    return { version: 0, producerId, firstOffset, lastOffset, lastStableOffset };
  }
}

function outOfOrder({ producerId, baseSequence }: RecordBatch, expected: number): KafkaError {
  const detail = `Producer ${producerId} sent sequence ${baseSequence}, but ${expected} comes next.`;
  return new KafkaError('OUT_OF_ORDER_SEQUENCE_NUMBER', detail);
}
