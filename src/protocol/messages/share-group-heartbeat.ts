// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface ShareGroupHeartbeatRequest {
  groupId: string;
  memberId: string;
  memberEpoch: number;
  rackId: string | null;
  subscribedTopicNames: string[] | null;
}

export interface TopicPartitions {
  topicId: Uuid;
  partitions: number[];
}

export interface Assignment {
  topicPartitions: TopicPartitions[];
}

export interface ShareGroupHeartbeatResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  memberId: string | null;
  memberEpoch: number;
  heartbeatIntervalMs: number;
  assignment: Assignment | null;
}

export const ShareGroupHeartbeat: Api<ShareGroupHeartbeatRequest, ShareGroupHeartbeatResponse> = {
  name: 'ShareGroupHeartbeat',
  key: 76,
  request: {
    name: 'ShareGroupHeartbeatRequest',
    minVersion: 1,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['groupId', 'string', '0+'],
      ['memberId', 'string', '0+'],
      ['memberEpoch', 'int32', '0+'],
      ['rackId', 'string', '0+', { nullable: '0+', default: null }],
      ['subscribedTopicNames', { array: 'string' }, '0+', { nullable: '0+', default: null }],
    ],
  },
  response: {
    name: 'ShareGroupHeartbeatResponse',
    minVersion: 1,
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
