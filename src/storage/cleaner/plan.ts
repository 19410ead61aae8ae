import type { UnifiedLog } from '../unified-log.ts';
import type { LogSegment } from '../log-segment.ts';

/** The dirty range of a log, whose keys a pass reads. The pass then rewrites all segments before the range's end. */
export interface CleaningPlan {
  readonly firstDirtyOffset: number;
  /**
   * The first uncleanable offset. It is the base offset of the active segment, or of an earlier segment that holds the
   * last stable offset or is younger than `min.compaction.lag.ms`.
   */
  readonly endOffset: number;
  /** The dirty bytes, as a share of all the bytes that the pass would read. */
  readonly dirtyRatio: number;
}

const bytesOf = (segments: readonly LogSegment[]): number =>
  segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);

/**
 * Returns a plan if the log's dirty ratio exceeds `min.cleanable.dirty.ratio`, or if a record has stayed uncompacted
 * for `max.compaction.lag.ms` (KIP-354). A forced pass runs even on a clean log, because its tombstones may have
 * expired.
 */
export function planCleaning(
  log: UnifiedLog,
  lastStableOffset: number,
  nowMs: number,
  isForced = false,
): CleaningPlan | undefined {
  const { segments, config } = log;
  const firstDirtyOffset = Math.max(log.startOffset, log.cleanedOffset ?? 0);
  const dirty = segments.between(firstDirtyOffset, segments.active.baseOffset);
  const young =
    config.minCompactionLagMs > 0
      ? dirty.find((segment) => segment.largestTimestampMs > nowMs - config.minCompactionLagMs)
      : undefined;
  const limit = Math.min(lastStableOffset, (young ?? segments.active).baseOffset);
  const endOffset = segments.floorSegment(limit).baseOffset;
  const dirtyBytes = bytesOf(segments.between(firstDirtyOffset, endOffset));
  if (isForced && endOffset >= firstDirtyOffset && endOffset > log.startOffset)
    return { firstDirtyOffset, endOffset, dirtyRatio: 1 };
  if (dirtyBytes === 0) return undefined;

  const dirtyRatio = dirtyBytes / (dirtyBytes + bytesOf(segments.between(0, firstDirtyOffset)));
  const isOverdue = (): boolean =>
    dirty.some(
      ({ firstTimestamp }) => firstTimestamp > 0n && firstTimestamp < nowMs - config.maxCompactionLagMs,
    );
  return dirtyRatio > config.minCleanableDirtyRatio || isOverdue()
    ? { firstDirtyOffset, endOffset, dirtyRatio }
    : undefined;
}
