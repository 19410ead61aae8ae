/** Reads a topic's committed records. It joins no group and commits nothing. */
import { ErrorCode } from '../../protocol/errors.ts';
import { Fetch, type PartitionData } from '../../protocol/messages/fetch.ts';
import type { Cluster } from '../../client/cluster.ts';
import { wholeBatches } from '../../protocol/records/legacy.ts';
import { ClientError, throwIfError } from '../../client/errors.ts';
import { fetchedRecords, type TopicRecord, unreadableBatchError } from './fetched-records.ts';
import { Isolation, locate, partitionIndexes, type Position } from './offsets.ts';

const PARTITION_BYTES = 1024 * 1024;
const REPLY_BYTES = 16 * PARTITION_BYTES;
/** A round waits for every leader, so an idle one can delay the others' records by this much. */
const IDLE_WAIT_MS = 250;
const NEW_PARTITIONS_CHECK_MS = 2000;

export interface ReadOptions {
  readonly topic: string;
  readonly partition?: number;
  readonly from: Position;
  readonly follow?: boolean;
}

/** The records of one fetch. Nothing more is fetched until the next lot is asked for. */
type Lots = AsyncGenerator<Iterable<TopicRecord>>;

/** `offsets` are by partition. */
async function fetchFrom(
  cluster: Cluster,
  topic: string,
  offsets: ReadonlyMap<number, number>,
  maxWaitMs: number,
): Promise<PartitionData[]> {
  const fetched = new Map<number, PartitionData>();
  const limits = { maxWaitMs, minBytes: 1, maxBytes: REPLY_BYTES, isolationLevel: Isolation.COMMITTED };
  await cluster.withRetries(() =>
    cluster.forEachLeader(topic, offsets.keys(), async (leader, own) => {
      const partitions = own.map((partition) => ({
        partition,
        fetchOffset: offsets.get(partition),
        partitionMaxBytes: PARTITION_BYTES,
      }));
      const reply = await leader.call(Fetch, { ...limits, topics: [{ topic, partitions }] });
      throwIfError(`read ${topic}`, reply);
      // A reply that a quota holds back has no topics.
      for (const data of reply.responses[0]?.partitions ?? []) {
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

/** The records, and the offset to fetch next. */
function unpack(
  topic: string,
  data: PartitionData,
  offset: number,
  end: number,
): [Iterable<TopicRecord>, number] {
  const batches = wholeBatches(data.records);
  const next = (batches.at(-1)?.lastOffset ?? -1) + 1;
  return [fetchedRecords(topic, data, batches, offset, end), Math.min(end, Math.max(offset, next))];
}

async function* readSpan(
  cluster: Cluster,
  topic: string,
  partition: number,
  from: number,
  end: number,
): Lots {
  for (let offset = from; offset < end;) {
    const [data] = await fetchFrom(cluster, topic, new Map([[partition, offset]]), IDLE_WAIT_MS);
    if (!data) continue;
    const [records, next] = unpack(topic, data, offset, end);
    // The first batch of a reply is always whole, whatever its size.
    if (next === offset && data.records?.length)
      throw unreadableBatchError(topic, partition, offset, 'no batch is there');
    // Compaction has taken all that was left.
    if (next === offset && data.lastStableOffset >= end) return;
    yield records;
    offset = next;
  }
}

async function* follow(
  cluster: Cluster,
  { topic, partition }: ReadOptions,
  offsets: Map<number, number>,
): Lots {
  let checkedMs = performance.now();
  for (let isIdle = false; ;) {
    const fetched = await fetchFrom(cluster, topic, offsets, isIdle ? IDLE_WAIT_MS : 0);
    isIdle = true;
    for (const data of fetched) {
      const offset = offsets.get(data.partitionIndex) ?? 0;
      const [records, next] = unpack(topic, data, offset, Infinity);
      if (next === offset) continue;
      isIdle = false;
      // A broker fills its reply in the order of the request, so a busy partition goes to the back.
      offsets.delete(data.partitionIndex);
      offsets.set(data.partitionIndex, next);
      yield records;
    }
    if (partition === undefined && performance.now() - checkedMs >= NEW_PARTITIONS_CHECK_MS) {
      await cluster.withRetries(() => cluster.metadata([topic]));
      for (const each of await partitionIndexes(cluster, topic)) if (!offsets.has(each)) offsets.set(each, 0);
      checkedMs = performance.now();
    }
  }
}

/** What is there now comes a partition at a time, so the same topic always reads the same. */
export async function* readTopic(cluster: Cluster, reading: ReadOptions): Lots {
  const { topic } = reading;
  const partitions = await partitionIndexes(cluster, topic, reading.partition);
  const spans = await locate(
    cluster,
    { topic, partitions, isolationLevel: Isolation.COMMITTED },
    reading.from,
  );
  for (const { partition, offset, end } of spans) yield* readSpan(cluster, topic, partition, offset, end);
  if (!reading.follow) return;
  const reached = spans.map(({ partition, offset, end }) => [partition, Math.max(offset, end)] as const);
  yield* follow(cluster, reading, new Map(reached));
}
