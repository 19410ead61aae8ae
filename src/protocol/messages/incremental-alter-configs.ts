// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface AlterableConfig {
  name: string;
  configOperation: number;
  value: string | null;
}

export interface AlterConfigsResource {
  resourceType: number;
  resourceName: string;
  configs: AlterableConfig[];
}

export interface IncrementalAlterConfigsRequest {
  resources: AlterConfigsResource[];
  validateOnly: boolean;
}

export interface AlterConfigsResourceResponse {
  errorCode: number;
  errorMessage: string | null;
  resourceType: number;
  resourceName: string;
}

export interface IncrementalAlterConfigsResponse {
  throttleTimeMs: number;
  responses: AlterConfigsResourceResponse[];
}

export const IncrementalAlterConfigs: Api<IncrementalAlterConfigsRequest, IncrementalAlterConfigsResponse> = {
  name: 'IncrementalAlterConfigs',
  key: 44,
  request: {
    name: 'IncrementalAlterConfigsRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 1,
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
                      ['configOperation', 'int8', '0+'],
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
    name: 'IncrementalAlterConfigsResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 1,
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
