/** Checks the files of one partition's directory against each other. */
import { join } from 'node:path';
import { withFile } from '../../host/files.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import { LEADER_EPOCHS_FILE, type OffsetFileKind, offsetFileName } from '../../storage/names.ts';
import { walkBatches } from './batches.ts';
import type { Claim, Context } from './context.ts';
import { EpochCheck } from './epochs.ts';
import { type IndexOfSegment, OffsetIndexCheck, TimeIndexCheck } from './indexes.ts';
import { OffsetCheck } from './offsets.ts';
import { checkProducerSnapshot } from './producer-snapshots.ts';
import type { LogDirectory } from './survey.ts';
import { OpenTransactions, TransactionIndexCheck } from './transactions.ts';
import { count } from '../../host/wording.ts';
import { REINDEX } from './wording.ts';

const MIB = 1024 * 1024;

/** What a deletion, a compaction or a replacement leaves when it is interrupted. */
const UNFINISHED = /\.(deleted|cleaned|swap|tmp|part)$/;

export interface LogSetting {
  readonly wasClosedCleanly: boolean;
  /** The data directory's checkpoints for this log. */
  readonly checkpointed: readonly Claim[];
  /** The topic's own `preallocate`. */
  readonly isPreallocated?: boolean;
}

export interface CheckedLog {
  /** Whether any batch was lost or out of place. */
  readonly isDamaged: boolean;
  readonly newestEpoch: Claim | undefined;
}

export function checkLog(context: Context, log: LogDirectory, setting: LogSetting): CheckedLog {
  context.progress.begin(log.name);
  context.totals.logs++;
  return new LogCheck(context, log, setting).check();
}

class LogCheck {
  readonly #context: Context;
  readonly #log: LogDirectory;
  readonly #setting: LogSetting;
  readonly #isMetadata: boolean;
  /** Kafka recovers the metadata log at every start, so the clean marker says nothing of its indexes and its end. */
  readonly #isClosed: boolean;
  readonly #epochs: EpochCheck;
  readonly #transactions = new OpenTransactions();
  /** Offsets that the log has reached, by the word of other files. */
  readonly #ends: Claim[];

  constructor(context: Context, log: LogDirectory, setting: LogSetting) {
    this.#context = context;
    this.#log = log;
    this.#setting = setting;
    this.#isMetadata = log.topic === METADATA_TOPIC;
    this.#isClosed = setting.wasClosedCleanly && !this.#isMetadata;
    this.#epochs = new EpochCheck(context, join(log.path, LEADER_EPOCHS_FILE), setting.wasClosedCleanly);
    const snapshots = [...log.offsets.snapshot].map((value) => ({
      value,
      file: this.#pathOf(value, 'snapshot'),
      position: undefined,
    }));
    this.#ends = [...setting.checkpointed, ...snapshots];
  }

  check(): CheckedLog {
    const baseOffsets = [...this.#log.offsets.log];
    let isDamaged = this.#checkOrphans();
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
    const isTail = nextBaseOffset === undefined;
    const isComplete = !isTail || this.#isClosed;
    const indexOf = (kind: OffsetFileKind): IndexOfSegment => ({
      path: this.#pathOf(baseOffset, kind),
      exists: this.#log.offsets[kind].has(baseOffset),
      baseOffset,
      isComplete,
    });
    const [offsetIndex, timeIndex] = [indexOf('index'), indexOf('timeindex')];
    if (isComplete) this.#checkIndexesExist(offsetIndex, timeIndex);
    const indexes = [
      new OffsetIndexCheck(context, offsetIndex),
      new TimeIndexCheck(context, timeIndex),
      new TransactionIndexCheck(context, indexOf('txnindex'), this.#transactions),
    ];
    const rules = {
      baseOffset,
      nextBaseOffset,
      allowsGaps: !this.#isMetadata,
      ends: isTail ? this.#ends : [],
    };
    const offsets = new OffsetCheck(report, path, rules, [...indexes, this.#epochs.following(path)]);
    // The broker's own `log.preallocate` is in no file here, but a tail that was torn is hardly ever of a round size.
    const mayBePreallocated = (sizeBytes: number): boolean =>
      !isComplete && (this.#setting.isPreallocated === true || sizeBytes % MIB === 0);
    try {
      const wasRead = report.reading(path, () =>
        withFile(disk, path, 'read', (file) => {
          walkBatches(context, { path, kind: isTail ? 'tail' : 'sealed', mayBePreallocated }, file, offsets);
          return true;
        }),
      );
      if (!wasRead) offsets.damage();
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
      report.note(offsetIndex.path, 'it is missing, and the next start rebuilds it');
    } else if (!timeIndex.exists) {
      report.fault(
        timeIndex.path,
        undefined,
        'it is missing, and Kafka would go on with an empty one',
        REINDEX,
      );
    }
  }

  /** A gap between segments is legal, so an index that was left behind is the only trace of a lost one. */
  #checkOrphans(): boolean {
    const { disk, report } = this.#context;
    const { offsets, others } = this.#log;
    let isSegmentLost = false;
    for (const offset of new Set([...offsets.index, ...offsets.timeindex, ...offsets.txnindex])) {
      if (offsets.log.has(offset)) continue;
      const path = this.#pathOf(offset, 'log');
      const timeIndex = this.#pathOf(offset, 'timeindex');
      const heldRecords = (report.reading(timeIndex, () => disk.stat(timeIndex))?.sizeBytes ?? 0) > 0;
      const wasRenamed = others.some((name) => name.startsWith(offsetFileName(offset, 'log')));
      if (heldRecords && !wasRenamed) {
        isSegmentLost = true;
        const fix =
          'Restore it from a copy or a replica, or delete its indexes to go on without its records.';
        report.fault(path, undefined, 'the segment is missing, though its indexes are there', fix);
      } else {
        report.note(path, 'only indexes are left of this segment, and the next start deletes them');
      }
    }
    return isSegmentLost;
  }

  /** A log that was cut between two batches looks whole by itself. */
  #checkEnd(endOffset: number, lastBaseOffset: number | undefined): void {
    const { report } = this.#context;
    const { lastStart } = this.#epochs;
    const claim = [...this.#ends, ...(lastStart ? [lastStart] : [])].find(({ value }) => value > endOffset);
    if (!claim) return;
    const log = lastBaseOffset === undefined ? this.#log.path : this.#pathOf(lastBaseOffset, 'log');
    const problem = `it has the log reach offset ${claim.value}, but ${log} ends before ${endOffset}`;
    if (this.#isClosed) {
      const fix =
        'The stop was clean, so records were lost or this file is wrong. Restore the partition from a copy or a replica.';
      report.fault(claim.file, claim.position, problem, fix);
    } else {
      report.note(
        claim.file,
        `${problem}; the file is stale, or the newest records were lost`,
        claim.position,
      );
    }
  }

  #noteLeftovers(): void {
    const { report } = this.#context;
    const { path, others } = this.#log;
    const unfinished = others.filter((name) => UNFINISHED.test(name)).length;
    if (unfinished > 0)
      report.note(
        path,
        `not checked: ${count(unfinished, 'file')} of an unfinished deletion, compaction or rewrite`,
      );
    for (const name of others.filter((each) => each.endsWith('.damaged')))
      report.note(join(path, name), 'not checked: a recovery set these bytes aside');
  }

  #pathOf(offset: number, kind: OffsetFileKind): string {
    return join(this.#log.path, offsetFileName(offset, kind));
  }
}
