/** Sends one request for partitions of many topics to each of their leaders. */
import type { ClusterClient } from '../../client/cluster-client.ts';
import { BROKER_TIMEOUT_MS, type Connection } from '../../client/connection.ts';
import { ClientError, ResponseError, throwIfError } from '../../client/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { Fetch, type PartitionData } from '../../protocol/messages/fetch.ts';
import { ListOffsets } from '../../protocol/messages/list-offsets.ts';
import { groupBy } from '../group-by.ts';

const CONSUMER_REPLICA_ID = -1;

export interface Place {
  readonly topic: string;
  readonly partition: number;
}

export const placeName = ({ topic, partition }: Place): string => `${topic}-${partition}`;

/**
 * Calls `send` once for each leader that the cached metadata names. A leader that fails does not keep the others from
 * answering, so the errors are returned and not thrown.
 */
export async function askLeaders<T extends Place>(
  cluster: ClusterClient,
  places: readonly T[],
  send: (leader: Connection, places: T[]) => Promise<void>,
): Promise<ClientError[]> {
  const errors: ClientError[] = [];
  const byLeader = groupBy(places, ({ topic, partition }) => cluster.knownLeader(topic, partition));
  const sends = [...byLeader].map(async ([leader, led]) => {
    try {
      if (!leader)
        throw new ResponseError(`find the leader of ${placeName(led[0]!)}`, ErrorCode.LEADER_NOT_AVAILABLE);
      await send(leader, led);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      errors.push(error);
    }
  });
  await Promise.all(sends);
  return errors;
}

/** An offset or an error for each partition, by `placeName`. */
type ListedOffsets = ReadonlyMap<string, { errorCode: number; offset: number }>;

/** Asks one leader for the offsets of a timestamp. */
export async function offsetsOn(
  leader: Connection,
  places: readonly Place[],
  timestamp: number,
  isolationLevel: number | undefined,
): Promise<ListedOffsets> {
  const { topics } = await leader.call(ListOffsets, {
    replicaId: CONSUMER_REPLICA_ID,
    isolationLevel,
    timeoutMs: BROKER_TIMEOUT_MS,
    topics: [...groupBy(places, ({ topic }) => topic)].map(([name, own]) => ({
      name,
      partitions: own.map(({ partition }) => ({ partitionIndex: partition, timestamp })),
    })),
  });
  return new Map(
    topics.flatMap(({ name, partitions }) =>
      partitions.map(({ partitionIndex, errorCode, offset }) => [
        placeName({ topic: name, partition: partitionIndex }),
        { errorCode, offset: Number(offset) },
      ]),
    ),
  );
}

export function requireOffset(offsets: ListedOffsets, place: Place): number {
  const found = offsets.get(placeName(place)) ?? { errorCode: ErrorCode.OFFSET_NOT_AVAILABLE, offset: -1 };
  throwIfError(`find an offset of ${placeName(place)}`, found);
  return found.offset;
}

export interface FetchPosition extends Place {
  readonly fetchOffset: number;
  readonly partitionMaxBytes: number;
}

/**
 * Sends one Fetch to a leader, and pairs each position with its part of the response, which may be an error. The
 * response to a throttled Fetch has no parts.
 */
export async function fetchOn<T extends FetchPosition>(
  leader: Connection,
  positions: readonly T[],
  limits: { maxWaitMs: number; maxBytes: number; isolationLevel: number },
): Promise<[T, PartitionData][]> {
  const topics = [...groupBy(positions, ({ topic }) => topic)].map(([topic, own]) => ({
    topic,
    partitions: own.map(({ partition, fetchOffset, partitionMaxBytes }) => ({
      partition,
      fetchOffset,
      partitionMaxBytes,
    })),
  }));
  const response = await leader.call(Fetch, { ...limits, minBytes: 1, topics });
  throwIfError(`read ${topics[0]?.topic}`, response);
  const byName = new Map(positions.map((position) => [placeName(position), position]));
  return response.responses.flatMap(({ topic, partitions }) =>
    partitions.flatMap((data): [T, PartitionData][] => {
      const position = byName.get(placeName({ topic, partition: data.partitionIndex }));
      return position ? [[position, data]] : [];
    }),
  );
}
