// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface SyncGroupRequestAssignment {
  memberId: string;
  assignment: Buffer;
}

export interface SyncGroupRequest {
  groupId: string;
  generationId: number;
  memberId: string;
  groupInstanceId: string | null;
  protocolType: string | null;
  protocolName: string | null;
  assignments: SyncGroupRequestAssignment[];
}

export interface SyncGroupResponse {
  throttleTimeMs: number;
  errorCode: number;
  protocolType: string | null;
  protocolName: string | null;
  assignment: Buffer;
}

export const SyncGroup: Api<SyncGroupRequest, SyncGroupResponse> = {
  name: 'SyncGroup',
  key: 14,
  request: {
    name: 'SyncGroupRequest',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 4,
    fields: [
      ['groupId', 'string', '0+'],
      ['generationId', 'int32', '0+'],
      ['memberId', 'string', '0+'],
      ['groupInstanceId', 'string', '3+', { nullable: '3+', default: null }],
      ['protocolType', 'string', '5+', { nullable: '5+', default: null }],
      ['protocolName', 'string', '5+', { nullable: '5+', default: null }],
      [
        'assignments',
        {
          array: {
            struct: [
              ['memberId', 'string', '0+'],
              ['assignment', 'bytes', '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'SyncGroupResponse',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 4,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      ['errorCode', 'int16', '0+'],
      ['protocolType', 'string', '5+', { nullable: '5+', default: null }],
      ['protocolName', 'string', '5+', { nullable: '5+', default: null }],
      ['assignment', 'bytes', '0+'],
    ],
  },
};
