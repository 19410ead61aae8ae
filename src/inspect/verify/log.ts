/**
 * Checks the files in one partition's directory against each other: segments, indexes, producer snapshots and
 * leader epochs.
 */
import { join } from 'node:path';
import { withFile } from '../../host/files.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import { LEADER_EPOCHS_FILE, type OffsetFileKind, offsetFileName } from '../../storage/names.ts';
import { walkBatches } from './batches.ts';
import type { RecordedValue, VerifyContext } from './context.ts';
import { EpochCheck } from './epochs.ts';
import { type IndexOfSegment, OffsetIndexCheck, TimeIndexCheck } from './indexes.ts';
import { OffsetCheck } from './offsets.ts';
import { checkProducerSnapshot } from './producer-snapshots.ts';
import type { PartitionDirectory } from './data-directory.ts';
import { OpenTransactions, TransactionIndexCheck } from './transactions.ts';
import { count } from '../../host/wording.ts';
import { REBUILD_SEGMENT_INDEXES } from './wording.ts';

const MIB = 1024 * 1024;

/** The suffixes of the files that an interrupted deletion, compaction or file replacement leaves behind. */
const UNFINISHED = /\.(deleted|cleaned|swap|tmp|part)$/;

export interface LogCheckOptions {
  readonly wasClosedCleanly: boolean;
  /** The offsets that the data directory's checkpoint files record for this log. */
  readonly checkpointed: readonly RecordedValue[];
  /** Whether the topic's own `preallocate` config is true. */
  readonly isPreallocated?: boolean;
}

export interface CheckedLog {
  /** True if any batch was unreadable, missing or at a wrong offset. */
  readonly isDamaged: boolean;
  readonly newestEpoch: RecordedValue | undefined;
}

export function checkLog(
  context: VerifyContext,
  log: PartitionDirectory,
  options: LogCheckOptions,
): CheckedLog {
  context.progress.begin(log.name);
  context.totals.logs++;
  return new LogCheck(context, log, options).check();
}

class LogCheck {
  readonly #context: VerifyContext;
  readonly #log: PartitionDirectory;
  readonly #options: LogCheckOptions;
  readonly #isMetadata: boolean;
  /**
   * True if the indexes and the end of the log must be complete. This is never true for the metadata log,
   * because Kafka recovers that log at every start, even after a clean shutdown.
   */
  readonly #mustBeComplete: boolean;
  readonly #epochs: EpochCheck;
  readonly #transactions = new OpenTransactions();
  /**
   * The offsets that the log must have reached, according to the checkpoint files and the producer snapshots.
   */
  readonly #recordedEndOffsets: RecordedValue[];

  constructor(context: VerifyContext, log: PartitionDirectory, options: LogCheckOptions) {
    this.#context = context;
    this.#log = log;
    this.#options = options;
    this.#isMetadata = log.topic === METADATA_TOPIC;
    this.#mustBeComplete = options.wasClosedCleanly && !this.#isMetadata;
    this.#epochs = new EpochCheck(context, join(log.path, LEADER_EPOCHS_FILE), options.wasClosedCleanly);
    const snapshots = [...log.offsets.snapshot].map((value) => ({
      value,
      file: this.#pathOf(value, 'snapshot'),
      position: undefined,
    }));
    this.#recordedEndOffsets = [...options.checkpointed, ...snapshots];
  }

