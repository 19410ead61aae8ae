// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface AclCreation {
  resourceType: number;
  resourceName: string;
  resourcePatternType: number;
  principal: string;
  host: string;
  operation: number;
  permissionType: number;
}

export interface CreateAclsRequest {
  creations: AclCreation[];
}

export interface AclCreationResult {
  errorCode: number;
  errorMessage: string | null;
}

export interface CreateAclsResponse {
  throttleTimeMs: number;
  results: AclCreationResult[];
}

export const CreateAcls: Api<CreateAclsRequest, CreateAclsResponse> = {
  name: 'CreateAcls',
  key: 30,
  request: {
    name: 'CreateAclsRequest',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      [
        'creations',
        {
          array: {
            struct: [
              ['resourceType', 'int8', '0+'],
              ['resourceName', 'string', '0+'],
              ['resourcePatternType', 'int8', '1+', { default: 3 }],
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
  response: {
    name: 'CreateAclsResponse',
    minVersion: 1,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'results',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+' }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
