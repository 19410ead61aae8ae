/**
 * Reads a span of each of several partitions, and merges their records by timestamp. Each partition keeps its own order.
 * Pages, searches and tails are all made from this.
 *
 * A partition is read only when its turn comes. Until then it takes part in the merge with an estimate of its next
 * timestamp. So a page of a topic with many partitions reads few of them, and a search moves through all partitions
 * together, even through those in which nothing matches.
 */
import { realClock } from '../../host/clock.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Partition } from '../../replica/partition.ts';
import { type Extra, findRecords, readChunk, type Selection } from './chunk-records.ts';
import { nextTimestamp, type OffsetSpan, readingLog } from './log-chunks.ts';
import type { PacedView } from './paced-view.ts';
import { addDecoded, type ShownRecord, shownSize, showRecord } from './shown-record.ts';

export const MAX_PAGE_RECORDS = 1000;
/** A page ends with the record that takes it past this size. */
const MAX_PAGE_BYTES = 2 * 1024 * 1024;
/** A page shows this much of a key, of a value, and of a record's headers. */
const MAX_FIELD_BYTES = 32 * 1024;
const PAGE_CHUNK_BYTES = 64 * 1024;
/** A filter may copy a chunk into a string, and V8 allocates one of 128 KiB or more far more slowly. */
const SEARCH_CHUNK_BYTES = 100 * 1024;

/** An offset for each partition, by partition index. It is a place between records, so it serves both directions. */
export type Positions = ReadonlyMap<number, number>;

/** Returns the offset at which a reader stops. */
export function readableEnd(partition: Partition, include: readonly Extra[]): number {
  return include.includes('open') ? partition.highWatermark : partition.lastStableOffset;
}

export interface PartitionSpan extends OffsetSpan {
  readonly partition: number;
}

interface Lane {
  readonly index: number;
  /** The offsets that have not been read yet. */
  unread: OffsetSpan;
  /** The records that have been read but not taken, with the next one last. */
  ready: { readonly shown: ShownRecord; readonly position: number }[];
  /** The place after the last record that was taken. */
  position: number;
  /** The timestamp of the next record, or an estimate while `ready` is empty. It is negated for a backward scan. */
  rank: number | undefined;
}

const isFinished = ({ unread, ready }: Lane): boolean => ready.length === 0 && unread.from >= unread.to;

export class RecordScan {
  /** The number of offsets in all the spans. */
  readonly totalOffsets: number;
  /** The offsets that were deleted before a forward scan reached them. */
  readonly deleted: PartitionSpan[] = [];
  readonly #paced: PacedView;
  readonly #topic: Topic;
  readonly #selection: Selection;
  readonly #lanes: Lane[];

