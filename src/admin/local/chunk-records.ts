/** Picks the wanted records out of one chunk of a log. */
import { decompress, MAX_DECOMPRESSED_BYTES } from '../../protocol/compression/index.ts';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import { readMarker } from '../../protocol/records/control.ts';
import { MAGIC } from '../../protocol/records/layout.ts';
import { SCHEMAS_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { mayHoldFrames } from '../../schemas/framing.ts';
import type { RecordMatcher } from '../record-filter.ts';
import { abortedTest, firstChunk, lastChunk, type LogChunk, type OffsetSpan } from './log-chunks.ts';
import type { PacedView } from './paced-view.ts';
import {
  decodedLength,
  matchesDecoded,
  MAX_DECODED_LENGTH,
  mayNameSchema,
  type RecordDecoding,
} from './record-decoding.ts';
import type { RecordKind } from './shown-record.ts';

/** What can be shown besides the records that a `read_committed` consumer gets. */
export const EXTRAS = ['aborted', 'markers', 'open'] as const;
export type Extra = (typeof EXTRAS)[number];

/** Decoding a small record takes about as long as searching this many bytes. */
const DECODING_COST_BYTES = 2048;

export interface Selection {
  readonly isBackward: boolean;
  readonly include: readonly Extra[];
  readonly matcher?: RecordMatcher | undefined;
  /** Without it, records are matched and shown only as they are stored. */
  readonly decoding?: RecordDecoding | undefined;
}

/** A record that shares its bytes with its chunk. */
export interface FoundRecord {
  readonly record: LogRecord;
  readonly batch: RecordBatch;
  readonly kind: RecordKind;
  /** Where the reader stands after this record. */
  readonly position: number;
}

export interface DecidedChunk extends LogChunk {
  /** Says what became of a transactional batch. */
  outcomeOf(batch: RecordBatch): 'record' | 'aborted' | 'open';
}

/** Reads the next chunk of the span, and the outcomes of its transactions at the same moment. */
export function readChunk(
  { log, lastStableOffset }: Partition,
  span: OffsetSpan,
  isBackward: boolean,
  maxBytes: number,
): DecidedChunk {
  const chunk = (isBackward ? lastChunk : firstChunk)(log, span, maxBytes);
  const hasTransactions = chunk.batches.some(({ isTransactional }) => isTransactional);
  const isAborted = hasTransactions ? abortedTest(log, chunk) : undefined;
  const openFrom = new Map(chunk.to > lastStableOffset ? log.producers.openTransactions : []);
  const isOpen = ({ producerId, baseOffset }: RecordBatch): boolean =>
    baseOffset >= (openFrom.get(producerId) ?? Infinity);
  return {
    ...chunk,
    outcomeOf: (batch) => (isAborted?.(batch) ? 'aborted' : isOpen(batch) ? 'open' : 'record'),
  };
}

/** Returns undefined if the batch's records are not wanted. */
function wantedKind(
  batch: RecordBatch,
  chunk: DecidedChunk,
  include: readonly Extra[],
): RecordKind | undefined {
  if (batch.isControl) {
    const marker = include.includes('markers') ? readMarker(batch) : undefined;
    return marker && (marker.isCommit ? 'commit-marker' : 'abort-marker');
  }
  const outcome = batch.isTransactional ? chunk.outcomeOf(batch) : 'record';
  return outcome === 'record' || include.includes(outcome) ? outcome : undefined;
}

/**
 * Returns undefined if no record can match. `mayMatchRaw` is the matcher's verdict on the chunk's stored bytes.
 * `decodes` says whether records that name a schema may also match once they are decoded.
 */
function candidatesIn(
  batch: RecordBatch,
  matcher: RecordMatcher | undefined,
  mayMatchRaw: boolean,
  decodes: boolean,
  paced: PacedView,
): Iterable<LogRecord> | undefined {
  const mayMatchDecoded = (records: Buffer): boolean =>
    decodes && (batch.magic !== MAGIC || mayHoldFrames(records, batch.recordCount));
  if (batch.compression === 'none')
    return (mayMatchRaw && (matcher?.mayMatchIn(batch.payload) ?? true)) || mayMatchDecoded(batch.payload)
      ? batch.records()
      : undefined;
  if (batch.magic !== MAGIC || batch.recordCount === 0) return batch.records();
  const inflated = decompress(batch.compression, batch.payload, MAX_DECOMPRESSED_BYTES);
  paced.spend(inflated.length);
  const mayMatch = !matcher || matcher.mayMatchIn(inflated) || mayMatchDecoded(inflated);
  return mayMatch ? batch.recordsFrom(inflated) : undefined;
}

/**
 * Returns up to `limit` wanted records of the chunk, in the reader's direction. It pauses even inside a batch, which may
 * hold a million records.
 */
export async function findRecords(
  paced: PacedView,
  chunk: DecidedChunk,
  { isBackward, include, matcher, decoding }: Selection,
  limit: number,
): Promise<FoundRecord[]> {
  const { from, to } = chunk;
  const mayMatchRaw = matcher?.mayMatchIn(chunk.bytes) ?? true;
  const fields = (decoding && paced.view.image.topic(SCHEMAS_TOPIC) && matcher?.decodedFields) ?? [];
  const decodes = fields.length > 0;
  async function matchesOnceDecoded(record: LogRecord): Promise<boolean> {
    const parts = await decoding!.decode(record, MAX_DECODED_LENGTH, fields);
    paced.spend(DECODING_COST_BYTES + decodedLength(parts));
    return matchesDecoded(matcher!, record, parts);
  }
  const found: FoundRecord[] = [];
  for (const batch of isBackward ? chunk.batches.toReversed() : chunk.batches) {
    if (found.length >= limit) break;
    if (paced.spend(batch.sizeBytes)) await paced.pause();
    const { lastOffset } = batch;
    if (lastOffset < from || (batch.magic === MAGIC && batch.baseOffset >= to)) continue;
    let inBatch: FoundRecord[] = [];
    try {
      if (!batch.isIntact()) throw new MalformedError('A batch fails its CRC');
      const kind = wantedKind(batch, chunk, include);
      const candidates = kind && candidatesIn(batch, matcher, mayMatchRaw, decodes, paced);
      if (!candidates) continue;
      for (const record of candidates) {
        const { offset } = record;
        if (offset >= to || (!isBackward && inBatch.length >= limit)) break;
        const isWanted =
          offset >= from &&
          (!matcher ||
            matcher.matches(record) ||
            (decodes && mayNameSchema(record, fields) && (await matchesOnceDecoded(record))));
        if (isWanted) inBatch.push({ record, batch, kind, position: isBackward ? offset : offset + 1 });
        // Records can only be decoded forwards, so a backward reader keeps the last ones that it has seen.
        if (inBatch.length >= 2 * limit) inBatch = inBatch.slice(-limit);
        if (
          paced.spend((record.key?.length ?? 0) + (record.value?.length ?? 0) + 256 * record.headers.length)
        )
          await paced.pause();
      }
    } catch (error) {
      if (!(error instanceof MalformedError || error instanceof KafkaError)) throw error;
      const offset = Math.max(from, batch.magic === MAGIC ? batch.baseOffset : lastOffset);
      const record = { offset, timestamp: batch.maxTimestamp, key: null, value: null, headers: [] };
      const position = isBackward ? offset : Math.min(to, lastOffset + 1);
      inBatch = offset < to ? [{ record, batch, kind: 'damaged', position }] : [];
    }
    found.push(...(isBackward ? inBatch.reverse() : inBatch));
  }
  return found.slice(0, limit);
}
