// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ScramCredentialDeletion {
  name: string;
  mechanism: number;
}

export interface ScramCredentialUpsertion {
  name: string;
  mechanism: number;
  iterations: number;
  salt: Buffer;
  saltedPassword: Buffer;
}

export interface AlterUserScramCredentialsRequest {
  deletions: ScramCredentialDeletion[];
  upsertions: ScramCredentialUpsertion[];
}

export interface AlterUserScramCredentialsResult {
  user: string;
  errorCode: number;
  errorMessage: string | null;
}

export interface AlterUserScramCredentialsResponse {
  throttleTimeMs: number;
  results: AlterUserScramCredentialsResult[];
}

export const AlterUserScramCredentials: Api<
  AlterUserScramCredentialsRequest,
  AlterUserScramCredentialsResponse
> = {
  name: 'AlterUserScramCredentials',
  key: 51,
  request: {
    name: 'AlterUserScramCredentialsRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      [
        'deletions',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['mechanism', 'int8', '0+'],
            ],
          },
        },
        '0+',
      ],
      [
        'upsertions',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['mechanism', 'int8', '0+'],
              ['iterations', 'int32', '0+'],
              ['salt', 'bytes', '0+'],
              ['saltedPassword', 'bytes', '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'AlterUserScramCredentialsResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'results',
        {
          array: {
            struct: [
              ['user', 'string', '0+'],
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
