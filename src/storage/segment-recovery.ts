import { copyRange } from '../host/files.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { MAGIC } from '../protocol/records/layout.ts';
import type { StorageContext } from './context.ts';
import { BULK_WINDOW_BYTES } from './scanner.ts';
import { MAX_RELATIVE_OFFSET, type Segment } from './segment.ts';

export interface IntactPart {
  readonly endPosition: number;
  readonly endOffset: number;
}

/**
 * Walks a segment from a batch's start for as long as CRCs hold and offsets rise. The CRC does not cover the base
 * offset, so that needs a check of its own. Gaps between offsets are legal, because compaction leaves them.
 */
export function walkIntact(
  segment: Segment,
  position: number,
  visit?: (batch: RecordBatch, position: number) => void,
): IntactPart {
  const scanner = segment.scan(position, BULK_WINDOW_BYTES);
  let endOffset = segment.baseOffset;
  for (let batch; (batch = scanner.nextIntact());) {
    // A compressed message of magic 0 or 1 tells its first offset only when it is inflated.
    const firstOffset = batch.magic === MAGIC ? batch.baseOffset : batch.lastOffset;
    if (firstOffset < endOffset || batch.lastOffset < firstOffset) break;
    if (batch.lastOffset - segment.baseOffset > MAX_RELATIVE_OFFSET) break;
    visit?.(batch, scanner.position);
    endOffset = batch.lastOffset + 1;
  }
  return { endPosition: scanner.position, endOffset };
}

/** The end offset of a segment that was closed cleanly, or undefined if its tail or its indexes say otherwise. */
export function soundEndOffset(segment: Segment): number | undefined {
  if (segment.sizeBytes === 0 && segment.indexes.isEmpty) return segment.baseOffset;
  const position = segment.indexes.positionForOffset(Infinity);
  if (position < 0 || position >= segment.sizeBytes) return undefined;
  const { latest } = segment.indexes;
  let isTimeIndexed = true;
  const { endPosition, endOffset } = walkIntact(segment, position, (batch) => {
    isTimeIndexed &&= batch.maxTimestamp <= latest.timestamp;
  });
  return endPosition === segment.sizeBytes && isTimeIndexed && latest.offset < endOffset
    ? endOffset
    : undefined;
}

/** Makes the indexes anew from the batches, as far as those are intact. The `.log` file is left as it is. */
export function reindex(
  segment: Segment,
  intervalBytes: number,
  visit?: (batch: RecordBatch, position: number) => void,
): IntactPart {
  segment.emptyIndexes();
  const { indexes } = segment;
  const intact = walkIntact(segment, 0, (batch, position) => {
    indexes.prepare();
    indexes.add(batch, position, intervalBytes);
    visit?.(batch, position);
  });
  indexes.seal();
  return intact;
}

/** Kafka ignores a file with this ending. */
function asidePath({ disk }: StorageContext, segment: Segment, position: number): string {
  for (let attempt = 0; ; attempt++) {
    const path = `${segment.file.path}.${position}${attempt === 0 ? '' : `-${attempt}`}.damaged`;
    if (!disk.stat(path)) return path;
  }
}

/**
 * Ends the log at `position` in `segment`. What follows may hold intact records, so it is set aside, not deleted.
 * Returns the files that hold it.
 */
export function cutLog(
  context: StorageContext,
  segment: Segment,
  position: number,
  laterSegments: readonly Segment[],
): string[] {
  const { disk } = context;
  // The newest goes first, and the damage last: a crash on the way leaves a log with no hole, to be cut again.
  const keptIn = laterSegments.toReversed().map((later) => {
    const path = asidePath(context, later, 0);
    later.retire();
    disk.rename(later.file.path, path);
    for (const kind of ['index', 'timeindex', 'txnindex'] as const) disk.remove(later.pathOf(kind));
    return path;
  });
  if (!holdsOnlyZeros(segment, position)) {
    keptIn.push(asidePath(context, segment, position));
    copyRange(
      disk,
      { source: segment.file, position, length: segment.sizeBytes - position },
      keptIn.at(-1) as string,
    );
  }
  segment.truncate(position);
  return keptIn.toReversed();
}

/** As the rest of a segment does that Kafka has preallocated. */
function holdsOnlyZeros(segment: Segment, position: number): boolean {
  const [window, zeros] = [Buffer.allocUnsafe(BULK_WINDOW_BYTES), Buffer.alloc(BULK_WINDOW_BYTES)];
  for (let at = position, count; (count = segment.file.open().read(window, at)) > 0; at += count) {
    if (window.compare(zeros, 0, count, 0, count) !== 0) return false;
  }
  return true;
}
