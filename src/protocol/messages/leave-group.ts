// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface MemberIdentity {
  memberId: string;
  groupInstanceId: string | null;
  reason: string | null;
}

export interface LeaveGroupRequest {
  groupId: string;
  memberId: string;
  members: MemberIdentity[];
}

export interface MemberResponse {
  memberId: string;
  groupInstanceId: string | null;
  errorCode: number;
}

export interface LeaveGroupResponse {
  throttleTimeMs: number;
  errorCode: number;
  members: MemberResponse[];
}

export const LeaveGroup: Api<LeaveGroupRequest, LeaveGroupResponse> = {
  name: 'LeaveGroup',
  key: 13,
  request: {
    name: 'LeaveGroupRequest',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 4,
    fields: [
      ['groupId', 'string', '0+'],
      ['memberId', 'string', '0-2'],
      [
        'members',
        {
          array: {
            struct: [
              ['memberId', 'string', '3+'],
              ['groupInstanceId', 'string', '3+', { nullable: '3+', default: null }],
              ['reason', 'string', '5+', { nullable: '5+', default: null }],
            ],
          },
        },
        '3+',
      ],
    ],
  },
  response: {
    name: 'LeaveGroupResponse',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 4,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      ['errorCode', 'int16', '0+'],
      [
        'members',
        {
          array: {
            struct: [
              ['memberId', 'string', '3+'],
              ['groupInstanceId', 'string', '3+', { nullable: '3+' }],
              ['errorCode', 'int16', '3+'],
            ],
          },
        },
        '3+',
      ],
    ],
  },
};
