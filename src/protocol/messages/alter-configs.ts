// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface AlterableConfig {
  name: string;
  value: string | null;
}

export interface AlterConfigsResource {
  resourceType: number;
  resourceName: string;
  configs: AlterableConfig[];
}

export interface AlterConfigsRequest {
  resources: AlterConfigsResource[];
  validateOnly: boolean;
}

export interface AlterConfigsResourceResponse {
  errorCode: number;
  errorMessage: string | null;
  resourceType: number;
  resourceName: string;
}

export interface AlterConfigsResponse {
  throttleTimeMs: number;
  responses: AlterConfigsResourceResponse[];
}

export const AlterConfigs: Api<AlterConfigsRequest, AlterConfigsResponse> = {
  name: 'AlterConfigs',
  key: 33,
  request: {
    name: 'AlterConfigsRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      [
        'resources',
        {
          array: {
            struct: [
              ['resourceType', 'int8', '0+'],
              ['resourceName', 'string', '0+'],
              [
                'configs',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      ['value', 'string', '0+', { nullable: '0+' }],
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
      ['validateOnly', 'bool', '0+'],
    ],
  },
  response: {
    name: 'AlterConfigsResponse',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'responses',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
              ['resourceType', 'int8', '0+'],
              ['resourceName', 'string', '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
