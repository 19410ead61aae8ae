// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PartitionData {
  partitionIndex: number;
}

export interface TopicData {
  topicName: string;
  partitions: PartitionData[];
}

export interface DescribeQuorumRequest {
  topics: TopicData[];
}

export interface ReplicaState {
  replicaId: number;
  replicaDirectoryId: Uuid;
  logEndOffset: bigint;
  lastFetchTimestamp: bigint;
  lastCaughtUpTimestamp: bigint;
}

export interface DescribeQuorumResponsePartitionData {
  partitionIndex: number;
  errorCode: number;
  errorMessage: string | null;
  leaderId: number;
  leaderEpoch: number;
  highWatermark: bigint;
  currentVoters: ReplicaState[];
  observers: ReplicaState[];
}

export interface DescribeQuorumResponseTopicData {
  topicName: string;
  partitions: DescribeQuorumResponsePartitionData[];
}

export interface Listener {
  name: string;
  host: string;
  port: number;
}

export interface Node {
  nodeId: number;
  listeners: Listener[];
}

export interface DescribeQuorumResponse {
  errorCode: number;
  errorMessage: string | null;
  topics: DescribeQuorumResponseTopicData[];
  nodes: Node[];
}

export const DescribeQuorum: Api<DescribeQuorumRequest, DescribeQuorumResponse> = {
  name: 'DescribeQuorum',
  key: 55,
  request: {
    name: 'DescribeQuorumRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      [
        'topics',
        {
          array: {
            struct: [
              ['topicName', 'string', '0+'],
              ['partitions', { array: { struct: [['partitionIndex', 'int32', '0+']] } }, '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
  response: {
    name: 'DescribeQuorumResponse',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '2+', { nullable: '2+' }],
      [
        'topics',
        {
          array: {
            struct: [
              ['topicName', 'string', '0+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      ['errorMessage', 'string', '2+', { nullable: '2+' }],
                      ['leaderId', 'int32', '0+'],
                      ['leaderEpoch', 'int32', '0+'],
                      ['highWatermark', 'int64', '0+'],
                      [
                        'currentVoters',
                        {
                          array: {
                            struct: [
                              ['replicaId', 'int32', '0+'],
                              ['replicaDirectoryId', 'uuid', '2+'],
                              ['logEndOffset', 'int64', '0+'],
                              ['lastFetchTimestamp', 'int64', '1+', { default: -1n }],
                              ['lastCaughtUpTimestamp', 'int64', '1+', { default: -1n }],
                            ],
                          },
                        },
                        '0+',
                      ],
                      [
                        'observers',
                        {
                          array: {
                            struct: [
                              ['replicaId', 'int32', '0+'],
                              ['replicaDirectoryId', 'uuid', '2+'],
                              ['logEndOffset', 'int64', '0+'],
                              ['lastFetchTimestamp', 'int64', '1+', { default: -1n }],
                              ['lastCaughtUpTimestamp', 'int64', '1+', { default: -1n }],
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
      [
        'nodes',
        {
          array: {
            struct: [
              ['nodeId', 'int32', '2+'],
              [
                'listeners',
                {
                  array: {
                    struct: [
                      ['name', 'string', '2+'],
                      ['host', 'string', '2+'],
                      ['port', 'uint16', '2+'],
                    ],
                  },
                },
                '2+',
              ],
            ],
          },
        },
        '2+',
      ],
    ],
  },
};
