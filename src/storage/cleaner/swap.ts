import type { StorageContext } from '../context.ts';
import type { Log } from '../log.ts';
import type { Segment } from '../segment.ts';

/**
 * Puts a cleaned segment in the place of those that it was made from, by Kafka's sequence of renames. A start undoes the
 * first step and finishes the others, so each is synced before the next.
 */
export class Swap {
  readonly #steps: (() => void | Promise<void>)[];
  readonly #segments: readonly Segment[];

  /** The cleaned segment's files are whole and synced. */
  constructor({ disk }: StorageContext, log: Log, cleaned: Segment, replaced: readonly Segment[]) {
    this.#segments = [cleaned, ...replaced];
    const syncDirectory = (): Promise<void> => disk.syncDirectory(log.directory);
    this.#steps = [
      // Or an index might outlive its cleaned log, and be taken for the old one's.
      syncDirectory,
      () => cleaned.rename('.swap'),
      syncDirectory,
      () => log.segments.replace(replaced, cleaned),
      ...replaced.map((segment) => () => log.hide(segment)),
      syncDirectory,
      // The producer snapshot at the first one's base stays true.
      ...replaced.map((segment, index) => () => log.discard(segment, index === 0)),
      syncDirectory,
      // The log alone first: beside a `.log.swap`, a start takes indexes without a suffix for the old ones.
      () => cleaned.file.moveTo(cleaned.file.path.slice(0, -'.swap'.length)),
      syncDirectory,
      () => cleaned.rename(''),
      syncDirectory,
    ];
  }

  /** There is no way back: after a failure, call it again, and it goes on from the step that failed. */
  async carryOut(checkGoesOn: () => void): Promise<void> {
    try {
      for (let step; (step = this.#steps[0]); this.#steps.shift()) {
        checkGoesOn();
        await step();
      }
    } catch (error) {
      // Midway, neither the log nor the trash holds some of them, and a stop would leave those open.
      for (const { file, indexes } of this.#segments)
        for (const each of [file, ...indexes.files]) each.close();
      throw error;
    }
  }
}
