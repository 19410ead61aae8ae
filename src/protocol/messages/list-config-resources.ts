// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ListConfigResourcesRequest {
  resourceTypes: number[];
}

export interface ConfigResource {
  resourceName: string;
  resourceType: number;
}

export interface ListConfigResourcesResponse {
  throttleTimeMs: number;
  errorCode: number;
  configResources: ConfigResource[];
}

export const ListConfigResources: Api<ListConfigResourcesRequest, ListConfigResourcesResponse> = {
  name: 'ListConfigResources',
  key: 74,
  request: {
    name: 'ListConfigResourcesRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [['resourceTypes', { array: 'int8' }, '1+']],
  },
  response: {
    name: 'ListConfigResourcesResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      [
        'configResources',
        {
          array: {
            struct: [
              ['resourceName', 'string', '0+'],
              ['resourceType', 'int8', '1+', { default: 16 }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
