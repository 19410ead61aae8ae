import type { StorageContext } from '../context.ts';
import type { UnifiedLog } from '../unified-log.ts';
import type { LogSegment } from '../log-segment.ts';

/**
 * Replaces a group of segments with the cleaned segment that was written from them. It uses the same renames as Kafka's
 * `LocalLog.replaceSegments`, so either broker can recover from a crash in the middle:
 *
 * 1. The cleaned segment is renamed from `.cleaned` to `.swap`.
 * 2. The old segments are renamed to `.deleted`.
 * 3. The cleaned segment loses its `.swap` suffix.
 *
 * After a crash before step 1, recovery removes the cleaned segment. After a later crash, it completes the swap (see
 * `swapRecoverySteps`). The directory is synced between the steps, because a power cut could otherwise keep a later
 * rename and lose an earlier one.
 */
export class SegmentSwap {
  readonly #steps: (() => void | Promise<void>)[];
  readonly #segments: readonly LogSegment[];

  /** The files of the cleaned segment must be complete and synced. */
  constructor(
    { disk }: StorageContext,
    log: UnifiedLog,
    cleaned: LogSegment,
    replaced: readonly LogSegment[],
  ) {
    this.#segments = [cleaned, ...replaced];
    const syncDirectory = (): Promise<void> => disk.syncDirectory(log.directory);
    this.#steps = [
      // Without this sync, a power cut could keep a new index but lose its `.log` file, and recovery would use the
      // index for the old segment.
      syncDirectory,
      () => cleaned.rename('.swap'),
      syncDirectory,
      () => log.segments.replace(replaced, cleaned),
      ...replaced.map((segment) => () => log.markSegmentDeleted(segment)),
      syncDirectory,
      // The producer snapshot at the first segment's base offset stays valid, so it is kept.
      ...replaced.map((segment, index) => () => log.scheduleSegmentDeletion(segment, index === 0)),
      syncDirectory,
      // The `.log` file is renamed and synced first. While a `.log.swap` file exists, recovery assumes that the indexes
      // without a suffix belong to the old segment, and deletes them.
      () => cleaned.file.moveTo(cleaned.file.path.slice(0, -'.swap'.length)),
      syncDirectory,
      () => cleaned.rename(''),
      syncDirectory,
    ];
  }

  /**
   * Runs the remaining steps. A swap cannot be rolled back: after a failure, call this again to retry the failed step.
   */
  async run(throwIfInterrupted: () => void): Promise<void> {
    try {
      for (let step; (step = this.#steps[0]); this.#steps.shift()) {
        throwIfInterrupted();
        await step();
      }
    } catch (error) {
      // During the swap, some segments are neither in the log nor scheduled for removal, so a shutdown would not close
      // their files.
      for (const { file, indexes } of this.#segments)
        for (const each of [file, ...indexes.files]) each.close();
      throw error;
    }
  }
}
