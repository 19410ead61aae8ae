/** Reads a leader's log in pieces, forwards or backwards, and tells what became of each batch's transaction. */
import { joinChunks } from '../../host/disk.ts';
import { messageOf, systemErrorCode, UserError } from '../../host/errors.ts';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { MAGIC } from '../../protocol/records/layout.ts';
import { completeBatches } from '../../protocol/records/legacy.ts';
import { DamagedFileError } from '../../storage/damage.ts';
import type { LogSegment } from '../../storage/log-segment.ts';
import type { AbortedTransaction } from '../../storage/transaction-index.ts';
import type { UnifiedLog } from '../../storage/unified-log.ts';

/** The offsets from `from` up to but not including `to`. */
export interface OffsetSpan {
  readonly from: number;
  readonly to: number;
}

/**
 * Whole batches that hold all the records of the span, and maybe others before and after it. The bytes are a copy, so a
 * chunk stays valid whatever happens to the log.
 */
export interface LogChunk extends OffsetSpan {
  readonly bytes: Buffer;
  readonly batches: readonly RecordBatch[];
}

const NO_BATCHES = { bytes: Buffer.alloc(0), batches: [] };

/** Runs a read of a partition's files, and turns damage or a disk failure into a UserError. */
export function readingLog<T>(topic: string, partition: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const isExpected = [DamagedFileError, MalformedError, KafkaError].some((type) => error instanceof type);
    if (!isExpected && systemErrorCode(error) === undefined) throw error;
    const message = `Cannot read ${topic}-${partition}: ${messageOf(error)}`;
    throw new UserError('OTTLA_UNREADABLE_BATCH', message, { cause: error });
  }
}

export function damageAt({ file }: LogSegment, position: number): DamagedFileError {
  return new DamagedFileError(file.path, position, 'no batch starts there');
}

/** Returns a test for the batches within the span: whether a batch belongs to an aborted transaction. */
export function abortedTest(log: UnifiedLog, { from, to }: OffsetSpan): (batch: RecordBatch) => boolean {
  const byProducer = new Map<bigint, AbortedTransaction[]>();
  for (const transaction of log.segments.collectAbortedTransactions(from, { endOffset: () => to })) {
    const { producerId } = transaction;
    if (!byProducer.get(producerId)?.push(transaction)) byProducer.set(producerId, [transaction]);
  }
  return ({ producerId, baseOffset }) =>
    byProducer
      .get(producerId)
      ?.some(({ firstOffset, lastOffset }) => firstOffset <= baseOffset && baseOffset < lastOffset) ?? false;
}

/** Reads about `maxBytes` from the beginning of the span, and at least one batch if its segment has any. */
export function firstChunk({ segments }: UnifiedLog, { from, to }: OffsetSpan, maxBytes: number): LogChunk {
  const segment = segments.floorSegment(from);
  const position = segment.positionOf(from);
  // Compaction may have removed the rest of the segment.
  if (position === segment.sizeBytes)
    return { ...NO_BATCHES, from, to: segments.between(from, to)[1]?.baseOffset ?? to };
  const bytes = joinChunks([segment.range(position, segment.sizeBytes, maxBytes, true)]);
  const batches = completeBatches(bytes);
  const lastOffset = batches.at(-1)?.lastOffset ?? -1;
  if (lastOffset < from) throw damageAt(segment, position);
  return { bytes, batches, from, to: Math.min(to, lastOffset + 1) };
}

/** Reads about `maxBytes` from the end of the span, and at least one batch if its segment has any. */
export function lastChunk({ segments }: UnifiedLog, { from, to }: OffsetSpan, maxBytes: number): LogChunk {
  const segment = segments.floorSegment(to - 1);
  const lastPosition = segment.positionOf(to - 1);
  const end = lastPosition + (segment.scan(lastPosition, 0).next()?.sizeBytes ?? 0);
  // The chunk begins before the last batch if it can, because that batch may lie wholly after the span.
  const position = segment.range(0, lastPosition, Math.max(0, lastPosition - maxBytes), false).length;
  const bytes = joinChunks([{ source: segment.file, position, length: end - position }]);
  const batches = completeBatches(bytes);
  const wholeBytes = batches.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  if (wholeBytes < bytes.length) throw damageAt(segment, position + wholeBytes);
  const firstOffset = position === 0 ? segment.baseOffset : batches[0]!.baseOffset;
  return { bytes, batches, from: firstOffset < to ? Math.max(from, firstOffset) : from, to };
}

/**
 * Estimates the timestamp of the next record that a reader of the span gets, from one batch header. The estimate errs
 * towards a record that comes sooner.
 */
export function nextTimestamp(
  { segments }: UnifiedLog,
  { from, to }: OffsetSpan,
  isBackward: boolean,
): number {
  const offset = isBackward ? to - 1 : from;
  const segment = segments.floorSegment(offset);
  const header = segment.scan(segment.positionOf(offset), 0).next();
  // A marker has the broker's time, which says nothing about the timestamps that producers choose.
  if (!header || header.isControl) return isBackward ? Infinity : -Infinity;
  if (isBackward || header.isLogAppendTime || header.magic !== MAGIC) return Number(header.maxTimestamp);
  return header.hasDeleteHorizon ? -Infinity : Number(header.baseTimestamp);
}
