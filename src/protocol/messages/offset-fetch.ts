// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface OffsetFetchRequestTopic {
  name: string;
  partitionIndexes: number[];
}

export interface OffsetFetchRequestTopics {
  name: string;
  topicId: Uuid;
  partitionIndexes: number[];
}

export interface OffsetFetchRequestGroup {
  groupId: string;
  memberId: string | null;
  memberEpoch: number;
  topics: OffsetFetchRequestTopics[] | null;
}

export interface OffsetFetchRequest {
  groupId: string;
  topics: OffsetFetchRequestTopic[] | null;
  groups: OffsetFetchRequestGroup[];
  requireStable: boolean;
}

export interface OffsetFetchResponsePartition {
  partitionIndex: number;
  committedOffset: bigint;
  committedLeaderEpoch: number;
  metadata: string | null;
  errorCode: number;
}

export interface OffsetFetchResponseTopic {
  name: string;
  partitions: OffsetFetchResponsePartition[];
}

export interface OffsetFetchResponsePartitions {
  partitionIndex: number;
  committedOffset: bigint;
  committedLeaderEpoch: number;
  metadata: string | null;
  errorCode: number;
}

export interface OffsetFetchResponseTopics {
  name: string;
  topicId: Uuid;
  partitions: OffsetFetchResponsePartitions[];
}

export interface OffsetFetchResponseGroup {
  groupId: string;
  topics: OffsetFetchResponseTopics[];
  errorCode: number;
}

export interface OffsetFetchResponse {
  throttleTimeMs: number;
  topics: OffsetFetchResponseTopic[];
  errorCode: number;
  groups: OffsetFetchResponseGroup[];
}

export const OffsetFetch: Api<OffsetFetchRequest, OffsetFetchResponse> = {
  name: 'OffsetFetch',
  key: 9,
  request: {
    name: 'OffsetFetchRequest',
    minVersion: 1,
    maxVersion: 10,
    flexibleFrom: 6,
    fields: [
      ['groupId', 'string', '0-7'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0-7'],
              ['partitionIndexes', { array: 'int32' }, '0-7'],
            ],
          },
        },
        '0-7',
        { nullable: '2-7' },
      ],
      [
        'groups',
        {
          array: {
            struct: [
              ['groupId', 'string', '8+'],
              ['memberId', 'string', '9+', { nullable: '9+', default: null }],
              ['memberEpoch', 'int32', '9+', { default: -1 }],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['name', 'string', '8-9'],
                      ['topicId', 'uuid', '10+'],
                      ['partitionIndexes', { array: 'int32' }, '8+'],
                    ],
                  },
                },
                '8+',
                { nullable: '8+' },
              ],
            ],
          },
        },
        '8+',
      ],
      ['requireStable', 'bool', '7+'],
    ],
  },
  response: {
    name: 'OffsetFetchResponse',
    minVersion: 1,
    maxVersion: 10,
    flexibleFrom: 6,
    fields: [
      ['throttleTimeMs', 'int32', '3+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0-7'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0-7'],
                      ['committedOffset', 'int64', '0-7'],
                      ['committedLeaderEpoch', 'int32', '5-7', { default: -1 }],
                      ['metadata', 'string', '0-7', { nullable: '0-7' }],
                      ['errorCode', 'int16', '0-7'],
                    ],
                  },
                },
                '0-7',
              ],
            ],
          },
        },
        '0-7',
      ],
      ['errorCode', 'int16', '2-7'],
      [
        'groups',
        {
          array: {
            struct: [
              ['groupId', 'string', '8+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['name', 'string', '8-9'],
                      ['topicId', 'uuid', '10+'],
                      [
                        'partitions',
                        {
                          array: {
                            struct: [
                              ['partitionIndex', 'int32', '8+'],
                              ['committedOffset', 'int64', '8+'],
                              ['committedLeaderEpoch', 'int32', '8+', { default: -1 }],
                              ['metadata', 'string', '8+', { nullable: '8+' }],
                              ['errorCode', 'int16', '8+'],
                            ],
                          },
                        },
                        '8+',
                      ],
                    ],
                  },
                },
                '8+',
              ],
              ['errorCode', 'int16', '8+'],
            ],
          },
        },
        '8+',
      ],
    ],
  },
};
