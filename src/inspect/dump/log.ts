/**
 * Reads a file of record batches: a segment, a metadata snapshot, or a `.damaged` file in which recovery has saved
 * damaged bytes.
 */
import { basename } from 'node:path';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { BATCH_HEADER_BYTES } from '../../protocol/records/layout.ts';
import { LegacyBatch, storedBatch } from '../../protocol/records/legacy.ts';
import { BatchScanner, BULK_WINDOW_BYTES } from '../../storage/scanner.ts';
import { hasValidCrc } from '../../storage/batch-crc.ts';
import { decodeControlRecord } from './control.ts';
import { type Decoder, plainDecoder } from './decoders.ts';
import { fault, type Finding, type OpenFile, readAt, type RecordEntry } from './entries.ts';
import type { DumpOptions } from './options.ts';
import { withSecretsHidden } from './secrets.ts';
import { findNextIntactBatch } from '../../storage/find-intact-batch.ts';

/**
 * A batch above this size is loaded into memory only if its records are needed, and only after its CRC has
 * shown that its length is not damaged.
 */
const MAX_UNCHECKED_BYTES = 8 * 1024 * 1024;

const RESTORE = 'Restore the file from a copy or another replica.';

function* readRecords(
  batch: RecordBatch,
  position: number,
  decoder: Decoder | undefined,
): Generator<Finding> {
  try {
    const isWrapper = batch instanceof LegacyBatch && batch.compression !== 'none';
    const messages = isWrapper ? batch.innerMessages() : batch instanceof LegacyBatch ? [batch] : [];
    let index = 0;
    for (const record of batch.records()) {
      const entry: RecordEntry = { type: 'record', batch, record, message: messages[index++] };
      if (batch.isControl) entry.control = decodeControlRecord(record);
      else entry.contents = decoder?.(record);
      yield entry;
      const problem = entry.contents && 'placeholder' in entry.contents ? entry.contents.problem : undefined;
      if (problem === undefined) continue;
      yield fault(
        position,
        `the record at offset ${record.offset} does not decode (${problem})`,
        'Check that the decoder suits the topic; --json --value-decoder-class shows the bytes.',
      );
    }
  } catch (error) {
    if (error instanceof KafkaError) yield fault(position, "the batch's codec is missing", error.message);
    else if (error instanceof MalformedError)
      yield fault(position, `the batch's records cannot be read (${error.message})`, RESTORE);
    else throw error;
  }
}

function describeUnreadableBytes(open: OpenFile, position: number): string {
  const bytes = readAt(open, position, BATCH_HEADER_BYTES);
  const leftBytes = open.sizeBytes - position;
  const header = storedBatch(bytes);
  if (header) return `a batch declares ${header.sizeBytes} bytes, and the file has ${leftBytes} left`;
  if (bytes.every((byte) => byte === 0)) return 'there are zeros where a batch should start';
  return leftBytes < BATCH_HEADER_BYTES
    ? `the last ${leftBytes} bytes are not a whole batch`
    : 'no batch starts here';
}

function* reportUnreadableEnd(open: OpenFile, position: number, options: DumpOptions): Generator<Finding> {
  if (options.maxBytes === undefined) {
    const text = `Found ${open.sizeBytes - position} invalid bytes at the end of ${basename(open.path)}`;
    yield { type: 'heading', text };
  }
  yield fault(
    position,
    describeUnreadableBytes(open, position),
    position === 0
      ? 'Nothing in the file is readable: check that it is a Kafka log, or restore it from a copy.'
      : 'If a broker was killed or is still writing, this is a torn tail, which the next start truncates. Otherwise restore the file from a copy.',
  );
}

/**
 * Describes what is wrong with a batch's offset, if anything. The CRC does not cover the base offset, so it
 * can only be checked against the previous batch.
 */
function offsetProblem(batch: RecordBatch, previousOffset: number): string | undefined {
  if (!Number.isSafeInteger(batch.lastOffset))
    return `the batch's offset field holds ${batch.bytes.readBigInt64BE(0)}, which is too large for any log, and is shown rounded`;
  if (batch.lastOffset > previousOffset) return undefined;
  return `offset ${batch.lastOffset} follows ${previousOffset}, so this batch or the one before has a wrong offset`;
}

function chooseDecoder(options: DumpOptions, isMetadataFile: boolean): Decoder | undefined {
  if (!options.showsContents) return undefined;
  const decoder = options.decoder ?? plainDecoder();
  return options.showsSecrets ? decoder : withSecretsHidden(decoder, isMetadataFile);
}

export function* readLog(open: OpenFile, options: DumpOptions, isMetadataFile: boolean): Generator<Finding> {
  const decoder = chooseDecoder(options, isMetadataFile);
  const { sizeBytes } = open;
  const limit = Math.min(options.maxBytes ?? Infinity, sizeBytes);
  const scanFrom = (position: number): BatchScanner =>
    new BatchScanner({ open: () => open.file }, position, sizeBytes, BULK_WINDOW_BYTES);
  let scanner = scanFrom(0);
  let previousOffset = -1;
  /**
   * The lowest offset to accept when searching past damage. It is the lower of the last two batches' offsets,
   * because one of them may be wrong.
   */
  let minOffset = 0;

  for (;;) {
    const header = scanner.next();
    const { position } = scanner;
    if (position >= limit || (header && position + header.sizeBytes > limit)) return;
    if (!header) {
      const next = findNextIntactBatch(open.file, position + 1, sizeBytes, minOffset);
      if (next === undefined) return yield* reportUnreadableEnd(open, position, options);
      yield fault(
        position,
        `${describeUnreadableBytes(open, position)}; the dump goes on at byte ${next}`,
        RESTORE,
      );
      scanner = scanFrom(next);
      continue;
    }

    const isLoaded = header.sizeBytes <= MAX_UNCHECKED_BYTES;
    const batch = isLoaded ? scanner.whole() : header;
    const isValid = isLoaded ? batch.isIntact() : hasValidCrc(open.file, position, batch);
    yield { type: 'batch', batch, position, isValid };
    if (isValid) {
      const problem = offsetProblem(batch, previousOffset);
      if (problem !== undefined) yield fault(position, problem, RESTORE);
      minOffset = Math.max(0, Math.min(previousOffset, batch.lastOffset));
      if (Number.isSafeInteger(batch.lastOffset)) previousOffset = batch.lastOffset;
    } else {
      const next = findNextIntactBatch(open.file, position + 1, position + batch.sizeBytes, minOffset);
      if (next !== undefined) {
        const problem = `the batch's length of ${batch.sizeBytes} bytes is wrong; the dump goes on at byte ${next}`;
        yield fault(position, problem, RESTORE);
        scanner = scanFrom(next);
        continue;
      }
      yield fault(position, 'the batch fails its CRC, so what is shown of it may be wrong', RESTORE);
    }
    if (options.showsRecords && (isLoaded || isValid))
      yield* readRecords(isLoaded ? batch : scanner.whole(), position, decoder);
  }
}
