// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DescribeConfigsResource {
  resourceType: number;
  resourceName: string;
  configurationKeys: string[] | null;
}

export interface DescribeConfigsRequest {
  resources: DescribeConfigsResource[];
  includeSynonyms: boolean;
  includeDocumentation: boolean;
}

export interface DescribeConfigsSynonym {
  name: string;
  value: string | null;
  source: number;
}

export interface DescribeConfigsResourceResult {
  name: string;
  value: string | null;
  readOnly: boolean;
  configSource: number;
  isSensitive: boolean;
  synonyms: DescribeConfigsSynonym[];
  configType: number;
  documentation: string | null;
}

export interface DescribeConfigsResult {
  errorCode: number;
  errorMessage: string | null;
  resourceType: number;
  resourceName: string;
  configs: DescribeConfigsResourceResult[];
}

export interface DescribeConfigsResponse {
  throttleTimeMs: number;
  results: DescribeConfigsResult[];
}

export const DescribeConfigs: Api<DescribeConfigsRequest, DescribeConfigsResponse> = {
  name: 'DescribeConfigs',
  key: 32,
  request: {
    name: 'DescribeConfigsRequest',
    minVersion: 1,
    maxVersion: 4,
    flexibleFrom: 4,
    fields: [
      [
        'resources',
        {
          array: {
            struct: [
              ['resourceType', 'int8', '0+'],
              ['resourceName', 'string', '0+'],
              ['configurationKeys', { array: 'string' }, '0+', { nullable: '0+' }],
            ],
          },
        },
        '0+',
      ],
      ['includeSynonyms', 'bool', '1+'],
      ['includeDocumentation', 'bool', '3+'],
    ],
  },
  response: {
    name: 'DescribeConfigsResponse',
    minVersion: 1,
    maxVersion: 4,
    flexibleFrom: 4,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'results',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
              ['resourceType', 'int8', '0+'],
              ['resourceName', 'string', '0+'],
              [
                'configs',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      ['value', 'string', '0+', { nullable: '0+' }],
                      ['readOnly', 'bool', '0+'],
                      ['configSource', 'int8', '1+', { default: -1 }],
                      ['isSensitive', 'bool', '0+'],
                      [
                        'synonyms',
                        {
                          array: {
                            struct: [
                              ['name', 'string', '1+'],
                              ['value', 'string', '1+', { nullable: '0+' }],
                              ['source', 'int8', '1+'],
                            ],
                          },
                        },
                        '1+',
                      ],
                      ['configType', 'int8', '3+'],
                      ['documentation', 'string', '3+', { nullable: '0+' }],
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
