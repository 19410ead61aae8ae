import type { FileRange } from '../host/disk.ts';
import { KafkaError } from '../protocol/errors.ts';
import { MAGIC } from '../protocol/records/layout.ts';
import { countBelow } from '../storage/log-segments.ts';
import { BatchScanner, LOOKUP_WINDOW_BYTES } from '../storage/scanner.ts';
import type { AbortedTransaction } from '../storage/transaction-index.ts';
import type { ReadableBatches } from './acquire.ts';
import type { OffsetRange } from './in-flight.ts';

interface SlicedBatch extends OffsetRange {
  readonly position: number;
  readonly sizeBytes: number;
  /** The producer's id if the batch has the records of a transaction, and not its marker. */
  readonly transactionalProducerId: bigint | undefined;
}

/**
 * The batches that one ShareFetch may return from one log. A fetch usually acquires far less than its `maxBytes`, so
 * headers are read only as far as they are asked for. A slice is valid only within one synchronous step.
 */
export class LogSlice implements ReadableBatches {
  readonly firstOffset: number;
  readonly #source: FileRange['source'];
  readonly #scanner: BatchScanner;
  readonly #batches: SlicedBatch[] = [];
  readonly #onReadError: (error: unknown) => KafkaError;
  #hasEnded = false;

  /** The range must not be empty. Throws KafkaError if its first batch cannot be read. */
  constructor({ source, position, length }: FileRange, onReadError: (error: unknown) => KafkaError) {
    this.#source = source;
    this.#scanner = new BatchScanner(source, position, position + length, LOOKUP_WINDOW_BYTES);
    this.#onReadError = onReadError;
    const error = this.#readNext();
    const [first] = this.#batches;
    if (!first) throw error ?? new KafkaError('CORRUPT_MESSAGE');
    this.firstOffset = first.firstOffset;
  }

  clip(offset: number): number {
    while (!this.#hasEnded && this.#batches.at(-1)!.lastOffset < offset) this.#readNext();
    return Math.min(offset, this.#batches.at(-1)!.lastOffset);
  }

  overlapping({ firstOffset, lastOffset }: OffsetRange): SlicedBatch[] {
    this.clip(lastOffset);
    return this.#batches.slice(
      countBelow(this.#batches, (batch) => batch.lastOffset < firstOffset),
      this.#countStartingBy(lastOffset),
    );
  }

  /** Returns the bytes of the batches that hold a range of acquired offsets. */
  fileRange({ firstOffset, lastOffset }: OffsetRange): FileRange {
    const { position } = this.#batches[this.#countStartingBy(firstOffset) - 1]!;
    const last = this.#batches[this.#countStartingBy(lastOffset) - 1]!;
    return { source: this.#source, position, length: last.position + last.sizeBytes - position };
  }

  /** Returns the batches within a range that belong to these transactions, which are sorted by first offset. */
  abortedBatches(range: OffsetRange, transactions: readonly AbortedTransaction[]): OffsetRange[] {
    const markerOffsets = new Map<bigint | undefined, number>();
    let next = 0;
    return this.overlapping(range).filter(({ lastOffset, transactionalProducerId }) => {
      for (; (transactions[next]?.firstOffset ?? Infinity) <= lastOffset; next++)
        markerOffsets.set(transactions[next]!.producerId, transactions[next]!.lastOffset);
      return lastOffset < (markerOffsets.get(transactionalProducerId) ?? -1);
    });
  }

  #countStartingBy(offset: number): number {
    return countBelow(this.#batches, ({ firstOffset }) => firstOffset <= offset);
  }

  /** A batch that cannot be read ends the slice. The fetch that starts at that batch reports the error. */
  #readNext(): KafkaError | undefined {
    this.#hasEnded = true;
    try {
      const header = this.#scanner.next();
      if (!header) return undefined;
      const { lastOffset, sizeBytes, isTransactional, isControl } = header;
      const transactionalProducerId = isTransactional && !isControl ? header.producerId : undefined;
      // In the formats before magic 2, only the records of a compressed batch tell its first offset.
      const firstOffset = (header.magic < MAGIC ? this.#scanner.whole() : header).baseOffset;
      const { position } = this.#scanner;
      this.#batches.push({ firstOffset, lastOffset, position, sizeBytes, transactionalProducerId });
      this.#hasEnded = false;
      return undefined;
    } catch (error) {
      return this.#onReadError(error);
    }
  }
}
