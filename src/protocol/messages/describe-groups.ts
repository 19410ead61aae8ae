// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DescribeGroupsRequest {
  groups: string[];
  includeAuthorizedOperations: boolean;
}

export interface DescribedGroupMember {
  memberId: string;
  groupInstanceId: string | null;
  clientId: string;
  clientHost: string;
  memberMetadata: Buffer;
  memberAssignment: Buffer;
}

export interface DescribedGroup {
  errorCode: number;
  errorMessage: string | null;
  groupId: string;
  groupState: string;
  protocolType: string;
  protocolData: string;
  members: DescribedGroupMember[];
  authorizedOperations: number;
}

export interface DescribeGroupsResponse {
  throttleTimeMs: number;
  groups: DescribedGroup[];
}

export const DescribeGroups: Api<DescribeGroupsRequest, DescribeGroupsResponse> = {
  name: 'DescribeGroups',
  key: 15,
  request: {
    name: 'DescribeGroupsRequest',
    minVersion: 0,
    maxVersion: 6,
    flexibleFrom: 5,
    fields: [
      ['groups', { array: 'string' }, '0+'],
      ['includeAuthorizedOperations', 'bool', '3+'],
    ],
  },
  response: {
    name: 'DescribeGroupsResponse',
    minVersion: 0,
    maxVersion: 6,
    flexibleFrom: 5,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      [
        'groups',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '6+', { nullable: '6+', default: null }],
              ['groupId', 'string', '0+'],
              ['groupState', 'string', '0+'],
              ['protocolType', 'string', '0+'],
              ['protocolData', 'string', '0+'],
              [
                'members',
                {
                  array: {
                    struct: [
                      ['memberId', 'string', '0+'],
                      ['groupInstanceId', 'string', '4+', { nullable: '4+', default: null }],
                      ['clientId', 'string', '0+'],
                      ['clientHost', 'string', '0+'],
                      ['memberMetadata', 'bytes', '0+'],
                      ['memberAssignment', 'bytes', '0+'],
                    ],
                  },
                },
                '0+',
              ],
              ['authorizedOperations', 'int32', '3+', { default: -2147483648 }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
