// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface KeyValue {
  key: string;
  value: string;
}

export interface TopicInfo {
  name: string;
  partitions: number;
  replicationFactor: number;
  topicConfigs: KeyValue[];
}

export interface CopartitionGroup {
  sourceTopics: number[];
  sourceTopicRegex: number[];
  repartitionSourceTopics: number[];
}

export interface Subtopology {
  subtopologyId: string;
  sourceTopics: string[];
  sourceTopicRegex: string[];
  stateChangelogTopics: TopicInfo[];
  repartitionSinkTopics: string[];
  repartitionSourceTopics: TopicInfo[];
  copartitionGroups: CopartitionGroup[];
}

export interface Topology {
  epoch: number;
  subtopologies: Subtopology[];
}

export interface TaskIds {
  subtopologyId: string;
  partitions: number[];
}

export interface Endpoint {
  host: string;
  port: number;
}

export interface TaskOffset {
  subtopologyId: string;
  partition: number;
  offset: bigint;
}

export interface StreamsGroupHeartbeatRequest {
  groupId: string;
  memberId: string;
  memberEpoch: number;
  endpointInformationEpoch: number;
  instanceId: string | null;
  rackId: string | null;
  rebalanceTimeoutMs: number;
  topology: Topology | null;
  activeTasks: TaskIds[] | null;
  standbyTasks: TaskIds[] | null;
  warmupTasks: TaskIds[] | null;
  processId: string | null;
  userEndpoint: Endpoint | null;
  clientTags: KeyValue[] | null;
  taskOffsets: TaskOffset[] | null;
  taskEndOffsets: TaskOffset[] | null;
  shutdownApplication: boolean;
}

export interface Status {
  statusCode: number;
  statusDetail: string;
}

export interface TopicPartition {
  topic: string;
  partitions: number[];
}

export interface EndpointToPartitions {
  userEndpoint: Endpoint;
  activePartitions: TopicPartition[];
  standbyPartitions: TopicPartition[];
}

export interface StreamsGroupHeartbeatResponse {
  throttleTimeMs: number;
  errorCode: number;
  errorMessage: string | null;
  memberId: string;
  memberEpoch: number;
  heartbeatIntervalMs: number;
  acceptableRecoveryLagLegacy: number;
  taskOffsetIntervalMs: number;
  acceptableRecoveryLag: bigint;
  status: Status[] | null;
  activeTasks: TaskIds[] | null;
  standbyTasks: TaskIds[] | null;
  warmupTasks: TaskIds[] | null;
  topologyDescriptionRequired: boolean;
  endpointInformationEpoch: number;
  partitionsByUserEndpoint: EndpointToPartitions[] | null;
}

export const StreamsGroupHeartbeat: Api<StreamsGroupHeartbeatRequest, StreamsGroupHeartbeatResponse> = {
  name: 'StreamsGroupHeartbeat',
  key: 88,
  request: {
    name: 'StreamsGroupHeartbeatRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['groupId', 'string', '0+'],
      ['memberId', 'string', '0+'],
      ['memberEpoch', 'int32', '0+'],
      ['endpointInformationEpoch', 'int32', '0+'],
      ['instanceId', 'string', '0+', { nullable: '0+', default: null }],
      ['rackId', 'string', '0+', { nullable: '0+', default: null }],
      ['rebalanceTimeoutMs', 'int32', '0+', { default: -1 }],
      [
        'topology',
        {
          struct: [
            ['epoch', 'int32', '0+'],
            [
              'subtopologies',
              {
                array: {
                  struct: [
                    ['subtopologyId', 'string', '0+'],
                    ['sourceTopics', { array: 'string' }, '0+'],
                    ['sourceTopicRegex', { array: 'string' }, '0+'],
                    [
                      'stateChangelogTopics',
                      {
                        array: {
                          struct: [
                            ['name', 'string', '0+'],
                            ['partitions', 'int32', '0+'],
                            ['replicationFactor', 'int16', '0+'],
                            [
                              'topicConfigs',
                              {
                                array: {
                                  struct: [
                                    ['key', 'string', '0+'],
                                    ['value', 'string', '0+'],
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
                    ['repartitionSinkTopics', { array: 'string' }, '0+'],
                    [
                      'repartitionSourceTopics',
                      {
                        array: {
                          struct: [
                            ['name', 'string', '0+'],
                            ['partitions', 'int32', '0+'],
                            ['replicationFactor', 'int16', '0+'],
                            [
                              'topicConfigs',
                              {
                                array: {
                                  struct: [
                                    ['key', 'string', '0+'],
                                    ['value', 'string', '0+'],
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
                      'copartitionGroups',
                      {
                        array: {
                          struct: [
                            ['sourceTopics', { array: 'int16' }, '0+'],
                            ['sourceTopicRegex', { array: 'int16' }, '0+'],
                            ['repartitionSourceTopics', { array: 'int16' }, '0+'],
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
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'activeTasks',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'standbyTasks',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'warmupTasks',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      ['processId', 'string', '0+', { nullable: '0+', default: null }],
      [
        'userEndpoint',
        {
          struct: [
            ['host', 'string', '0+'],
            ['port', 'uint16', '0+'],
          ],
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'clientTags',
        {
          array: {
            struct: [
              ['key', 'string', '0+'],
              ['value', 'string', '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'taskOffsets',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partition', 'int32', '0+'],
              ['offset', 'int64', '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'taskEndOffsets',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partition', 'int32', '0+'],
              ['offset', 'int64', '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      ['shutdownApplication', 'bool', '0+'],
    ],
  },
  response: {
    name: 'StreamsGroupHeartbeatResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
      ['memberId', 'string', '0+'],
      ['memberEpoch', 'int32', '0+'],
      ['heartbeatIntervalMs', 'int32', '0+'],
      ['acceptableRecoveryLagLegacy', 'int32', '0'],
      ['taskOffsetIntervalMs', 'int32', '0+'],
      ['acceptableRecoveryLag', 'int64', '1+', { default: -1n }],
      [
        'status',
        {
          array: {
            struct: [
              ['statusCode', 'int8', '0+'],
              ['statusDetail', 'string', '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+' },
      ],
      [
        'activeTasks',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'standbyTasks',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      [
        'warmupTasks',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
        { nullable: '0+', default: null },
      ],
      ['topologyDescriptionRequired', 'bool', '1+'],
      ['endpointInformationEpoch', 'int32', '0+'],
      [
        'partitionsByUserEndpoint',
        {
          array: {
            struct: [
              [
                'userEndpoint',
                {
                  struct: [
                    ['host', 'string', '0+'],
                    ['port', 'uint16', '0+'],
                  ],
                },
                '0+',
              ],
              [
                'activePartitions',
                {
                  array: {
                    struct: [
                      ['topic', 'string', '0+'],
                      ['partitions', { array: 'int32' }, '0+'],
                    ],
                  },
                },
                '0+',
              ],
              [
                'standbyPartitions',
                {
                  array: {
                    struct: [
                      ['topic', 'string', '0+'],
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
        { nullable: '0+', default: null },
      ],
    ],
  },
};
