// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface ReplicaState {
  replicaId: number;
  replicaEpoch: bigint;
}

export interface FetchPartition {
  partition: number;
  currentLeaderEpoch: number;
  fetchOffset: bigint;
  lastFetchedEpoch: number;
  logStartOffset: bigint;
  partitionMaxBytes: number;
  replicaDirectoryId: Uuid;
  highWatermark: bigint;
}

export interface FetchTopic {
  topic: string;
  topicId: Uuid;
  partitions: FetchPartition[];
}

export interface ForgottenTopic {
  topic: string;
  topicId: Uuid;
  partitions: number[];
}

export interface FetchRequest {
  clusterId: string | null;
  replicaId: number;
  replicaState: ReplicaState;
  maxWaitMs: number;
  minBytes: number;
  maxBytes: number;
  isolationLevel: number;
  sessionId: number;
  sessionEpoch: number;
  topics: FetchTopic[];
  forgottenTopicsData: ForgottenTopic[];
  rackId: string;
}

export interface EpochEndOffset {
  epoch: number;
  endOffset: bigint;
}

export interface LeaderIdAndEpoch {
  leaderId: number;
  leaderEpoch: number;
}

export interface SnapshotId {
  endOffset: bigint;
  epoch: number;
}

export interface AbortedTransaction {
  producerId: bigint;
  firstOffset: bigint;
}

export interface PartitionData {
  partitionIndex: number;
  errorCode: number;
  highWatermark: bigint;
  lastStableOffset: bigint;
  logStartOffset: bigint;
  divergingEpoch: EpochEndOffset;
  currentLeader: LeaderIdAndEpoch;
  snapshotId: SnapshotId;
  abortedTransactions: AbortedTransaction[] | null;
  preferredReadReplica: number;
  records: Buffer | null;
}

export interface FetchableTopicResponse {
  topic: string;
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface NodeEndpoint {
  nodeId: number;
  host: string;
  port: number;
  rack: string | null;
}

export interface FetchResponse {
  throttleTimeMs: number;
  errorCode: number;
  sessionId: number;
  responses: FetchableTopicResponse[];
  nodeEndpoints: NodeEndpoint[];
}

export const Fetch: Api<FetchRequest, FetchResponse> = {
  name: 'Fetch',
  key: 1,
  request: {
    name: 'FetchRequest',
    minVersion: 4,
    maxVersion: 18,
    flexibleFrom: 12,
    fields: [
      ['clusterId', 'string', '12+', { nullable: '12+', tag: 0, default: null }],
      ['replicaId', 'int32', '0-14', { default: -1 }],
      [
        'replicaState',
        {
          struct: [
            ['replicaId', 'int32', '15+', { default: -1 }],
            ['replicaEpoch', 'int64', '15+', { default: -1n }],
          ],
        },
        '15+',
        { tag: 1 },
      ],
      ['maxWaitMs', 'int32', '0+'],
      ['minBytes', 'int32', '0+'],
      ['maxBytes', 'int32', '3+', { default: 2147483647 }],
      ['isolationLevel', 'int8', '4+'],
      ['sessionId', 'int32', '7+'],
      ['sessionEpoch', 'int32', '7+', { default: -1 }],
      [
        'topics',
        {
          array: {
            struct: [
              ['topic', 'string', '0-12'],
              ['topicId', 'uuid', '13+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partition', 'int32', '0+'],
                      ['currentLeaderEpoch', 'int32', '9+', { default: -1 }],
                      ['fetchOffset', 'int64', '0+'],
                      ['lastFetchedEpoch', 'int32', '12+', { default: -1 }],
                      ['logStartOffset', 'int64', '5+', { default: -1n }],
                      ['partitionMaxBytes', 'int32', '0+'],
                      ['replicaDirectoryId', 'uuid', '17+', { tag: 0 }],
                      ['highWatermark', 'int64', '18+', { tag: 1, default: 9223372036854775807n }],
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
        'forgottenTopicsData',
        {
          array: {
            struct: [
              ['topic', 'string', '7-12'],
              ['topicId', 'uuid', '13+'],
              ['partitions', { array: 'int32' }, '7+'],
            ],
          },
        },
        '7+',
      ],
      ['rackId', 'string', '11+'],
    ],
  },
  response: {
    name: 'FetchResponse',
    minVersion: 4,
    maxVersion: 18,
    flexibleFrom: 12,
    fields: [
      ['throttleTimeMs', 'int32', '1+'],
      ['errorCode', 'int16', '7+'],
      ['sessionId', 'int32', '7+'],
      [
        'responses',
        {
          array: {
            struct: [
              ['topic', 'string', '0-12'],
              ['topicId', 'uuid', '13+'],
              [
                'partitions',
                {
                  array: {
                    struct: [
                      ['partitionIndex', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      ['highWatermark', 'int64', '0+'],
                      ['lastStableOffset', 'int64', '4+', { default: -1n }],
                      ['logStartOffset', 'int64', '5+', { default: -1n }],
                      [
                        'divergingEpoch',
                        {
                          struct: [
                            ['epoch', 'int32', '12+', { default: -1 }],
                            ['endOffset', 'int64', '12+', { default: -1n }],
                          ],
                        },
                        '12+',
                        { tag: 0 },
                      ],
                      [
                        'currentLeader',
                        {
                          struct: [
                            ['leaderId', 'int32', '12+', { default: -1 }],
                            ['leaderEpoch', 'int32', '12+', { default: -1 }],
                          ],
                        },
                        '12+',
                        { tag: 1 },
                      ],
                      [
                        'snapshotId',
                        {
                          struct: [
                            ['endOffset', 'int64', '0+', { default: -1n }],
                            ['epoch', 'int32', '0+', { default: -1 }],
                          ],
                        },
                        '12+',
                        { tag: 2 },
                      ],
                      [
                        'abortedTransactions',
                        {
                          array: {
                            struct: [
                              ['producerId', 'int64', '4+'],
                              ['firstOffset', 'int64', '4+'],
                            ],
                          },
                        },
                        '4+',
                        { nullable: '4+' },
                      ],
                      ['preferredReadReplica', 'int32', '11+', { default: -1 }],
                      ['records', 'records', '0+', { nullable: '0+', default: null }],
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
        'nodeEndpoints',
        {
          array: {
            struct: [
              ['nodeId', 'int32', '16+'],
              ['host', 'string', '16+'],
              ['port', 'int32', '16+'],
              ['rack', 'string', '16+', { nullable: '16+', default: null }],
            ],
          },
        },
        '16+',
        { tag: 0 },
      ],
    ],
  },
};
