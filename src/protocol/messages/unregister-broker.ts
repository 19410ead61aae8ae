// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface UnregisterBrokerRequest {
  brokerId: number;
}

export interface UnregisterBrokerResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
}

export const UnregisterBroker: Api<UnregisterBrokerRequest, UnregisterBrokerResponse> = {
  name: 'UnregisterBroker',
  key: 64,
  request: {
    name: 'UnregisterBrokerRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [['brokerId', 'int32', '0+']],
  },
  response: {
    name: 'UnregisterBrokerResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+' }],
    ],
  },
};
