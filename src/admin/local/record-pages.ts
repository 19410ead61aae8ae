/** Reads a topic's records for people: a page, a search, or one whole record. */
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Position } from '../position.ts';
import { compileFilter, type RecordFilter } from '../record-filter.ts';
import { type Extra, EXTRAS, findRecords, readChunk } from './chunk-records.ts';
import { type OffsetSpan, readingLog } from './log-chunks.ts';
import type { PacedView } from './paced-view.ts';
import { resolvePosition, selectPartitions } from './positions.ts';
import { decodeCursor, encodeCursor } from './record-cursor.ts';
import { type LazySerde, MAX_DECODED_LENGTH, RecordDecoding } from './record-decoding.ts';
import { MAX_PAGE_RECORDS, readableEnd, RecordScan } from './record-scan.ts';
import { addDecoded, type ShownRecord, showRecord } from './shown-record.ts';
import { requireTopic } from './topics.ts';

const PROGRESS_INTERVAL_MS = 100;
/** JSON may need six characters for a byte, and a key, a value and headers of this size still fit in a V8 string. */
const MAX_WHOLE_FIELD_BYTES = 24 * 1024 * 1024;

export interface RecordQuery {
  readonly topic: string;
  /** The default is all partitions. */
  readonly partitions?: readonly number[] | undefined;
  readonly from: Position | { readonly cursor: string };
  readonly isBackward: boolean;
  readonly include: readonly Extra[];
  readonly filter?: RecordFilter | undefined;
  readonly limit: number;
  /** With it, records that name a schema are also matched and shown decoded. */
  readonly serde?: LazySerde | undefined;
}

export interface RecordPage {
  records: ShownRecord[];
  /** The place where the page began. A read in the other direction, or a tail, goes on from there. */
  startCursor: string;
  /** The place where the page ended. */
  cursor: string;
  hasMore: boolean;
}

export interface SearchProgress {
  /** The matches since the last event. */
  records: ShownRecord[];
  scannedOffsets: number;
  totalOffsets: number;
  startCursor: string;
  cursor: string;
  /** `limit` and `finished` are only in the last event. After `limit`, the cursor leads to the rest of the topic. */
  type: 'progress' | 'limit' | 'finished';
}

async function beginScan(paced: PacedView, query: RecordQuery): Promise<{ topic: Topic; scan: RecordScan }> {
  const { from, isBackward, include, filter } = query;
  const topic = requireTopic(query.topic, paced.view);
  const indexes = selectPartitions(topic, query.partitions);
  const isCursor = typeof from === 'object' && 'cursor' in from;
  const positions = isCursor ? decodeCursor(topic, from.cursor) : undefined;
  const resolved = await resolvePosition(paced, topic, indexes, isCursor ? 'earliest' : from, (partition) =>
    readableEnd(partition, include),
  );
  const wanted = typeof from === 'object' && 'offset' in from ? from.offset : undefined;
  const spans = new Map<number, OffsetSpan>();
  for (const [index, { start, end, offset }] of resolved) {
    // In both directions, the record at a given offset is the first of the page.
    const step =
      isBackward && wanted !== undefined && offset === (wanted < 0 ? end + wanted : wanted) ? 1 : 0;
    const at = Math.max(start, Math.min(end, positions?.get(index) ?? offset + step));
    spans.set(index, isBackward ? { from: start, to: at } : { from: at, to: end });
  }
  const matcher = filter && compileFilter(filter);
  const decoding = query.serde && new RecordDecoding(query.serde, topic.name);
  return { topic, scan: new RecordScan(paced, topic, spans, { isBackward, include, matcher, decoding }) };
}

export async function readPage(paced: PacedView, query: RecordQuery): Promise<RecordPage> {
  const { topic, scan } = await beginScan(paced, query);
  const startCursor = encodeCursor(topic, scan.positions);
  const records = await scan.take(query.limit);
  const hasMore = await scan.hasMore();
  return { records, startCursor, cursor: encodeCursor(topic, scan.positions), hasMore };
}

/**
 * Checks the query, and returns the search's events. The search covers the records that the topic has now, and moves
 * only as fast as its events are taken.
 */
export async function searchRecords(
  paced: PacedView,
  query: RecordQuery,
): Promise<AsyncGenerator<SearchProgress>> {
  const { topic, scan } = await beginScan(paced, query);
  const startCursor = encodeCursor(topic, scan.positions);
  return (async function* () {
    for (let left = query.limit; ;) {
      await paced.pause();
      const records = await scan.take(Math.min(left, MAX_PAGE_RECORDS), PROGRESS_INTERVAL_MS);
      left -= records.length;
      const type = scan.isFinished ? 'finished' : left === 0 ? 'limit' : 'progress';
      const { totalOffsets, unreadOffsets } = scan;
      const cursor = encodeCursor(topic, scan.positions);
      yield {
        type,
        records,
        scannedOffsets: totalOffsets - unreadOffsets,
        totalOffsets,
        startCursor,
        cursor,
      };
      if (type !== 'progress') return;
    }
  })();
}

/** Returns whatever is stored at an offset below the high watermark, even a marker. Throws UserError. */
export async function readWholeRecord(
  paced: PacedView,
  topicName: string,
  index: number,
  offset: number,
  serde?: LazySerde,
): Promise<ShownRecord> {
  const topic = requireTopic(topicName, paced.view);
  selectPartitions(topic, [index]);
  const partition = await paced.leader(topic, index);
  const missing = (reason: string): UserError =>
    new UserError('OTTLA_NOT_FOUND', `${topic.name}-${index} has no record at offset ${offset}: ${reason}.`);
  if (offset < partition.log.startOffset) throw missing(`its log starts at ${partition.log.startOffset}`);
  if (offset >= partition.highWatermark) throw missing(`its next offset is ${partition.highWatermark}`);
  const span = { from: offset, to: offset + 1 };
  const chunk = readingLog(topic.name, index, () => readChunk(partition, span, false, 0));
  const [found] = await findRecords(paced, chunk, { isBackward: false, include: EXTRAS }, 1);
  if (!found) throw missing('compaction has removed it');
  const shown = showRecord(index, found.batch, found.record, found.kind, MAX_WHOLE_FIELD_BYTES);
  await addDecoded(shown, found.record, serde && new RecordDecoding(serde, topic.name), MAX_DECODED_LENGTH);
  return shown;
}
