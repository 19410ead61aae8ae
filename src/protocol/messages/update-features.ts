// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface FeatureUpdateKey {
  feature: string;
  maxVersionLevel: number;
  allowDowngrade: boolean;
  upgradeType: number;
}

export interface UpdateFeaturesRequest {
  timeoutMs: number;
  featureUpdates: FeatureUpdateKey[];
  validateOnly: boolean;
}

export interface UpdatableFeatureResult {
  feature: string;
  errorCode: number;
  errorMessage: string | null;
}

export interface UpdateFeaturesResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  results: UpdatableFeatureResult[];
}

export const UpdateFeatures: Api<UpdateFeaturesRequest, UpdateFeaturesResponse> = {
  name: 'UpdateFeatures',
  key: 57,
  request: {
    name: 'UpdateFeaturesRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['timeoutMs', 'int32', '0+', { default: 60000 }],
      [
        'featureUpdates',
        {
          array: {
            struct: [
              ['feature', 'string', '0+'],
              ['maxVersionLevel', 'int16', '0+'],
              ['allowDowngrade', 'bool', '0'],
              ['upgradeType', 'int8', '1+', { default: 1 }],
            ],
          },
        },
        '0+',
      ],
      ['validateOnly', 'bool', '1+'],
    ],
  },
  response: {
    name: 'UpdateFeaturesResponse',
    minVersion: 0,
    maxVersion: 2,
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
              ['feature', 'string', '0+'],
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
            ],
          },
        },
        '0-1',
      ],
    ],
  },
};
