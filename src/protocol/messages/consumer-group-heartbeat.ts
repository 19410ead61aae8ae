// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface TopicPartitions {
  topicId: Uuid;
  partitions: number[];
}

export interface ConsumerGroupHeartbeatRequest {
  groupId: string;
  memberId: string;
  memberEpoch: number;
  instanceId: string | null;
  rackId: string | null;
  rebalanceTimeoutMs: number;
  subscribedTopicNames: string[] | null;
  subscribedTopicRegex: string | null;
  serverAssignor: string | null;
  topicPartitions: TopicPartitions[] | null;
}

export interface Assignment {
  topicPartitions: TopicPartitions[];
}

export interface ConsumerGroupHeartbeatResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  memberId: string | null;
  memberEpoch: number;
  heartbeatIntervalMs: number;
  assignment: Assignment | null;
}

export const ConsumerGroupHeartbeat: Api<ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse> = {
  name: 'ConsumerGroupHeartbeat',
  key: 68,
  request: {
    name: 'ConsumerGroupHeartbeatRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['groupId', 'string', '0+'],
      ['memberId', 'string', '0+'],
      ['memberEpoch', 'int32', '0+'],
      ['instanceId', 'string', '0+', { nullable: '0+', default: null }],
      ['rackId', 'string', '0+', { nullable: '0+', default: null }],
      ['rebalanceTimeoutMs', 'int32', '0+', { default: -1 }],
      ['subscribedTopicNames', { array: 'string' }, '0+', { nullable: '0+', default: null }],
      ['subscribedTopicRegex', 'string', '1+', { nullable: '1+', default: null }],
      ['serverAssignor', 'string', '0+', { nullable: '0+', default: null }],
      [
        'topicPartitions',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
    ],
  },
  response: {
    name: 'ConsumerGroupHeartbeatResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
      ['memberId', 'string', '0+', { nullable: '0+', default: null }],
      ['memberEpoch', 'int32', '0+'],
      ['heartbeatIntervalMs', 'int32', '0+'],
      [
        'assignment',
        {
          struct: [
            [
              'topicPartitions',
              {
                array: {
                  struct: [
                    ['topicId', 'uuid', '0+'],
                    ['partitions', { array: 'int32' }, '0+'],
                  ],
                },
              },
              '0+',
            ],
          ],
        },
        '0+',
        { nullable: '0+', default: null },
      ],
    ],
  },
};
