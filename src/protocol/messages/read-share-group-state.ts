// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PartitionData {
  partition: number;
  leaderEpoch: number;
}

export interface ReadStateData {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface ReadShareGroupStateRequest {
  groupId: string;
  topics: ReadStateData[];
}

export interface StateBatch {
  firstOffset: bigint;
  lastOffset: bigint;
  deliveryState: number;
  deliveryCount: number;
}

export interface PartitionResult {
  partition: number;
  errorCode: number;
  errorMessage: string | null;
  stateEpoch: number;
  startOffset: bigint;
  stateBatches: StateBatch[];
}

export interface ReadStateResult {
  topicId: Uuid;
  partitions: PartitionResult[];
}

export interface ReadShareGroupStateResponse {
  results: ReadStateResult[];
}

export const ReadShareGroupState: Api<ReadShareGroupStateRequest, ReadShareGroupStateResponse> = {
  name: 'ReadShareGroupState',
  key: 84,
  request: {
    name: 'ReadShareGroupStateRequest',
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
                      ['leaderEpoch', 'int32', '0+'],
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
    name: 'ReadShareGroupStateResponse',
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
                      ['stateEpoch', 'int32', '0+'],
                      ['startOffset', 'int64', '0+'],
                      [
                        'stateBatches',
                        {
                          array: {
                            struct: [
                              ['firstOffset', 'int64', '0+'],
                              ['lastOffset', 'int64', '0+'],
                              ['deliveryState', 'int8', '0+'],
                              ['deliveryCount', 'int16', '0+'],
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
        },
        '0+',
      ],
    ],
  },
};
