// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface PartitionData {
  partitionIndex: number;
}

export interface TopicData {
  topicId: Uuid;
  partitions: PartitionData[];
}

export interface DirectoryData {
  id: Uuid;
  topics: TopicData[];
}

export interface AssignReplicasToDirsRequest {
  brokerId: number;
  brokerEpoch: bigint;
  directories: DirectoryData[];
}

export interface AssignReplicasToDirsResponsePartitionData {
  partitionIndex: number;
  errorCode: number;
}

export interface AssignReplicasToDirsResponseTopicData {
  topicId: Uuid;
  partitions: AssignReplicasToDirsResponsePartitionData[];
}

export interface AssignReplicasToDirsResponseDirectoryData {
  id: Uuid;
  topics: AssignReplicasToDirsResponseTopicData[];
}

export interface AssignReplicasToDirsResponse {
  throttleTimeMs: number;
  errorCode: number;
  directories: AssignReplicasToDirsResponseDirectoryData[];
}

export const AssignReplicasToDirs: Api<AssignReplicasToDirsRequest, AssignReplicasToDirsResponse> = {
  name: 'AssignReplicasToDirs',
  key: 73,
  request: {
    name: 'AssignReplicasToDirsRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['brokerId', 'int32', '0+'],
      ['brokerEpoch', 'int64', '0+', { default: -1n }],
      [
        'directories',
        {
          array: {
            struct: [
              ['id', 'uuid', '0+'],
              [
                'topics',
                {
                  array: {
                    struct: [
                      ['topicId', 'uuid', '0+'],
                      ['partitions', { array: { struct: [['partitionIndex', 'int32', '0+']] } }, '0+'],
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
    name: 'AssignReplicasToDirsResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      [
        'directories',
        {
          array: {
            struct: [
              ['id', 'uuid', '0+'],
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
