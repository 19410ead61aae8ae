import type { Compression } from '../compression/index.ts';
import { KafkaError } from '../errors.ts';
import type { LogRecord, RecordBatch } from './batch.ts';
import { buildBatch } from './builder.ts';
import { NO_TIMESTAMP } from './layout.ts';
import type { BatchRules } from './rules.ts';

/**
 * Encodes a checked batch afresh in the topic's codec. As in Kafka, that renumbers the records,
 * counts times from the first one's and drops a delete horizon.
 *
 * Kafka's builder is stricter than its validator, and what it rejects reaches the client as an
 * unknown server error. We keep that code and add the reason.
 */
export function recompress(
  batch: RecordBatch,
  inflated: Buffer,
  compression: Compression,
  rules: BatchRules,
): RecordBatch {
  const { producerId, producerEpoch, baseSequence, isTransactional } = batch;
  if (producerId === -1n && isTransactional) throw unbuildable('is transactional but has no producer id');
  if (producerId !== -1n && (producerEpoch === -1 || baseSequence < 0)) {
    throw unbuildable('has a producer id but lacks an epoch or a sequence');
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
    if (record.timestamp < NO_TIMESTAMP) throw unbuildable(`has the negative timestamp ${record.timestamp}`);
    yield record;
  }
}

function unbuildable(fault: string): KafkaError {
  return new KafkaError(
    'UNKNOWN_SERVER_ERROR',
    `The batch cannot be recompressed for this topic: it ${fault}`,
  );
}
