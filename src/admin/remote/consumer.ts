/** Reads topics over the wire as a consumer that joins no group and commits no offsets. */
import { ErrorCode } from '../../protocol/errors.ts';
import type { PartitionData } from '../../protocol/messages/fetch.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { completeBatches } from '../../protocol/records/legacy.ts';
import { ClientError, throwIfError } from '../../client/errors.ts';
import type { Position } from '../position.ts';
import { fetchedRecords, type TopicRecord, unreadableBatchError } from './fetched-records.ts';
import {
  IsolationLevel,
  nearestOffsets,
  type OffsetRange,
  partitionIndexes,
  refuseOffsetPastEnd,
} from './offsets.ts';
import { fetchOn } from './partitions.ts';

export const MAX_PARTITION_FETCH_BYTES = 1024 * 1024;
export const FETCH_MAX_BYTES = 16 * MAX_PARTITION_FETCH_BYTES;
/**
 * The `maxWaitMs` of a Fetch that waits for new records. Each round of fetches waits for every leader, so an idle
 * leader can delay the records of the other leaders by this much.
 */
export const FETCH_MAX_WAIT_MS = 250;

export interface ReadOptions {
  readonly partition?: number;
  readonly from: Position;
  /** The position before which the read stops. The default is the end. */
  readonly to?: Position;
  /** The default is READ_COMMITTED. */
  readonly isolationLevel?: number;
}

export interface TopicReadOptions extends ReadOptions {
  readonly topic: string;
}

/** Yields one partition's records from one Fetch response at a time. The next Fetch is sent only on demand. */
export type FetchResults = AsyncGenerator<Iterable<TopicRecord>>;

/** Sends one Fetch request to each leader. `offsets` has the fetch offset for each partition. */
async function fetchFrom(
  cluster: ClusterClient,
  { topic, isolationLevel = IsolationLevel.READ_COMMITTED }: TopicReadOptions,
  offsets: ReadonlyMap<number, number>,
  maxWaitMs: number,
): Promise<PartitionData[]> {
  const fetched = new Map<number, PartitionData>();
  const limits = { maxWaitMs, maxBytes: FETCH_MAX_BYTES, isolationLevel };
  await cluster.withRetries(() =>
    cluster.forEachLeader(topic, offsets.keys(), async (leader, leaderPartitions) => {
      const positions = leaderPartitions.map((partition) => ({
        topic,
        partition,
        fetchOffset: offsets.get(partition) ?? 0,
        partitionMaxBytes: MAX_PARTITION_FETCH_BYTES,
      }));
      for (const [, data] of await fetchOn(leader, positions, limits)) {
        const name = `${topic}-${data.partitionIndex}`;
        if (data.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) {
          throw new ClientError(
            'offset-deleted',
            `${name} no longer has offset ${offsets.get(data.partitionIndex)}, because records were deleted during the read`,
          );
        }
        throwIfError(`read ${name}`, data);
        fetched.set(data.partitionIndex, data);
      }
    }),
  );
  return [...fetched.values()];
}

/** Returns the fetched records from `offset` up to `end`, and the offset to fetch next. */
function unpack(
  topic: string,
  data: PartitionData,
  offset: number,
  end: number,
): [Iterable<TopicRecord>, number] {
  const batches = completeBatches(data.records);
  const next = (batches.at(-1)?.lastOffset ?? -1) + 1;
  return [fetchedRecords(topic, data, batches, offset, end), Math.min(end, Math.max(offset, next))];
}

async function* readRange(
  cluster: ClusterClient,
  options: TopicReadOptions,
  partition: number,
  from: number,
  end: number,
): FetchResults {
  const { topic, isolationLevel } = options;
  for (let offset = from; offset < end;) {
    const [data] = await fetchFrom(cluster, options, new Map([[partition, offset]]), FETCH_MAX_WAIT_MS);
    if (!data) continue;
    const [records, next] = unpack(topic, data, offset, end);
    // A broker always sends the first batch whole, whatever its size (KIP-74). So if the response has bytes but no
    // complete batch, those bytes are damaged.
    if (next === offset && data.records?.length)
      throw unreadableBatchError(topic, partition, offset, 'no batch is there');
    // Compaction has removed all the remaining records of the range.
    const readable =
      isolationLevel === IsolationLevel.READ_UNCOMMITTED ? data.highWatermark : data.lastStableOffset;
    if (next === offset && readable >= end) return;
    yield records;
    offset = next;
  }
}

/** Fetches once from each partition in `offsets`, and advances its offset past the records that it yields. */
export async function* fetchOnce(
  cluster: ClusterClient,
  options: TopicReadOptions,
  offsets: Map<number, number>,
  maxWaitMs: number,
): FetchResults {
  for (const data of await fetchFrom(cluster, options, offsets, maxWaitMs)) {
    const offset = offsets.get(data.partitionIndex) ?? 0;
    const [records, next] = unpack(options.topic, data, offset, Infinity);
    if (next === offset) continue;
    // A broker fills its response in the order of the request. A partition that returned records moves to
    // the end of that order, so that it cannot starve the others.
    offsets.delete(data.partitionIndex);
    offsets.set(data.partitionIndex, next);
    yield records;
  }
}

/** Returns the offsets to read in each partition of the topics, which must all exist. */
export async function planRead(
  cluster: ClusterClient,
  topics: readonly string[],
  { partition, from, to, isolationLevel = IsolationLevel.READ_COMMITTED }: ReadOptions,
): Promise<(OffsetRange & { topic: string })[]> {
  const plan = [];
  for (const topic of topics) {
    const selection = {
      topic,
      partitions: await partitionIndexes(cluster, topic, partition),
      isolationLevel,
    };
    const ranges = await nearestOffsets(cluster, selection, from);
    plan.push({ topic, ranges, stops: to && (await nearestOffsets(cluster, selection, to)) });
  }
  if (topics.length > 0)
    refuseOffsetPastEnd(
      topics.join(' and '),
      plan.flatMap(({ ranges }) => ranges),
      from,
    );
  return plan.flatMap(({ topic, ranges, stops }) =>
    ranges.map((range, index) => ({ topic, ...range, end: stops?.[index]?.offset ?? range.end })),
  );
}

/** Reads the existing records one partition after another, so that the same topics always give the same order. */
export async function* readTopics(
  cluster: ClusterClient,
  topics: readonly string[],
  options: ReadOptions,
): FetchResults {
  for (const { topic, partition, offset, end } of await planRead(cluster, topics, options))
    yield* readRange(cluster, { ...options, topic }, partition, offset, end);
}
