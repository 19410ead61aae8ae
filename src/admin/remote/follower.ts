/**
 * Follows topics for as long as the caller reads, without a group. It waits for topics that do not exist and for brokers
 * that are away. Three checks keep it from repeating records, or from skipping them in silence:
 *
 * - A Fetch names its topic by name, so the topic's id is checked again before fetched records are handed out.
 * - On each new connection to a leader, the log is compared with what was read before. See `ReadHistory`.
 * - If the log starts after the next offset to read, the caller is told which offsets were missed.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient } from '../../client/cluster-client.ts';
import type { Connection } from '../../client/connection.ts';
import { ClientError, isTransient, ResponseError, throwIfError } from '../../client/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type { PartitionData } from '../../protocol/messages/fetch.ts';
import type { MetadataResponseTopic } from '../../protocol/messages/metadata.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { completeBatches } from '../../protocol/records/legacy.ts';
import {
  FETCH_MAX_BYTES,
  FETCH_MAX_WAIT_MS,
  type FetchResults,
  MAX_PARTITION_FETCH_BYTES,
  planRead,
  type ReadOptions,
} from './consumer.ts';
import { fetchedRecords, type TopicRecord, unreadableBatchError } from './fetched-records.ts';
import { EARLIEST_TIMESTAMP, IsolationLevel, LATEST_TIMESTAMP } from './offsets.ts';
import {
  askLeaders,
  fetchOn,
  type FetchPosition,
  offsetsOn,
  placeName,
  requireOffset,
} from './partitions.ts';
import { ReadHistory } from './read-history.ts';

const METADATA_MAX_AGE_MS = 500;
const BACKOFF_MS = 100;
/** A shorter outage, such as a change of leader, is not worth a message. */
const QUIET_OUTAGE_MS = 3000;
/** The batches that are remembered, over all partitions. */
const MAX_HISTORY_BATCHES = 200_000;
const MIN_PARTITION_HISTORY_BATCHES = 32;

/** Tells the user, in one sentence, of something that the records do not show. */
export type Notify = (sentence: string) => Promise<void>;

interface Cursor extends FetchPosition {
  /** The first offset that has not been handed out. */
  next: number;
  /** This equals `next`, except that the first fetch starts one offset earlier, to give the history a first batch. */
  fetchOffset: number;
  /** Where the partition ended at the start, until it has been read that far. */
  backlogEnd: number | undefined;
  /** The connection on which the log was last compared with the history. */
  checkedOn?: Connection;
  readonly history: ReadHistory;
}

function newCursor(topic: string, partition: number, next = 0, end = 0): Cursor {
  return {
    topic,
    partition,
    next,
    fetchOffset: Math.max(0, next - 1),
    backlogEnd: next < end ? end : undefined,
    partitionMaxBytes: MAX_PARTITION_FETCH_BYTES,
    history: new ReadHistory(),
  };
}

class Follower {
  readonly #cluster: ClusterClient;
  readonly #topics: readonly string[];
  readonly #options: ReadOptions;
  readonly #notify: Notify;
  readonly #topicIds = new Map<string, string>();
  /** The topics that the broker lacks now. Their cursors are kept, because a topic may come back with the same id. */
  readonly #missing = new Set<string>();
  /** The cursors, by `placeName`. A broker fills a response in this order. */
  readonly #cursors = new Map<string, Cursor>();
  #metadataAtMs = -Infinity;
  /** A Fetch waits only after an empty round, so that an idle leader does not hold up a busy one. */
  #maxWaitMs = 0;

  constructor(cluster: ClusterClient, topics: readonly string[], options: ReadOptions, notify: Notify) {
    this.#cluster = cluster;
    this.#topics = topics;
    this.#options = options;
    this.#notify = notify;
  }

