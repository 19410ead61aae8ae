// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface SaslAuthenticateRequest {
  authBytes: Buffer;
}

export interface SaslAuthenticateResponse {
  errorCode: number;
  errorMessage: string | null;
  authBytes: Buffer;
  sessionLifetimeMs: bigint;
}

export const SaslAuthenticate: Api<SaslAuthenticateRequest, SaslAuthenticateResponse> = {
  name: 'SaslAuthenticate',
  key: 36,
  request: {
    name: 'SaslAuthenticateRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [['authBytes', 'bytes', '0+']],
  },
  response: {
    name: 'SaslAuthenticateResponse',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+' }],
      ['authBytes', 'bytes', '0+'],
      ['sessionLifetimeMs', 'int64', '1+'],
    ],
  },
};
