/**
 * The records of `__transaction_state`. The key is a transactional id, and the value is its whole state or a tombstone.
 */
import type { Logger } from '../../host/logger.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { decode } from '../../protocol/codec/codec.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { MalformedError } from '../../protocol/errors.ts';
import { TransactionLogKey, TransactionLogValue } from '../../protocol/messages/transaction-records.ts';
import { decodeValue, encodeWithPrefix, timestampToNumber } from '../runtime/record-codec.ts';
import type { RecordFormat } from '../runtime/state-machine.ts';
import {
  sortedIndexes,
  groupPartitionsByTopic,
  TRANSACTION_STATES,
  type TransactionMetadata,
} from './metadata.ts';

export interface TransactionRecord {
  readonly transactionalId: string;
  readonly value: TransactionMetadata | null;
}

function encodeValue(transaction: TransactionMetadata, version: number): Buffer {
  const partitions = [...transaction.partitions].map(([topic, indexes]) => ({
    topic,
    partitionIds: sortedIndexes(indexes),
  }));
  return encodeWithPrefix(version, TransactionLogValue, version, {
    producerId: transaction.producerId,
    previousProducerId: transaction.previousProducerId,
    nextProducerId: transaction.nextProducerId,
    producerEpoch: transaction.producerEpoch,
    transactionTimeoutMs: transaction.timeoutMs,
    transactionStatus: TRANSACTION_STATES.indexOf(transaction.state),
    transactionPartitions: transaction.state === 'Empty' ? null : partitions,
    transactionLastUpdateTimestampMs: transaction.updatedMs,
    transactionStartTimestampMs: transaction.startedMs,
    clientTransactionVersion: transaction.version,
  });
}

function fromLogValue(value: TransactionLogValue): TransactionMetadata {
  const state = TRANSACTION_STATES[value.transactionStatus];
  if (!state || state === 'Dead' || state === 'PrepareEpochFence')
    throw new MalformedError(`No stored transaction has the state ${value.transactionStatus}`);
  const topics = value.transactionPartitions ?? [];
  return {
    state,
    producerId: value.producerId,
    producerEpoch: value.producerEpoch,
    previousProducerId: value.previousProducerId,
    nextProducerId: value.nextProducerId,
    lastEpoch: -1,
    timeoutMs: value.transactionTimeoutMs,
    partitions: groupPartitionsByTopic(topics.map(({ topic, partitionIds }) => [topic, partitionIds])),
    startedMs: timestampToNumber(value.transactionStartTimestampMs),
    updatedMs: timestampToNumber(value.transactionLastUpdateTimestampMs),
    version: value.clientTransactionVersion,
  };
}

/**
 * A record that cannot be decoded is skipped with a warning, so that the other transactions of its partition still
 * load.
 */
export function transactionRecordFormat(
  image: MetadataImage,
  logger: Logger,
  partition: number,
): RecordFormat<TransactionRecord> {
  return {
    encode: ({ transactionalId, value }) => ({
      key: encodeWithPrefix(TransactionLogKey.type, TransactionLogKey, 0, { transactionalId }),
      // While `transaction.version` is 0, an older Kafka that knows only value version 0 may have to read this record.
      value: value && encodeValue(value, Math.min(1, image.featureLevel('transaction.version'))),
    }),
    decode({ key, value, offset }) {
      if (key === null) return undefined;
      try {
        const reader = new Reader(key);
        if (reader.int16() !== TransactionLogKey.type) return undefined;
        const stored = decodeValue(TransactionLogValue, value);
        return { ...decode(TransactionLogKey, 0, reader), value: stored && fromLogValue(stored) };
      } catch (error) {
        if (!(error instanceof MalformedError)) throw error;
        logger.warn(
          { partition, offset, reason: error.message },
          'Skipped an unreadable record in __transaction_state',
        );
        return undefined;
      }
    },
  };
}
