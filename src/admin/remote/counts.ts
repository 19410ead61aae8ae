/**
 * Counts readable records over the wire: those that `ottla consume` would print. A difference of offsets also counts
 * transaction markers, aborted records and records that compaction has removed, and no request tells how many of those
 * there are. So the batches are fetched, and the counts in their headers are added up.
 *
 * The cost has a bound. The shortest ranges are read first, until a budget of bytes or of time is spent. Each offset
 * that was not read counts as one record, which makes the figure an upper bound.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { ResponseError } from '../../client/errors.ts';
import { ErrorCode, KafkaError, MalformedError } from '../../protocol/errors.ts';
import type { PartitionData } from '../../protocol/messages/fetch.ts';
import { completeBatches } from '../../protocol/records/legacy.ts';
import { filterCommitted } from '../records.ts';
import { EARLIEST_TIMESTAMP, IsolationLevel, LATEST_TIMESTAMP } from './offsets.ts';
import { groupBy } from '../group-by.ts';
import { askLeaders, fetchOn, offsetsOn, type Place, placeName } from './partitions.ts';

const MIB = 1024 * 1024;
const DEFAULT_BUDGET_BYTES = 32 * MIB;
const BUDGET_MS = 5000;
const RANGES_PER_ROUND = 256;
/** A range's first fetch is small, because most of a large one would lie past the end of a short range. */
const FIRST_FETCH_BYTES = 16 * 1024;
/** A new partition's leader may not know yet that it leads, so a refused ListOffsets is tried a few more times. */
const BOUNDS_RETRY_MS = [25, 100, 400];

export interface RecordCount {
  /** This is null if the broker did not tell a partition's offsets, for example because it has no leader. */
  readonly records: number | null;
  /** If this is false, `records` is an upper bound, or null. */
  readonly exact: boolean;
}

/** Asks for the records of a partition from an offset on. */
export interface CountFrom extends Place {
  readonly from: number;
}

/** The offsets from `from` up to but not including `end`, of which those below `fetchOffset` have been counted. */
interface Range extends CountFrom {
  readonly end: number;
  fetchOffset: number;
  partitionMaxBytes: number;
  counted: number;
  isAbandoned: boolean;
}

const unreadOffsets = ({ fetchOffset, end }: Range): number => end - fetchOffset;

export function sumCounts(counts: readonly RecordCount[]): RecordCount {
  const isKnown = counts.every(({ records }) => records !== null);
  return {
    records: isKnown ? counts.reduce((sum, { records }) => sum + (records ?? 0), 0) : null,
    exact: counts.every(({ exact }) => exact),
  };
}

/** Returns the log start offset and the last stable offset of each partition whose leader tells them. */
async function findBounds(
  cluster: ClusterClient,
  places: readonly Place[],
): Promise<Map<string, [start: number, end: number]>> {
  const bounds = new Map<string, [number, number]>();
  for (let [pending, attempt] = [places, 0]; pending.length > 0; attempt++) {
    const topics = [...new Set(pending.map(({ topic }) => topic))];
    await cluster.withRetries(() => cluster.metadata(topics));
    const refused: Place[] = [];
    await askLeaders(cluster, pending, async (leader, led) => {
      const starts = await offsetsOn(leader, led, EARLIEST_TIMESTAMP, IsolationLevel.READ_COMMITTED);
      const ends = await offsetsOn(leader, led, LATEST_TIMESTAMP, IsolationLevel.READ_COMMITTED);
      for (const place of led) {
        const [start, end] = [starts.get(placeName(place)), ends.get(placeName(place))];
        if (!start || !end) continue;
        const errorCode = start.errorCode || end.errorCode;
        if (!errorCode) bounds.set(placeName(place), [start.offset, Math.max(start.offset, end.offset)]);
        else if (new ResponseError('count', errorCode).isRetriable) refused.push(place);
      }
    });
    if (refused.length === 0 || attempt === BOUNDS_RETRY_MS.length) break;
    await sleep(BOUNDS_RETRY_MS[attempt]);
    pending = refused;
  }
  return bounds;
}

/** Adds a response's records to a range. A batch is decoded only if it crosses an end of the range, or may be aborted. */
function addBatches(range: Range, { records, abortedTransactions }: PartitionData): void {
  const { fetchOffset, end } = range;
  const aborted = abortedTransactions ?? [];
  const batches = completeBatches(records);
  const toDecode = [];
  let counted = 0;
  for (const batch of batches) {
    const mayBeAborted = batch.isTransactional && aborted.length > 0;
    if (mayBeAborted || batch.baseOffset < fetchOffset || batch.lastOffset >= end) toDecode.push(batch);
    else if (!batch.isControl) counted += batch.recordCount;
  }
  for (const _ of filterCommitted(toDecode, aborted, fetchOffset, end)) counted++;
  range.counted += counted;
  range.fetchOffset = Math.min(end, Math.max(fetchOffset, (batches.at(-1)?.lastOffset ?? -1) + 1));
}

