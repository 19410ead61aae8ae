// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface OffsetForLeaderPartition {
  partition: number;
  currentLeaderEpoch: number;
  leaderEpoch: number;
}

export interface OffsetForLeaderTopic {
  topic: string;
  partitions: OffsetForLeaderPartition[];
}

export interface OffsetForLeaderEpochRequest {
  replicaId: number;
  topics: OffsetForLeaderTopic[];
}

export interface EpochEndOffset {
  errorCode: number;
  partition: number;
  leaderEpoch: number;
  endOffset: bigint;
}

export interface OffsetForLeaderTopicResult {
  topic: string;
  partitions: EpochEndOffset[];
}

export interface OffsetForLeaderEpochResponse {
  throttleTimeMs: number;
  topics: OffsetForLeaderTopicResult[];
}

export const OffsetForLeaderEpoch: Api<OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse> = {
  name: 'OffsetForLeaderEpoch',
  key: 23,
  request: {
    name: 'OffsetForLeaderEpochRequest',
    minVersion: 2,
    maxVersion: 4,
    flexibleFrom: 4,
    fields: [
      ['replicaId', 'int32', '3+', { default: -2 }],
      [
        'topics',
        {
          array: {
            struct: [
              ['topic', 'string', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partition', 'int32', '0+'],
                      ['currentLeaderEpoch', 'int32', '2+', { default: -1 }],
                      ['leaderEpoch', 'int32', '0+'],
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
    name: 'OffsetForLeaderEpochResponse',
    minVersion: 2,
    maxVersion: 4,
    flexibleFrom: 4,
    fields: [
      ['throttleTimeMs', 'int32', '2+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['topic', 'string', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['errorCode', 'int16', '0+'],
                      ['partition', 'int32', '0+'],
                      ['leaderEpoch', 'int32', '1+', { default: -1 }],
                      ['endOffset', 'int64', '0+', { default: -1n }],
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
