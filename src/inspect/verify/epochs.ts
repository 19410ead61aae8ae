import { basename } from 'node:path';
import { type EpochEntry, parseEpochCheckpoint } from '../../storage/checkpoint.ts';
import type { BatchSummary, BatchVisitor } from './batch-summary.ts';
import { readCheckpoint } from './checkpoints.ts';
import type { RecordedValue, VerifyTools } from './context.ts';
import { RESTORE_FILE } from './wording.ts';

const FIX = 'Restore the file, or delete it: Ottla then reads the epochs from the batches.';
const RESTORE_EITHER =
  'No CRC covers the epoch in a batch or in the checkpoint file; restore the file that is wrong from a copy or a replica.';

/** The leader epoch that Kafka writes if it knows none. Messages of format v0 and v1 also show this epoch. */
const NO_EPOCH = -1;

type Entry = EpochEntry & { readonly position: number };

/** Checks a log's `leader-epoch-checkpoint` (KIP-101) against the leader epochs in the log's batches. */
export class EpochCheck {
  readonly #tools: VerifyTools;
  readonly #path: string;
  /**
   * Whether the checkpoint file must list every epoch. It is false after a crash, when the file may lack the newest
   * epochs. Recovery then takes those epochs from the batches.
   */
  readonly #isComplete: boolean;
  readonly #entries: readonly Entry[];
  /** The index of the checkpoint entry that covers the latest batch, or -1 if none does. */
  #current = -1;
  #newestInBatches: RecordedValue | undefined;
  /**
   * The last mismatch that was reported. It is kept so that a wrong entry is reported once, and not for every batch
   * that the entry covers.
   */
  #lastMismatch = '';

  constructor(tools: VerifyTools, path: string, isComplete: boolean) {
    this.#tools = tools;
    this.#path = path;
    this.#isComplete = isComplete;
    const entries = readCheckpoint(tools, path, parseEpochCheckpoint, FIX) ?? [];
    const outOfOrder = entries.find((entry, index) => {
      const before = entries[index - 1];
      return before && (entry.epoch <= before.epoch || entry.startOffset < before.startOffset);
    });
    if (outOfOrder) {
      const problem = `epoch ${outOfOrder.epoch} at offset ${outOfOrder.startOffset} is out of order with the row before it`;
      tools.report.fault(path, outOfOrder.position, problem, FIX);
    }
    this.#entries = outOfOrder ? [] : entries;
  }

  /** The highest leader epoch in the checkpoint file or in any batch. */
  get newest(): RecordedValue | undefined {
    const last = this.#entries.at(-1);
    if (!last || last.epoch < (this.#newestInBatches?.value ?? NO_EPOCH)) return this.#newestInBatches;
    return { value: last.epoch, file: this.#path, position: last.position };
  }

  /** The start offset of the checkpoint's last epoch. The log must have reached this offset. */
  get lastEpochStartOffset(): RecordedValue | undefined {
    const last = this.#entries.at(-1);
    return last && { value: last.startOffset, file: this.#path, position: last.position };
  }

  visitorFor(segmentPath: string): BatchVisitor {
    return { onBatch: (batch) => this.#check(batch, segmentPath), onDamage() {} };
  }

  #check({ leaderEpoch, baseOffset, position }: BatchSummary, file: string): void {
    if (leaderEpoch === NO_EPOCH) return;
    const entries = this.#entries;
    while ((entries[this.#current + 1]?.startOffset ?? Infinity) <= baseOffset) this.#current++;
    const entry = entries[this.#current];
    const newestEpoch = this.#newestInBatches?.value ?? NO_EPOCH;
    const mayBeUnlisted = !this.#isComplete && entry === entries.at(-1) && leaderEpoch > (entry?.epoch ?? 0);

    let conflict;
    if (entry && entry.epoch !== leaderEpoch && !mayBeUnlisted) {
      conflict = `${basename(this.#path)}, at byte ${entry.position}, gives epoch ${entry.epoch} from offset ${entry.startOffset} on`;
    } else if (leaderEpoch < newestEpoch) {
      conflict =
        newestEpoch === NO_EPOCH
          ? 'a leader epoch cannot be negative'
          : `an earlier batch has ${newestEpoch}`;
    } else if (!entry && entries[0] && leaderEpoch > entries[0].epoch) {
      // A batch may come before the first entry, because entries below the log start offset are removed while
      // their batches are still on disk. Such a batch must not have a higher epoch than that entry.
      conflict = `${basename(this.#path)} gives epoch ${entries[0].epoch} to the later offset ${entries[0].startOffset}`;
    } else {
      if (leaderEpoch > newestEpoch) this.#newestInBatches = { value: leaderEpoch, file, position };
      this.#lastMismatch = '';
      return;
    }
    const mismatch = `has leader epoch ${leaderEpoch}, but ${conflict}`;
    if (mismatch !== this.#lastMismatch)
      this.#tools.report.fault(
        file,
        position,
        `the batch at offset ${baseOffset} ${mismatch}`,
        entry ? RESTORE_EITHER : RESTORE_FILE,
      );
    this.#lastMismatch = mismatch;
  }
}
