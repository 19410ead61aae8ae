import { KafkaError } from '../errors.ts';
import type { RecordBatch } from './batch.ts';
import { RecordCursor } from './cursor.ts';
import { At, NO_TIMESTAMP, readInt64 } from './layout.ts';
import type { BatchRules } from './rules.ts';
import { survey } from './survey.ts';

export interface RecordError {
  batchIndex: number;
  batchIndexErrorMessage: string;
}

/** A batch refused for the sake of some of its records, which it names. */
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

/** A small compressed batch can hold millions of bad records, and the reply must stay bounded. */
export const MAX_RECORD_ERRORS = 100_000;

/** Below this, a base timestamp plus a narrow delta, less the time now, is exact in a double. */
const MAX_NARROW_TIMESTAMP = 2 ** 52;

export interface RecordsSummary {
  /** Never below -1. A bigint only where a double might not have been exact. */
  maxTimestamp: number | bigint;
  /** Whether the offset deltas run 0, 1, 2... */
  isConsecutive: boolean;
}

/**
 * Checks every record of a client's batch. Throws MalformedError or RecordsError.
 *
 * One pass in doubles finds the extremes, and if those obey the rules then every record does. Only
 * a batch in doubt is walked again, with 64-bit arithmetic and an eye on each record.
 */
export function checkRecords(
  batch: RecordBatch,
  inflated: Buffer,
  rules: BatchRules,
  nowMs: number,
): RecordsSummary {
  const { minDelta, maxDelta, maxBodyBytes, lacksKey, isConsecutive } = survey(inflated, batch.recordCount);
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

/** Returns the greatest timestamp, unless a record breaks a rule. */
function checkEachRecord(batch: RecordBatch, inflated: Buffer, rules: BatchRules, nowMs: number): bigint {
  const timestampAt = batch.timestampReader();
  const errors: RecordError[] = [];
  let hasBadTimestamp = false;
  let maxTimestamp = NO_TIMESTAMP;

  const cursor = new RecordCursor(inflated, batch.recordCount);
  while (cursor.next()) {
    const timestamp = timestampAt(cursor);
    if (timestamp > maxTimestamp) maxTimestamp = timestamp;
    // A record has one fault at most, and its key comes first.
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
    // Otherwise Kafka forgives the bit, and judges the header's time as if each record bore it.
    return batch.isLogAppendTime ? 'Only the broker may mark a batch as LogAppendTime' : undefined;
  }
  const { messageTimestampBeforeMaxMs: beforeMs, messageTimestampAfterMaxMs: afterMs } = rules;
  // Wrapped to 64 bits, so that timestamps near -2^63 fare as they do in Kafka.
  const ageMs = BigInt.asIntN(64, BigInt(nowMs) - timestamp);
  if (ageMs > beforeMs) {
    return `Timestamp ${timestamp} is more than ${beforeMs} ms before the broker's time, ${nowMs} (message.timestamp.before.max.ms)`;
  }
  if (BigInt.asIntN(64, -ageMs) > afterMs) {
    return `Timestamp ${timestamp} is more than ${afterMs} ms after the broker's time, ${nowMs} (message.timestamp.after.max.ms)`;
  }
  return undefined;
}
