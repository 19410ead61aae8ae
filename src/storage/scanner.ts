import type { FileRange } from '../host/disk.ts';
import { BATCH_HEADER_BYTES, RecordBatch } from '../protocol/records/batch.ts';
import { storedBatch } from '../protocol/records/legacy.ts';
import { hasRightCrc } from './long-batch.ts';

/** For a lookup, which an index entry has brought close. Small enough to come from Node's buffer pool. */
export const LOOKUP_WINDOW_BYTES = 4000;
/** For reading a segment through. */
export const BULK_WINDOW_BYTES = 256 * 1024;

/** A batch that claims more is checked before it is loaded. */
const TRUSTED_BYTES = 4 * 1024 * 1024;

const NO_BYTES = Buffer.alloc(0);

/** Walks the batches of a file through one reused window, so a batch is good only until the next call. */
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

  constructor(source: FileRange['source'], position: number, endPosition: number, windowBytes: number) {
    this.#source = source;
    this.#position = position;
    this.#endPosition = endPosition;
    this.#windowBytes = windowBytes;
  }

  /** Where the current batch starts. Once `next` gives nothing, it is where the whole batches end. */
  get position(): number {
    return this.#position;
  }

  /** Whether `next` stopped short of the end, at bytes that are no batch. */
  get isStuck(): boolean {
    return this.#batchBytes === 0 && this.#position < this.#endPosition;
  }

  /** Steps to the next batch, and gives its header alone. */
  next(): RecordBatch | undefined {
    this.#position += this.#batchBytes;
    this.#batchBytes = 0;
    const bytes = this.#view(BATCH_HEADER_BYTES);
    const header = storedBatch(bytes);
    if (!header || header.sizeBytes > this.#endPosition - this.#position) return undefined;
    this.#batchBytes = header.sizeBytes;
    return header;
  }

  /** The current batch with its records. The header that `next` gave is no longer good. */
  whole(): RecordBatch {
    const bytes = this.#view(this.#batchBytes);
    return storedBatch(bytes) ?? new RecordBatch(bytes);
  }

  /** Steps to the next batch, and gives it whole if its CRC is right. A damaged length costs no memory. */
  nextIntact(): RecordBatch | undefined {
    const header = this.next();
    if (!header) return undefined;
    if (header.sizeBytes > TRUSTED_BYTES && !hasRightCrc(this.#source.open(), this.#position, header))
      return undefined;
    const batch = this.whole();
    return batch.isIntact() ? batch : undefined;
  }

  /** The bytes at the current position, fewer if the file ends first. */
  #view(wantedBytes: number): Buffer {
    const leftBytes = this.#endPosition - this.#position;
    if (leftBytes <= 0) return NO_BYTES;
    const byteCount = Math.min(wantedBytes, leftBytes);
    if (this.#position + byteCount > this.#windowPosition + this.#window.length) {
      const readBytes = Math.min(Math.max(byteCount, this.#windowBytes), leftBytes);
      if (readBytes > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(readBytes);
      const target = this.#buffer.subarray(0, readBytes);
      this.#window = target.subarray(0, this.#source.open().read(target, this.#position));
      this.#windowPosition = this.#position;
    }
    const start = this.#position - this.#windowPosition;
    return this.#window.subarray(start, start + byteCount);
  }
}
