import type { Log } from '../log.ts';
import type { Segment } from '../segment.ts';

/** The stretch of a log whose keys a pass reads. All before its end is then rewritten without what they supersede. */
export interface Plan {
  readonly firstDirtyOffset: number;
  /** A segment's base: the active one's, or that of the first which is too young or holds an open transaction. */
  readonly endOffset: number;
  /** The share of dirty bytes in all that would be rewritten. */
  readonly dirtyRatio: number;
}

const bytesOf = (segments: readonly Segment[]): number =>
  segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);

/**
 * Undefined unless the log is dirty enough, or has kept a record uncompacted for `max.compaction.lag.ms`. A forced pass
 * runs even over a clean log, whose tombstones may be due.
 */
export function planCleaning(
  log: Log,
  lastStableOffset: number,
  nowMs: number,
  isForced = false,
): Plan | undefined {
  const { segments, config } = log;
  const firstDirtyOffset = Math.max(log.startOffset, log.cleanedOffset ?? 0);
  const dirty = segments.between(firstDirtyOffset, segments.active.baseOffset);
  const young =
    config.minCompactionLagMs > 0
      ? dirty.find((segment) => segment.newestMs > nowMs - config.minCompactionLagMs)
      : undefined;
  const limit = Math.min(lastStableOffset, (young ?? segments.active).baseOffset);
  const endOffset = segments.holding(limit).baseOffset;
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
