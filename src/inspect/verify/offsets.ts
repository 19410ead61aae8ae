import { offsetFileName } from '../../storage/names.ts';
import { MAX_RELATIVE_OFFSET } from '../../storage/segment.ts';
import type { BatchFacts, Follower } from './batch-facts.ts';
import type { Claim } from './context.ts';
import type { Report } from './report.ts';
import { RESTORE } from './wording.ts';

export interface OffsetRules {
  readonly baseOffset: number;
  /** Of the next segment. */
  readonly nextBaseOffset?: number;
  /** Compaction leaves gaps, but never in the metadata. */
  readonly allowsGaps: boolean;
  /** Where other files say that the log once ended. Only for the newest segment, which no cleaner touches. */
  readonly ends?: readonly Claim[];
}

const spanOf = (batch: BatchFacts): number => batch.lastOffset - batch.baseOffset + 1;

/**
 * Checks that offsets rise and fit the file, and passes on the batches that are in their place.
 *
 * No CRC covers a base offset. One that was raised looks like a gap, and shows only when the next batch falls behind
 * it. So each batch is held back until the next is known, and the fault goes to the one that is out of line.
 */
export class OffsetCheck implements Follower {
  /** Behind the last batch that was passed on. */
  endOffset: number;
  /** Whether any batch was lost or out of place. */
  isDamaged = false;
  readonly #report: Report;
  readonly #path: string;
  readonly #rules: OffsetRules;
  readonly #followers: readonly Follower[];
  #held: BatchFacts | undefined;
  #followsDamage = false;

  constructor(report: Report, path: string, rules: OffsetRules, followers: readonly Follower[]) {
    this.#report = report;
    this.#path = path;
    this.#rules = rules;
    this.#followers = followers;
    this.endOffset = rules.baseOffset;
  }

  batch(batch: BatchFacts): void {
    const held = this.#held;
    if (held && batch.baseOffset <= held.lastOffset && batch.baseOffset >= this.endOffset + spanOf(held)) {
      this.#held = undefined;
      this.#refuse(held, `but the next batch starts at ${batch.baseOffset}`);
    }
    this.#release();
    const objection = this.#objectionTo(batch);
    if (objection === undefined) this.#held = batch;
    else this.#refuse(batch, objection);
  }

  damage(): void {
    this.#release();
    this.isDamaged = this.#followsDamage = true;
    for (const follower of this.#followers) follower.damage();
  }

  finish(): void {
    const held = this.#held;
    if (held && held.baseOffset > this.endOffset && !this.#followsDamage) {
      const endWithoutGap = this.endOffset + spanOf(held);
      const { ends = [] } = this.#rules;
      const witness = ends.find(({ value }) => value === endWithoutGap);
      if (witness && !ends.some(({ value }) => value === held.lastOffset + 1)) {
        this.#held = undefined;
        this.#refuse(held, `but ${witness.file} has the log end at ${endWithoutGap}`);
      }
    }
    this.#release();
  }

  #objectionTo({ baseOffset, lastOffset }: BatchFacts): string | undefined {
    const { baseOffset: fileOffset, nextBaseOffset = Infinity, allowsGaps } = this.#rules;
    if (baseOffset < fileOffset) return `but this file starts at ${fileOffset}`;
    if (baseOffset < this.endOffset) return `but the batch before it ends at ${this.endOffset - 1}`;
    if (lastOffset >= nextBaseOffset)
      return `but the next segment is ${offsetFileName(nextBaseOffset, 'log')}`;
    if (lastOffset - fileOffset > MAX_RELATIVE_OFFSET)
      return `too far above this file's start at ${fileOffset}`;
    if (!allowsGaps && !this.#followsDamage && baseOffset > this.endOffset)
      return `but ${this.endOffset} comes next, and metadata has no gaps`;
    return undefined;
  }

  #refuse(batch: BatchFacts, objection: string): void {
    const problem = `the batch has offsets ${batch.baseOffset} to ${batch.lastOffset}, ${objection}`;
    this.#report.fault(this.#path, batch.position, problem, RESTORE);
    this.damage();
  }

  #release(): void {
    const held = this.#held;
    if (!held) return;
    this.#held = undefined;
    this.#followsDamage = false;
    this.endOffset = held.lastOffset + 1;
    for (const follower of this.#followers) follower.batch(held);
  }
}
