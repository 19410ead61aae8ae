// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ListGroupsRequest {
  statesFilter: string[];
  typesFilter: string[];
}

export interface ListedGroup {
  groupId: string;
  protocolType: string;
  groupState: string;
  groupType: string;
}

export interface ListGroupsResponse {
  throttleTimeMs: number;
  errorCode: number;
  groups: ListedGroup[];
}

export const ListGroups: Api<ListGroupsRequest, ListGroupsResponse> = {
  name: 'ListGroups',
  key: 16,
  request: {
    name: 'ListGroupsRequest',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      ['statesFilter', { array: 'string' }, '4+'],
      ['typesFilter', { array: 'string' }, '5+'],
    ],
  },
  response: {
    name: 'ListGroupsResponse',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      ['errorCode', 'int16', '0+'],
      [
        'groups',
        {
          array: {
            struct: [
              ['groupId', 'string', '0+'],
              ['protocolType', 'string', '0+'],
              ['groupState', 'string', '4+'],
              ['groupType', 'string', '5+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
