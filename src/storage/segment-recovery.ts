import { copyRange } from '../host/files.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { MAGIC } from '../protocol/records/layout.ts';
import type { StorageContext } from './context.ts';
import { BULK_WINDOW_BYTES } from './scanner.ts';
import { MAX_RELATIVE_OFFSET, type LogSegment } from './log-segment.ts';

export interface IntactPrefix {
  readonly endPosition: number;
  readonly endOffset: number;
}

/**
 * Scans a segment from a batch's position for as long as the CRCs are valid and the offsets increase. The CRC does not
 * cover the base offset, so the offsets need their own check. Gaps between offsets are legal, because compaction leaves
 * them.
 */
export function scanIntactBatches(
  segment: LogSegment,
  position: number,
  visit?: (batch: RecordBatch, position: number) => void,
): IntactPrefix {
  const scanner = segment.scan(position, BULK_WINDOW_BYTES);
  let endOffset = segment.baseOffset;
  for (let batch; (batch = scanner.nextIntact());) {
    // The first offset of a compressed message of magic 0 or 1 is known only after decompression.
    const firstOffset = batch.magic === MAGIC ? batch.baseOffset : batch.lastOffset;
    if (firstOffset < endOffset || batch.lastOffset < firstOffset) break;
    if (batch.lastOffset - segment.baseOffset > MAX_RELATIVE_OFFSET) break;
    visit?.(batch, scanner.position);
    endOffset = batch.lastOffset + 1;
  }
  return { endPosition: scanner.position, endOffset };
}

/**
 * Returns the end offset of a segment that was closed cleanly. Returns undefined if the segment's tail is damaged or
 * disagrees with its indexes, in which case the segment needs recovery.
 */
export function verifiedEndOffset(segment: LogSegment): number | undefined {
  if (segment.sizeBytes === 0 && segment.indexes.isEmpty) return segment.baseOffset;
  const position = segment.indexes.positionForOffset(Infinity);
  if (position < 0 || position >= segment.sizeBytes) return undefined;
  const { latest } = segment.indexes;
  let isTimeIndexed = true;
  const { endPosition, endOffset } = scanIntactBatches(segment, position, (batch) => {
    isTimeIndexed &&= batch.maxTimestamp <= latest.timestamp;
  });
  return endPosition === segment.sizeBytes && isTimeIndexed && latest.offset < endOffset
    ? endOffset
    : undefined;
}

/**
 * Rebuilds the offset index and the time index from the batches, up to the first damage. The `.log` file is not
 * changed.
 */
export function rebuildIndexes(
  segment: LogSegment,
  intervalBytes: number,
  visit?: (batch: RecordBatch, position: number) => void,
): IntactPrefix {
  segment.emptyIndexes();
  const { indexes } = segment;
  const intact = scanIntactBatches(segment, 0, (batch, position) => {
    indexes.prepare();
    indexes.add(batch, position, intervalBytes);
    visit?.(batch, position);
  });
  indexes.seal();
  return intact;
}

/** Returns an unused path with the suffix `.damaged`, which Kafka ignores. */
function damagedFilePath({ disk }: StorageContext, segment: LogSegment, position: number): string {
  for (let attempt = 0; ; attempt++) {
    const path = `${segment.file.path}.${position}${attempt === 0 ? '' : `-${attempt}`}.damaged`;
    if (!disk.stat(path)) return path;
  }
}

/**
 * Truncates the log at `position` in `segment`. The removed bytes may include intact records, so they are kept in
 * `.damaged` files. Returns the paths of those files.
 */
export function truncateAtDamage(
  context: StorageContext,
  segment: LogSegment,
  position: number,
  laterSegments: readonly LogSegment[],
): string[] {
  const { disk } = context;
  // The later segments are removed newest first, and the damaged bytes are removed last. A crash in between then leaves
  // no hole in the log, and the next recovery finds the same damage.
  const keptIn = laterSegments.toReversed().map((later) => {
    const path = damagedFilePath(context, later, 0);
    later.closePermanently();
    disk.rename(later.file.path, path);
    for (const kind of ['index', 'timeindex', 'txnindex'] as const) disk.remove(later.pathOf(kind));
    return path;
  });
  if (!holdsOnlyZeros(segment, position)) {
    keptIn.push(damagedFilePath(context, segment, position));
    copyRange(
      disk,
      { source: segment.file, position, length: segment.sizeBytes - position },
      keptIn.at(-1) as string,
    );
  }
  segment.truncate(position);
  return keptIn.toReversed();
}

/** Whether the rest of the segment is zeros, as in a segment that Kafka has preallocated. */
function holdsOnlyZeros(segment: LogSegment, position: number): boolean {
  const [window, zeros] = [Buffer.allocUnsafe(BULK_WINDOW_BYTES), Buffer.alloc(BULK_WINDOW_BYTES)];
  for (let at = position, count; (count = segment.file.open().read(window, at)) > 0; at += count) {
    if (window.compare(zeros, 0, count, 0, count) !== 0) return false;
  }
  return true;
}
