// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ExpireDelegationTokenRequest {
  hmac: Buffer;
  expiryTimePeriodMs: bigint;
}

export interface ExpireDelegationTokenResponse {
  errorCode: number;
  expiryTimestampMs: bigint;
  throttleTimeMs: number;
}

export const ExpireDelegationToken: Api<ExpireDelegationTokenRequest, ExpireDelegationTokenResponse> = {
  name: 'ExpireDelegationToken',
  key: 40,
  request: {
    name: 'ExpireDelegationTokenRequest',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['hmac', 'bytes', '0+'],
      ['expiryTimePeriodMs', 'int64', '0+'],
    ],
  },
  response: {
    name: 'ExpireDelegationTokenResponse',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['errorCode', 'int16', '0+'],
      ['expiryTimestampMs', 'int64', '0+'],
      ['throttleTimeMs', 'int32', '0+'],
    ],
  },
};
