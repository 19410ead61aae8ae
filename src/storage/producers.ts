import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { ProducerEntry } from './producer-snapshot.ts';

/** A client may have this many batches in flight, and may send any of them again. */
const REMEMBERED_BATCHES = 5;
const SEQUENCE_COUNT = 2 ** 31;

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
  /** The first offset of its open transaction, or -1. */
  transactionStart: number;
}

/** The epochs and sequences that make a partition's producers idempotent. */
export class Producers {
  readonly #byId = new Map<bigint, Producer>();

  constructor(entries: readonly ProducerEntry[] = []) {
    for (const { producerId, epoch, coordinatorEpoch, transactionStart, ...batch } of entries) {
      const batches = batch.lastOffset < 0 ? [] : [batch];
      this.#byId.set(producerId, {
        epoch,
        batches,
        timestamp: batch.timestamp,
        coordinatorEpoch,
        transactionStart,
      });
    }
  }

  /** Throws if the batch may not come next. Returns the stored batch that it repeats, if it is a retry. */
  check(batch: RecordBatch): StoredBatch | undefined {
    const { producerId, producerEpoch, baseSequence, lastSequence, lastOffsetDelta } = batch;
    const producer = this.#byId.get(producerId);
    // Its earlier batches may have expired, so an unknown producer may start anywhere.
    if (!producer) return undefined;
    if (producerEpoch < producer.epoch) {
      const detail = `Producer ${producerId} sent epoch ${producerEpoch}, but has reached ${producer.epoch}.`;
      throw new KafkaError('INVALID_PRODUCER_EPOCH', detail);
    }
    const batches = producerEpoch === producer.epoch ? producer.batches : [];
    for (const stored of batches) {
      if (stored.lastSequence === lastSequence && stored.offsetDelta === lastOffsetDelta) return stored;
    }
    const expected = ((batches.at(-1)?.lastSequence ?? -1) + 1) % SEQUENCE_COUNT;
    if (baseSequence !== expected && producer.epoch !== -1) {
      const detail = `Producer ${producerId} sent sequence ${baseSequence}, but ${expected} comes next.`;
      throw new KafkaError('OUT_OF_ORDER_SEQUENCE_NUMBER', detail);
    }
    return undefined;
  }

  /** Takes in a batch that is in the log. It refuses nothing, since recovery replays through it. */
  apply(batch: RecordBatch): void {
    const { producerId, producerEpoch: epoch, maxTimestamp: timestamp } = batch;
    let producer = this.#byId.get(producerId);
    if (!producer) {
      producer = { epoch, batches: [], timestamp, coordinatorEpoch: -1, transactionStart: -1 };
      this.#byId.set(producerId, producer);
    }
    if (producer.epoch !== epoch) producer.batches = [];
    producer.epoch = epoch;
    producer.timestamp = timestamp;
    const { lastSequence, lastOffset, lastOffsetDelta: offsetDelta } = batch;
    producer.batches.push({ lastSequence, lastOffset, offsetDelta, timestamp });
    if (producer.batches.length > REMEMBERED_BATCHES) producer.batches.shift();
  }

  toEntries(): ProducerEntry[] {
    return [...this.#byId].map(([producerId, { batches, ...producer }]) => ({
      producerId,
      ...(batches.at(-1) ?? { lastSequence: -1, lastOffset: -1, offsetDelta: 0 }),
      ...producer,
    }));
  }
}
