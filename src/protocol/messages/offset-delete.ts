// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface OffsetDeleteRequestPartition {
  partitionIndex: number;
}

export interface OffsetDeleteRequestTopic {
  name: string;
  partitions: OffsetDeleteRequestPartition[];
}

export interface OffsetDeleteRequest {
  groupId: string;
  topics: OffsetDeleteRequestTopic[];
}

export interface OffsetDeleteResponsePartition {
  partitionIndex: number;
  errorCode: number;
}

export interface OffsetDeleteResponseTopic {
  name: string;
  partitions: OffsetDeleteResponsePartition[];
}

export interface OffsetDeleteResponse {
  errorCode: number;
  throttleTimeMs: number;
  topics: OffsetDeleteResponseTopic[];
}

export const OffsetDelete: Api<OffsetDeleteRequest, OffsetDeleteResponse> = {
  name: 'OffsetDelete',
  key: 47,
  request: {
    name: 'OffsetDeleteRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: Infinity,
    fields: [
      ['groupId', 'string', '0+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              ['partitions', { array: { struct: [['partitionIndex', 'int32', '0+']] } }, '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'OffsetDeleteResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: Infinity,
    fields: [
      ['errorCode', 'int16', '0+'],
      ['throttleTimeMs', 'int32', '0+'],
      [
        'topics',
        {
          array: {
            struct: [
              ['name', 'string', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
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
