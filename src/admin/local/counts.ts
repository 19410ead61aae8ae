import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import { Partition } from '../../replica/partition.ts';
import { readingLog } from './log-chunks.ts';
import type { PacedView } from './paced-view.ts';
import type { RecordCounter } from './record-counter.ts';

/** What the reads of the HTTP API share. The counter outlives them, so that the next count is cheap. */
export interface Reading {
  readonly paced: PacedView;
  readonly counter: RecordCounter;
}

/** A partition's offsets and its count, all taken at one moment. They are null if `problem` says why. */
export interface PartitionCount {
  /** The log start offset. */
  readonly start: number | null;
  /** The high watermark. */
  readonly end: number | null;
  /** Where `read_committed` consumers stop. It is below `end` while a transaction is open. */
  readonly lastStableOffset: number | null;
  readonly records: number | null;
  /** The size of the leader's segments, without their indexes. */
  readonly sizeBytes: number | null;
  readonly problem: string | null;
}

/** The work of adding up one segment that has been counted before, in the bytes that `PacedView.spend` counts. */
const SEGMENT_COST = 32;
const UNKNOWN = { start: null, end: null, lastStableOffset: null, records: null, sizeBytes: null };

/** Counts a partition's readable records between two offsets, in slices. One bad partition does not fail a listing. */
export async function countPartition(
  { paced, counter }: Reading,
  topic: Topic,
  index: number,
  fromOffset?: number,
  toOffset?: number,
  readsUncommitted?: boolean,
): Promise<PartitionCount> {
  if (paced.spend()) await paced.pause();
  for (; ; await paced.pause()) {
    const partition = paced.leaderOrOutage(topic, index);
    if (!(partition instanceof Partition)) return { ...UNKNOWN, problem: `The ${partition.reason}.` };
    const { log, highWatermark: end, lastStableOffset } = partition;
    paced.spend(SEGMENT_COST * log.segments.all.length);
    const offsets = { start: log.startOffset, end, lastStableOffset };
    try {
      const [records, sizeBytes] = readingLog(
        topic.name,
        index,
        () =>
          [
            counter.count(partition, paced, fromOffset, toOffset, readsUncommitted),
            log.segments.all.reduce((sum, segment) => sum + segment.sizeBytes, 0),
          ] as const,
      );
      if (records !== undefined) return { ...offsets, records, sizeBytes, problem: null };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { ...UNKNOWN, ...offsets, problem: error.message };
    }
  }
}

/** Adds numbers up. The sum is unknown if any of them is. */
export function sumOrNull(values: readonly (number | null)[]): number | null {
  return values.reduce<number | null>(
    (sum, value) => (sum === null || value === null ? null : sum + value),
    0,
  );
}

export function firstProblem(parts: readonly { readonly problem: string | null }[]): string | null {
  return parts.find(({ problem }) => problem !== null)?.problem ?? null;
}
