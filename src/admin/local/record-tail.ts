/**
 * Follows a topic's new records. The log is the only queue: the tail reads the next records when its client has taken
 * the last ones, so a slow client holds one page at most. A tail that stays behind jumps to the newest records, and says
 * what it passed over.
 *
 * It looks for new records on a timer. That gathers a busy topic's records into few events, adds nothing to a produce,
 * and needs no care when a leader moves or a broker restarts.
 */
import { OutageError } from '../../cluster/view.ts';
import { realClock } from '../../host/clock.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Partition } from '../../replica/partition.ts';
import { compileFilter } from '../record-filter.ts';
import type { Selection } from './chunk-records.ts';
import { countPartition, type Reading, sumOrNull } from './counts.ts';
import type { OffsetSpan } from './log-chunks.ts';
import { topicDeletedError } from './paced-view.ts';
import { resolvePosition, selectPartitions } from './positions.ts';
import { decodeCursor, encodeCursor } from './record-cursor.ts';
import { RecordDecoding } from './record-decoding.ts';
import type { RecordQuery } from './record-pages.ts';
import { MAX_PAGE_RECORDS, type PartitionSpan, readableEnd, RecordScan } from './record-scan.ts';
import type { ShownRecord } from './shown-record.ts';
import { requireTopic } from './topics.ts';

const POLL_INTERVAL_MS = 50;
/** After a jump, the tail goes on with at most this many of the newest records. */
const RECORDS_AFTER_JUMP = 100;

export interface TailQuery extends Pick<
  RecordQuery,
  'topic' | 'partitions' | 'include' | 'filter' | 'serde'
> {
  /** The default is the end of the topic. */
  readonly cursor?: string | undefined;
  /** The tail jumps if it needs longer than this to deliver what the topic had when it last looked. */
  readonly maxDelayMs: number;
  /** The most records in one event. */
  readonly limit?: number;
}

export type TailEvent = { cursor: string } & (
  | { type: 'ready' }
  | { type: 'records'; records: ShownRecord[] }
  | {
      type: 'skipped';
      /**
       * `behind`: the tail jumped. `deleted`: retention or a purge came first. `truncated`: the log now ends before
       * records that the tail has passed, as after a restore, and the tail goes on from the new end.
       */
      reason: 'behind' | 'deleted' | 'truncated';
      spans: PartitionSpan[];
      /** The readable records that a jump passed over, whether or not they match the filter. */
      records: number | null;
    }
  | { type: 'waiting'; message: string }
);

class Tail {
  readonly #reading: Reading;
  readonly #topic: Topic;
  readonly #query: TailQuery;
  readonly #selection: Selection;
  readonly #positions: Map<number, number>;
  /** The replicas that the tail has read. A restart, a restore or a failover brings another. */
  readonly #replicas: WeakSet<Partition>;

  constructor(
    reading: Reading,
    topic: Topic,
    query: TailQuery,
    positions: Map<number, number>,
    replicas: WeakSet<Partition>,
  ) {
    this.#replicas = replicas;
    this.#reading = reading;
    this.#topic = topic;
    this.#query = query;
    this.#positions = positions;
    const { include, filter } = query;
    this.#selection = { isBackward: false, include, matcher: filter && compileFilter(filter) };
  }

  get #cursor(): string {
    return encodeCursor(this.#topic, this.#positions);
  }

