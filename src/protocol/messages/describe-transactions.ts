// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DescribeTransactionsRequest {
  transactionalIds: string[];
}

export interface TopicData {
  topic: string;
  partitions: number[];
}

export interface TransactionState {
  errorCode: number;
  transactionalId: string;
  transactionState: string;
  transactionTimeoutMs: number;
  transactionStartTimeMs: bigint;
  producerId: bigint;
  producerEpoch: number;
  topics: TopicData[];
}

export interface DescribeTransactionsResponse {
  throttleTimeMs: number;
  transactionStates: TransactionState[];
}

export const DescribeTransactions: Api<DescribeTransactionsRequest, DescribeTransactionsResponse> = {
  name: 'DescribeTransactions',
  key: 65,
  request: {
    name: 'DescribeTransactionsRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [['transactionalIds', { array: 'string' }, '0+']],
  },
  response: {
    name: 'DescribeTransactionsResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'transactionStates',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['transactionalId', 'string', '0+'],
              ['transactionState', 'string', '0+'],
              ['transactionTimeoutMs', 'int32', '0+'],
              ['transactionStartTimeMs', 'int64', '0+'],
              ['producerId', 'int64', '0+'],
              ['producerEpoch', 'int16', '0+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['topic', 'string', '0+'],
                      ['partitions', { array: 'int32' }, '0+'],
                    ],
                  },
                },
                '0+',
              ],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
