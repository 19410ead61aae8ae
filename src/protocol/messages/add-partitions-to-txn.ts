// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface AddPartitionsToTxnTopic {
  name: string;
  partitions: number[];
}

export interface AddPartitionsToTxnTransaction {
  transactionalId: string;
  producerId: bigint;
  producerEpoch: number;
  verifyOnly: boolean;
  topics: AddPartitionsToTxnTopic[];
}

export interface AddPartitionsToTxnRequest {
  transactions: AddPartitionsToTxnTransaction[];
  v3AndBelowTransactionalId: string;
  v3AndBelowProducerId: bigint;
  v3AndBelowProducerEpoch: number;
  v3AndBelowTopics: AddPartitionsToTxnTopic[];
}

export interface AddPartitionsToTxnPartitionResult {
  partitionIndex: number;
  partitionErrorCode: number;
}

export interface AddPartitionsToTxnTopicResult {
  name: string;
  resultsByPartition: AddPartitionsToTxnPartitionResult[];
}

export interface AddPartitionsToTxnResult {
  transactionalId: string;
  topicResults: AddPartitionsToTxnTopicResult[];
}

export interface AddPartitionsToTxnResponse {
  throttleTimeMs: number;
  errorCode: number;
  resultsByTransaction: AddPartitionsToTxnResult[];
  resultsByTopicV3AndBelow: AddPartitionsToTxnTopicResult[];
}

export const AddPartitionsToTxn: Api<AddPartitionsToTxnRequest, AddPartitionsToTxnResponse> = {
  name: 'AddPartitionsToTxn',
  key: 24,
  request: {
    name: 'AddPartitionsToTxnRequest',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      [
        'transactions',
        {
          array: {
            struct: [
              ['transactionalId', 'string', '4+'],
              ['producerId', 'int64', '4+'],
              ['producerEpoch', 'int16', '4+'],
              ['verifyOnly', 'bool', '4+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      ['partitions', { array: 'int32' }, '0+'],
                    ],
                  },
                },
                '4+',
              ],
            ],
          },
        },
        '4+',
      ],
      ['v3AndBelowTransactionalId', 'string', '0-3'],
      ['v3AndBelowProducerId', 'int64', '0-3'],
      ['v3AndBelowProducerEpoch', 'int16', '0-3'],
      [
        'v3AndBelowTopics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0-3',
      ],
    ],
  },
  response: {
    name: 'AddPartitionsToTxnResponse',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '4+'],
      [
        'resultsByTransaction',
        {
          array: {
            struct: [
              ['transactionalId', 'string', '4+'],
              [
                'topicResults',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      [
                        'resultsByPartition',
                        {
                          array: {
                            struct: [
                              ['partitionIndex', 'int32', '0+'],
                              ['partitionErrorCode', 'int16', '0+'],
                            ],
                          },
                        },
                        '0+',
                      ],
                    ],
                  },
                },
                '4+',
              ],
            ],
          },
        },
        '4+',
      ],
      [
        'resultsByTopicV3AndBelow',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              [
                'resultsByPartition',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['partitionErrorCode', 'int16', '0+'],
                    ],
                  },
                },
                '0+',
              ],
            ],
          },
        },
        '0-3',
      ],
    ],
  },
};
