// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface RenewDelegationTokenRequest {
  hmac: Buffer;
  renewPeriodMs: bigint;
}

export interface RenewDelegationTokenResponse {
  errorCode: number;
  expiryTimestampMs: bigint;
  throttleTimeMs: number;
}

export const RenewDelegationToken: Api<RenewDelegationTokenRequest, RenewDelegationTokenResponse> = {
  name: 'RenewDelegationToken',
  key: 39,
  request: {
    name: 'RenewDelegationTokenRequest',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['hmac', 'bytes', '0+'],
      ['renewPeriodMs', 'int64', '0+'],
    ],
  },
  response: {
    name: 'RenewDelegationTokenResponse',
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
