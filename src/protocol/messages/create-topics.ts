// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface CreatableReplicaAssignment {
  partitionIndex: number;
  brokerIds: number[];
}

export interface CreatableTopicConfig {
  name: string;
  value: string | null;
}

export interface CreatableTopic {
  name: string;
  numPartitions: number;
  replicationFactor: number;
  assignments: CreatableReplicaAssignment[];
  configs: CreatableTopicConfig[];
}

export interface CreateTopicsRequest {
  topics: CreatableTopic[];
  timeoutMs: number;
  validateOnly: boolean;
}

export interface CreatableTopicConfigs {
  name: string;
  value: string | null;
  readOnly: boolean;
  configSource: number;
  isSensitive: boolean;
}

export interface CreatableTopicResult {
  name: string;
  topicId: Uuid;
  errorCode: number;
  errorMessage: string | null;
  topicConfigErrorCode: number;
  numPartitions: number;
  replicationFactor: number;
  configs: CreatableTopicConfigs[] | null;
}

export interface CreateTopicsResponse {
  throttleTimeMs: number;
  topics: CreatableTopicResult[];
}

export const CreateTopics: Api<CreateTopicsRequest, CreateTopicsResponse> = {
  name: 'CreateTopics',
  key: 19,
  request: {
    name: 'CreateTopicsRequest',
    minVersion: 2,
    maxVersion: 7,
    flexibleFrom: 5,
    fields: [
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['numPartitions', 'int32', '0+'],
              ['replicationFactor', 'int16', '0+'],
              [
                'assignments',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['brokerIds', { array: 'int32' }, '0+'],
                    ],
                  },
                },
                '0+',
              ],
              [
                'configs',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      ['value', 'string', '0+', { nullable: '0+' }],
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
      ['timeoutMs', 'int32', '0+', { default: 60000 }],
      ['validateOnly', 'bool', '1+'],
    ],
  },
  response: {
    name: 'CreateTopicsResponse',
    minVersion: 2,
    maxVersion: 7,
    flexibleFrom: 5,
    fields: [
      ['throttleTimeMs', 'int32', '2+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['topicId', 'uuid', '7+'],
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '1+', { nullable: '0+' }],
              ['topicConfigErrorCode', 'int16', '5+', { tag: 0 }],
              ['numPartitions', 'int32', '5+', { default: -1 }],
              ['replicationFactor', 'int16', '5+', { default: -1 }],
              [
                'configs',
                {
                  array: {
                    struct: [
                      ['name', 'string', '5+'],
                      ['value', 'string', '5+', { nullable: '5+' }],
                      ['readOnly', 'bool', '5+'],
                      ['configSource', 'int8', '5+', { default: -1 }],
                      ['isSensitive', 'bool', '5+'],
                    ],
                  },
                },
                '5+',
                { nullable: '5+' },
              ],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
