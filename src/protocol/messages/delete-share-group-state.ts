// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PartitionData {
  partition: number;
}

export interface DeleteStateData {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface DeleteShareGroupStateRequest {
  groupId: string;
  topics: DeleteStateData[];
}

export interface PartitionResult {
  partition: number;
  errorCode: number;
  errorMessage: string | null;
}

export interface DeleteStateResult {
  topicId: Uuid;
  partitions: PartitionResult[];
}

export interface DeleteShareGroupStateResponse {
  results: DeleteStateResult[];
}

export const DeleteShareGroupState: Api<DeleteShareGroupStateRequest, DeleteShareGroupStateResponse> = {
  name: 'DeleteShareGroupState',
  key: 86,
  request: {
    name: 'DeleteShareGroupStateRequest',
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
              ['partitions', { array: { struct: [['partition', 'int32', '0+']] } }, '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'DeleteShareGroupStateResponse',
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
