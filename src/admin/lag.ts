/**
 * Consumer lag, as `kafka-consumer-groups.sh` computes it: a partition's high watermark minus the group's committed
 * offset. It counts offsets, so transaction markers and records that compaction has removed are included.
 *
 * `partitionLag` is the only place that computes this lag. The `lag` of `ottla groups` and of the HTTP API is another figure:
 * a count of readable records, from `remote/counts.ts` and `local/counts.ts`. The callers differ on purpose in two cases:
 *
 *                            no committed offset             committed offset above the high watermark
 *   ottla groups describe    null, as in Kafka's tool        negative, as in Kafka's tool; 0 in the total
 *   ottla_group_lag          no sample                       0
 *   TestKit.offsets()        counts from the log start       0
 */
import type { TopicPartition } from '../storage/names.ts';

export interface PartitionLag {
  readonly topic: string;
  readonly partition: number;
  /** The group's committed offset, or null if it has none. */
  readonly committed: number | null;
  /** The high watermark, or null if the partition has no leader or no longer exists. */
  readonly end: number | null;
  /** `end` minus `committed`, or null if either is null. It is negative if the commit is above the high watermark. */
  readonly lag: number | null;
}

export function partitionLag(
  { topic, index }: TopicPartition,
  committed: number | null,
  highWatermark: number | null,
): PartitionLag {
  const lag = committed === null || highWatermark === null ? null : highWatermark - committed;
  return { topic, partition: index, committed, end: highWatermark, lag };
}

/** Returns a lag that can be summed: an unknown or negative lag counts as 0. */
export function nonNegativeLag({ lag }: Pick<PartitionLag, 'lag'>): number {
  return Math.max(0, lag ?? 0);
}

export function totalLag(partitions: readonly PartitionLag[]): number {
  return partitions.reduce((sum, partition) => sum + nonNegativeLag(partition), 0);
}
