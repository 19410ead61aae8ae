// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface TopicRequest {
  name: string;
  partitionIndexes: number[];
}

export interface DescribeProducersRequest {
  topics: TopicRequest[];
}

export interface ProducerState {
  producerId: bigint;
  producerEpoch: number;
  lastSequence: number;
  lastTimestamp: bigint;
  coordinatorEpoch: number;
  currentTxnStartOffset: bigint;
}

export interface PartitionResponse {
  partitionIndex: number;
  errorCode: number;
  errorMessage: string | null;
  activeProducers: ProducerState[];
}

export interface TopicResponse {
  name: string;
  partitions: PartitionResponse[];
}

export interface DescribeProducersResponse {
  throttleTimeMs: number;
  topics: TopicResponse[];
}

export const DescribeProducers: Api<DescribeProducersRequest, DescribeProducersResponse> = {
  name: 'DescribeProducers',
  key: 61,
  request: {
    name: 'DescribeProducersRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['partitionIndexes', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'DescribeProducersResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
                      [
                        'activeProducers',
                        {
                          array: {
                            struct: [
                              ['producerId', 'int64', '0+'],
                              ['producerEpoch', 'int32', '0+'],
                              ['lastSequence', 'int32', '0+', { default: -1 }],
                              ['lastTimestamp', 'int64', '0+', { default: -1n }],
                              ['coordinatorEpoch', 'int32', '0+'],
                              ['currentTxnStartOffset', 'int64', '0+', { default: -1n }],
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
        },
        '0+',
      ],
    ],
  },
};
