import { offsetFileName } from '../../storage/names.ts';
import { MAX_RELATIVE_OFFSET } from '../../storage/log-segment.ts';
import type { BatchSummary, BatchVisitor } from './batch-summary.ts';
import type { RecordedValue } from './context.ts';
import type { Report } from './report.ts';
import { RESTORE_FILE } from './wording.ts';

export interface OffsetRules {
  readonly baseOffset: number;
  /** The base offset of the next segment, if there is one. */
  readonly nextBaseOffset?: number;
  /** Whether offsets may have gaps. Compaction leaves gaps, but the metadata log is never compacted. */
  readonly allowsGaps: boolean;
  /**
   * The log end offsets that other files have recorded. They are given only for the active segment, which the
   * log cleaner never rewrites.
   */
  readonly recordedEndOffsets?: readonly RecordedValue[];
}

const offsetCount = (batch: BatchSummary): number => batch.lastOffset - batch.baseOffset + 1;

/**
 * Checks that the offsets of the batches increase and belong in this segment. Only the batches that pass are
 * given to the other checks.
 *
 * The CRC does not cover a batch's base offset. A base offset that damage has increased looks like a legal
 * gap, until the next batch has a lower offset. So each batch is held back until the next batch is known, and
 * the fault is then reported for the batch that does not fit.
 */
export class OffsetCheck implements BatchVisitor {
  /** The offset after the last batch that was passed to the other checks. */
  endOffset: number;
  /** True if any batch was unreadable or at a wrong offset. */
  isDamaged = false;
  readonly #report: Report;
  readonly #path: string;
  readonly #rules: OffsetRules;
  readonly #visitors: readonly BatchVisitor[];
  #held: BatchSummary | undefined;
  #followsDamage = false;

  constructor(report: Report, path: string, rules: OffsetRules, visitors: readonly BatchVisitor[]) {
    this.#report = report;
    this.#path = path;
    this.#rules = rules;
    this.#visitors = visitors;
    this.endOffset = rules.baseOffset;
  }

  onBatch(batch: BatchSummary): void {
    const held = this.#held;
    if (
      held &&
      batch.baseOffset <= held.lastOffset &&
      batch.baseOffset >= this.endOffset + offsetCount(held)
    ) {
      this.#held = undefined;
      this.#reportMisplaced(held, `but the next batch starts at ${batch.baseOffset}`);
    }
    this.#passOnHeldBatch();
    const conflict = this.#findConflict(batch);
    if (conflict === undefined) this.#held = batch;
    else this.#reportMisplaced(batch, conflict);
  }

  onDamage(): void {
    this.#passOnHeldBatch();
    this.isDamaged = this.#followsDamage = true;
    for (const visitor of this.#visitors) visitor.onDamage();
  }

  finish(): void {
    const held = this.#held;
    if (held && held.baseOffset > this.endOffset && !this.#followsDamage) {
      const endWithoutGap = this.endOffset + offsetCount(held);
      const { recordedEndOffsets = [] } = this.#rules;
      const recordedEnd = recordedEndOffsets.find(({ value }) => value === endWithoutGap);
      if (recordedEnd && !recordedEndOffsets.some(({ value }) => value === held.lastOffset + 1)) {
        this.#held = undefined;
        this.#reportMisplaced(held, `but ${recordedEnd.file} says that the log ends at ${endWithoutGap}`);
      }
    }
    this.#passOnHeldBatch();
  }

  #findConflict({ baseOffset, lastOffset }: BatchSummary): string | undefined {
    const { baseOffset: fileOffset, nextBaseOffset = Infinity, allowsGaps } = this.#rules;
    if (baseOffset < fileOffset) return `but this file starts at ${fileOffset}`;
    if (baseOffset < this.endOffset) return `but the batch before it ends at ${this.endOffset - 1}`;
    if (lastOffset >= nextBaseOffset)
      return `but the next segment is ${offsetFileName(nextBaseOffset, 'log')}`;
    if (lastOffset - fileOffset > MAX_RELATIVE_OFFSET)
      return `which is too far above this file's start at ${fileOffset}`;
    if (!allowsGaps && !this.#followsDamage && baseOffset > this.endOffset)
      return `but ${this.endOffset} comes next, and metadata has no gaps`;
    return undefined;
  }

  #reportMisplaced(batch: BatchSummary, conflict: string): void {
    const problem = `the batch has offsets ${batch.baseOffset} to ${batch.lastOffset}, ${conflict}`;
    this.#report.fault(this.#path, batch.position, problem, RESTORE_FILE);
    this.onDamage();
  }

  #passOnHeldBatch(): void {
    const held = this.#held;
    if (!held) return;
    this.#held = undefined;
    this.#followsDamage = false;
    this.endOffset = held.lastOffset + 1;
    for (const visitor of this.#visitors) visitor.onBatch(held);
  }
}
