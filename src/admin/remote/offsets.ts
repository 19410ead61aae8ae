/** Places in a topic's partitions. */
import { ListOffsets } from '../../protocol/messages/list-offsets.ts';
import type { Cluster } from '../../client/cluster.ts';
import { BROKER_TIMEOUT_MS } from '../../client/connection.ts';
import { ClientError, throwIfError, onlyEntry } from '../../client/errors.ts';

export const EARLIEST = -2;
export const LATEST = -1;
const CONSUMER = -1;

export const Isolation = { UNCOMMITTED: 0, COMMITTED: 1 } as const;

/** A negative offset counts back from the end. */
export type Position = 'earliest' | 'latest' | { readonly offset: number } | { readonly timeMs: number };

export interface Selection {
  readonly topic: string;
  readonly partitions: readonly number[];
  /** The default is UNCOMMITTED. COMMITTED ends a partition at its first open transaction. */
  readonly isolationLevel?: number;
}

/** From a position to the end of its partition. */
export interface Span {
  readonly partition: number;
  readonly offset: number;
  readonly end: number;
}

export function partitionProblem(topic: string, partition: number, count: number): string | undefined {
  if (partition < count) return undefined;
  return `${topic} has no partition ${partition}, only ${count === 1 ? '0' : `0 to ${count - 1}`}`;
}

/** All of a topic's partitions, or the one that is named. */
export async function partitionIndexes(cluster: Cluster, topic: string, only?: number): Promise<number[]> {
  const { partitions } = await cluster.withRetries(() => cluster.topic(topic));
  if (only === undefined) return partitions.map(({ partitionIndex }) => partitionIndex);
  const problem = partitionProblem(topic, only, partitions.length);
  if (problem) throw new ClientError('unknown-partition', `Topic ${problem}`);
  return [only];
}

/** By partition. A time that no record reaches gives -1. */
export async function listOffsets(
  cluster: Cluster,
  { topic, partitions, isolationLevel }: Selection,
  timestamp: number,
): Promise<Map<number, number>> {
  const offsets = new Map<number, number>();
  await cluster.withRetries(() =>
    cluster.forEachLeader(topic, partitions, async (leader, own) => {
      const { topics } = await leader.call(ListOffsets, {
        replicaId: CONSUMER,
        isolationLevel,
        timeoutMs: BROKER_TIMEOUT_MS,
        topics: [{ name: topic, partitions: own.map((partitionIndex) => ({ partitionIndex, timestamp })) }],
      });
      for (const found of onlyEntry(topics).partitions) {
        throwIfError(`find an offset of ${topic}-${found.partitionIndex}`, found);
        offsets.set(found.partitionIndex, Number(found.offset));
      }
    }),
  );
  return offsets;
}

/** Partitions differ in length, so an offset that one lacks becomes its nearest. One that is past them all is a mistake. */
export async function locate(cluster: Cluster, selection: Selection, position: Position): Promise<Span[]> {
  const isTime = typeof position === 'object' && 'timeMs' in position;
  const starts = await listOffsets(cluster, selection, isTime ? position.timeMs : EARLIEST);
  const ends = await listOffsets(cluster, selection, LATEST);
  const wanted = typeof position === 'object' && 'offset' in position ? position.offset : 0;

  const furthest = [...ends.values()].reduce((a, b) => Math.max(a, b), 0);
  if (wanted > furthest) {
    throw new ClientError(
      'offset-past-end',
      `Offset ${wanted} is past the end of ${selection.topic}, which is ${furthest}`,
    );
  }
  return selection.partitions.map((partition) => {
    const [start, end] = [starts.get(partition) ?? 0, ends.get(partition) ?? 0];
    if (position === 'latest' || start < 0) return { partition, offset: end, end };
    return { partition, offset: Math.max(start, wanted < 0 ? end + wanted : Math.min(wanted, end)), end };
  });
}
