// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface UnregisterControllerRequest {
  controllerId: number;
}

export interface UnregisterControllerResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
}

export const UnregisterController: Api<UnregisterControllerRequest, UnregisterControllerResponse> = {
  name: 'UnregisterController',
  key: 94,
  request: {
    name: 'UnregisterControllerRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [['controllerId', 'int32', '0+']],
  },
  response: {
    name: 'UnregisterControllerResponse',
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
