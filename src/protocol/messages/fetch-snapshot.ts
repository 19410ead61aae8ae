// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface SnapshotId {
  endOffset: bigint;
  epoch: number;
}

export interface PartitionSnapshot {
  partition: number;
  currentLeaderEpoch: number;
  snapshotId: SnapshotId;
  position: bigint;
  replicaDirectoryId: Uuid;
}

export interface TopicSnapshot {
  name: string;
  partitions: PartitionSnapshot[];
}

export interface FetchSnapshotRequest {
  clusterId: string | null;
  replicaId: number;
  maxBytes: number;
  topics: TopicSnapshot[];
}

export interface LeaderIdAndEpoch {
  leaderId: number;
  leaderEpoch: number;
}

export interface FetchSnapshotResponsePartitionSnapshot {
  index: number;
  errorCode: number;
  snapshotId: SnapshotId;
  currentLeader: LeaderIdAndEpoch;
  size: bigint;
  position: bigint;
  unalignedRecords: Buffer | null;
}

export interface FetchSnapshotResponseTopicSnapshot {
  name: string;
  partitions: FetchSnapshotResponsePartitionSnapshot[];
}

export interface NodeEndpoint {
  nodeId: number;
  host: string;
  port: number;
}

export interface FetchSnapshotResponse {
  throttleTimeMs: number;
  errorCode: number;
  topics: FetchSnapshotResponseTopicSnapshot[];
  nodeEndpoints: NodeEndpoint[];
}

export const FetchSnapshot: Api<FetchSnapshotRequest, FetchSnapshotResponse> = {
  name: 'FetchSnapshot',
  key: 59,
  request: {
    name: 'FetchSnapshotRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['clusterId', 'string', '0+', { nullable: '0+', tag: 0, default: null }],
      ['replicaId', 'int32', '0+', { default: -1 }],
      ['maxBytes', 'int32', '0+', { default: 2147483647 }],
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
                      ['partition', 'int32', '0+'],
                      ['currentLeaderEpoch', 'int32', '0+'],
                      [
                        'snapshotId',
                        {
                          struct: [
                            ['endOffset', 'int64', '0+'],
                            ['epoch', 'int32', '0+'],
                          ],
                        },
                        '0+',
                      ],
                      ['position', 'int64', '0+'],
                      ['replicaDirectoryId', 'uuid', '1+', { tag: 0 }],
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
    name: 'FetchSnapshotResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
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
                      ['index', 'int32', '0+'],
                      ['errorCode', 'int16', '0+'],
                      [
                        'snapshotId',
                        {
                          struct: [
                            ['endOffset', 'int64', '0+'],
                            ['epoch', 'int32', '0+'],
                          ],
                        },
                        '0+',
                      ],
                      [
                        'currentLeader',
                        {
                          struct: [
                            ['leaderId', 'int32', '0+'],
                            ['leaderEpoch', 'int32', '0+'],
                          ],
                        },
                        '0+',
                        { tag: 0 },
                      ],
                      ['size', 'int64', '0+'],
                      ['position', 'int64', '0+'],
                      ['unalignedRecords', 'records', '0+', { default: null }],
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
              ['nodeId', 'int32', '1+'],
              ['host', 'string', '1+'],
              ['port', 'uint16', '1+'],
            ],
          },
        },
        '1+',
        { tag: 0 },
      ],
    ],
  },
};
