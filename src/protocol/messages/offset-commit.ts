// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface OffsetCommitRequestPartition {
  partitionIndex: number;
  committedOffset: bigint;
  committedLeaderEpoch: number;
  committedMetadata: string | null;
}

export interface OffsetCommitRequestTopic {
  name: string;
  topicId: Uuid;
  partitions: OffsetCommitRequestPartition[];
}

export interface OffsetCommitRequest {
  groupId: string;
  generationIdOrMemberEpoch: number;
  memberId: string;
  groupInstanceId: string | null;
  retentionTimeMs: bigint;
  topics: OffsetCommitRequestTopic[];
}

export interface OffsetCommitResponsePartition {
  partitionIndex: number;
  errorCode: number;
}

export interface OffsetCommitResponseTopic {
  name: string;
  topicId: Uuid;
  partitions: OffsetCommitResponsePartition[];
}

export interface OffsetCommitResponse {
  throttleTimeMs: number;
  topics: OffsetCommitResponseTopic[];
}

export const OffsetCommit: Api<OffsetCommitRequest, OffsetCommitResponse> = {
  name: 'OffsetCommit',
  key: 8,
  request: {
    name: 'OffsetCommitRequest',
    minVersion: 2,
    maxVersion: 10,
    flexibleFrom: 8,
    fields: [
      ['groupId', 'string', '0+'],
      ['generationIdOrMemberEpoch', 'int32', '1+', { default: -1 }],
      ['memberId', 'string', '1+'],
      ['groupInstanceId', 'string', '7+', { nullable: '7+', default: null }],
      ['retentionTimeMs', 'int64', '2-4', { default: -1n }],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0-9'],
              ['topicId', 'uuid', '10+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['committedOffset', 'int64', '0+'],
                      ['committedLeaderEpoch', 'int32', '6+', { default: -1 }],
                      ['committedMetadata', 'string', '0+', { nullable: '0+' }],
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
    name: 'OffsetCommitResponse',
    minVersion: 2,
    maxVersion: 10,
    flexibleFrom: 8,
    fields: [
      ['throttleTimeMs', 'int32', '3+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0-9'],
              ['topicId', 'uuid', '10+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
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
