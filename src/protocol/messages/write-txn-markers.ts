// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface WritableTxnMarkerTopic {
  name: string;
  partitionIndexes: number[];
}

export interface WritableTxnMarker {
  producerId: bigint;
  producerEpoch: number;
  transactionResult: boolean;
  topics: WritableTxnMarkerTopic[];
  coordinatorEpoch: number;
  transactionVersion: number;
}

export interface WriteTxnMarkersRequest {
  markers: WritableTxnMarker[];
}

export interface WritableTxnMarkerPartitionResult {
  partitionIndex: number;
  errorCode: number;
}

export interface WritableTxnMarkerTopicResult {
  name: string;
  partitions: WritableTxnMarkerPartitionResult[];
}

export interface WritableTxnMarkerResult {
  producerId: bigint;
  topics: WritableTxnMarkerTopicResult[];
}

export interface WriteTxnMarkersResponse {
  markers: WritableTxnMarkerResult[];
}

export const WriteTxnMarkers: Api<WriteTxnMarkersRequest, WriteTxnMarkersResponse> = {
  name: 'WriteTxnMarkers',
  key: 27,
  request: {
    name: 'WriteTxnMarkersRequest',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 1,
    fields: [
      [
        'markers',
        {
          array: {
            struct: [
              ['producerId', 'int64', '0+'],
              ['producerEpoch', 'int16', '0+'],
              ['transactionResult', 'bool', '0+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      ['partitionIndexes', { array: 'int32' }, '0+'],
                    ],
                  },
                },
                '0+',
              ],
              ['coordinatorEpoch', 'int32', '0+'],
              ['transactionVersion', 'int8', '2+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'WriteTxnMarkersResponse',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 1,
    fields: [
      [
        'markers',
        {
          array: {
            struct: [
              ['producerId', 'int64', '0+'],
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
        },
        '0+',
      ],
    ],
  },
};
