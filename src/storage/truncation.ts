/**
 * Truncation removes from a follower's log the records that its leader does not have (Kafka's `truncateTo`).
 *
 * The follower drives it in steps, so that a power cut at any point leaves a log without holes:
 *
 * 1. It calls `UnifiedLog.lowerCheckpointsTo` and writes the checkpoint files. Otherwise the old recovery point would
 *    cover the unsynced records that are later written at the same offsets.
 * 2. It calls `UnifiedLog.truncateOneSegment` and flushes the log, and repeats this until the log is short enough. Each
 *    call removes or shortens only the newest segment.
 *
 * The log refuses appends from the leader until the last step is synced, because a power cut could otherwise mix
 * removed records with new ones.
 */
import { join } from 'node:path';
import type { StorageContext } from './context.ts';
import { offsetFileName, parseOffsetFileName } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import { loadProducers } from './producer-loader.ts';
import type { ProducerStateManager } from './producer-state-manager.ts';
import { rebuildIndexes } from './segment-recovery.ts';
import { LogSegment } from './log-segment.ts';
import type { LogSegments } from './log-segments.ts';

export interface LogFiles {
  readonly context: StorageContext;
  readonly files: PartitionFiles;
  readonly segments: LogSegments;
}

export function removeSegment({ context, files }: Omit<LogFiles, 'segments'>, segment: LogSegment): void {
  segment.closePermanently();
  // The `.log` file is removed first, because recovery cleans up indexes that have no `.log` file.
  for (const path of segment.paths()) context.disk.remove(path);
  files.markUnsynced(segment.file.path);
}

/**
 * Removes the newest segment if it lies wholly above the offset. Otherwise it truncates that segment before the batch
 * that holds the offset. Returns the new log end offset. Each step must be synced before the next, or a power cut could
 * leave a hole.
 */
export function truncateNewestSegment(log: LogFiles, offset: number, indexIntervalBytes: number): number {
  const { context, files, segments } = log;
  const newest = segments.active;
  if (newest.baseOffset > offset && segments.all.length > 1) {
    removeSegment(log, newest);
    segments.replace([newest]);
    if (segments.active.sizeBytes === 0) return segments.active.baseOffset;
    return Math.min(newest.baseOffset, lastOffsetIn(segments.active) + 1);
  }
  const [position, aborted] = [newest.positionOf(offset), newest.aborted];
  // The truncated segment gets a new LogSegment object. A queued Fetch response still refers to the old, closed object,
  // so it cannot send the new records that replace the truncated bytes.
  newest.closePermanently();
  const truncated = new LogSegment(context.files, files.directory, newest.baseOffset);
  segments.replace([newest], truncated);
  truncated.truncate(position);
  const { endOffset } = rebuildIndexes(truncated, indexIntervalBytes);
  truncated.replaceAborted(aborted.filter(({ lastOffset }) => lastOffset < endOffset));
  files.markSegmentUnsynced(truncated);
  return endOffset;
}

function lastOffsetIn(segment: LogSegment): number {
  const scanner = segment.scan(segment.positionBefore(Infinity));
  let lastOffset = segment.baseOffset - 1;
  for (let header; (header = scanner.next());) lastOffset = header.lastOffset;
  return lastOffset;
}

/** Rebuilds the producer state at the new log end offset, and removes the snapshots that lie outside the log. */
export function reloadProducerState(
  log: LogFiles,
  startOffset: number,
  endOffset: number,
): ProducerStateManager {
  const { context, files, segments } = log;
  const kept = new Set<number>();
  for (const { name } of context.disk.list(files.directory)) {
    const file = parseOffsetFileName(name);
    if (file?.kind !== 'snapshot') continue;
    if (file.offset >= startOffset && file.offset <= endOffset) {
      kept.add(file.offset);
    } else {
      const path = join(files.directory, offsetFileName(file.offset, 'snapshot'));
      context.disk.remove(path);
      files.markUnsynced(path);
    }
  }
  const loaded = { segments: segments.all, startOffset, endOffset, recoveryPoint: Infinity };
  return loadProducers(context, files, loaded, kept);
}
