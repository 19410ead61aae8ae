/** Searches for the next intact batch after damaged bytes. It never allocates memory for an untrusted length field. */
import type { DiskFile } from '../host/disk.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { At, BATCH_HEADER_BYTES, MAGIC, readInt64 } from '../protocol/records/layout.ts';
import { storedBatch } from '../protocol/records/legacy.ts';
import { BULK_WINDOW_BYTES } from './scanner.ts';
import { hasValidCrc } from './batch-crc.ts';

/** The position of the key's length in a message of magic 0 and of magic 1. */
const LEGACY_KEY_AT = [18, 26];
/** No real log reaches this offset, but nearly any eight random bytes exceed it. */
const IMPLAUSIBLE_OFFSET = 2 ** 48;

/** Rejects most false headers with cheap tests, so that few CRCs have to be computed. */
function isPlausible(file: DiskFile, position: number, header: RecordBatch): boolean {
  const keyAt = LEGACY_KEY_AT[header.magic];
  if (keyAt === undefined) {
    const { attributes, recordCount, lastOffsetDelta } = header;
    return attributes >> 7 === 0 && recordCount >= 0 && recordCount <= lastOffsetDelta + 1;
  }
  const valueAt = keyAt + 4 + Math.max(0, header.bytes.readInt32BE(keyAt));
  if (valueAt + 4 > header.sizeBytes) return false;
  const length = Buffer.alloc(4);
  return (
    file.read(length, position + valueAt) === 4 &&
    valueAt + 4 + Math.max(0, length.readInt32BE(0)) === header.sizeBytes
  );
}

/**
 * Returns the position of the first intact batch that starts at or after `from` and before `before`, if any.
 * `minOffset` helps to rule out a batch that is only embedded in a record's value.
 */
export function findNextIntactBatch(
  file: DiskFile,
  from: number,
  before: number,
  minOffset = 0,
): number | undefined {
  const sizeBytes = file.size();
  const buffer = Buffer.allocUnsafe(
    Math.min(Math.max(0, before - from), BULK_WINDOW_BYTES) + BATCH_HEADER_BYTES,
  );
  for (let start = from; start < before; start += BULK_WINDOW_BYTES) {
    const window = buffer.subarray(0, file.read(buffer, start));
    const count = Math.min(BULK_WINDOW_BYTES, before - start, window.length - At.magic);
    for (let at = 0; at < count; at++) {
      if (window[at] !== 0 || window[at + At.magic]! > MAGIC || window.readInt32BE(at + At.length) <= 0)
        continue;
      const offset = readInt64(window, at);
      if (offset < minOffset || offset >= IMPLAUSIBLE_OFFSET) continue;
      const header = storedBatch(window.subarray(at, at + BATCH_HEADER_BYTES));
      if (!header || header.sizeBytes > sizeBytes - start - at) continue;
      if (isPlausible(file, start + at, header) && hasValidCrc(file, start + at, header)) return start + at;
    }
  }
  return undefined;
}
