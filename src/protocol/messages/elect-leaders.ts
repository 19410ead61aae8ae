// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface TopicPartitions {
  topic: string;
  partitions: number[];
}

export interface ElectLeadersRequest {
  electionType: number;
  topicPartitions: TopicPartitions[] | null;
  timeoutMs: number;
}

export interface PartitionResult {
  partitionId: number;
  errorCode: number;
  errorMessage: string | null;
}

export interface ReplicaElectionResult {
  topic: string;
  partitionResult: PartitionResult[];
}

export interface ElectLeadersResponse {
  throttleTimeMs: number;
  errorCode: number;
  replicaElectionResults: ReplicaElectionResult[];
}

export const ElectLeaders: Api<ElectLeadersRequest, ElectLeadersResponse> = {
  name: 'ElectLeaders',
  key: 43,
  request: {
    name: 'ElectLeadersRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['electionType', 'int8', '1+'],
      [
        'topicPartitions',
        {
          array: {
            struct: [
              ['topic', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+' },
      ],
      ['timeoutMs', 'int32', '0+', { default: 60000 }],
    ],
  },
  response: {
    name: 'ElectLeadersResponse',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '1+'],
      [
        'replicaElectionResults',
        {
          array: {
            struct: [
              ['topic', 'string', '0+'],
              [
                'partitionResult',
                {
                  array: {
                    struct: [
                      ['partitionId', 'int32', '0+'],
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
