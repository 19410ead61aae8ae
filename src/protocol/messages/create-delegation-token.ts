// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface CreatableRenewers {
  principalType: string;
  principalName: string;
}

export interface CreateDelegationTokenRequest {
  ownerPrincipalType: string | null;
  ownerPrincipalName: string | null;
  renewers: CreatableRenewers[];
  maxLifetimeMs: bigint;
}

export interface CreateDelegationTokenResponse {
  errorCode: number;
  principalType: string;
  principalName: string;
  tokenRequesterPrincipalType: string;
  tokenRequesterPrincipalName: string;
  issueTimestampMs: bigint;
  expiryTimestampMs: bigint;
  maxTimestampMs: bigint;
  tokenId: string;
  hmac: Buffer;
  throttleTimeMs: number;
}

export const CreateDelegationToken: Api<CreateDelegationTokenRequest, CreateDelegationTokenResponse> = {
  name: 'CreateDelegationToken',
  key: 38,
  request: {
    name: 'CreateDelegationTokenRequest',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['ownerPrincipalType', 'string', '3+', { nullable: '3+' }],
      ['ownerPrincipalName', 'string', '3+', { nullable: '3+' }],
      [
        'renewers',
        {
          array: {
            struct: [
              ['principalType', 'string', '0+'],
              ['principalName', 'string', '0+'],
            ],
          },
        },
        '0+',
      ],
      ['maxLifetimeMs', 'int64', '0+'],
    ],
  },
  response: {
    name: 'CreateDelegationTokenResponse',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['errorCode', 'int16', '0+'],
      ['principalType', 'string', '0+'],
      ['principalName', 'string', '0+'],
      ['tokenRequesterPrincipalType', 'string', '3+'],
      ['tokenRequesterPrincipalName', 'string', '3+'],
      ['issueTimestampMs', 'int64', '0+'],
      ['expiryTimestampMs', 'int64', '0+'],
      ['maxTimestampMs', 'int64', '0+'],
      ['tokenId', 'string', '0+'],
      ['hmac', 'bytes', '0+'],
      ['throttleTimeMs', 'int32', '0+'],
    ],
  },
};
