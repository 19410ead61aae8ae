// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface BrokerState {
  brokerId: number;
  brokerEpoch: bigint;
}

export interface PartitionData {
  partitionIndex: number;
  leaderEpoch: number;
  newIsr: number[];
  newIsrWithEpochs: BrokerState[];
  leaderRecoveryState: number;
  partitionEpoch: number;
}

export interface TopicData {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface AlterPartitionRequest {
  brokerId: number;
  brokerEpoch: bigint;
  topics: TopicData[];
}

export interface AlterPartitionResponsePartitionData {
  partitionIndex: number;
  errorCode: number;
  leaderId: number;
  leaderEpoch: number;
  isr: number[];
  leaderRecoveryState: number;
  partitionEpoch: number;
}

export interface AlterPartitionResponseTopicData {
  topicId: Uuid;
  partitions: AlterPartitionResponsePartitionData[];
}

export interface AlterPartitionResponse {
  throttleTimeMs: number;
  errorCode: number;
  topics: AlterPartitionResponseTopicData[];
}

export const AlterPartition: Api<AlterPartitionRequest, AlterPartitionResponse> = {
  name: 'AlterPartition',
  key: 56,
  request: {
    name: 'AlterPartitionRequest',
    minVersion: 2,
    maxVersion: 3,
    flexibleFrom: 0,
    fields: [
      ['brokerId', 'int32', '0+'],
      ['brokerEpoch', 'int64', '0+', { default: -1n }],
      [
        'topics',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '2+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['leaderEpoch', 'int32', '0+'],
                      ['newIsr', { array: 'int32' }, '0-2'],
                      [
                        'newIsrWithEpochs',
                        {
                          array: {
                            struct: [
                              ['brokerId', 'int32', '3+'],
                              ['brokerEpoch', 'int64', '3+', { default: -1n }],
                            ],
                          },
                        },
                        '3+',
                      ],
                      ['leaderRecoveryState', 'int8', '1+'],
                      ['partitionEpoch', 'int32', '0+'],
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
  response: {
    name: 'AlterPartitionResponse',
    minVersion: 2,
    maxVersion: 3,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '2+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      ['leaderId', 'int32', '0+'],
                      ['leaderEpoch', 'int32', '0+'],
                      ['isr', { array: 'int32' }, '0+'],
                      ['leaderRecoveryState', 'int8', '1+'],
                      ['partitionEpoch', 'int32', '0+'],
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
