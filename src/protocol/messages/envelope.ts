// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface EnvelopeRequest {
  requestData: Buffer;
  requestPrincipal: Buffer | null;
  clientHostAddress: Buffer;
}

export interface EnvelopeResponse {
  responseData: Buffer | null;
  errorCode: number;
}

export const Envelope: Api<EnvelopeRequest, EnvelopeResponse> = {
  name: 'Envelope',
  key: 58,
  request: {
    name: 'EnvelopeRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['requestData', 'bytes', '0+'],
      ['requestPrincipal', 'bytes', '0+', { nullable: '0+' }],
      ['clientHostAddress', 'bytes', '0+'],
    ],
  },
  response: {
    name: 'EnvelopeResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['responseData', 'bytes', '0+', { nullable: '0+', default: null }],
      ['errorCode', 'int16', '0+'],
    ],
  },
};
