// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface UserName {
  name: string;
}

export interface DescribeUserScramCredentialsRequest {
  users: UserName[] | null;
}

export interface CredentialInfo {
  mechanism: number;
  iterations: number;
}

export interface DescribeUserScramCredentialsResult {
  user: string;
  errorCode: number;
  errorMessage: string | null;
  credentialInfos: CredentialInfo[];
}

export interface DescribeUserScramCredentialsResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  results: DescribeUserScramCredentialsResult[];
}

export const DescribeUserScramCredentials: Api<
  DescribeUserScramCredentialsRequest,
  DescribeUserScramCredentialsResponse
> = {
  name: 'DescribeUserScramCredentials',
  key: 50,
  request: {
    name: 'DescribeUserScramCredentialsRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [['users', { array: { struct: [['name', 'string', '0+']] } }, '0+', { nullable: '0+' }]],
  },
  response: {
    name: 'DescribeUserScramCredentialsResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+' }],
      [
        'results',
        {
          array: {
            struct: [
              ['user', 'string', '0+'],
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
              [
                'credentialInfos',
                {
                  array: {
                    struct: [
                      ['mechanism', 'int8', '0+'],
                      ['iterations', 'int32', '0+'],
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
    ],
  },
};
