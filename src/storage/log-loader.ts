/** Turns a partition's directory, however it was left, into the state that a Log starts from. */
import { join } from 'node:path';
import { readFile } from '../host/files.ts';
import { type EpochStart, parseEpochCheckpoint } from './checkpoint.ts';
import type { StorageContext } from './context.ts';
import { takeInventory } from './inventory.ts';
import { LeaderEpochs } from './leader-epochs.ts';
import { LEADER_EPOCHS_FILE, offsetFileName, PARTITION_METADATA_FILE } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import { loadProducers } from './producer-loader.ts';
import { Producers } from './producers.ts';
import { cutLog, reindex, soundEndOffset } from './segment-recovery.ts';
import { Segment } from './segment.ts';
import { removeSegment } from './truncation.ts';

export interface LogState {
  /** Oldest first, and never empty. */
  readonly segments: Segment[];
  readonly startOffset: number;
  readonly endOffset: number;
  /** All before this offset has been synced. */
  readonly recoveryPoint: number;
  /** What loading did to the files. `cut` must be synced before any append, or what was cut could come back. */
  readonly repair?: 'reindexed' | 'cut';
  readonly epochs: LeaderEpochs;
  readonly producers: Producers;
}

/** What the data directory's own files say about a log. */
export interface Checkpointed {
  readonly wasClosedCleanly: boolean;
  readonly recoveryPoint: number;
  readonly startOffset: number;
  /** False if it was never compacted, so that a segment which ends short of the next has lost its tail. */
  readonly mayHaveGaps?: boolean;
  /**
   * Other nodes have it too. A gap or a missing start beyond the recovery point is then a power cut's work, since in a
   * cluster the checkpoints go ahead of compaction and retention. It must not pass for whole, or it could come to lead.
   */
  readonly isShared?: boolean;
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
  // The last run may never have synced these.
  for (const name of [PARTITION_METADATA_FILE, LEADER_EPOCHS_FILE]) files.noteEntry(join(directory, name));
  const removeSnapshots = (): void => {
    for (const offset of inventory.snapshot)
      context.disk.remove(join(directory, offsetFileName(offset, 'snapshot')));
  };
  const isBeheaded =
    checkpointed.isShared === true &&
    !checkpointed.wasClosedCleanly &&
    (segments[0]?.baseOffset ?? 0) > Math.max(checkpointed.recoveryPoint, checkpointed.startOffset);
  // An empty segment in the place of the lost ones, after which recovery cuts the log.
  if (isBeheaded) segments.unshift(...emptyLog(context, files, checkpointed.startOffset).segments);
  const [first, last] = [segments[0], segments.at(-1)];
  if (!first || !last) {
    // These speak of records that a power cut has taken with their segments.
    removeSnapshots();
    context.disk.remove(join(directory, LEADER_EPOCHS_FILE));
    const repair = inventory.snapshot.size > 0 ? 'reindexed' : undefined;
    return { ...emptyLog(context, files, checkpointed.startOffset), repair };
  }

  const storedEpochs = readFile(context.disk, join(directory, LEADER_EPOCHS_FILE))?.toString('latin1');
  // A file that is torn within its last number would still parse.
  const epochStarts = /\d$/.test(storedEpochs ?? '') ? undefined : parseEpochCheckpoint(storedEpochs ?? '');
  if (!epochStarts)
    context.logger.warn({ file: join(directory, LEADER_EPOCHS_FILE) }, 'Rebuilding a damaged checkpoint');
  const epochs = loadEpochs(
    segments,
    epochStarts ?? [],
    Math.max(first.baseOffset, checkpointed.startOffset),
  );
  const isIndexed = ({ baseOffset }: Segment): boolean =>
    inventory.index.has(baseOffset) && inventory.timeindex.has(baseOffset);

