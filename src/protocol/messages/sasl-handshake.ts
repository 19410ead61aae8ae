// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface SaslHandshakeRequest {
  mechanism: string;
}

export interface SaslHandshakeResponse {
  errorCode: number;
  mechanisms: string[];
}

export const SaslHandshake: Api<SaslHandshakeRequest, SaslHandshakeResponse> = {
  name: 'SaslHandshake',
  key: 17,
  request: {
    name: 'SaslHandshakeRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: Infinity,
    fields: [['mechanism', 'string', '0+']],
  },
  response: {
    name: 'SaslHandshakeResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: Infinity,
    fields: [
      ['errorCode', 'int16', '0+'],
      ['mechanisms', { array: 'string' }, '0+'],
    ],
  },
};
