/** Turns a partition's directory, however it was left, into the state that a Log starts from. */
import { join } from 'node:path';
import { readFile } from '../host/files.ts';
import { MalformedError } from '../protocol/errors.ts';
import { parseEpochCheckpoint } from './checkpoint.ts';
import type { StorageContext } from './context.ts';
import { LeaderEpochs } from './leader-epochs.ts';
import { LEADER_EPOCHS_FILE, type OffsetFileKind, offsetFileName, parseOffsetFileName } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import { decodeProducerSnapshot } from './producer-snapshot.ts';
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

type Inventory = Record<OffsetFileKind, Set<number>>;

export function emptyLog(context: StorageContext, files: PartitionFiles, offset: number): LogState {
  const segment = Segment.create(context.files, files.directory, offset);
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
): LogState {
  const { directory } = files;
  const inventory = takeInventory(context, directory);
  const segments = [...inventory.log]
    .sort((a, b) => a - b)
    .map((baseOffset) => new Segment(context.files, directory, baseOffset));
  const [first, last] = [segments[0], segments.at(-1)];
  if (!first || !last) return emptyLog(context, files, checkpointed.startOffset);

  const storedEpochs = readFile(context.disk, join(directory, LEADER_EPOCHS_FILE))?.toString('latin1');
  const epochs = new LeaderEpochs(parseEpochCheckpoint(storedEpochs ?? ''));
  const isIndexed = ({ baseOffset }: Segment): boolean =>
    inventory.index.has(baseOffset) && inventory.timeindex.has(baseOffset);

  let endOffset = checkpointed.wasClosedCleanly && isIndexed(last) ? soundEndOffset(last) : undefined;
  let recoveryPoint = endOffset;
  if (endOffset === undefined || recoveryPoint === undefined) {
    const syncedOffset = checkpointed.wasClosedCleanly ? Infinity : checkpointed.recoveryPoint;
    recoveryPoint = (segments.findLast(({ baseOffset }) => baseOffset <= syncedOffset) ?? first).baseOffset;
    endOffset = recoverFrom(recoveryPoint, { context, files, segments, epochs, indexIntervalBytes });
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

/** Lists the files that are named by an offset, and deletes the indexes that have no segment. */
function takeInventory({ disk }: StorageContext, directory: string): Inventory {
  const inventory: Inventory = {
    log: new Set(),
    index: new Set(),
    timeindex: new Set(),
    txnindex: new Set(),
    snapshot: new Set(),
  };
  for (const { name } of disk.list(directory)) {
    const file = parseOffsetFileName(name);
    if (file) inventory[file.kind].add(file.offset);
  }
  for (const kind of ['index', 'timeindex', 'txnindex'] as const) {
    for (const offset of inventory[kind]) {
      if (!inventory.log.has(offset)) disk.remove(join(directory, offsetFileName(offset, kind)));
    }
  }
  return inventory;
}

interface Recovery {
  readonly context: StorageContext;
  readonly files: PartitionFiles;
  readonly segments: Segment[];
  readonly epochs: LeaderEpochs;
  readonly indexIntervalBytes: number;
}

/** Checks and indexes every segment from that base offset on, and ends the log at the first damage. Returns its end. */
function recoverFrom(
  baseOffset: number,
  { context, files, segments, epochs, indexIntervalBytes }: Recovery,
): number {
  let endOffset = baseOffset;
  for (const [index, segment] of segments.entries()) {
    if (segment.baseOffset < baseOffset) continue;
    const intact = reindex(segment, indexIntervalBytes, ({ leaderEpoch, baseOffset: offset }) => {
      if (leaderEpoch > (epochs.latest ?? -1)) epochs.begin(leaderEpoch, offset);
    });
    files.noteSealed(segment);
    endOffset = intact.endOffset;
    if (intact.endPosition === segment.sizeBytes) continue;

    const keptIn = cutLog(context, segment, intact.endPosition, segments.splice(index + 1));
    for (const path of keptIn) files.noteEntry(path);
    context.logger.warn(
      { file: segment.file.path, position: intact.endPosition, endOffset, keptIn },
      'Cut the log at a torn or damaged batch, and set the rest aside',
    );
  }
  return endOffset;
}

/** Starts from the newest snapshot that was synced and is sound, and replays the batches after it. */
function loadProducers(
  { disk, logger }: StorageContext,
  files: PartitionFiles,
  { segments, startOffset, endOffset, recoveryPoint }: Omit<LogState, 'producers'>,
  snapshotOffsets: ReadonlySet<number>,
): Producers {
  const baseOffsets = new Set(segments.map((segment) => segment.baseOffset));
  const newestFirst = [...snapshotOffsets].sort((a, b) => b - a);
  let loaded: { offset: number; producers: Producers } | undefined;
  for (const offset of newestFirst) {
    const path = join(files.directory, offsetFileName(offset, 'snapshot'));
    const isAtCleanStop = offset === newestFirst[0] && offset > (segments.at(-1)?.baseOffset ?? 0);
    if (offset > endOffset || offset < startOffset || !(baseOffsets.has(offset) || isAtCleanStop)) {
      disk.remove(path);
    } else if (!loaded && offset <= recoveryPoint) {
      try {
        loaded = {
          offset,
          producers: new Producers(decodeProducerSnapshot(readFile(disk, path) ?? Buffer.alloc(0))),
        };
      } catch (error) {
        if (!(error instanceof MalformedError)) throw error;
        logger.warn(
          { file: path, problem: error.message },
          'Rebuilding a damaged producer snapshot from the log',
        );
        disk.remove(path);
      }
    }
  }

  const { offset: fromOffset, producers } = loaded ?? { offset: startOffset, producers: new Producers() };
  for (const [index, segment] of segments.entries()) {
    const segmentEnd = segments[index + 1]?.baseOffset ?? endOffset;
    if (segmentEnd <= fromOffset) continue;
    const scanner = segment.scan(segment.indexes.positionForOffset(fromOffset));
    for (let header; (header = scanner.next());) {
      if (header.hasProducerId && header.lastOffset >= fromOffset) producers.apply(header);
    }
    files.writeProducers(producers, segmentEnd);
  }
  return producers;
}
