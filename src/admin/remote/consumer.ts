/** Reads a topic over the wire as a consumer that joins no group and commits no offsets. */
import { ErrorCode } from '../../protocol/errors.ts';
import { Fetch, type PartitionData } from '../../protocol/messages/fetch.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { completeBatches } from '../../protocol/records/legacy.ts';
import { ClientError, throwIfError } from '../../client/errors.ts';
import { fetchedRecords, type TopicRecord, unreadableBatchError } from './fetched-records.ts';
import { IsolationLevel, resolvePosition, partitionIndexes, type Position } from './offsets.ts';

const MAX_PARTITION_FETCH_BYTES = 1024 * 1024;
const FETCH_MAX_BYTES = 16 * MAX_PARTITION_FETCH_BYTES;
/**
 * The `maxWaitMs` of a Fetch that waits for new records. Each round of fetches waits for every leader, so an idle
 * leader can delay the records of the other leaders by this much.
 */
export const FETCH_MAX_WAIT_MS = 250;
const NEW_PARTITIONS_CHECK_MS = 2000;

export interface ReadOptions {
  readonly topic: string;
  readonly partition?: number;
  readonly from: Position;
  readonly follow?: boolean;
  /** The default is READ_COMMITTED. */
  readonly isolationLevel?: number;
}

/** Yields one partition's records from one Fetch response at a time. The next Fetch is sent only on demand. */
export type FetchResults = AsyncGenerator<Iterable<TopicRecord>>;

/** Sends one Fetch request to each leader. `offsets` has the fetch offset for each partition. */
async function fetchFrom(
  cluster: ClusterClient,
  { topic, isolationLevel = IsolationLevel.READ_COMMITTED }: ReadOptions,
  offsets: ReadonlyMap<number, number>,
  maxWaitMs: number,
): Promise<PartitionData[]> {
  const fetched = new Map<number, PartitionData>();
  const limits = {
    maxWaitMs,
    minBytes: 1,
    maxBytes: FETCH_MAX_BYTES,
    isolationLevel,
  };
  await cluster.withRetries(() =>
    cluster.forEachLeader(topic, offsets.keys(), async (leader, leaderPartitions) => {
      const partitions = leaderPartitions.map((partition) => ({
        partition,
        fetchOffset: offsets.get(partition),
        partitionMaxBytes: MAX_PARTITION_FETCH_BYTES,
      }));
      const response = await leader.call(Fetch, { ...limits, topics: [{ topic, partitions }] });
      throwIfError(`read ${topic}`, response);
      // The response to a throttled Fetch has no topics.
      for (const data of response.responses[0]?.partitions ?? []) {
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
  options: ReadOptions,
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
  options: ReadOptions,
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

async function* followTopic(
  cluster: ClusterClient,
  options: ReadOptions,
  offsets: Map<number, number>,
): FetchResults {
  const { topic, partition } = options;
  let checkedMs = performance.now();
  for (let isIdle = false; ;) {
    const maxWaitMs = isIdle ? FETCH_MAX_WAIT_MS : 0;
    isIdle = true;
    for await (const records of fetchOnce(cluster, options, offsets, maxWaitMs)) {
      isIdle = false;
      yield records;
    }
    if (partition === undefined && performance.now() - checkedMs >= NEW_PARTITIONS_CHECK_MS) {
      await cluster.withRetries(() => cluster.metadata([topic]));
      for (const each of await partitionIndexes(cluster, topic)) if (!offsets.has(each)) offsets.set(each, 0);
      checkedMs = performance.now();
    }
  }
}

/**
 * Reads the existing records one partition after another, so that the same topic always gives the same order.
 * With `follow`, it then yields new records as they arrive, also from partitions that are added later.
 */
export async function* readTopic(cluster: ClusterClient, options: ReadOptions): FetchResults {
  const { topic, isolationLevel = IsolationLevel.READ_COMMITTED } = options;
  const partitions = await partitionIndexes(cluster, topic, options.partition);
  const ranges = await resolvePosition(cluster, { topic, partitions, isolationLevel }, options.from);
  for (const { partition, offset, end } of ranges) yield* readRange(cluster, options, partition, offset, end);
  if (!options.follow) return;
  const reached = ranges.map(({ partition, offset, end }) => [partition, Math.max(offset, end)] as const);
  yield* followTopic(cluster, options, new Map(reached));
}
