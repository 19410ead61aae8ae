/**
 * Reads `.index` and `.timeindex` files, and checks their entries against the segment in the same directory.
 */
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { BatchScanner, LOOKUP_WINDOW_BYTES } from '../../storage/scanner.ts';
import { OFFSET_ENTRY_BYTES, TIME_ENTRY_BYTES } from '../../storage/segment-indexes.ts';
import { type Entry, fault, type Finding, type OpenFile, readAt } from './entries.ts';
import type { DumpOptions } from './options.ts';

/**
 * An index is read in chunks of this size. It is a multiple of the entry sizes of both index types, so that no entry
 * spans two chunks.
 */
const WINDOW_BYTES = OFFSET_ENTRY_BYTES * TIME_ENTRY_BYTES * 1024;
/**
 * Checking stops after this many faults. If the index belongs to a different segment, every entry is wrong, and
 * checking each entry may scan the whole segment.
 */
const MAX_FAULTS = 10;

const REBUILD = "Stop the broker and delete this segment's .index and .timeindex; a start rebuilds them.";

type IndexEntry = Extract<Entry, { type: 'index' | 'timeindex' }>;

export interface IndexFormat {
  readonly entryBytes: number;
  read(bytes: Buffer, baseOffset: number, isPadding: boolean): IndexEntry;
}

export const OFFSET_INDEX: IndexFormat = {
  entryBytes: OFFSET_ENTRY_BYTES,
  read: (bytes, baseOffset, isPadding) => ({
    type: 'index',
    offset: baseOffset + bytes.readInt32BE(0),
    position: bytes.readInt32BE(4),
    isPadding,
  }),
};

export const TIME_INDEX: IndexFormat = {
  entryBytes: TIME_ENTRY_BYTES,
  read: (bytes, baseOffset, isPadding) => ({
    type: 'timeindex',
    timestamp: bytes.readBigInt64BE(0),
    offset: baseOffset + bytes.readInt32BE(8),
    isPadding,
  }),
};

export interface Index extends OpenFile {
  readonly format: IndexFormat;
  readonly baseOffset: number;
  readonly segment: OpenFile | undefined;
}

/**
 * Yields an index's entries, and skips the zeros that pad an active segment's index. The first entry is
 * yielded even if it is all zeros, because kafka-dump-log.sh prints it.
 */
function* readEntries(index: Index): Generator<[position: number, IndexEntry]> {
  const { format, baseOffset } = index;
  const zeros = Buffer.alloc(WINDOW_BYTES);
  const isZero = (bytes: Buffer): boolean => zeros.compare(bytes, 0, bytes.length, 0, bytes.length) === 0;
  for (let start = 0; start < index.sizeBytes; start += WINDOW_BYTES) {
    const window = readAt(index, start, WINDOW_BYTES);
    for (let at = 0; at + format.entryBytes <= window.length; at += format.entryBytes) {
      const bytes = window.subarray(at, at + format.entryBytes);
      const isPadding = isZero(bytes);
      if (!isPadding || start + at === 0) yield [start + at, format.read(bytes, baseOffset, isPadding)];
      if (isPadding && isZero(window.subarray(at))) break;
    }
  }
}

function orderProblem(
  entry: IndexEntry,
  previous: IndexEntry | undefined,
  baseOffset: number,
): string | undefined {
  if (entry.offset < baseOffset) return `offset ${entry.offset} is below the segment's base offset`;
  if (!previous) return undefined;
  if (entry.type === 'timeindex' && previous.type === 'timeindex' && entry.timestamp <= previous.timestamp)
    return `time ${entry.timestamp} follows ${previous.timestamp}`;
  return entry.offset < previous.offset ? `offset ${entry.offset} follows ${previous.offset}` : undefined;
}

/**
 * Returns a function that checks an index entry against the segment, and describes the problem if they
 * disagree.
 */
