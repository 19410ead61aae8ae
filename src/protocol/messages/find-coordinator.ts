// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface FindCoordinatorRequest {
  key: string;
  keyType: number;
  coordinatorKeys: string[];
}

export interface Coordinator {
  key: string;
  nodeId: number;
  host: string;
  port: number;
  errorCode: number;
  errorMessage: string | null;
}

export interface FindCoordinatorResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  nodeId: number;
  host: string;
  port: number;
  coordinators: Coordinator[];
}

export const FindCoordinator: Api<FindCoordinatorRequest, FindCoordinatorResponse> = {
  name: 'FindCoordinator',
  key: 10,
  request: {
    name: 'FindCoordinatorRequest',
    minVersion: 0,
    maxVersion: 6,
    flexibleFrom: 3,
    fields: [
      ['key', 'string', '0-3'],
      ['keyType', 'int8', '1+'],
      ['coordinatorKeys', { array: 'string' }, '4+'],
    ],
  },
  response: {
    name: 'FindCoordinatorResponse',
    minVersion: 0,
    maxVersion: 6,
    flexibleFrom: 3,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      ['errorCode', 'int16', '0-3'],
      ['errorMessage', 'string', '1-3', { nullable: '1-3' }],
      ['nodeId', 'int32', '0-3'],
      ['host', 'string', '0-3'],
      ['port', 'int32', '0-3'],
      [
        'coordinators',
        {
          array: {
            struct: [
              ['key', 'string', '4+'],
              ['nodeId', 'int32', '4+'],
              ['host', 'string', '4+'],
              ['port', 'int32', '4+'],
              ['errorCode', 'int16', '4+'],
              ['errorMessage', 'string', '4+', { nullable: '4+' }],
            ],
          },
        },
        '4+',
      ],
    ],
  },
};