  check(): CheckedLog {
    const baseOffsets = [...this.#log.offsets.log];
    let isDamaged = this.#checkOrphanedIndexes();
    let last: OffsetCheck | undefined;
    for (const [index, baseOffset] of baseOffsets.entries()) {
      last = this.#checkSegment(baseOffset, baseOffsets[index + 1]);
      isDamaged ||= last.isDamaged;
    }
    for (const offset of this.#log.offsets.snapshot)
      checkProducerSnapshot(this.#context, this.#pathOf(offset, 'snapshot'), offset);
    if (!last?.isDamaged) this.#checkEnd(last?.endOffset ?? 0, baseOffsets.at(-1));
    this.#noteLeftovers();
    return { isDamaged, newestEpoch: this.#epochs.newest };
  }

  #checkSegment(baseOffset: number, nextBaseOffset: number | undefined): OffsetCheck {
    const context = this.#context;
    const { disk, report } = context;
    const path = this.#pathOf(baseOffset, 'log');
    const isActive = nextBaseOffset === undefined;
    const isComplete = !isActive || this.#mustBeComplete;
    const describeIndex = (kind: OffsetFileKind): IndexOfSegment => ({
      path: this.#pathOf(baseOffset, kind),
      exists: this.#log.offsets[kind].has(baseOffset),
      baseOffset,
      isComplete,
    });
    const [offsetIndex, timeIndex] = [describeIndex('index'), describeIndex('timeindex')];
    if (isComplete) this.#checkIndexesExist(offsetIndex, timeIndex);
    const indexes = [
      new OffsetIndexCheck(context, offsetIndex),
      new TimeIndexCheck(context, timeIndex),
      new TransactionIndexCheck(context, describeIndex('txnindex'), this.#transactions),
    ];
    const rules = {
      baseOffset,
      nextBaseOffset,
      allowsGaps: !this.#isMetadata,
      recordedEndOffsets: isActive ? this.#recordedEndOffsets : [],
    };
    const offsets = new OffsetCheck(report, path, rules, [...indexes, this.#epochs.visitorFor(path)]);
    // The broker's `log.preallocate` setting is not stored in the data directory. So a size that is a whole
    // number of MiB is also taken as preallocated, because a torn segment almost never has such a size.
    const mayBePreallocated = (sizeBytes: number): boolean =>
      !isComplete && (this.#options.isPreallocated === true || sizeBytes % MIB === 0);
    try {
      const wasRead = report.tryRead(path, () =>
        withFile(disk, path, 'read', (file) => {
          walkBatches(
            context,
            { path, kind: isActive ? 'active' : 'sealed', mayBePreallocated },
            file,
            offsets,
          );
          return true;
        }),
      );
      if (!wasRead) offsets.onDamage();
      offsets.finish();
      for (const index of indexes) index.finish();
    } finally {
      for (const index of indexes) index.close();
    }
    context.totals.segments++;
    return offsets;
  }

  #checkIndexesExist(offsetIndex: IndexOfSegment, timeIndex: IndexOfSegment): void {
    const { report } = this.#context;
    if (!offsetIndex.exists) {
      report.note(offsetIndex.path, 'the file is missing, and the next start rebuilds it');
    } else if (!timeIndex.exists) {
      report.fault(
        timeIndex.path,
        undefined,
        'the file is missing, and Kafka would continue with an empty time index',
        REBUILD_SEGMENT_INDEXES,
      );
    }
  }

  /**
   * Reports index files that have no segment, and returns whether a segment with records was lost. Offset
   * gaps between segments are legal, so such an index is the only evidence of a lost segment.
   */
  #checkOrphanedIndexes(): boolean {
    const { disk, report } = this.#context;
    const { offsets, otherFiles } = this.#log;
    let isSegmentLost = false;
    for (const offset of new Set([...offsets.index, ...offsets.timeindex, ...offsets.txnindex])) {
      if (offsets.log.has(offset)) continue;
      const path = this.#pathOf(offset, 'log');
      const timeIndex = this.#pathOf(offset, 'timeindex');
      const heldRecords = (report.tryRead(timeIndex, () => disk.stat(timeIndex))?.sizeBytes ?? 0) > 0;
      const wasRenamed = otherFiles.some((name) => name.startsWith(offsetFileName(offset, 'log')));
      if (heldRecords && !wasRenamed) {
        isSegmentLost = true;
        const fix =
          'Restore it from a copy or a replica, or delete its indexes to continue without its records.';
        report.fault(path, undefined, 'the segment is missing, though its indexes are there', fix);
      } else {
        report.note(path, 'only indexes are left of this segment, and the next start deletes them');
      }
    }
    return isSegmentLost;
  }

  /**
   * Checks the log end offset against the offsets that other files record. A log that was truncated between
   * two batches shows no damage by itself.
   */
  #checkEnd(endOffset: number, lastBaseOffset: number | undefined): void {
    const { report } = this.#context;
    const { lastEpochStartOffset } = this.#epochs;
    const beyondEnd = [
      ...this.#recordedEndOffsets,
      ...(lastEpochStartOffset ? [lastEpochStartOffset] : []),
    ].find(({ value }) => value > endOffset);
    if (!beyondEnd) return;
    const log = lastBaseOffset === undefined ? this.#log.path : this.#pathOf(lastBaseOffset, 'log');
    const problem = `the file says that the log reached offset ${beyondEnd.value}, but ${log} ends before ${endOffset}`;
    if (this.#mustBeComplete) {
      const fix =
        'The shutdown was clean, so records were lost or this file is wrong. Restore the partition from a copy or a replica.';
      report.fault(beyondEnd.file, beyondEnd.position, problem, fix);
    } else {
      report.note(
        beyondEnd.file,
        `${problem}; the file is stale, or the newest records were lost`,
        beyondEnd.position,
      );
    }
  }

  #noteLeftovers(): void {
    const { report } = this.#context;
    const { path, otherFiles } = this.#log;
    const unfinished = otherFiles.filter((name) => UNFINISHED.test(name)).length;
    if (unfinished > 0)
      report.note(
        path,
        `not checked: ${count(unfinished, 'file')} of an unfinished deletion, compaction or rewrite`,
      );
    for (const name of otherFiles.filter((each) => each.endsWith('.damaged')))
      report.note(join(path, name), 'not checked: log recovery saved these damaged bytes here');
  }

  #pathOf(offset: number, kind: OffsetFileKind): string {
    return join(this.#log.path, offsetFileName(offset, kind));
  }
}