/** Fetches once for each range. They must be of different partitions. Returns the bytes that it has read. */
async function readRound(cluster: ClusterClient, ranges: Range[], budgetBytes: number): Promise<number> {
  const maxBytes = Math.min(4 * MIB, budgetBytes);
  const limits = { maxWaitMs: 0, maxBytes, isolationLevel: IsolationLevel.READ_COMMITTED };
  const unanswered = new Set(ranges);
  let readBytes = 0;
  await askLeaders(cluster, ranges, async (leader, led) => {
    const results = await fetchOn(leader, led, limits);
    const responseBytes = results.reduce((sum, [, { records }]) => sum + (records?.length ?? 0), 0);
    readBytes += responseBytes;
    for (const [range, data] of results) {
      if (data.errorCode !== ErrorCode.NONE) continue;
      const before = range.fetchOffset;
      try {
        addBatches(range, data);
      } catch (error) {
        if (error instanceof MalformedError || error instanceof KafkaError) continue;
        throw error;
      }
      // A broker sends at least one batch if there is one (KIP-74), so compaction has removed the rest of the range.
      if (responseBytes === 0 && data.lastStableOffset >= range.end) range.fetchOffset = range.end;
      else if (responseBytes === 0) continue;
      range.partitionMaxBytes = Math.min(MIB, 4 * range.partitionMaxBytes);
      // A range that clearly cannot be finished within the budget is not worth more of it.
      const bytesPerOffset = (data.records?.length ?? 0) / (range.fetchOffset - before || Infinity);
      if (bytesPerOffset * unreadOffsets(range) <= 8 * budgetBytes) unanswered.delete(range);
    }
  });
  for (const range of unanswered) range.isAbandoned = true;
  return readBytes;
}

async function readRanges(cluster: ClusterClient, ranges: Range[], budgetBytes: number): Promise<void> {
  const deadlineMs = performance.now() + BUDGET_MS;
  let pending = ranges.toSorted((a, b) => unreadOffsets(a) - unreadOffsets(b));
  for (let leftBytes = budgetBytes; leftBytes > 0 && performance.now() < deadlineMs;) {
    pending = pending.filter((range) => !range.isAbandoned && unreadOffsets(range) > 0);
    if (pending.length === 0) return;
    const round = [...groupBy(pending.slice(0, RANGES_PER_ROUND), placeName).values()].map(
      ([first]) => first!,
    );
    leftBytes -= await readRound(cluster, round, leftBytes);
  }
}

/**
 * Returns, for each question, the readable records from its offset to its partition's last stable offset. Questions
 * about the same partition cut it into adjacent ranges, so that no offset is counted twice.
 */
export async function countRecords(
  cluster: ClusterClient,
  questions: readonly CountFrom[],
  budgetBytes = DEFAULT_BUDGET_BYTES,
): Promise<RecordCount[]> {
  const byPlace = groupBy(questions, placeName);
  const bounds = await findBounds(
    cluster,
    [...byPlace.values()].map(([first]) => first!),
  );
  const rangesByPlace = new Map<string, Range[]>();
  for (const [name, [start, end]] of bounds) {
    const own = byPlace.get(name)!;
    const { topic, partition } = own[0]!;
    const cuts = [...new Set(own.map(({ from }) => Math.max(start, from)))]
      .filter((from) => from < end)
      .sort((a, b) => a - b);
    const unread = { topic, partition, counted: 0, partitionMaxBytes: FIRST_FETCH_BYTES, isAbandoned: false };
    rangesByPlace.set(
      name,
      cuts.map((from, index) => ({ ...unread, from, fetchOffset: from, end: cuts[index + 1] ?? end })),
    );
  }
  await readRanges(cluster, [...rangesByPlace.values()].flat(), budgetBytes);
  return questions.map((question) => {
    const ranges = rangesByPlace.get(placeName(question))?.filter(({ from }) => from >= question.from);
    if (!ranges) return { records: null, exact: false };
    return sumCounts(
      ranges.map((range) => ({
        records: range.counted + unreadOffsets(range),
        exact: !unreadOffsets(range),
      })),
    );
  });
}

/** Counts for several askers within one budget, and returns the answers to each asker's questions. */
export async function countEach(
  cluster: ClusterClient,
  askers: readonly (readonly CountFrom[])[],
  budgetBytes?: number,
): Promise<RecordCount[][]> {
  const counts = await countRecords(cluster, askers.flat(), budgetBytes);
  let next = 0;
  return askers.map(({ length }) => counts.slice(next, (next += length)));
}

/** Like `countEach`, but returns each asker's sum. */
export async function countTotals(...given: Parameters<typeof countEach>): Promise<RecordCount[]> {
  return (await countEach(...given)).map(sumCounts);
}
