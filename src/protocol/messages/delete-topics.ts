// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface DeleteTopicState {
  name: string | null;
  topicId: Uuid;
}

export interface DeleteTopicsRequest {
  topics: DeleteTopicState[];
  topicNames: string[];
  timeoutMs: number;
}

export interface DeletableTopicResult {
  name: string | null;
  topicId: Uuid;
  errorCode: number;
  errorMessage: string | null;
}

export interface DeleteTopicsResponse {
  throttleTimeMs: number;
  responses: DeletableTopicResult[];
}

export const DeleteTopics: Api<DeleteTopicsRequest, DeleteTopicsResponse> = {
  name: 'DeleteTopics',
  key: 20,
  request: {
    name: 'DeleteTopicsRequest',
    minVersion: 1,
    maxVersion: 6,
    flexibleFrom: 4,
    fields: [
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '6+', { nullable: '6+', default: null }],
              ['topicId', 'uuid', '6+'],
            ],
          },
        },
        '6+',
      ],
      ['topicNames', { array: 'string' }, '0-5'],
      ['timeoutMs', 'int32', '0+'],
    ],
  },
  response: {
    name: 'DeleteTopicsResponse',
    minVersion: 1,
    maxVersion: 6,
    flexibleFrom: 4,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      [
        'responses',
        {
          array: {
            struct: [
              ['name', 'string', '0+', { nullable: '6+' }],
              ['topicId', 'uuid', '6+'],
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '5+', { nullable: '5+', default: null }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
