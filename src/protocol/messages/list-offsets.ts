// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ListOffsetsPartition {
  partitionIndex: number;
  currentLeaderEpoch: number;
  timestamp: bigint;
}

export interface ListOffsetsTopic {
  name: string;
  partitions: ListOffsetsPartition[];
}

export interface ListOffsetsRequest {
  replicaId: number;
  isolationLevel: number;
  topics: ListOffsetsTopic[];
  timeoutMs: number;
}

export interface ListOffsetsPartitionResponse {
  partitionIndex: number;
  errorCode: number;
  timestamp: bigint;
  offset: bigint;
  leaderEpoch: number;
}

export interface ListOffsetsTopicResponse {
  name: string;
  partitions: ListOffsetsPartitionResponse[];
}

export interface ListOffsetsResponse {
  throttleTimeMs: number;
  topics: ListOffsetsTopicResponse[];
}

export const ListOffsets: Api<ListOffsetsRequest, ListOffsetsResponse> = {
  name: 'ListOffsets',
  key: 2,
  request: {
    name: 'ListOffsetsRequest',
    minVersion: 1,
    maxVersion: 11,
    flexibleFrom: 6,
    fields: [
      ['replicaId', 'int32', '0+'],
      ['isolationLevel', 'int8', '2+'],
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
                      ['currentLeaderEpoch', 'int32', '4+', { default: -1 }],
                      ['timestamp', 'int64', '0+'],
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
      ['timeoutMs', 'int32', '10+'],
    ],
  },
  response: {
    name: 'ListOffsetsResponse',
    minVersion: 1,
    maxVersion: 11,
    flexibleFrom: 6,
    fields: [
      ['throttleTimeMs', 'int32', '2+'],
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
                      ['timestamp', 'int64', '1+', { default: -1n }],
                      ['offset', 'int64', '1+', { default: -1n }],
                      ['leaderEpoch', 'int32', '4+', { default: -1 }],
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
