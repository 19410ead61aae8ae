// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface TopicRequest {
  name: string;
}

export interface Cursor {
  topicName: string;
  partitionIndex: number;
}

export interface DescribeTopicPartitionsRequest {
  topics: TopicRequest[];
  responsePartitionLimit: number;
  cursor: Cursor | null;
}

export interface DescribeTopicPartitionsResponsePartition {
  errorCode: number;
  partitionIndex: number;
  leaderId: number;
  leaderEpoch: number;
  replicaNodes: number[];
  isrNodes: number[];
  eligibleLeaderReplicas: number[] | null;
  lastKnownElr: number[] | null;
  offlineReplicas: number[];
}

export interface DescribeTopicPartitionsResponseTopic {
  errorCode: number;
  name: string | null;
  topicId: Uuid;
  isInternal: boolean;
  partitions: DescribeTopicPartitionsResponsePartition[];
  topicAuthorizedOperations: number;
}

export interface DescribeTopicPartitionsResponse {
  throttleTimeMs: number;
  topics: DescribeTopicPartitionsResponseTopic[];
  nextCursor: Cursor | null;
}

export const DescribeTopicPartitions: Api<DescribeTopicPartitionsRequest, DescribeTopicPartitionsResponse> = {
  name: 'DescribeTopicPartitions',
  key: 75,
  request: {
    name: 'DescribeTopicPartitionsRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['topics', { array: { struct: [['name', 'string', '0+']] } }, '0+'],
      ['responsePartitionLimit', 'int32', '0+', { default: 2000 }],
      [
        'cursor',
        {
          struct: [
            ['topicName', 'string', '0+'],
            ['partitionIndex', 'int32', '0+'],
          ],
        },
        '0+',
        { nullable: '0+', default: null },
      ],
    ],
  },
  response: {
    name: 'DescribeTopicPartitionsResponse',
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
              ['errorCode', 'int16', '0+'],
              ['name', 'string', '0+', { nullable: '0+' }],
              ['topicId', 'uuid', '0+'],
              ['isInternal', 'bool', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['errorCode', 'int16', '0+'],
                      ['partitionIndex', 'int32', '0+'],
                      ['leaderId', 'int32', '0+'],
                      ['leaderEpoch', 'int32', '0+', { default: -1 }],
                      ['replicaNodes', { array: 'int32' }, '0+'],
                      ['isrNodes', { array: 'int32' }, '0+'],
                      ['eligibleLeaderReplicas', { array: 'int32' }, '0+', { nullable: '0+', default: null }],
                      ['lastKnownElr', { array: 'int32' }, '0+', { nullable: '0+', default: null }],
                      ['offlineReplicas', { array: 'int32' }, '0+'],
                    ],
                  },
                },
                '0+',
              ],
              ['topicAuthorizedOperations', 'int32', '0+', { default: -2147483648 }],
            ],
          },
        },
        '0+',
      ],
      [
        'nextCursor',
        {
          struct: [
            ['topicName', 'string', '0+'],
            ['partitionIndex', 'int32', '0+'],
          ],
        },
        '0+',
        { nullable: '0+', default: null },
      ],
    ],
  },
};
