// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface EntityData {
  entityType: string;
  entityName: string | null;
}

export interface OpData {
  key: string;
  value: number;
  remove: boolean;
}

export interface EntryData {
  entity: EntityData[];
  ops: OpData[];
}

export interface AlterClientQuotasRequest {
  entries: EntryData[];
  validateOnly: boolean;
}

export interface AlterClientQuotasResponseEntryData {
  errorCode: number;
  errorMessage: string | null;
  entity: EntityData[];
}

export interface AlterClientQuotasResponse {
  throttleTimeMs: number;
  entries: AlterClientQuotasResponseEntryData[];
}

export const AlterClientQuotas: Api<AlterClientQuotasRequest, AlterClientQuotasResponse> = {
  name: 'AlterClientQuotas',
  key: 49,
  request: {
    name: 'AlterClientQuotasRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 1,
    fields: [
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
                'ops',
                {
                  array: {
                    struct: [
                      ['key', 'string', '0+'],
                      ['value', 'float64', '0+'],
                      ['remove', 'bool', '0+'],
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
    name: 'AlterClientQuotasResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 1,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'entries',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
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
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
