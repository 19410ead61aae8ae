// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DescribeDelegationTokenOwner {
  principalType: string;
  principalName: string;
}

export interface DescribeDelegationTokenRequest {
  owners: DescribeDelegationTokenOwner[] | null;
}

export interface DescribedDelegationTokenRenewer {
  principalType: string;
  principalName: string;
}

export interface DescribedDelegationToken {
  principalType: string;
  principalName: string;
  tokenRequesterPrincipalType: string;
  tokenRequesterPrincipalName: string;
  issueTimestamp: bigint;
  expiryTimestamp: bigint;
  maxTimestamp: bigint;
  tokenId: string;
  hmac: Buffer;
  renewers: DescribedDelegationTokenRenewer[];
}

export interface DescribeDelegationTokenResponse {
  errorCode: number;
  tokens: DescribedDelegationToken[];
  throttleTimeMs: number;
}

export const DescribeDelegationToken: Api<DescribeDelegationTokenRequest, DescribeDelegationTokenResponse> = {
  name: 'DescribeDelegationToken',
  key: 41,
  request: {
    name: 'DescribeDelegationTokenRequest',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      [
        'owners',
        {
          array: {
            struct: [
              ['principalType', 'string', '0+'],
              ['principalName', 'string', '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+' },
      ],
    ],
  },
  response: {
    name: 'DescribeDelegationTokenResponse',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['errorCode', 'int16', '0+'],
      [
        'tokens',
        {
          array: {
            struct: [
              ['principalType', 'string', '0+'],
              ['principalName', 'string', '0+'],
              ['tokenRequesterPrincipalType', 'string', '3+'],
              ['tokenRequesterPrincipalName', 'string', '3+'],
              ['issueTimestamp', 'int64', '0+'],
              ['expiryTimestamp', 'int64', '0+'],
              ['maxTimestamp', 'int64', '0+'],
              ['tokenId', 'string', '0+'],
              ['hmac', 'bytes', '0+'],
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
            ],
          },
        },
        '0+',
      ],
      ['throttleTimeMs', 'int32', '0+'],
    ],
  },
};
