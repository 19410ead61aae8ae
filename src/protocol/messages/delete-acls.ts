// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DeleteAclsFilter {
  resourceTypeFilter: number;
  resourceNameFilter: string | null;
  patternTypeFilter: number;
  principalFilter: string | null;
  hostFilter: string | null;
  operation: number;
  permissionType: number;
}

export interface DeleteAclsRequest {
  filters: DeleteAclsFilter[];
}

export interface DeleteAclsMatchingAcl {
  errorCode: number;
  errorMessage: string | null;
  resourceType: number;
  resourceName: string;
  patternType: number;
  principal: string;
  host: string;
  operation: number;
  permissionType: number;
}

export interface DeleteAclsFilterResult {
  errorCode: number;
  errorMessage: string | null;
  matchingAcls: DeleteAclsMatchingAcl[];
}

export interface DeleteAclsResponse {
  throttleTimeMs: number;
  filterResults: DeleteAclsFilterResult[];
}

export const DeleteAcls: Api<DeleteAclsRequest, DeleteAclsResponse> = {
  name: 'DeleteAcls',
  key: 31,
  request: {
    name: 'DeleteAclsRequest',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      [
        'filters',
        {
          array: {
            struct: [
              ['resourceTypeFilter', 'int8', '0+'],
              ['resourceNameFilter', 'string', '0+', { nullable: '0+' }],
              ['patternTypeFilter', 'int8', '1+', { default: 3 }],
              ['principalFilter', 'string', '0+', { nullable: '0+' }],
              ['hostFilter', 'string', '0+', { nullable: '0+' }],
              ['operation', 'int8', '0+'],
              ['permissionType', 'int8', '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'DeleteAclsResponse',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'filterResults',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
              [
                'matchingAcls',
                {
                  array: {
                    struct: [
                      ['errorCode', 'int16', '0+'],
                      ['errorMessage', 'string', '0+', { nullable: '0+' }],
                      ['resourceType', 'int8', '0+'],
                      ['resourceName', 'string', '0+'],
                      ['patternType', 'int8', '1+', { default: 3 }],
                      ['principal', 'string', '0+'],
                      ['host', 'string', '0+'],
                      ['operation', 'int8', '0+'],
                      ['permissionType', 'int8', '0+'],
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
