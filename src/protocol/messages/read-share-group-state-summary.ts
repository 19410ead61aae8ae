// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PartitionData {
  partition: number;
  leaderEpoch: number;
}

export interface ReadStateSummaryData {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface ReadShareGroupStateSummaryRequest {
  groupId: string;
  topics: ReadStateSummaryData[];
}

export interface PartitionResult {
  partition: number;
  errorCode: number;
  errorMessage: string | null;
  stateEpoch: number;
  leaderEpoch: number;
  startOffset: bigint;
  deliveryCompleteCount: number;
}

export interface ReadStateSummaryResult {
  topicId: Uuid;
  partitions: PartitionResult[];
}

export interface ReadShareGroupStateSummaryResponse {
  results: ReadStateSummaryResult[];
}

export const ReadShareGroupStateSummary: Api<
  ReadShareGroupStateSummaryRequest,
  ReadShareGroupStateSummaryResponse
> = {
  name: 'ReadShareGroupStateSummary',
  key: 87,
  request: {
    name: 'ReadShareGroupStateSummaryRequest',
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
    name: 'ReadShareGroupStateSummaryResponse',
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
                      ['stateEpoch', 'int32', '0+'],
                      ['leaderEpoch', 'int32', '0+'],
                      ['startOffset', 'int64', '0+'],
                      ['deliveryCompleteCount', 'int32', '1+', { default: -1 }],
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
