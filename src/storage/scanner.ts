import type { FileRange } from '../host/disk.ts';
import { BATCH_HEADER_BYTES, RecordBatch } from '../protocol/records/batch.ts';
import { storedBatch } from '../protocol/records/legacy.ts';
import { hasValidCrc } from './batch-crc.ts';

/** The read size for a lookup that starts at an index entry. It is small enough to come from Node's buffer pool. */
export const LOOKUP_WINDOW_BYTES = 4000;
/** The read size for scanning a whole segment. */
export const BULK_WINDOW_BYTES = 256 * 1024;

/** If a batch claims to be larger than this, its CRC is checked before the batch is loaded into memory. */
const MAX_UNCHECKED_BATCH_BYTES = 4 * 1024 * 1024;

/** After a batch of this size whose records were not asked for, reading one header costs less than filling the window. */
const MIN_SKIPPED_BATCH_BYTES = 8 * 1024;

const NO_BYTES = Buffer.alloc(0);

/** Iterates over the batches of a file. It reuses one buffer, so a batch is valid only until the next call. */
export class BatchScanner {
  readonly #source: FileRange['source'];
  readonly #endPosition: number;
  readonly #windowBytes: number;
  #buffer = NO_BYTES;
  /** The filled part of `#buffer`, which starts at `#windowPosition` in the file. */
  #window = NO_BYTES;
  #windowPosition = 0;
  #position: number;
  #batchBytes = 0;
  #isRead = false;

  constructor(source: FileRange['source'], position: number, endPosition: number, windowBytes: number) {
    this.#source = source;
    this.#position = position;
    this.#endPosition = endPosition;
    this.#windowBytes = windowBytes;
  }

  /**
   * The position of the current batch. After `next` returns undefined, it is the position where the whole batches end.
   */
  get position(): number {
    return this.#position;
  }

  /** Whether `next` stopped before the end, at bytes that are not a batch. */
  get isAtDamage(): boolean {
    return this.#batchBytes === 0 && this.#position < this.#endPosition;
  }

  /** Moves to the next batch, and returns only its header. Returns undefined at the end or at damage. */
  next(): RecordBatch | undefined {
    const isSkipping = !this.#isRead && this.#batchBytes >= MIN_SKIPPED_BATCH_BYTES;
    this.#position += this.#batchBytes;
    this.#batchBytes = 0;
    this.#isRead = false;
    const bytes = this.#view(BATCH_HEADER_BYTES, isSkipping ? 0 : this.#windowBytes);
    const header = storedBatch(bytes);
    if (!header || header.sizeBytes > this.#endPosition - this.#position) return undefined;
    this.#batchBytes = header.sizeBytes;
    return header;
  }

  /** Returns the current batch with its records. The header that `next` returned is no longer valid afterwards. */
  whole(): RecordBatch {
    this.#isRead = true;
    const bytes = this.#view(this.#batchBytes, this.#windowBytes);
    return storedBatch(bytes) ?? new RecordBatch(bytes);
  }

  /**
   * Moves to the next batch, and returns it with its records if its CRC is valid. A large batch is loaded only after
   * its CRC is checked, so a damaged length field cannot cause a huge allocation.
   */
  nextIntact(): RecordBatch | undefined {
    const header = this.next();
    if (!header) return undefined;
    if (
      header.sizeBytes > MAX_UNCHECKED_BATCH_BYTES &&
      !hasValidCrc(this.#source.open(), this.#position, header)
    )
      return undefined;
    const batch = this.whole();
    return batch.isIntact() ? batch : undefined;
  }

  /** Returns `wantedBytes` from the current position, or fewer if the file ends first. */
  #view(wantedBytes: number, windowBytes: number): Buffer {
    const leftBytes = this.#endPosition - this.#position;
    if (leftBytes <= 0) return NO_BYTES;
    const byteCount = Math.min(wantedBytes, leftBytes);
    if (this.#position + byteCount > this.#windowPosition + this.#window.length) {
      const readBytes = Math.min(Math.max(byteCount, windowBytes), leftBytes);
      if (readBytes > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(readBytes);
      const target = this.#buffer.subarray(0, readBytes);
      this.#window = target.subarray(0, this.#source.open().read(target, this.#position));
      this.#windowPosition = this.#position;
    }
    const start = this.#position - this.#windowPosition;
    return this.#window.subarray(start, start + byteCount);
  }
}
