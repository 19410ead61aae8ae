/** Finds offsets in a topic's partitions, with ListOffsets requests. */
import type { ClusterClient } from '../../client/cluster-client.ts';
import { ClientError } from '../../client/errors.ts';
import { offsetAt, pastEndProblem, type Position } from '../position.ts';
import { offsetsOn, requireOffset } from './partitions.ts';

export const EARLIEST_TIMESTAMP = -2;
export const LATEST_TIMESTAMP = -1;

export const IsolationLevel = { READ_UNCOMMITTED: 0, READ_COMMITTED: 1 } as const;

export interface PartitionSelection {
  readonly topic: string;
  readonly partitions: readonly number[];
  /**
   * With READ_UNCOMMITTED, the default, a partition ends at its high watermark. With READ_COMMITTED it ends
   * at its last stable offset.
   */
  readonly isolationLevel?: number;
}

/** The offsets from `offset` up to the partition's `end`, which is not included. */
export interface OffsetRange {
  readonly partition: number;
  readonly offset: number;
  readonly end: number;
}

/**
 * Returns a clause for an error message if a topic of `count` partitions lacks the partition, and undefined
 * otherwise.
 */
export function partitionProblem(topic: string, partition: number, count: number): string | undefined {
  if (partition < count) return undefined;
  return `${topic} has no partition ${partition}, only ${count === 1 ? '0' : `0 to ${count - 1}`}`;
}

/**
 * Returns the indexes of all the topic's partitions. If `only` is given, checks that this partition exists, and returns
 * only its index.
 */
export async function partitionIndexes(
  cluster: ClusterClient,
  topic: string,
  only?: number,
): Promise<number[]> {
  const { partitions } = await cluster.withRetries(() => cluster.topic(topic));
  if (only === undefined) return partitions.map(({ partitionIndex }) => partitionIndex);
  const problem = partitionProblem(topic, only, partitions.length);
  if (problem) throw new ClientError('unknown-partition', `Topic ${problem}`);
  return [only];
}

/**
 * Returns each partition's offset for the timestamp. The offset is -1 if no record has that or a later
 * timestamp.
 */
export async function listOffsets(
  cluster: ClusterClient,
  { topic, partitions, isolationLevel }: PartitionSelection,
  timestamp: number,
): Promise<Map<number, number>> {
  const offsets = new Map<number, number>();
  await cluster.withRetries(() =>
    cluster.forEachLeader(topic, partitions, async (leader, leaderPartitions) => {
      const places = leaderPartitions.map((partition) => ({ topic, partition }));
      const results = await offsetsOn(leader, places, timestamp, isolationLevel);
      for (const place of places) offsets.set(place.partition, requireOffset(results, place));
    }),
  );
  return offsets;
}

/** Turns a position into an offset range in each partition. */
export async function nearestOffsets(
  cluster: ClusterClient,
  selection: PartitionSelection,
  position: Position,
): Promise<OffsetRange[]> {
  const isTime = typeof position === 'object' && 'timeMs' in position;
  const starts = await listOffsets(cluster, selection, isTime ? position.timeMs : EARLIEST_TIMESTAMP);
  const ends = await listOffsets(cluster, selection, LATEST_TIMESTAMP);
  return selection.partitions.map((partition) => {
    const [start, end] = [starts.get(partition) ?? 0, ends.get(partition) ?? 0];
    return { partition, offset: offsetAt(position, { start, end }), end };
  });
}

/** Throws if the position is an offset past the end of every range. `what` names their topics. */
export function refuseOffsetPastEnd(what: string, ranges: readonly OffsetRange[], position: Position): void {
  const problem = pastEndProblem(
    what,
    position,
    ranges.map(({ end }) => end),
  );
  if (problem) throw new ClientError('offset-past-end', problem);
}

/** Works like `nearestOffsets`, except that an offset past the end of every partition is an error. */
export async function resolvePosition(
  cluster: ClusterClient,
  selection: PartitionSelection,
  position: Position,
): Promise<OffsetRange[]> {
  const ranges = await nearestOffsets(cluster, selection, position);
  refuseOffsetPastEnd(selection.topic, ranges, position);
  return ranges;
}
