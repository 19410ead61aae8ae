/**
 * Loads a partition's directory, and recovers it after a crash. Kafka's class is LogLoader.
 *
 * After a clean shutdown, the loader checks only the tail of the last segment. Otherwise it trusts what lies below the
 * recovery point, because that was synced. From the segment that holds the last synced record onwards, it checks the
 * CRC and offsets of every batch, and rebuilds the indexes. It truncates the log at the first damage, and keeps the
 * removed bytes in `.damaged` files. Finally it fits the leader epoch cache to the log, and rebuilds the producer
 * state.
 *
 * The loader syncs nothing. It reports its repairs in `LoadedLog.repair`, and the log's next flush makes them durable.
 */
import { join } from 'node:path';
import { readFile } from '../host/files.ts';
import { type EpochEntry, parseEpochCheckpoint } from './checkpoint.ts';
import type { StorageContext } from './context.ts';
import { takeInventory } from './inventory.ts';
import { LeaderEpochFileCache } from './leader-epoch-file-cache.ts';
import { LEADER_EPOCHS_FILE, offsetFileName, PARTITION_METADATA_FILE } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import { loadProducers } from './producer-loader.ts';
import { ProducerStateManager } from './producer-state-manager.ts';
import { truncateAtDamage, rebuildIndexes, verifiedEndOffset } from './segment-recovery.ts';
import { LogSegment } from './log-segment.ts';
import { removeSegment } from './truncation.ts';

export interface LoadedLog {
  /** The segments, oldest first. There is always at least one. */
  readonly segments: LogSegment[];
  readonly startOffset: number;
  readonly endOffset: number;
  /** Every record below this offset has been synced to disk. */
  readonly recoveryPoint: number;
  /**
   * The repair that loading made to the files. After `truncated`, the log must be synced before any append, or a power
   * cut could bring the removed records back.
   */
  readonly repair?: 'reindexed' | 'truncated';
  readonly epochs: LeaderEpochFileCache;
  readonly producers: ProducerStateManager;
}

/** A log's state as stored in the data directory's checkpoint files and clean shutdown file. */
export interface CheckpointedState {
  readonly wasClosedCleanly: boolean;
  readonly recoveryPoint: number;
  readonly startOffset: number;
  /** False if the log was never compacted. A segment that ends before the next one starts has then lost its tail. */
  readonly mayHaveGaps?: boolean;
  /**
   * Whether the partition has other replicas. In a cluster, the checkpoints are written before compaction and retention
   * remove anything. So past the recovery point, a gap or a missing first segment can only come from a power cut.
   * Recovery truncates the log there, because a replica with a hole could otherwise become the leader.
   */
  readonly isReplicated?: boolean;
}

/** Recovery calls this function for each batch that it reads. */
type Progress = (segment: LogSegment, position: number) => void;

export function emptyLog(context: StorageContext, files: PartitionFiles, offset: number): LoadedLog {
  const segment = new LogSegment(context.files, files.directory, offset).create();
  files.markUnsynced(segment.file.path);
  return {
    segments: [segment],
    startOffset: offset,
    endOffset: offset,
    recoveryPoint: offset,
    epochs: new LeaderEpochFileCache(),
    producers: new ProducerStateManager(),
  };
}

