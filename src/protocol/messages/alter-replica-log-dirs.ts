// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface AlterReplicaLogDirTopic {
  name: string;
  partitions: number[];
}

export interface AlterReplicaLogDir {
  path: string;
  topics: AlterReplicaLogDirTopic[];
}

export interface AlterReplicaLogDirsRequest {
  dirs: AlterReplicaLogDir[];
}

export interface AlterReplicaLogDirPartitionResult {
  partitionIndex: number;
  errorCode: number;
}

export interface AlterReplicaLogDirTopicResult {
  topicName: string;
  partitions: AlterReplicaLogDirPartitionResult[];
}

export interface AlterReplicaLogDirsResponse {
  throttleTimeMs: number;
  results: AlterReplicaLogDirTopicResult[];
}

export const AlterReplicaLogDirs: Api<AlterReplicaLogDirsRequest, AlterReplicaLogDirsResponse> = {
  name: 'AlterReplicaLogDirs',
  key: 34,
  request: {
    name: 'AlterReplicaLogDirsRequest',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      [
        'dirs',
        {
          array: {
            struct: [
              ['path', 'string', '0+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['name', 'string', '0+'],
                      ['partitions', { array: 'int32' }, '0+'],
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
    name: 'AlterReplicaLogDirsResponse',
    minVersion: 1,
    maxVersion: 2,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'results',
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
