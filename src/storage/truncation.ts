/** Takes from a follower's log what its leader does not have. */
import { join } from 'node:path';
import type { StorageContext } from './context.ts';
import { offsetFileName, parseOffsetFileName } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import { loadProducers } from './producer-loader.ts';
import type { Producers } from './producers.ts';
import { reindex } from './segment-recovery.ts';
import { Segment } from './segment.ts';
import type { Segments } from './segments.ts';

export interface LogFiles {
  readonly context: StorageContext;
  readonly files: PartitionFiles;
  readonly segments: Segments;
}

export function removeSegment({ context, files }: Omit<LogFiles, 'segments'>, segment: Segment): void {
  segment.retire();
  // The log goes first: a start removes indexes that have none.
  for (const path of segment.paths()) context.disk.remove(path);
  files.noteEntry(segment.file.path);
}

/**
 * Removes the newest segment if it lies wholly beyond the offset, or else cuts it before the batch that holds the
 * offset. Returns the log's new end. Each step must be synced before the next, or a power cut could leave a hole.
 */
export function cutOneSegment(log: LogFiles, offset: number, indexIntervalBytes: number): number {
  const { context, files, segments } = log;
  const newest = segments.active;
  if (newest.baseOffset > offset && segments.all.length > 1) {
    removeSegment(log, newest);
    segments.replace([newest]);
    if (segments.active.sizeBytes === 0) return segments.active.baseOffset;
    return Math.min(newest.baseOffset, lastOffsetIn(segments.active) + 1);
  }
  const [position, aborted] = [newest.positionOf(offset), newest.aborted];
  // A reply that is on its way must not send what is written there next.
  newest.retire();
  const cut = new Segment(context.files, files.directory, newest.baseOffset);
  segments.replace([newest], cut);
  cut.truncate(position);
  const { endOffset } = reindex(cut, indexIntervalBytes);
  cut.replaceAborted(aborted.filter(({ lastOffset }) => lastOffset < endOffset));
  files.noteSealed(cut);
  return endOffset;
}

function lastOffsetIn(segment: Segment): number {
  const scanner = segment.scan(segment.positionBefore(Infinity));
  let lastOffset = segment.baseOffset - 1;
  for (let header; (header = scanner.next());) lastOffset = header.lastOffset;
  return lastOffset;
}

/** The producers as they stood at the log's new end. Snapshots of what is gone are removed. */
export function producersAfterCut(log: LogFiles, startOffset: number, endOffset: number): Producers {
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
      files.noteEntry(path);
    }
  }
  const loaded = { segments: segments.all, startOffset, endOffset, recoveryPoint: Infinity };
  return loadProducers(context, files, loaded, kept);
}