  async *events(): AsyncGenerator<TailEvent> {
    yield { type: 'ready', cursor: this.#cursor };
    for (let outage: string | undefined; ;) {
      await this.#reading.paced.pause(POLL_INTERVAL_MS);
      try {
        const spans = yield* this.#unreadSpans();
        if (outage) yield { type: 'ready', cursor: this.#cursor };
        outage = undefined;
        yield* this.#deliver(spans);
      } catch (error) {
        if (!(error instanceof OutageError)) throw error;
        if (outage !== error.message) yield { type: 'waiting', message: error.message, cursor: this.#cursor };
        outage = error.message;
      }
    }
  }

  /** Moves positions that lie outside their logs, and returns what is left to read. */
  async *#unreadSpans(): AsyncGenerator<TailEvent, Map<number, OffsetSpan>> {
    const { paced } = this.#reading;
    const topic = paced.view.image.topicById(this.#topic.id);
    if (!topic) throw topicDeletedError(this.#topic);
    const spans = new Map<number, OffsetSpan>();
    const leaders = [];
    const lost = { deleted: [] as PartitionSpan[], truncated: [] as PartitionSpan[] };
    for (const index of selectPartitions(topic, this.#query.partitions)) {
      if (paced.spend()) await paced.pause();
      const partition = await paced.leader(topic, index);
      const { startOffset } = partition.log;
      // What a new leader has written since it took over is new, even at offsets that the tail has passed.
      const endOffset = this.#replicas.has(partition)
        ? partition.log.endOffset
        : partition.leaderEpochStartOffset;
      leaders.push(partition);
      // A partition that was added after the tail began is read from its start.
      const position = this.#positions.get(index) ?? startOffset;
      if (position < startOffset) lost.deleted.push({ partition: index, from: position, to: startOffset });
      if (position > Math.max(startOffset, endOffset))
        lost.truncated.push({ partition: index, from: endOffset, to: position });
      const from = Math.max(startOffset, Math.min(position, endOffset));
      spans.set(index, { from, to: Math.max(from, readableEnd(partition, this.#query.include)) });
    }
    for (const leader of leaders) this.#replicas.add(leader);
    for (const [index, { from }] of spans) this.#positions.set(index, from);
    for (const reason of ['deleted', 'truncated'] as const) {
      if (lost[reason].length > 0)
        yield { type: 'skipped', reason, spans: lost[reason], records: null, cursor: this.#cursor };
    }
    return spans;
  }

  async *#deliver(spans: Map<number, OffsetSpan>): AsyncGenerator<TailEvent> {
    const { paced } = this.#reading;
    const { maxDelayMs, serde, limit = MAX_PAGE_RECORDS } = this.#query;
    const deadlineMs = realClock.monotonicMs() + maxDelayMs;
    const decoding = serde && new RecordDecoding(serde, this.#topic.name);
    const scan = new RecordScan(paced, this.#topic, spans, { ...this.#selection, decoding });
    while (!scan.isFinished) {
      const records = await scan.take(limit, POLL_INTERVAL_MS);
      for (const [index, position] of scan.positions) this.#positions.set(index, position);
      const [cursor, deleted] = [this.#cursor, scan.deleted.splice(0)];
      if (records.length > 0) yield { type: 'records', records, cursor };
      if (deleted.length > 0)
        yield { type: 'skipped', reason: 'deleted', spans: deleted, records: null, cursor };
      await paced.pause();
      if (!scan.isFinished && realClock.monotonicMs() >= deadlineMs)
        return yield* this.#jump(Math.min(limit, RECORDS_AFTER_JUMP));
    }
  }

  /** Moves to just before the newest records, which the next round delivers. */
  async *#jump(newestCount: number): AsyncGenerator<TailEvent> {
    const unread = yield* this.#unreadSpans();
    const { include } = this.#selection;
    const newest = new RecordScan(this.#reading.paced, this.#topic, unread, { isBackward: true, include });
    await newest.take(newestCount);
    const spans = Array.from(newest.positions, ([partition, to]) => ({
      partition,
      from: unread.get(partition)!.from,
      to,
    })).filter(({ from, to }) => from < to);
    const counts = [];
    for (const { partition, from, to } of spans)
      counts.push((await countPartition(this.#reading, this.#topic, partition, from, to)).records);
    for (const { partition, to } of spans) this.#positions.set(partition, to);
    if (spans.length > 0)
      yield { type: 'skipped', reason: 'behind', spans, records: sumOrNull(counts), cursor: this.#cursor };
  }
}

/** Checks the query, and returns the tail's events. They end only with an error, such as that of the view's signal. */
export async function tailRecords(reading: Reading, query: TailQuery): Promise<AsyncGenerator<TailEvent>> {
  const topic = requireTopic(query.topic, reading.paced.view);
  const indexes = selectPartitions(topic, query.partitions);
  const given = query.cursor === undefined ? undefined : decodeCursor(topic, query.cursor);
  const replicas = new WeakSet<Partition>();
  const resolved = await resolvePosition(
    reading.paced,
    topic,
    indexes,
    given ? 'earliest' : 'latest',
    (partition) => {
      replicas.add(partition);
      return readableEnd(partition, query.include);
    },
  );
  const positions = new Map(
    Array.from(resolved, ([index, { offset }]) => [index, given?.get(index) ?? offset]),
  );
  return new Tail(reading, topic, query, positions, replicas).events();
}
