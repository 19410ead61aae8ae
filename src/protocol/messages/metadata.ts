// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface MetadataRequestTopic {
  topicId: Uuid;
  name: string | null;
}

export interface MetadataRequest {
  topics: MetadataRequestTopic[] | null;
  allowAutoTopicCreation: boolean;
  includeClusterAuthorizedOperations: boolean;
  includeTopicAuthorizedOperations: boolean;
}

export interface MetadataResponseBroker {
  nodeId: number;
  host: string;
  port: number;
  rack: string | null;
}

export interface MetadataResponsePartition {
  errorCode: number;
  partitionIndex: number;
  leaderId: number;
  leaderEpoch: number;
  replicaNodes: number[];
  isrNodes: number[];
  offlineReplicas: number[];
}

export interface MetadataResponseTopic {
  errorCode: number;
  name: string | null;
  topicId: Uuid;
  isInternal: boolean;
  partitions: MetadataResponsePartition[];
  topicAuthorizedOperations: number;
}

export interface MetadataResponse {
  throttleTimeMs: number;
  brokers: MetadataResponseBroker[];
  clusterId: string | null;
  controllerId: number;
  topics: MetadataResponseTopic[];
  clusterAuthorizedOperations: number;
  errorCode: number;
}

export const Metadata: Api<MetadataRequest, MetadataResponse> = {
  name: 'Metadata',
  key: 3,
  request: {
    name: 'MetadataRequest',
    minVersion: 0,
    maxVersion: 13,
    flexibleFrom: 9,
    fields: [
      [
        'topics',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '10+'],
              ['name', 'string', '0+', { nullable: '10+' }],
            ],
          },
        },
        '0+',
        { nullable: '1+' },
      ],
      ['allowAutoTopicCreation', 'bool', '4+', { default: true }],
      ['includeClusterAuthorizedOperations', 'bool', '8-10'],
      ['includeTopicAuthorizedOperations', 'bool', '8+'],
    ],
  },
  response: {
    name: 'MetadataResponse',
    minVersion: 0,
    maxVersion: 13,
    flexibleFrom: 9,
    fields: [
      ['throttleTimeMs', 'int32', '3+'],
      [
        'brokers',
        {
          array: {
            struct: [
              ['nodeId', 'int32', '0+'],
              ['host', 'string', '0+'],
              ['port', 'int32', '0+'],
              ['rack', 'string', '1+', { nullable: '1+', default: null }],
            ],
          },
        },
        '0+',
      ],
      ['clusterId', 'string', '2+', { nullable: '2+', default: null }],
      ['controllerId', 'int32', '1+', { default: -1 }],
      [
        'topics',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['name', 'string', '0+', { nullable: '12+' }],
              ['topicId', 'uuid', '10+'],
              ['isInternal', 'bool', '1+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['errorCode', 'int16', '0+'],
                      ['partitionIndex', 'int32', '0+'],
                      ['leaderId', 'int32', '0+'],
                      ['leaderEpoch', 'int32', '7+', { default: -1 }],
                      ['replicaNodes', { array: 'int32' }, '0+'],
                      ['isrNodes', { array: 'int32' }, '0+'],
                      ['offlineReplicas', { array: 'int32' }, '5+'],
                    ],
                  },
                },
                '0+',
              ],
              ['topicAuthorizedOperations', 'int32', '8+', { default: -2147483648 }],
            ],
          },
        },
        '0+',
      ],
      ['clusterAuthorizedOperations', 'int32', '8-10', { default: -2147483648 }],
      ['errorCode', 'int16', '13+'],
    ],
  },
};
