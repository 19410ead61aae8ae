// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface StateBatch {
  firstOffset: bigint;
  lastOffset: bigint;
  deliveryState: number;
  deliveryCount: number;
}

export interface PartitionData {
  partition: number;
  stateEpoch: number;
  leaderEpoch: number;
  startOffset: bigint;
  deliveryCompleteCount: number;
  stateBatches: StateBatch[];
}

export interface WriteStateData {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface WriteShareGroupStateRequest {
  groupId: string;
  topics: WriteStateData[];
}

export interface PartitionResult {
  partition: number;
  errorCode: number;
  errorMessage: string | null;
}

export interface WriteStateResult {
  topicId: Uuid;
  partitions: PartitionResult[];
}

export interface WriteShareGroupStateResponse {
  results: WriteStateResult[];
}

export const WriteShareGroupState: Api<WriteShareGroupStateRequest, WriteShareGroupStateResponse> = {
  name: 'WriteShareGroupState',
  key: 85,
  request: {
    name: 'WriteShareGroupStateRequest',
    minVersion: 0,
    maxVersion: 1,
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
                      ['leaderEpoch', 'int32', '0+'],
                      ['startOffset', 'int64', '0+'],
                      ['deliveryCompleteCount', 'int32', '1+', { default: -1 }],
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
  response: {
    name: 'WriteShareGroupStateResponse',
    minVersion: 0,
    maxVersion: 1,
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