function segmentChecker(
  segment: OpenFile,
  maxMessageBytes: number,
): (entry: IndexEntry) => string | undefined {
  const source = { open: () => segment.file };
  /**
   * The position of the batch that matched the last valid time index entry. A time index has no positions,
   * but its offsets increase, so the next search can start here.
   */
  let resumeAt = 0;

  function scanToOffset(
    offset: number,
    from: number,
    withinBytes: number,
  ): [RecordBatch | undefined, BatchScanner] {
    const scanner = new BatchScanner(source, from, segment.sizeBytes, LOOKUP_WINDOW_BYTES);
    let batch = scanner.next();
    while (batch && batch.lastOffset < offset && scanner.position - from < withinBytes)
      batch = scanner.next();
    return [batch, scanner];
  }

  return (entry) => {
    const { offset } = entry;
    if (entry.type === 'index') {
      // A follower can index several batches with one entry, which has the position of the first batch and
      // the last offset of the last batch.
      const [batch] = entry.position < 0 ? [] : scanToOffset(offset, entry.position, maxMessageBytes);
      if (batch?.lastOffset === offset) return undefined;
      return `the segment has no batch with last offset ${offset} at position ${entry.position}`;
    }
    const [batch, scanner] = scanToOffset(offset, resumeAt, Infinity);
    if (!batch) return `the segment's readable batches end before offset ${offset}`;
    if (batch.maxTimestamp !== entry.timestamp)
      return `offset ${offset} is indexed with time ${entry.timestamp}, and its batch has ${batch.maxTimestamp}`;
    resumeAt = scanner.position;
    return undefined;
  };
}

function* checkPartialEntry({ sizeBytes, format }: Index): Generator<Finding> {
  const partialBytes = sizeBytes % format.entryBytes;
  if (partialBytes === 0) return;
  yield fault(
    sizeBytes - partialBytes,
    `the last entry has ${partialBytes} of ${format.entryBytes} bytes`,
    REBUILD,
  );
}

/**
 * Implements `--index-sanity-check`. Like Kafka's check, it looks only at the file size and at the first and
 * last entries.
 */
function* checkSanity(index: Index): Generator<Finding> {
  const { format, baseOffset, sizeBytes } = index;
  const findings = [...checkPartialEntry(index)];
  const lastAt = (Math.floor(sizeBytes / format.entryBytes) - 1) * format.entryBytes;
  if (lastAt >= 0) {
    const entryAt = (at: number): IndexEntry =>
      format.read(readAt(index, at, format.entryBytes), baseOffset, false);
    const [first, last] = [entryAt(0), entryAt(lastAt)];
    if (last.offset < baseOffset)
      findings.push(fault(lastAt, "the last offset is below the segment's base offset", REBUILD));
    if (first.type === 'timeindex' && last.type === 'timeindex' && last.timestamp < first.timestamp) {
      const advice = `That is normal while the file is padded, in a running or killed broker. Otherwise: ${REBUILD}`;
      findings.push(fault(lastAt, 'the last time is earlier than the first', advice));
    }
  }
  if (findings.length === 0) yield { type: 'heading', text: `${index.path} passed sanity check.` };
  yield* findings;
}

export function* readIndex(index: Index, options: DumpOptions): Generator<Finding> {
  const { format, segment } = index;
  if (format === OFFSET_INDEX && index.sizeBytes < format.entryBytes) {
    yield { type: 'heading', text: `${index.path} is empty.` };
    return yield* checkPartialEntry(index);
  }
  if (options.indexMode === 'sanity') return yield* checkSanity(index);
  if (!segment)
    yield {
      type: 'note',
      text: 'its segment is not in the same directory, so its entries are not checked against the segment.',
    };

  const segmentProblem = segment && segmentChecker(segment, options.maxMessageBytes);
  let faultCount = 0;
  let lastValid: IndexEntry | undefined;
  let expectedAt = 0;
  for (const [position, entry] of readEntries(index)) {
    // An empty segment's offset index holds only padding. kafka-dump-log.sh fails on that padding and prints no entry,
    // so no entry is printed here either.
    if (entry.isPadding && entry.type === 'index' && segment?.sizeBytes === 0) continue;
    if (options.indexMode === 'print') yield entry;
    if (entry.isPadding || faultCount >= MAX_FAULTS) continue;
    const problem =
      position > expectedAt
        ? 'more entries follow the zero padding'
        : (orderProblem(entry, lastValid, index.baseOffset) ?? segmentProblem?.(entry));
    if (problem === undefined) lastValid = entry;
    else {
      yield fault(expectedAt, problem, `If the segment itself dumps cleanly, the index is wrong. ${REBUILD}`);
      if (++faultCount === MAX_FAULTS) yield { type: 'note', text: 'its further entries are not checked.' };
    }
    expectedAt = position + format.entryBytes;
  }
  yield* checkPartialEntry(index);
}
