// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface DeleteGroupsRequest {
  groupsNames: string[];
}

export interface DeletableGroupResult {
  groupId: string;
  errorCode: number;
  errorMessage: string | null;
}

export interface DeleteGroupsResponse {
  throttleTimeMs: number;
  results: DeletableGroupResult[];
}

export const DeleteGroups: Api<DeleteGroupsRequest, DeleteGroupsResponse> = {
  name: 'DeleteGroups',
  key: 42,
  request: {
    name: 'DeleteGroupsRequest',
    minVersion: 0,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [['groupsNames', { array: 'string' }, '0+']],
  },
  response: {
    name: 'DeleteGroupsResponse',
    minVersion: 0,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'results',
        {
          array: {
            struct: [
              ['groupId', 'string', '0+'],
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '3+', { nullable: '3+', default: null }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