  let endOffset = checkpointed.wasClosedCleanly && isIndexed(last) ? soundEndOffset(last) : undefined;
  let [checkedFrom, recoveryPoint] = [endOffset ?? 0, endOffset ?? 0];
  let repair: LogState['repair'];
  let hasCut = false;
  if (endOffset === undefined) {
    const syncedOffset = checkpointed.wasClosedCleanly ? Infinity : checkpointed.recoveryPoint;
    // Not from one that begins right there: the roll that made it came after the sync, and wrote the indexes before it.
    checkedFrom = (segments.findLast(({ baseOffset }) => baseOffset < syncedOffset) ?? first).baseOffset;
    const loneGapsEndAt =
      checkpointed.mayHaveGaps === false ? Math.max(syncedOffset, checkpointed.startOffset) : Infinity;
    const gapsEndAt = checkpointed.isShared ? syncedOffset : loneGapsEndAt;
    const recovery = { context, files, segments, epochs, indexIntervalBytes, onProgress, gapsEndAt };
    ({ endOffset, repair } = recoverFrom(checkedFrom, recovery));
    hasCut = repair === 'cut';
    // A start that was killed may have made a cut, and not synced it.
    if (context.disk.list(directory).some(({ name }) => name.endsWith('.damaged'))) repair = 'cut';
    // It must not fall: a crash would then bring back a checkpoint that vouches for indexes which were written anew.
    recoveryPoint = syncedOffset <= endOffset ? syncedOffset : checkedFrom;
  }
  for (const segment of segments) {
    if (segment.baseOffset >= checkedFrom || isIndexed(segment)) continue;
    context.logger.warn({ file: segment.file.path }, 'Rebuilding a missing index');
    reindex(segment, indexIntervalBytes);
    files.noteSealed(segment);
    repair ??= 'reindexed';
  }
  if (checkpointed.recoveryPoint > endOffset && !hasCut) {
    context.logger.warn(
      { file: last.file.path, position: last.sizeBytes, endOffset, syncedOffset: checkpointed.recoveryPoint },
      'The log ends before records that were synced, and their offsets will be given again; stop and restore its files from a copy to have them back',
    );
  }
  let startOffset = Math.max(first.baseOffset, checkpointed.startOffset);
  if (startOffset > endOffset) {
    const fields = { directory, startOffset, endOffset };
    context.logger.warn(
      fields,
      "log-start-offset-checkpoint has a start beyond the log's end; correct it there if it is wrong",
    );
    // Only a crash can bring that about, so here it is the checkpoint that is wrong.
    // Calling it a cut has it put right before anything is served.
    if (checkpointed.wasClosedCleanly && !hasCut) [startOffset, repair] = [first.baseOffset, 'cut'];
  }
  // What it has lost may have ended transactions, and no leader can give it that again. So it forgets its producers.
  if (startOffset > endOffset && checkpointed.isShared) {
    for (const segment of segments) removeSegment({ context, files }, segment);
    removeSnapshots();
    files.writeEpochs(new LeaderEpochs());
    return { ...emptyLog(context, files, startOffset), recoveryPoint, repair: 'cut' };
  }
  // A power cut took records that were deleted already. As in Kafka, their offsets are not given again.
  if (startOffset > endOffset) {
    segments.push(...emptyLog(context, files, startOffset).segments);
    [endOffset, repair] = [startOffset, 'cut'];
  }

  epochs.clip(startOffset, endOffset);
  if (!epochStarts || (epochs.latest !== undefined && epochs.toCheckpoint() !== storedEpochs))
    files.writeEpochs(epochs);
  const state = { segments, startOffset, endOffset, epochs, repair };
  const producers = loadProducers(
    context,
    files,
    { ...state, recoveryPoint: checkedFrom },
    inventory.snapshot,
  );
  return { ...state, recoveryPoint, producers };
}

/**
 * The stored leader epochs, and before them those that only the batches still tell. The file may be lost. It may also
 * have been cut to a new log start offset which a crash then undid, and a leader that lacks those epochs could not tell
 * a follower where their logs diverge. Messages of magic 0 or 1 have no epochs, and are not read through for them.
 */
function loadEpochs(
  segments: readonly Segment[],
  stored: readonly EpochStart[],
  startOffset: number,
): LeaderEpochs {
  const storedFrom = stored[0]?.startOffset ?? Infinity;
  if (storedFrom <= startOffset) return new LeaderEpochs(stored);
  const epochs = new LeaderEpochs();
  let endOffset = segments[0]?.baseOffset ?? 0;
  for (const segment of segments) {
    if (segment.baseOffset >= storedFrom) break;
    const scanner = segment.scan(0);
    for (let header; (header = scanner.next()); endOffset = header.lastOffset + 1) {
      if (header.leaderEpoch < 0 || header.baseOffset >= storedFrom) break;
      epochs.observe(header, endOffset);
    }
  }
  for (const each of stored) epochs.begin(each.epoch, each.startOffset);
  return epochs;
}

interface Recovery {
  readonly context: StorageContext;
  readonly files: PartitionFiles;
  readonly segments: Segment[];
  readonly epochs: LeaderEpochs;
  readonly indexIntervalBytes: number;
  readonly onProgress: Progress | undefined;
  /** A segment that begins after this offset must begin where the one before it ends. */
  readonly gapsEndAt: number;
}

/** Checks and indexes every segment from that base offset on, and ends the log at the first damage. */
function recoverFrom(
  baseOffset: number,
  { context, files, segments, epochs, indexIntervalBytes, onProgress, gapsEndAt }: Recovery,
): Required<Pick<LogState, 'endOffset' | 'repair'>> {
  let endOffset = baseOffset;
  for (const [index, segment] of segments.entries()) {
    if (segment.baseOffset < baseOffset) continue;
    const intact = reindex(segment, indexIntervalBytes, (batch, position) => {
      epochs.observe(batch, endOffset);
      endOffset = batch.lastOffset + 1;
      onProgress?.(segment, position);
    });
    files.noteSealed(segment);
    endOffset = intact.endOffset;
    const hasLostTail = (segments[index + 1]?.baseOffset ?? 0) > Math.max(endOffset, gapsEndAt);
    if (intact.endPosition === segment.sizeBytes && !hasLostTail) continue;

    const keptIn = cutLog(context, segment, intact.endPosition, segments.splice(index + 1));
    for (const path of keptIn) files.noteEntry(path);
    context.logger.warn(
      { file: segment.file.path, position: intact.endPosition, endOffset, keptIn },
      keptIn.length > 0
        ? 'Cut the log at a torn or damaged batch, and set the rest aside'
        : 'Cut zeros from the end of the log',
    );
    return { endOffset, repair: 'cut' };
  }
  return { endOffset, repair: 'reindexed' };
}