export function loadLog(
  context: StorageContext,
  files: PartitionFiles,
  checkpointed: CheckpointedState,
  indexIntervalBytes: number,
  onProgress?: Progress,
): LoadedLog {
  const { directory } = files;
  const inventory = takeInventory(context, directory);
  const segments = [...inventory.log]
    .sort((a, b) => a - b)
    .map((baseOffset) => new LogSegment(context.files, directory, baseOffset));
  // The last run may never have synced these two files.
  for (const name of [PARTITION_METADATA_FILE, LEADER_EPOCHS_FILE]) files.markUnsynced(join(directory, name));
  const removeSnapshots = (): void => {
    for (const offset of inventory.snapshot)
      context.disk.remove(join(directory, offsetFileName(offset, 'snapshot')));
  };
  const hasLostFirstSegments =
    checkpointed.isReplicated === true &&
    !checkpointed.wasClosedCleanly &&
    (segments[0]?.baseOffset ?? 0) > Math.max(checkpointed.recoveryPoint, checkpointed.startOffset);
  // An empty segment takes the place of the lost first segments. Recovery then finds a gap after the empty segment, and
  // truncates the log there.
  if (hasLostFirstSegments) segments.unshift(...emptyLog(context, files, checkpointed.startOffset).segments);
  const [first, last] = [segments[0], segments.at(-1)];
  if (!first || !last) {
    // A power cut has taken all the segments, so the snapshots and leader epochs describe records that no longer exist.
    removeSnapshots();
    context.disk.remove(join(directory, LEADER_EPOCHS_FILE));
    const repair = inventory.snapshot.size > 0 ? 'reindexed' : undefined;
    return { ...emptyLog(context, files, checkpointed.startOffset), repair };
  }

  const storedEpochs = readFile(context.disk, join(directory, LEADER_EPOCHS_FILE))?.toString('latin1');
  // A file that is cut off inside its last number would still parse, so a file that ends in a digit counts as damaged.
  const epochStarts = /\d$/.test(storedEpochs ?? '') ? undefined : parseEpochCheckpoint(storedEpochs ?? '');
  if (!epochStarts)
    context.logger.warn({ file: join(directory, LEADER_EPOCHS_FILE) }, 'Rebuilding a damaged checkpoint');
  const epochs = loadEpochs(
    segments,
    epochStarts ?? [],
    Math.max(first.baseOffset, checkpointed.startOffset),
  );
  const isIndexed = ({ baseOffset }: LogSegment): boolean =>
    inventory.index.has(baseOffset) && inventory.timeindex.has(baseOffset);

  let endOffset = checkpointed.wasClosedCleanly && isIndexed(last) ? verifiedEndOffset(last) : undefined;
  let [checkedFrom, recoveryPoint] = [endOffset ?? 0, endOffset ?? 0];
  let repair: LoadedLog['repair'];
  let wasTruncated = false;
  if (endOffset === undefined) {
    const syncedOffset = checkpointed.wasClosedCleanly ? Infinity : checkpointed.recoveryPoint;
    // If a segment starts exactly at the recovery point, the previous segment is checked too. The roll may have come
    // after the sync, and it is the roll that writes the previous segment's indexes.
    checkedFrom = (segments.findLast(({ baseOffset }) => baseOffset < syncedOffset) ?? first).baseOffset;
    const unreplicatedGapsEndAt =
      checkpointed.mayHaveGaps === false ? Math.max(syncedOffset, checkpointed.startOffset) : Infinity;
    const gapsEndAt = checkpointed.isReplicated ? syncedOffset : unreplicatedGapsEndAt;
    const recovery = { context, files, segments, epochs, indexIntervalBytes, onProgress, gapsEndAt };
    ({ endOffset, repair } = recoverFrom(checkedFrom, recovery));
    wasTruncated = repair === 'truncated';
    // An earlier start may have truncated the log, and been killed before it synced the truncation.
    if (context.disk.list(directory).some(({ name }) => name.endsWith('.damaged'))) repair = 'truncated';
    // The recovery point is lowered only if the log ends before it. If it were lowered further and then a crash
    // restored the old checkpoint, that checkpoint would cover rebuilt indexes that were never synced.
    recoveryPoint = syncedOffset <= endOffset ? syncedOffset : checkedFrom;
  }
  for (const segment of segments) {
    if (segment.baseOffset >= checkedFrom || isIndexed(segment)) continue;
    context.logger.warn({ file: segment.file.path }, 'Rebuilding a missing index');
    rebuildIndexes(segment, indexIntervalBytes);
    files.markSegmentUnsynced(segment);
    repair ??= 'reindexed';
  }
  if (checkpointed.recoveryPoint > endOffset && !wasTruncated) {
    context.logger.warn(
      { file: last.file.path, position: last.sizeBytes, endOffset, syncedOffset: checkpointed.recoveryPoint },
      "The log ends before records that were synced, and their offsets will be reused; to get them back, stop the broker and restore the log's files from a copy",
    );
  }
  let startOffset = Math.max(first.baseOffset, checkpointed.startOffset);
  if (startOffset > endOffset) {
    const fields = { directory, startOffset, endOffset };
    context.logger.warn(
      fields,
      "log-start-offset-checkpoint has a start beyond the log's end; correct it there if it is wrong",
    );
    // Only a crash can leave the log start offset past the log end offset, so after a clean shutdown the checkpoint is
    // wrong. Reporting a truncation makes the broker rewrite the checkpoint before it serves requests.
    if (checkpointed.wasClosedCleanly && !wasTruncated)
      [startOffset, repair] = [first.baseOffset, 'truncated'];
  }
  // The lost records may have included transaction markers, which no leader can send again. So a replicated log starts
  // empty, without its producer state.
  if (startOffset > endOffset && checkpointed.isReplicated) {
    for (const segment of segments) removeSegment({ context, files }, segment);
    removeSnapshots();
    files.writeEpochs(new LeaderEpochFileCache());
    return { ...emptyLog(context, files, startOffset), recoveryPoint, repair: 'truncated' };
  }
  // A power cut lost records that were already below the log start offset. As in Kafka, their offsets are not reused.
  if (startOffset > endOffset) {
    segments.push(...emptyLog(context, files, startOffset).segments);
    [endOffset, repair] = [startOffset, 'truncated'];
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
 * Loads the stored leader epochs, and reads any earlier epochs from the batch headers. The checkpoint file may be lost.
 * It may also have been trimmed to a new log start offset that a crash then undid. A leader that lacks those epochs
 * could not tell a follower where their logs diverge. Messages of magic 0 or 1 have no leader epoch, so the scan of a
 * segment stops at the first such message.
 */
function loadEpochs(
  segments: readonly LogSegment[],
  stored: readonly EpochEntry[],
  startOffset: number,
): LeaderEpochFileCache {
  const storedFrom = stored[0]?.startOffset ?? Infinity;
  if (storedFrom <= startOffset) return new LeaderEpochFileCache(stored);
  const epochs = new LeaderEpochFileCache();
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
  readonly segments: LogSegment[];
  readonly epochs: LeaderEpochFileCache;
  readonly indexIntervalBytes: number;
  readonly onProgress: Progress | undefined;
  /** A segment that starts after this offset must start exactly where the previous segment ends. */
  readonly gapsEndAt: number;
}

/** Checks and reindexes every segment from the base offset onwards, and truncates the log at the first damage. */
function recoverFrom(
  baseOffset: number,
  { context, files, segments, epochs, indexIntervalBytes, onProgress, gapsEndAt }: Recovery,
): Required<Pick<LoadedLog, 'endOffset' | 'repair'>> {
  let endOffset = baseOffset;
  for (const [index, segment] of segments.entries()) {
    if (segment.baseOffset < baseOffset) continue;
    const intact = rebuildIndexes(segment, indexIntervalBytes, (batch, position) => {
      epochs.observe(batch, endOffset);
      endOffset = batch.lastOffset + 1;
      onProgress?.(segment, position);
    });
    files.markSegmentUnsynced(segment);
    endOffset = intact.endOffset;
    const hasLostTail = (segments[index + 1]?.baseOffset ?? 0) > Math.max(endOffset, gapsEndAt);
    if (intact.endPosition === segment.sizeBytes && !hasLostTail) continue;

    const keptIn = truncateAtDamage(context, segment, intact.endPosition, segments.splice(index + 1));
    for (const path of keptIn) files.markUnsynced(path);
    context.logger.warn(
      { file: segment.file.path, position: intact.endPosition, endOffset, keptIn },
      keptIn.length > 0
        ? 'Truncated the log at a torn or damaged batch, and set the rest aside'
        : 'Truncated zeros from the end of the log',
    );
    return { endOffset, repair: 'truncated' };
  }
  return { endOffset, repair: 'reindexed' };
}
