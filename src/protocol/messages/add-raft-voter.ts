// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface Listener {
  name: string;
  host: string;
  port: number;
}

export interface AddRaftVoterRequest {
  clusterId: string | null;
  timeoutMs: number;
  voterId: number;
  voterDirectoryId: Uuid;
  listeners: Listener[];
  ackWhenCommitted: boolean;
}

export interface AddRaftVoterResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
}

export const AddRaftVoter: Api<AddRaftVoterRequest, AddRaftVoterResponse> = {
  name: 'AddRaftVoter',
  key: 80,
  request: {
    name: 'AddRaftVoterRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['clusterId', 'string', '0+', { nullable: '0+' }],
      ['timeoutMs', 'int32', '0+'],
      ['voterId', 'int32', '0+'],
      ['voterDirectoryId', 'uuid', '0+'],
      [
        'listeners',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['host', 'string', '0+'],
              ['port', 'uint16', '0+'],
            ],
          },
        },
        '0+',
      ],
      ['ackWhenCommitted', 'bool', '1+', { default: true }],
    ],
  },
  response: {
    name: 'AddRaftVoterResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+' }],
    ],
  },
};
