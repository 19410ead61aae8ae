// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface CreatePartitionsAssignment {
  brokerIds: number[];
}

export interface CreatePartitionsTopic {
  name: string;
  count: number;
  assignments: CreatePartitionsAssignment[] | null;
}

export interface CreatePartitionsRequest {
  topics: CreatePartitionsTopic[];
  timeoutMs: number;
  validateOnly: boolean;
}

export interface CreatePartitionsTopicResult {
  name: string;
  errorCode: number;
  errorMessage: string | null;
}

export interface CreatePartitionsResponse {
  throttleTimeMs: number;
  results: CreatePartitionsTopicResult[];
}

export const CreatePartitions: Api<CreatePartitionsRequest, CreatePartitionsResponse> = {
  name: 'CreatePartitions',
  key: 37,
  request: {
    name: 'CreatePartitionsRequest',
    minVersion: 0,
    maxVersion: 3,
    flexibleFrom: 2,
    fields: [
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['count', 'int32', '0+'],
              [
                'assignments',
                { array: { struct: [['brokerIds', { array: 'int32' }, '0+']] } },
                '0+',
                { nullable: '0+' },
              ],
            ],
          },
        },
        '0+',
      ],
      ['timeoutMs', 'int32', '0+'],
      ['validateOnly', 'bool', '0+'],
    ],
  },
  response: {
    name: 'CreatePartitionsResponse',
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
              ['name', 'string', '0+'],
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