  constructor(paced: PacedView, topic: Topic, spans: ReadonlyMap<number, OffsetSpan>, selection: Selection) {
    this.#paced = paced;
    this.#topic = topic;
    this.#selection = selection;
    this.#lanes = Array.from(spans, ([index, unread]) => {
      const position = selection.isBackward ? unread.to : unread.from;
      return { index, unread, ready: [], position, rank: undefined };
    });
    this.totalOffsets = this.unreadOffsets;
  }

  get unreadOffsets(): number {
    return this.#lanes.reduce((sum, { unread }) => sum + Math.max(0, unread.to - unread.from), 0);
  }

  get isFinished(): boolean {
    return this.#lanes.every(isFinished);
  }

  /** Where a later scan must begin to get exactly the records that have not been taken. */
  get positions(): Positions {
    return new Map(this.#lanes.map(({ index, position }) => [index, position]));
  }

  /** Returns the next records. They are fewer than `limit` at the end, at the size of a page, or after `maxWaitMs`. */
  async take(limit: number, maxWaitMs = Infinity): Promise<ShownRecord[]> {
    const deadlineMs = realClock.monotonicMs() + maxWaitMs;
    const records: ShownRecord[] = [];
    for (let sizeBytes = 0; records.length < limit && sizeBytes < MAX_PAGE_BYTES;) {
      const lane = await this.#firstLane();
      if (!lane) break;
      const next = lane.ready.pop();
      if (next) {
        records.push(next.shown);
        sizeBytes += shownSize(next.shown);
        lane.position = next.position;
        this.#settle(lane);
      } else {
        await this.#read(lane, limit - records.length);
        if (lane.ready.length === 0 && realClock.monotonicMs() >= deadlineMs) break;
      }
    }
    return records;
  }

  /** Reads on until it finds another record, which it leaves for `take`. */
  async hasMore(): Promise<boolean> {
    while (this.#lanes.every(({ ready }) => ready.length === 0)) {
      const lane = await this.#firstLane();
      if (!lane) return false;
      await this.#read(lane, 1);
    }
    return true;
  }

  async #firstLane(): Promise<Lane | undefined> {
    const { isBackward } = this.#selection;
    if (this.#paced.spend(this.#lanes.length * 4)) await this.#paced.pause();
    let first: Lane | undefined;
    for (const lane of this.#lanes) {
      if (isFinished(lane)) continue;
      if (lane.rank === undefined) {
        if (this.#paced.spend(4096)) await this.#paced.pause();
        const { log } = await this.#paced.leader(this.#topic, lane.index);
        const time = readingLog(this.#topic.name, lane.index, () =>
          nextTimestamp(log, lane.unread, isBackward),
        );
        lane.rank = isBackward ? -time : time;
      }
      // Of two records with one timestamp, a backward scan takes that of the higher partition, to mirror a forward scan.
      if (!first || lane.rank < first.rank! || (isBackward && lane.rank === first.rank)) first = lane;
    }
    return first;
  }

  /** Reads one chunk of a lane, and keeps up to `limit` of its records. */
  async #read(lane: Lane, limit: number): Promise<void> {
    const { isBackward, include, matcher, decoding } = this.#selection;
    const { index, unread } = lane;
    const partition = await this.#paced.leader(this.#topic, index);
    // Retention or a truncation may have shortened the log since the scan began.
    const span = {
      from: Math.max(unread.from, partition.log.startOffset),
      to: Math.min(unread.to, readableEnd(partition, include)),
    };
    if (span.from > unread.from && !isBackward)
      this.deleted.push({ partition: index, from: unread.from, to: Math.min(span.from, unread.to) });
    let reached = isBackward ? unread.from : unread.to;
    if (span.from < span.to) {
      const chunkBytes = matcher ? SEARCH_CHUNK_BYTES : PAGE_CHUNK_BYTES;
      const chunk = readingLog(this.#topic.name, index, () =>
        readChunk(partition, span, isBackward, chunkBytes),
      );
      decoding?.refresh();
      const found = await findRecords(this.#paced, chunk, this.#selection, limit);
      // The lanes share the size of two pages, so that a scan of many partitions holds little.
      let leftBytes = (2 * MAX_PAGE_BYTES) / this.#lanes.length;
      for (const { record, batch, kind, position } of found) {
        const shown = showRecord(index, batch, record, kind, MAX_FIELD_BYTES);
        const adding = addDecoded(shown, record, decoding, MAX_FIELD_BYTES);
        if (adding) await adding;
        lane.ready.push({ shown, position });
        this.#paced.spend(shownSize(shown));
        if ((leftBytes -= shownSize(shown)) <= 0) break;
      }
      const isCut = leftBytes <= 0 || found.length === limit;
      reached = isCut ? lane.ready.at(-1)!.position : isBackward ? chunk.from : chunk.to;
      lane.ready.reverse();
    }
    lane.unread = isBackward ? { from: unread.from, to: reached } : { from: reached, to: unread.to };
    this.#settle(lane);
  }

  #settle(lane: Lane): void {
    const { isBackward } = this.#selection;
    const next = lane.ready.at(-1)?.shown;
    lane.rank = next && Number(next.timestamp) * (isBackward ? -1 : 1);
    if (!next) lane.position = isBackward ? lane.unread.to : lane.unread.from;
  }
}
