// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ApiVersionsRequest {
  clientSoftwareName: string;
  clientSoftwareVersion: string;
  clusterId: string | null;
  nodeId: number;
}

export interface ApiVersion {
  apiKey: number;
  minVersion: number;
  maxVersion: number;
}

export interface SupportedFeatureKey {
  name: string;
  minVersion: number;
  maxVersion: number;
}

export interface FinalizedFeatureKey {
  name: string;
  maxVersionLevel: number;
  minVersionLevel: number;
}

export interface ApiVersionsResponse {
  errorCode: number;
  apiKeys: ApiVersion[];
  throttleTimeMs: number;
  supportedFeatures: SupportedFeatureKey[];
  finalizedFeaturesEpoch: bigint;
  finalizedFeatures: FinalizedFeatureKey[];
  zkMigrationReady: boolean;
}

export const ApiVersions: Api<ApiVersionsRequest, ApiVersionsResponse> = {
  name: 'ApiVersions',
  key: 18,
  request: {
    name: 'ApiVersionsRequest',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      ['clientSoftwareName', 'string', '3+'],
      ['clientSoftwareVersion', 'string', '3+'],
      ['clusterId', 'string', '5+', { nullable: '5+', default: null }],
      ['nodeId', 'int32', '5+', { default: -1 }],
    ],
  },
  response: {
    name: 'ApiVersionsResponse',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      ['errorCode', 'int16', '0+'],
      [
        'apiKeys',
        {
          array: {
            struct: [
              ['apiKey', 'int16', '0+'],
              ['minVersion', 'int16', '0+'],
              ['maxVersion', 'int16', '0+'],
            ],
          },
        },
        '0+',
      ],
      ['throttleTimeMs', 'int32', '1+'],
      [
        'supportedFeatures',
        {
          array: {
            struct: [
              ['name', 'string', '3+'],
              ['minVersion', 'int16', '3+'],
              ['maxVersion', 'int16', '3+'],
            ],
          },
        },
        '3+',
        { tag: 0 },
      ],
      ['finalizedFeaturesEpoch', 'int64', '3+', { tag: 1, default: -1n }],
      [
        'finalizedFeatures',
        {
          array: {
            struct: [
              ['name', 'string', '3+'],
              ['maxVersionLevel', 'int16', '3+'],
              ['minVersionLevel', 'int16', '3+'],
            ],
          },
        },
        '3+',
        { tag: 2 },
      ],
      ['zkMigrationReady', 'bool', '3+', { tag: 3 }],
    ],
  },
};
