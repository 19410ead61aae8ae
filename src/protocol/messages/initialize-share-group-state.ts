// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PartitionData {
  partition: number;
  stateEpoch: number;
  startOffset: bigint;
}

export interface InitializeStateData {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface InitializeShareGroupStateRequest {
  groupId: string;
  topics: InitializeStateData[];
}

export interface PartitionResult {
  partition: number;
  errorCode: number;
  errorMessage: string | null;
}

export interface InitializeStateResult {
  topicId: Uuid;
  partitions: PartitionResult[];
}

export interface InitializeShareGroupStateResponse {
  results: InitializeStateResult[];
}

export const InitializeShareGroupState: Api<
  InitializeShareGroupStateRequest,
  InitializeShareGroupStateResponse
> = {
  name: 'InitializeShareGroupState',
  key: 83,
  request: {
    name: 'InitializeShareGroupStateRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['groupId', 'string', '0+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partition', 'int32', '0+'],
                      ['stateEpoch', 'int32', '0+'],
                      ['startOffset', 'int64', '0+'],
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
  response: {
    name: 'InitializeShareGroupStateResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      [
        'results',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partition', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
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
