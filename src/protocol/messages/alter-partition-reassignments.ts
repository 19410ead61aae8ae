// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ReassignablePartition {
  partitionIndex: number;
  replicas: number[] | null;
}

export interface ReassignableTopic {
  name: string;
  partitions: ReassignablePartition[];
}

export interface AlterPartitionReassignmentsRequest {
  timeoutMs: number;
  allowReplicationFactorChange: boolean;
  topics: ReassignableTopic[];
}

export interface ReassignablePartitionResponse {
  partitionIndex: number;
  errorCode: number;
  errorMessage: string | null;
}

export interface ReassignableTopicResponse {
  name: string;
  partitions: ReassignablePartitionResponse[];
}

export interface AlterPartitionReassignmentsResponse {
  throttleTimeMs: number;
  allowReplicationFactorChange: boolean;
  errorCode: number;
  errorMessage: string | null;
  responses: ReassignableTopicResponse[];
}

export const AlterPartitionReassignments: Api<
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse
> = {
  name: 'AlterPartitionReassignments',
  key: 45,
  request: {
    name: 'AlterPartitionReassignmentsRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['timeoutMs', 'int32', '0+', { default: 60000 }],
      ['allowReplicationFactorChange', 'bool', '1+', { default: true }],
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
                      ['replicas', { array: 'int32' }, '0+', { nullable: '0+', default: null }],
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
    name: 'AlterPartitionReassignmentsResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['allowReplicationFactorChange', 'bool', '1+', { default: true }],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+' }],
      [
        'responses',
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
                      ['errorMessage', 'string', '0+', { nullable: '0+' }],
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
