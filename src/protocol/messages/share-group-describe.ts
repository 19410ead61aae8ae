// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface ShareGroupDescribeRequest {
  groupIds: string[];
  includeAuthorizedOperations: boolean;
}

export interface TopicPartitions {
  topicId: Uuid;
  topicName: string;
  partitions: number[];
}

export interface Assignment {
  topicPartitions: TopicPartitions[];
}

export interface Member {
  memberId: string;
  rackId: string | null;
  memberEpoch: number;
  clientId: string;
  clientHost: string;
  subscribedTopicNames: string[];
  assignment: Assignment;
}

export interface DescribedGroup {
  errorCode: number;
  errorMessage: string | null;
  groupId: string;
  groupState: string;
  groupEpoch: number;
  assignmentEpoch: number;
  assignorName: string;
  members: Member[];
  authorizedOperations: number;
}

export interface ShareGroupDescribeResponse {
  throttleTimeMs: number;
  groups: DescribedGroup[];
}

export const ShareGroupDescribe: Api<ShareGroupDescribeRequest, ShareGroupDescribeResponse> = {
  name: 'ShareGroupDescribe',
  key: 77,
  request: {
    name: 'ShareGroupDescribeRequest',
    minVersion: 1,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['groupIds', { array: 'string' }, '0+'],
      ['includeAuthorizedOperations', 'bool', '0+'],
    ],
  },
  response: {
    name: 'ShareGroupDescribeResponse',
    minVersion: 1,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'groups',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
              ['groupId', 'string', '0+'],
              ['groupState', 'string', '0+'],
              ['groupEpoch', 'int32', '0+'],
              ['assignmentEpoch', 'int32', '0+'],
              ['assignorName', 'string', '0+'],
              [
                'members',
                {
                  array: {
                    struct: [
                      ['memberId', 'string', '0+'],
                      ['rackId', 'string', '0+', { nullable: '0+', default: null }],
                      ['memberEpoch', 'int32', '0+'],
                      ['clientId', 'string', '0+'],
                      ['clientHost', 'string', '0+'],
                      ['subscribedTopicNames', { array: 'string' }, '0+'],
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
                                    ['topicName', 'string', '0+'],
                                    ['partitions', { array: 'int32' }, '0+'],
                                  ],
                                },
                              },
                              '0+',
                            ],
                          ],
                        },
                        '0+',
                      ],
                    ],
                  },
                },
                '0+',
              ],
              ['authorizedOperations', 'int32', '0+', { default: -2147483648 }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
