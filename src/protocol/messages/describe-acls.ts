// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DescribeAclsRequest {
  resourceTypeFilter: number;
  resourceNameFilter: string | null;
  patternTypeFilter: number;
  principalFilter: string | null;
  hostFilter: string | null;
  operation: number;
  permissionType: number;
}

export interface AclDescription {
  principal: string;
  host: string;
  operation: number;
  permissionType: number;
}

export interface DescribeAclsResource {
  resourceType: number;
  resourceName: string;
  patternType: number;
  acls: AclDescription[];
}

export interface DescribeAclsResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  resources: DescribeAclsResource[];
}

export const DescribeAcls: Api<DescribeAclsRequest, DescribeAclsResponse> = {
  name: 'DescribeAcls',
  key: 29,
  request: {
    name: 'DescribeAclsRequest',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['resourceTypeFilter', 'int8', '0+'],
      ['resourceNameFilter', 'string', '0+', { nullable: '0+' }],
      ['patternTypeFilter', 'int8', '1+', { default: 3 }],
      ['principalFilter', 'string', '0+', { nullable: '0+' }],
      ['hostFilter', 'string', '0+', { nullable: '0+' }],
      ['operation', 'int8', '0+'],
      ['permissionType', 'int8', '0+'],
    ],
  },
  response: {
    name: 'DescribeAclsResponse',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+' }],
      [
        'resources',
        {
          array: {
            struct: [
              ['resourceType', 'int8', '0+'],
              ['resourceName', 'string', '0+'],
              ['patternType', 'int8', '1+', { default: 3 }],
              [
                'acls',
                {
                  array: {
                    struct: [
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
