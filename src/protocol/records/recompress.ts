import type { Compression } from '../compression/index.ts';
import { KafkaError } from '../errors.ts';
import type { LogRecord, RecordBatch } from './batch.ts';
import { buildBatch } from './builder.ts';
import { NO_TIMESTAMP } from './layout.ts';
import type { BatchRules } from './rules.ts';

/**
 * Rebuilds a validated batch in the topic's `compression.type`. As in Kafka, this renumbers the records, makes the
 * timestamp deltas relative to the first record, and drops any delete horizon.
 *
 * Kafka's batch builder is stricter than its validator, and the client gets UNKNOWN_SERVER_ERROR for a batch that only
 * the builder rejects. Ottla returns the same code, and adds the reason.
 */
export function recompress(
  batch: RecordBatch,
  inflated: Buffer,
  compression: Compression,
  rules: BatchRules,
): RecordBatch {
  const { producerId, producerEpoch, baseSequence, isTransactional } = batch;
  if (producerId === -1n && isTransactional)
    throw recompressionError('is transactional but has no producer id');
  if (producerId !== -1n && (producerEpoch === -1 || baseSequence < 0)) {
    throw recompressionError('has a producer id but lacks an epoch or a sequence');
  }
  return buildBatch(withValidTimes(batch.recordsFrom(inflated)), {
    timestamp: NO_TIMESTAMP,
    compression,
    compressionLevel: compression === 'gzip' ? rules.compressionGzipLevel : rules.compressionZstdLevel,
    producerId,
    producerEpoch,
    baseSequence,
    isTransactional,
  });
}

function* withValidTimes(records: Iterable<LogRecord>): Iterable<LogRecord> {
  for (const record of records) {
    if (record.timestamp < NO_TIMESTAMP)
      throw recompressionError(`has the negative timestamp ${record.timestamp}`);
    yield record;
  }
}

function recompressionError(fault: string): KafkaError {
  return new KafkaError(
    'UNKNOWN_SERVER_ERROR',
    `The batch cannot be recompressed for this topic: it ${fault}`,
  );
}
