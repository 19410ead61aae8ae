/** Turns a partition's directory, however it was left, into the state that a Log starts from. */
import { join } from 'node:path';
import { readFile } from '../host/files.ts';
import { parseEpochCheckpoint } from './checkpoint.ts';
import type { StorageContext } from './context.ts';
import { takeInventory } from './inventory.ts';
import { LeaderEpochs } from './leader-epochs.ts';
import { LEADER_EPOCHS_FILE } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import { loadProducers } from './producer-loader.ts';
import { Producers } from './producers.ts';
import { cutLog, reindex, soundEndOffset } from './segment-recovery.ts';
import { Segment } from './segment.ts';

export interface LogState {
  /** Oldest first, and never empty. */
  readonly segments: Segment[];
  readonly startOffset: number;
  readonly endOffset: number;
  /** All before this offset has been synced. */
  readonly recoveryPoint: number;
  readonly epochs: LeaderEpochs;
  readonly producers: Producers;
}

/** What the data directory's own files say about a log. */
export interface Checkpointed {
  readonly wasClosedCleanly: boolean;
  readonly recoveryPoint: number;
  readonly startOffset: number;
}

/** Called for each batch that recovery reads. */
type Progress = (segment: Segment, position: number) => void;

export function emptyLog(context: StorageContext, files: PartitionFiles, offset: number): LogState {
  const segment = new Segment(context.files, files.directory, offset).create();
  files.noteEntry(segment.file.path);
  return {
    segments: [segment],
    startOffset: offset,
    endOffset: offset,
    recoveryPoint: offset,
    epochs: new LeaderEpochs(),
    producers: new Producers(),
  };
}

export function loadLog(
  context: StorageContext,
  files: PartitionFiles,
  checkpointed: Checkpointed,
  indexIntervalBytes: number,
  onProgress?: Progress,
): LogState {
  const { directory } = files;
  const inventory = takeInventory(context, directory);
  const segments = [...inventory.log]
    .sort((a, b) => a - b)
    .map((baseOffset) => new Segment(context.files, directory, baseOffset));
  const [first, last] = [segments[0], segments.at(-1)];
  if (!first || !last) return emptyLog(context, files, checkpointed.startOffset);

  const storedEpochs = readFile(context.disk, join(directory, LEADER_EPOCHS_FILE))?.toString('latin1');
  const epochStarts = parseEpochCheckpoint(storedEpochs ?? '');
  if (!epochStarts)
    context.logger.warn({ file: join(directory, LEADER_EPOCHS_FILE) }, 'Rebuilding a damaged checkpoint');
  const epochs = new LeaderEpochs(epochStarts);
  const isIndexed = ({ baseOffset }: Segment): boolean =>
    inventory.index.has(baseOffset) && inventory.timeindex.has(baseOffset);

  if (epochs.latest === undefined) readEpochs(segments, epochs);

  let endOffset = checkpointed.wasClosedCleanly && isIndexed(last) ? soundEndOffset(last) : undefined;
  let recoveryPoint = endOffset;
  if (endOffset === undefined || recoveryPoint === undefined) {
    const syncedOffset = checkpointed.wasClosedCleanly ? Infinity : checkpointed.recoveryPoint;
    recoveryPoint = (segments.findLast(({ baseOffset }) => baseOffset <= syncedOffset) ?? first).baseOffset;
    endOffset = recoverFrom(recoveryPoint, {
      context,
      files,
      segments,
      epochs,
      indexIntervalBytes,
      onProgress,
    });
  }
  for (const segment of segments) {
    if (segment.baseOffset >= recoveryPoint || isIndexed(segment)) continue;
    context.logger.warn({ file: segment.file.path }, 'Rebuilding a missing index');
    reindex(segment, indexIntervalBytes);
    files.noteSealed(segment);
  }

  const startOffset = Math.min(Math.max(first.baseOffset, checkpointed.startOffset), endOffset);
  epochs.clip(startOffset, endOffset);
  if (epochs.latest !== undefined && epochs.toCheckpoint() !== storedEpochs) files.writeEpochs(epochs);
  const state = { segments, startOffset, endOffset, recoveryPoint, epochs };
  return { ...state, producers: loadProducers(context, files, state, inventory.snapshot) };
}

/** For a log that has lost its file of epochs. One of magic 0 or 1 never had any, and is not read through for them. */
function readEpochs(segments: readonly Segment[], epochs: LeaderEpochs): void {
  for (const segment of segments) {
    const scanner = segment.scan(0);
    for (let header; (header = scanner.next()) && header.leaderEpoch >= 0;) epochs.observe(header);
  }
}

interface Recovery {
  readonly context: StorageContext;
  readonly files: PartitionFiles;
  readonly segments: Segment[];
  readonly epochs: LeaderEpochs;
  readonly indexIntervalBytes: number;
  readonly onProgress: Progress | undefined;
}

/** Checks and indexes every segment from that base offset on, and ends the log at the first damage. Returns its end. */
function recoverFrom(
  baseOffset: number,
  { context, files, segments, epochs, indexIntervalBytes, onProgress }: Recovery,
): number {
  let endOffset = baseOffset;
  for (const [index, segment] of segments.entries()) {
    if (segment.baseOffset < baseOffset) continue;
    const intact = reindex(segment, indexIntervalBytes, (batch, position) => {
      epochs.observe(batch);
      onProgress?.(segment, position);
    });
    files.noteSealed(segment);
    endOffset = intact.endOffset;
    if (intact.endPosition === segment.sizeBytes) continue;

    const keptIn = cutLog(context, segment, intact.endPosition, segments.splice(index + 1));
    for (const path of keptIn) files.noteEntry(path);
    context.logger.warn(
      { file: segment.file.path, position: intact.endPosition, endOffset, keptIn },
      keptIn.length > 0
        ? 'Cut the log at a torn or damaged batch, and set the rest aside'
        : 'Cut zeros from the end of the log',
    );
  }
  return endOffset;
}
