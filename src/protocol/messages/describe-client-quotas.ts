// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ComponentData {
  entityType: string;
  matchType: number;
  match: string | null;
}

export interface DescribeClientQuotasRequest {
  components: ComponentData[];
  strict: boolean;
}

export interface EntityData {
  entityType: string;
  entityName: string | null;
}

export interface ValueData {
  key: string;
  value: number;
}

export interface EntryData {
  entity: EntityData[];
  values: ValueData[];
}

export interface DescribeClientQuotasResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  entries: EntryData[] | null;
}

export const DescribeClientQuotas: Api<DescribeClientQuotasRequest, DescribeClientQuotasResponse> = {
  name: 'DescribeClientQuotas',
  key: 48,
  request: {
    name: 'DescribeClientQuotasRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 1,
    fields: [
      [
        'components',
        {
          array: {
            struct: [
              ['entityType', 'string', '0+'],
              ['matchType', 'int8', '0+'],
              ['match', 'string', '0+', { nullable: '0+' }],
            ],
          },
        },
        '0+',
      ],
      ['strict', 'bool', '0+'],
    ],
  },
  response: {
    name: 'DescribeClientQuotasResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 1,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+' }],
      [
        'entries',
        {
          array: {
            struct: [
              [
                'entity',
                {
                  array: {
                    struct: [
                      ['entityType', 'string', '0+'],
                      ['entityName', 'string', '0+', { nullable: '0+' }],
                    ],
                  },
                },
                '0+',
              ],
              [
                'values',
                {
                  array: {
                    struct: [
                      ['key', 'string', '0+'],
                      ['value', 'float64', '0+'],
                    ],
                  },
                },
                '0+',
              ],
            ],
          },
        },
        '0+',
        { nullable: '0+' },
      ],
    ],
  },
};
