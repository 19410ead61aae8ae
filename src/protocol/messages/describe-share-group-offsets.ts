// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface DescribeShareGroupOffsetsRequestTopic {
  topicName: string;
  partitions: number[];
}

export interface DescribeShareGroupOffsetsRequestGroup {
  groupId: string;
  topics: DescribeShareGroupOffsetsRequestTopic[] | null;
}

export interface DescribeShareGroupOffsetsRequest {
  groups: DescribeShareGroupOffsetsRequestGroup[];
}

export interface DescribeShareGroupOffsetsResponsePartition {
  partitionIndex: number;
  startOffset: bigint;
  leaderEpoch: number;
  lag: bigint;
  errorCode: number;
  errorMessage: string | null;
}

export interface DescribeShareGroupOffsetsResponseTopic {
  topicName: string;
  topicId: Uuid;
  partitions: DescribeShareGroupOffsetsResponsePartition[];
}

export interface DescribeShareGroupOffsetsResponseGroup {
  groupId: string;
  topics: DescribeShareGroupOffsetsResponseTopic[];
  errorCode: number;
  errorMessage: string | null;
}

export interface DescribeShareGroupOffsetsResponse {
  throttleTimeMs: number;
  groups: DescribeShareGroupOffsetsResponseGroup[];
}

export const DescribeShareGroupOffsets: Api<
  DescribeShareGroupOffsetsRequest,
  DescribeShareGroupOffsetsResponse
> = {
  name: 'DescribeShareGroupOffsets',
  key: 90,
  request: {
    name: 'DescribeShareGroupOffsetsRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      [
        'groups',
        {
          array: {
            struct: [
              ['groupId', 'string', '0+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['topicName', 'string', '0+'],
                      ['partitions', { array: 'int32' }, '0+'],
                    ],
                  },
                },
                '0+',
                { nullable: '0+' },
              ],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'DescribeShareGroupOffsetsResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'groups',
        {
          array: {
            struct: [
              ['groupId', 'string', '0+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['topicName', 'string', '0+'],
                      ['topicId', 'uuid', '0+'],
                      [
                        'partitions',
                        {
                          array: {
                            struct: [
                              ['partitionIndex', 'int32', '0+'],
                              ['startOffset', 'int64', '0+'],
                              ['leaderEpoch', 'int32', '0+'],
                              ['lag', 'int64', '1+', { default: -1n }],
                              ['errorCode', 'int16', '0+'],
                              ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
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
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
