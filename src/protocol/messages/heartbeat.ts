// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface HeartbeatRequest {
  groupId: string;
  generationId: number;
  memberId: string;
  groupInstanceId: string | null;
}

export interface HeartbeatResponse {
  throttleTimeMs: number;
  errorCode: number;
}

export const Heartbeat: Api<HeartbeatRequest, HeartbeatResponse> = {
  name: 'Heartbeat',
  key: 12,
  request: {
    name: 'HeartbeatRequest',
    minVersion: 0,
    maxVersion: 4,
    flexibleFrom: 4,
    fields: [
      ['groupId', 'string', '0+'],
      ['generationId', 'int32', '0+'],
      ['memberId', 'string', '0+'],
      ['groupInstanceId', 'string', '3+', { nullable: '3+', default: null }],
    ],
  },
  response: {
    name: 'HeartbeatResponse',
    minVersion: 0,
    maxVersion: 4,
    flexibleFrom: 4,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      ['errorCode', 'int16', '0+'],
    ],
  },
};
