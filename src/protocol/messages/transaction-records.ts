// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';

export interface TransactionLogKey {
  transactionalId: string;
}

export interface PartitionsSchema {
  topic: string;
  partitionIds: number[];
}

export interface TransactionLogValue {
  producerId: bigint;
  previousProducerId: bigint;
  nextProducerId: bigint;
  producerEpoch: number;
  nextProducerEpoch: number;
  transactionTimeoutMs: number;
  transactionStatus: number;
  transactionPartitions: PartitionsSchema[] | null;
  transactionLastUpdateTimestampMs: bigint;
  transactionStartTimestampMs: bigint;
  clientTransactionVersion: number;
}

export const TransactionLogKey: StoredSchema<TransactionLogKey> = {
  name: 'TransactionLogKey',
  type: 0,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['transactionalId', 'string', '0']],
};

export const TransactionLogValue: StoredSchema<TransactionLogValue> = {
  name: 'TransactionLogValue',
  type: 0,
  minVersion: 0,
  maxVersion: 1,
  flexibleFrom: 1,
  fields: [
    ['producerId', 'int64', '0+'],
    ['previousProducerId', 'int64', '1+', { tag: 0, default: -1n }],
    ['nextProducerId', 'int64', '1+', { tag: 1, default: -1n }],
    ['producerEpoch', 'int16', '0+'],
    ['nextProducerEpoch', 'int16', '1+', { tag: 3, default: -1 }],
    ['transactionTimeoutMs', 'int32', '0+'],
    ['transactionStatus', 'int8', '0+'],
    [
      'transactionPartitions',
      {
        array: {
          struct: [
            ['topic', 'string', '0+'],
            ['partitionIds', { array: 'int32' }, '0+'],
          ],
        },
      },
      '0+',
      { nullable: '0+' },
    ],
    ['transactionLastUpdateTimestampMs', 'int64', '0+'],
    ['transactionStartTimestampMs', 'int64', '0+'],
    ['clientTransactionVersion', 'int16', '1+', { tag: 2 }],
  ],
};
