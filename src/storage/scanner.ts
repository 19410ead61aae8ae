import type { FileRange } from '../host/disk.ts';
import { BATCH_HEADER_BYTES, RecordBatch } from '../protocol/records/batch.ts';
import { At, MAGIC } from '../protocol/records/layout.ts';
import { storedBatch } from '../protocol/records/legacy.ts';

/** For a lookup, which an index entry has brought close. Small enough to come from Node's buffer pool. */
export const LOOKUP_WINDOW_BYTES = 4000;
/** For reading a segment through. */
export const BULK_WINDOW_BYTES = 256 * 1024;

/** Far above real batches. Reading whatever a damaged length claims could take a gigabyte. */
const MAX_SEARCHED_BATCH_BYTES = 16 * 1024 * 1024;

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

/** Searches byte by byte for the next place, from `fromPosition` on, where a batch with the right CRC starts. */
export function nextIntactBatch(
  source: FileRange['source'],
  fromPosition: number,
  endPosition: number,
): number | undefined {
  const window = Buffer.allocUnsafe(BULK_WINDOW_BYTES + BATCH_HEADER_BYTES);
  for (let start = fromPosition; start < endPosition; start += BULK_WINDOW_BYTES) {
    const bytes = window.subarray(0, source.open().read(window, start));
    for (let at = 0; at < Math.min(BULK_WINDOW_BYTES, bytes.length - At.magic); at++) {
      // Cheap tests first, since nearly every byte fails them.
      if (bytes.readUInt8(at + At.magic) > MAGIC || bytes.readUInt16BE(at + At.baseOffset) !== 0) continue;
      const length = bytes.readInt32BE(at + At.length);
      if (length <= 0 || length > Math.min(MAX_SEARCHED_BATCH_BYTES, endPosition - start - at)) continue;
      const header = storedBatch(bytes.subarray(at));
      if (!header || !isPlausible(header)) continue;
      const scanner = new BatchScanner(source, start + at, endPosition, 0);
      if (scanner.next() && scanner.whole().isIntact()) return start + at;
    }
  }
  return undefined;
}

/** Spares the search a CRC over megabytes for each few bytes that happen to read as a length. */
function isPlausible(header: RecordBatch): boolean {
  if (header.magic === MAGIC) {
    return (
      header.attributes >> 7 === 0 &&
      header.recordCount >= 0 &&
      header.recordCount <= header.lastOffsetDelta + 1
    );
  }
  // An old message ends with its key and its value, so their lengths must add up to its own.
  const { bytes, sizeBytes } = header;
  const keyAt = header.magic === 0 ? 18 : 26;
  const valueAt = keyAt + 4 + Math.max(0, bytes.readInt32BE(keyAt));
  if (valueAt + 4 > bytes.length) return valueAt + 4 <= sizeBytes && header.crc !== 0;
  return valueAt + 4 + Math.max(0, bytes.readInt32BE(valueAt)) === sizeBytes;
}
