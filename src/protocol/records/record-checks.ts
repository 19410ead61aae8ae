import { KafkaError } from '../errors.ts';
import type { RecordBatch } from './batch.ts';
import { RecordCursor } from './cursor.ts';
import { At, NO_TIMESTAMP, readInt64 } from './layout.ts';
import type { BatchRules } from './rules.ts';
import { scanRecords } from './record-stats.ts';

export interface RecordError {
  batchIndex: number;
  batchIndexErrorMessage: string;
}

/** Rejects a batch because of some of its records, which the Produce response lists in `recordErrors` (KIP-467). */
export class RecordsError extends KafkaError {
  readonly recordErrors: RecordError[];

  constructor(
    errorName: 'INVALID_RECORD' | 'INVALID_TIMESTAMP',
    detail: string,
    recordErrors: RecordError[],
  ) {
    super(errorName, detail);
    this.recordErrors = recordErrors;
  }
}

/**
 * The limit on `recordErrors`. A small compressed batch can hold millions of invalid records, and the response must
 * stay bounded.
 */
export const MAX_RECORD_ERRORS = 100_000;

/**
 * For a base timestamp below this, adding a delta of up to 49 bits and subtracting the current time is exact in a
 * double.
 */
const MAX_NARROW_TIMESTAMP = 2 ** 52;

export interface RecordsSummary {
  /** The greatest timestamp, which is at least -1. It is a bigint only if a double might have rounded it. */
  maxTimestamp: number | bigint;
  /** Whether the offset deltas run 0, 1, 2... */
  isConsecutive: boolean;
}

/**
 * Validates every record of a produced batch. Throws MalformedError or RecordsError.
 *
 * A first pass finds the smallest and greatest timestamps with doubles. If those obey the topic's rules, then every
 * record does. Only a batch that may break a rule gets a second pass, which checks each record with 64-bit arithmetic.
 */
export function checkRecords(
  batch: RecordBatch,
  inflated: Buffer,
  rules: BatchRules,
  nowMs: number,
): RecordsSummary {
  const { minDelta, maxDelta, maxBodyBytes, lacksKey, isConsecutive } = scanRecords(
    inflated,
    batch.recordCount,
  );
  const { maxDecompressedMessageBytes = Infinity } = rules;
  if (maxBodyBytes > maxDecompressedMessageBytes && batch.compression !== 'none') {
    throw new KafkaError(
      'INVALID_RECORD',
      `A record inflates to ${maxBodyBytes} bytes, and max.decompressed.message.bytes is ${maxDecompressedMessageBytes}`,
    );
  }

  const baseTimestamp = readInt64(batch.bytes, At.baseTimestamp);
  const earliest = baseTimestamp + minDelta;
  const latest = baseTimestamp + maxDelta;
  const isExact = Math.abs(baseTimestamp) < MAX_NARROW_TIMESTAMP && !Number.isNaN(latest);
  const isTimely =
    rules.messageTimestampType === 'LogAppendTime' ||
    (nowMs - earliest <= rules.messageTimestampBeforeMaxMs &&
      latest - nowMs <= rules.messageTimestampAfterMaxMs);
  if (isExact && isTimely && !batch.isLogAppendTime && !(rules.compact && lacksKey)) {
    return { maxTimestamp: Math.max(latest, -1), isConsecutive };
  }
  return { maxTimestamp: checkEachRecord(batch, inflated, rules, nowMs), isConsecutive };
}

/** Returns the greatest timestamp, or throws RecordsError if any record breaks a rule. */
function checkEachRecord(batch: RecordBatch, inflated: Buffer, rules: BatchRules, nowMs: number): bigint {
  const timestampAt = batch.timestampReader();
  const errors: RecordError[] = [];
  let hasBadTimestamp = false;
  let maxTimestamp = NO_TIMESTAMP;

  const cursor = new RecordCursor(inflated, batch.recordCount);
  while (cursor.next()) {
    const timestamp = timestampAt(cursor);
    if (timestamp > maxTimestamp) maxTimestamp = timestamp;
    // As in Kafka, at most one error is reported for a record, and a missing key comes before a bad timestamp.
    const lacksKey = rules.compact && !cursor.hasKey;
    const fault = lacksKey
      ? 'A record on a compacted topic needs a key'
      : timestampFault(timestamp, batch, rules, nowMs);
    if (fault === undefined) continue;
    if (!lacksKey) hasBadTimestamp = true;
    if (errors.length < MAX_RECORD_ERRORS)
      errors.push({ batchIndex: cursor.index, batchIndexErrorMessage: fault });
    else if (hasBadTimestamp) break;
  }

  const [first] = errors;
  if (first === undefined) return maxTimestamp;
  throw new RecordsError(
    hasBadTimestamp ? 'INVALID_TIMESTAMP' : 'INVALID_RECORD',
    `The batch was refused, first for record ${first.batchIndex}: ${first.batchIndexErrorMessage}`,
    errors,
  );
}

function timestampFault(
  timestamp: bigint,
  batch: RecordBatch,
  rules: BatchRules,
  nowMs: number,
): string | undefined {
  if (rules.messageTimestampType === 'LogAppendTime' || timestamp === NO_TIMESTAMP) {
    // Kafka rejects a batch with the LogAppendTime attribute only if the topic uses LogAppendTime or the timestamp is
    // -1. Otherwise it accepts the attribute, and checks the batch's max timestamp in place of each record's.
    return batch.isLogAppendTime ? 'Only the broker may mark a batch as LogAppendTime' : undefined;
  }
  const { messageTimestampBeforeMaxMs: beforeMs, messageTimestampAfterMaxMs: afterMs } = rules;
  // The difference wraps at 64 bits as Java's does, so that timestamps near -2^63 get the same answer as in Kafka.
  const ageMs = BigInt.asIntN(64, BigInt(nowMs) - timestamp);
  if (ageMs > beforeMs) {
    return `Timestamp ${timestamp} is more than ${beforeMs} ms before the broker's time, ${nowMs} (message.timestamp.before.max.ms)`;
  }
  if (BigInt.asIntN(64, -ageMs) > afterMs) {
    return `Timestamp ${timestamp} is more than ${afterMs} ms after the broker's time, ${nowMs} (message.timestamp.after.max.ms)`;
  }
  return undefined;
}