  /** `from` applies only to the partitions that exist now. All that a later one holds is new. */
  async start(): Promise<void> {
    const cluster = this.#cluster;
    const { topics } = await cluster.withRetries(() => cluster.metadata(this.#topics));
    for (const { name, errorCode, topicId } of topics)
      if (errorCode === ErrorCode.NONE) this.#topicIds.set(name ?? '', topicId);
    const existing = this.#topics.filter((name) => this.#topicIds.has(name));
    for (const { topic, partition, offset, end } of await planRead(cluster, existing, this.#options))
      this.#add(newCursor(topic, partition, offset, end));
  }

  /** Fetches once, and yields what came. Throws the first error only after the other leaders' records. */
  async *poll(): FetchResults {
    if (performance.now() - this.#metadataAtMs >= METADATA_MAX_AGE_MS) await this.#refreshMetadata();
    const live = [...this.#cursors.values()].filter(({ topic }) => !this.#missing.has(topic));
    if (live.length === 0) return sleep(BACKOFF_MS);
    // What was there at the start is read one partition after another, in the same order as without following.
    const behind = live.find(({ backlogEnd }) => backlogEnd !== undefined);
    const fetched: [Cursor, PartitionData][] = [];
    const errors = await askLeaders(this.#cluster, behind ? [behind] : live, async (leader, cursors) => {
      await this.#checkLogs(
        leader,
        cursors.filter(({ checkedOn }) => checkedOn !== leader),
      );
      const { isolationLevel = IsolationLevel.READ_COMMITTED } = this.#options;
      const limits = { maxWaitMs: this.#maxWaitMs, maxBytes: FETCH_MAX_BYTES, isolationLevel };
      for (const result of await fetchOn(leader, cursors, limits)) fetched.push(result);
    });
    const hasRecords = fetched.some(([, { records }]) => records?.length);
    this.#maxWaitMs = hasRecords ? 0 : FETCH_MAX_WAIT_MS;
    if (hasRecords) await this.#refreshMetadata();
    for (const [cursor, data] of fetched) {
      if (this.#cursors.get(placeName(cursor)) !== cursor) continue;
      if (data.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) cursor.checkedOn = undefined;
      else if (data.errorCode !== ErrorCode.NONE)
        errors.push(new ResponseError(`read ${placeName(cursor)}`, data.errorCode));
      else if (data.records?.length) yield this.#advance(cursor, data);
      // Compaction has removed the rest of the backlog.
      else if (behind) cursor.backlogEnd = undefined;
    }
    const error = errors.find((each) => !isTransient(each)) ?? errors[0];
    if (!error) return;
    this.#metadataAtMs = -Infinity;
    throw error;
  }

  #add(cursor: Cursor): void {
    this.#cursors.set(placeName(cursor), cursor);
  }

  #advance(cursor: Cursor, data: PartitionData): Iterable<TopicRecord> {
    const { topic, partition, next, fetchOffset, backlogEnd = Infinity } = cursor;
    const batches = completeBatches(data.records);
    // A broker sends the first batch whole (KIP-74), but may cut that of a later partition.
    if (batches.length === 0 && cursor.backlogEnd !== undefined)
      throw unreadableBatchError(topic, partition, fetchOffset, 'no batch is there');
    const taken = batches.filter(({ lastOffset }) => lastOffset < backlogEnd);
    const maxBatches = Math.max(MIN_PARTITION_HISTORY_BATCHES, MAX_HISTORY_BATCHES / this.#cursors.size);
    for (const batch of taken) cursor.history.add(batch, maxBatches);
    cursor.fetchOffset = Math.max(fetchOffset, (taken.at(-1)?.lastOffset ?? -1) + 1);
    cursor.next = Math.max(next, cursor.fetchOffset);
    if (taken.length < batches.length || cursor.next >= backlogEnd) cursor.backlogEnd = undefined;
    // A partition that has returned records moves to the end of the order, so that it cannot starve the others.
    if (cursor.backlogEnd === undefined && taken.length > 0) {
      this.#cursors.delete(placeName(cursor));
      this.#add(cursor);
    }
    return fetchedRecords(topic, data, taken, next, Infinity);
  }

  async #refreshMetadata(): Promise<void> {
    for (const topic of (await this.#cluster.metadata(this.#topics)).topics) await this.#updateTopic(topic);
    this.#metadataAtMs = performance.now();
  }

  async #updateTopic(metadata: MetadataResponseTopic): Promise<void> {
    const [topic, { topicId, partitions, errorCode }] = [metadata.name ?? '', metadata];
    const knownId = this.#topicIds.get(topic);
    if (errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
      if (this.#missing.has(topic)) return;
      this.#missing.add(topic);
      if (knownId !== undefined) return this.#notify(`Topic ${topic} is gone; waiting for it to come back.`);
      const { suggestion } = await this.#cluster.unknownTopicError(topic);
      const guess = suggestion && suggestion !== topic ? ` Did you mean ${suggestion}?` : '';
      return this.#notify(`Topic ${topic} does not exist yet; waiting for it.${guess}`);
    }
    throwIfError(`look up topic ${topic}`, metadata);
    this.#missing.delete(topic);
    this.#topicIds.set(topic, topicId);
    if (knownId !== undefined && knownId !== topicId) {
      for (const [name, cursor] of this.#cursors) if (cursor.topic === topic) this.#cursors.delete(name);
      await this.#notify(`Topic ${topic} was created anew; reading it from its start.`);
    }
    for (const { partitionIndex: partition } of partitions) {
      const isWanted = (this.#options.partition ?? partition) === partition;
      if (isWanted && !this.#cursors.has(placeName({ topic, partition })))
        this.#add(newCursor(topic, partition));
    }
    // A broker that has gone back to a snapshot may have fewer partitions under the same id.
    for (let partition = partitions.length; this.#cursors.delete(placeName({ topic, partition }));)
      partition++;
  }

  /** Moves each cursor to where reading must go on, if its log has lost records at either end. */
  async #checkLogs(leader: Connection, cursors: readonly Cursor[]): Promise<void> {
    if (cursors.length === 0) return;
    const starts = await offsetsOn(leader, cursors, EARLIEST_TIMESTAMP, IsolationLevel.READ_UNCOMMITTED);
    const ends = await offsetsOn(leader, cursors, LATEST_TIMESTAMP, IsolationLevel.READ_UNCOMMITTED);
    // The offsets of a topic that was created anew must not be taken for those of the old one.
    await this.#refreshMetadata();
    for (const cursor of cursors) {
      const name = placeName(cursor);
      if (this.#cursors.get(name) !== cursor) continue;
      const [start, end] = [requireOffset(starts, cursor), requireOffset(ends, cursor)];
      const batchAt = (offset: number): Promise<RecordBatch | undefined> =>
        fetchBatch(leader, cursor, offset);
      const divergence =
        (await cursor.history.findDivergence({ start, end, batchAt })) ??
        (cursor.next > end ? { offset: start, mayRepeat: false } : undefined);
      if (divergence) {
        const { offset, mayRepeat } = divergence;
        const repeats = mayRepeat ? ' Some records may be printed again.' : '';
        await this.#notify(`${name} has lost its last records; going on at offset ${offset}.${repeats}`);
        Object.assign(cursor, { next: offset, fetchOffset: offset, backlogEnd: undefined });
      } else if (cursor.next < start) {
        await this.#notify(
          `Offsets ${cursor.next} to ${start - 1} of ${name} were deleted before they were read.`,
        );
        cursor.next = start;
      }
      cursor.fetchOffset = Math.max(start, cursor.fetchOffset);
      cursor.checkedOn = leader;
    }
  }
}

async function fetchBatch(
  leader: Connection,
  cursor: Cursor,
  offset: number,
): Promise<RecordBatch | undefined> {
  const position = { ...cursor, fetchOffset: offset, partitionMaxBytes: 1 };
  const limits = { maxWaitMs: 0, maxBytes: 1, isolationLevel: IsolationLevel.READ_UNCOMMITTED };
  const [[, data] = []] = await fetchOn(leader, [position], limits);
  // The Fetch was throttled, or the log has changed since its offsets were listed. The check is then repeated.
  if (!data || data.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE)
    throw new ResponseError(`read ${placeName(cursor)}`, ErrorCode.OFFSET_NOT_AVAILABLE);
  throwIfError(`read ${placeName(cursor)}`, data);
  return completeBatches(data.records)[0];
}

/** Yields the records that are there, in the order of `readTopics`, and then new ones until the client is closed. */
export async function* followTopics(
  cluster: ClusterClient,
  topics: readonly string[],
  options: ReadOptions,
  notify: Notify,
): FetchResults {
  const follower = new Follower(cluster, topics, options, notify);
  await follower.start();
  let failingSinceMs: number | undefined;
  let hasReportedOutage = false;
  while (!cluster.isClosed) {
    try {
      yield* follower.poll();
      if (hasReportedOutage) await notify('The broker answers again.');
      [failingSinceMs, hasReportedOutage] = [undefined, false];
    } catch (error) {
      if (!(error instanceof ClientError) || !isTransient(error)) throw error;
      failingSinceMs ??= performance.now();
      if (!hasReportedOutage && performance.now() - failingSinceMs >= QUIET_OUTAGE_MS) {
        hasReportedOutage = true;
        await notify(`${error.problem}; trying again until Ctrl-C.`);
      }
      await sleep(hasReportedOutage ? METADATA_MAX_AGE_MS : BACKOFF_MS);
    }
  }
}
