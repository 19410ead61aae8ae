import { basename } from 'node:path';
import { type EpochStart, parseEpochCheckpoint } from '../../storage/checkpoint.ts';
import type { BatchFacts, Follower } from './batch-facts.ts';
import { readCheckpoint } from './checkpoints.ts';
import type { Claim, Tools } from './context.ts';
import { RESTORE } from './wording.ts';

const FIX = 'Restore the file, or delete it: Ottla then reads the epochs from the batches.';
const EITHER = 'No CRC covers either; restore the one that is wrong from a copy or a replica.';

/** What Kafka stamps where it knows no epoch, and what an old message shows. */
const NO_EPOCH = -1;

type Entry = EpochStart & { readonly position: number };

/** Checks a log's `leader-epoch-checkpoint` and its batches' epochs against each other. */
export class EpochCheck {
  readonly #tools: Tools;
  readonly #path: string;
  /** After a crash the file may lack the newest epochs, which recovery takes from the batches. */
  readonly #isComplete: boolean;
  readonly #entries: readonly Entry[];
  /** The entry that covers the last batch, or -1. */
  #current = -1;
  #newestInBatches: Claim | undefined;
  /** So that a wrong entry is one fault, and not one for each batch that it covers. */
  #lastMismatch = '';

  constructor(tools: Tools, path: string, isComplete: boolean) {
    this.#tools = tools;
    this.#path = path;
    this.#isComplete = isComplete;
    const entries = readCheckpoint(tools, path, parseEpochCheckpoint, FIX) ?? [];
    const fallen = entries.find((entry, index) => {
      const before = entries[index - 1];
      return before && (entry.epoch <= before.epoch || entry.startOffset < before.startOffset);
    });
    if (fallen) {
      const problem = `epoch ${fallen.epoch} at offset ${fallen.startOffset} does not rise above the row before it`;
      tools.report.fault(path, fallen.position, problem, FIX);
    }
    this.#entries = fallen ? [] : entries;
  }

  /** The highest epoch in the file or in a batch. */
  get newest(): Claim | undefined {
    const last = this.#entries.at(-1);
    if (!last || last.epoch < (this.#newestInBatches?.value ?? NO_EPOCH)) return this.#newestInBatches;
    return { value: last.epoch, file: this.#path, position: last.position };
  }

  /** An offset that the log has reached. */
  get lastStart(): Claim | undefined {
    const last = this.#entries.at(-1);
    return last && { value: last.startOffset, file: this.#path, position: last.position };
  }

  following(segmentPath: string): Follower {
    return { batch: (batch) => this.#check(batch, segmentPath), damage() {} };
  }

  #check({ leaderEpoch, baseOffset, position }: BatchFacts, file: string): void {
    if (leaderEpoch === NO_EPOCH) return;
    const entries = this.#entries;
    while ((entries[this.#current + 1]?.startOffset ?? Infinity) <= baseOffset) this.#current++;
    const entry = entries[this.#current];
    const newestEpoch = this.#newestInBatches?.value ?? NO_EPOCH;
    const mayBeUnlisted = !this.#isComplete && entry === entries.at(-1) && leaderEpoch > (entry?.epoch ?? 0);

    let objection;
    if (entry && entry.epoch !== leaderEpoch && !mayBeUnlisted) {
      objection = `${basename(this.#path)}, at byte ${entry.position}, gives epoch ${entry.epoch} from offset ${entry.startOffset} on`;
    } else if (leaderEpoch < newestEpoch) {
      objection = newestEpoch === NO_EPOCH ? 'no epoch is negative' : `an earlier batch has ${newestEpoch}`;
    } else if (!entry && entries[0] && leaderEpoch > entries[0].epoch) {
      // The file forgets what lies below the log's start, though such batches stay until their segment goes.
      objection = `${basename(this.#path)} gives epoch ${entries[0].epoch} to the later offset ${entries[0].startOffset}`;
    } else {
      if (leaderEpoch > newestEpoch) this.#newestInBatches = { value: leaderEpoch, file, position };
      this.#lastMismatch = '';
      return;
    }
    const mismatch = `has leader epoch ${leaderEpoch}, but ${objection}`;
    if (mismatch !== this.#lastMismatch)
      this.#tools.report.fault(
        file,
        position,
        `the batch at offset ${baseOffset} ${mismatch}`,
        entry ? EITHER : RESTORE,
      );
    this.#lastMismatch = mismatch;
  }
}
