/** Builds the records of a dead-letter topic (KIP-1191). Each tells in its headers which record it stands for. */
import { BATCH_HEADER_BYTES, type LogRecord, type RecordBatch } from '../protocol/records/batch.ts';
import { buildBatch } from '../protocol/records/builder.ts';
import type { RecordContent } from '../protocol/records/writer.ts';
import type { ArchiveCause, ShareRecords } from './events.ts';

export interface DeadRecords extends ShareRecords {
  readonly cause: ArchiveCause;
}

/** Consumers of dead letters may match these texts, so they are Kafka's. */
const MESSAGES: Record<ArchiveCause, string> = {
  rejected: 'Offset rejected by client.',
  'delivery limit': 'Offset delivery count exceeded the threshold.',
};

/** The most that the lengths and deltas of a record and of its six headers can take. */
const MAX_FRAMING_BYTES = 64;

export interface LetterBatch {
  readonly batch: RecordBatch;
  /** The records that the batch has letters for. */
  readonly covered: DeadRecords[];
}

function headersOf(records: DeadRecords, offset: number): { key: string; value: Buffer }[] {
  const { topic, partition, groupId, deliveryCount, cause } = records;
  const values = { topic, partition, offset, group: groupId, 'delivery.count': deliveryCount };
  return Object.entries({ ...values, message: MESSAGES[cause] }).map(([name, value]) => ({
    key: `__dlq.errors.${name}`,
    value: Buffer.from(String(value)),
  }));
}

/**
 * Yields a letter for each offset, in batches of at most `maxBytes`. `original` returns the record whose key and value a
 * letter copies. A letter has only its headers if there is no such record, or if the copy would not fit in any batch.
 */
export function* letterBatches(
  all: readonly DeadRecords[],
  original: (offset: number) => Pick<LogRecord, 'key' | 'value'> | undefined,
  maxBytes: number,
  nowMs: () => number,
): Generator<LetterBatch> {
  let letters: RecordContent[] = [];
  let covered: DeadRecords[] = [];
  let sizeBytes = BATCH_HEADER_BYTES;
  for (const records of all) {
    let { firstOffset } = records;
    for (let offset = firstOffset; offset <= records.lastOffset; offset++) {
      const headers = headersOf(records, offset);
      const bareBytes = headers.reduce(
        (sum, { key, value }) => sum + key.length + value.length,
        MAX_FRAMING_BYTES,
      );
      const { key = null, value = null } = original(offset) ?? {};
      const copyBytes = bareBytes + (key?.length ?? 0) + (value?.length ?? 0);
      const fits = BATCH_HEADER_BYTES + copyBytes <= maxBytes;
      const letterBytes = fits ? copyBytes : bareBytes;
      if (letters.length > 0 && sizeBytes + letterBytes > maxBytes) {
        if (offset > firstOffset) covered.push({ ...records, firstOffset, lastOffset: offset - 1 });
        yield { batch: buildBatch(letters, { timestamp: nowMs() }), covered };
        [letters, covered, sizeBytes, firstOffset] = [[], [], BATCH_HEADER_BYTES, offset];
      }
      letters.push(fits ? { key, value, headers } : { key: null, value: null, headers });
      sizeBytes += letterBytes;
    }
    covered.push({ ...records, firstOffset });
  }
  yield { batch: buildBatch(letters, { timestamp: nowMs() }), covered };
}
