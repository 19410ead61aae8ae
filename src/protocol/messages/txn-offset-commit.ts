// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface TxnOffsetCommitRequestPartition {
  partitionIndex: number;
  committedOffset: bigint;
  committedLeaderEpoch: number;
  committedMetadata: string | null;
}

export interface TxnOffsetCommitRequestTopic {
  name: string;
  topicId: Uuid;
  partitions: TxnOffsetCommitRequestPartition[];
}

export interface TxnOffsetCommitRequest {
  transactionalId: string;
  groupId: string;
  producerId: bigint;
  producerEpoch: number;
  generationIdOrMemberEpoch: number;
  memberId: string;
  groupInstanceId: string | null;
  topics: TxnOffsetCommitRequestTopic[];
}

export interface TxnOffsetCommitResponsePartition {
  partitionIndex: number;
  errorCode: number;
}

export interface TxnOffsetCommitResponseTopic {
  name: string;
  topicId: Uuid;
  partitions: TxnOffsetCommitResponsePartition[];
}

export interface TxnOffsetCommitResponse {
  throttleTimeMs: number;
  topics: TxnOffsetCommitResponseTopic[];
}

export const TxnOffsetCommit: Api<TxnOffsetCommitRequest, TxnOffsetCommitResponse> = {
  name: 'TxnOffsetCommit',
  key: 28,
  request: {
    name: 'TxnOffsetCommitRequest',
    minVersion: 0,
    maxVersion: 6,
    flexibleFrom: 3,
    fields: [
      ['transactionalId', 'string', '0+'],
      ['groupId', 'string', '0+'],
      ['producerId', 'int64', '0+'],
      ['producerEpoch', 'int16', '0+'],
      ['generationIdOrMemberEpoch', 'int32', '3+', { default: -1 }],
      ['memberId', 'string', '3+'],
      ['groupInstanceId', 'string', '3+', { nullable: '3+', default: null }],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0-5'],
              ['topicId', 'uuid', '6+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['committedOffset', 'int64', '0+'],
                      ['committedLeaderEpoch', 'int32', '2+', { default: -1 }],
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
    name: 'TxnOffsetCommitResponse',
    minVersion: 0,
    maxVersion: 6,
    flexibleFrom: 3,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0-5'],
              ['topicId', 'uuid', '6+'],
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
