// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface JoinGroupRequestProtocol {
  name: string;
  metadata: Buffer;
}

export interface JoinGroupRequest {
  groupId: string;
  sessionTimeoutMs: number;
  rebalanceTimeoutMs: number;
  memberId: string;
  groupInstanceId: string | null;
  protocolType: string;
  protocols: JoinGroupRequestProtocol[];
  reason: string | null;
}

export interface JoinGroupResponseMember {
  memberId: string;
  groupInstanceId: string | null;
  metadata: Buffer;
}

export interface JoinGroupResponse {
  throttleTimeMs: number;
  errorCode: number;
  generationId: number;
  protocolType: string | null;
  protocolName: string | null;
  leader: string;
  skipAssignment: boolean;
  memberId: string;
  members: JoinGroupResponseMember[];
}

export const JoinGroup: Api<JoinGroupRequest, JoinGroupResponse> = {
  name: 'JoinGroup',
  key: 11,
  request: {
    name: 'JoinGroupRequest',
    minVersion: 0,
    maxVersion: 9,
    flexibleFrom: 6,
    fields: [
      ['groupId', 'string', '0+'],
      ['sessionTimeoutMs', 'int32', '0+'],
      ['rebalanceTimeoutMs', 'int32', '1+', { default: -1 }],
      ['memberId', 'string', '0+'],
      ['groupInstanceId', 'string', '5+', { nullable: '5+', default: null }],
      ['protocolType', 'string', '0+'],
      [
        'protocols',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['metadata', 'bytes', '0+'],
            ],
          },
        },
        '0+',
      ],
      ['reason', 'string', '8+', { nullable: '8+', default: null }],
    ],
  },
  response: {
    name: 'JoinGroupResponse',
    minVersion: 0,
    maxVersion: 9,
    flexibleFrom: 6,
    fields: [
      ['throttleTimeMs', 'int32', '2+'],
      ['errorCode', 'int16', '0+'],
      ['generationId', 'int32', '0+', { default: -1 }],
      ['protocolType', 'string', '7+', { nullable: '7+', default: null }],
      ['protocolName', 'string', '0+', { nullable: '7+' }],
      ['leader', 'string', '0+'],
      ['skipAssignment', 'bool', '9+'],
      ['memberId', 'string', '0+'],
      [
        'members',
        {
          array: {
            struct: [
              ['memberId', 'string', '0+'],
              ['groupInstanceId', 'string', '5+', { nullable: '5+', default: null }],
              ['metadata', 'bytes', '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
