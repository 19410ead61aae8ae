// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface StreamsGroupDescribeRequest {
  groupIds: string[];
  includeAuthorizedOperations: boolean;
  includeTopologyDescription: boolean;
}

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

export interface Subtopology {
  subtopologyId: string;
  sourceTopics: string[];
  repartitionSinkTopics: string[];
  stateChangelogTopics: TopicInfo[];
  repartitionSourceTopics: TopicInfo[];
}

export interface Topology {
  epoch: number;
  subtopologies: Subtopology[] | null;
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

export interface TaskIds {
  subtopologyId: string;
  partitions: number[];
}

export interface Assignment {
  activeTasks: TaskIds[];
  standbyTasks: TaskIds[];
  warmupTasks: TaskIds[];
}

export interface Member {
  memberId: string;
  memberEpoch: number;
  instanceId: string | null;
  rackId: string | null;
  clientId: string;
  clientHost: string;
  topologyEpoch: number;
  processId: string;
  userEndpoint: Endpoint | null;
  clientTags: KeyValue[];
  taskOffsets: TaskOffset[];
  taskEndOffsets: TaskOffset[];
  assignment: Assignment;
  targetAssignment: Assignment;
  isClassic: boolean;
}

export interface TopologyDescriptionNode {
  name: string;
  nodeType: number;
  sourceTopics: string[];
  sinkTopic: string | null;
  stores: string[];
  successors: string[];
}

export interface TopologyDescriptionSubtopology {
  subtopologyId: string;
  nodes: TopologyDescriptionNode[];
}

export interface TopologyDescriptionGlobalStore {
  source: TopologyDescriptionNode;
  processor: TopologyDescriptionNode;
}

export interface TopologyDescription {
  subtopologies: TopologyDescriptionSubtopology[];
  globalStores: TopologyDescriptionGlobalStore[];
}

export interface DescribedGroup {
  errorCode: number;
  errorMessage: string | null;
  groupId: string;
  groupState: string;
  groupEpoch: number;
  assignmentEpoch: number;
  topology: Topology | null;
  members: Member[];
  authorizedOperations: number;
  topologyDescription: TopologyDescription | null;
  topologyDescriptionStatus: number;
  assignorName: string | null;
}

export interface StreamsGroupDescribeResponse {
  throttleTimeMs: number;
  groups: DescribedGroup[];
}

export const StreamsGroupDescribe: Api<StreamsGroupDescribeRequest, StreamsGroupDescribeResponse> = {
  name: 'StreamsGroupDescribe',
  key: 89,
  request: {
    name: 'StreamsGroupDescribeRequest',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['groupIds', { array: 'string' }, '0+'],
      ['includeAuthorizedOperations', 'bool', '0+'],
      ['includeTopologyDescription', 'bool', '1+'],
    ],
  },
  response: {
    name: 'StreamsGroupDescribeResponse',
    minVersion: 0,
    maxVersion: 1,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      [
        'groups',
        {
          array: {
            struct: [
              ['errorCode', 'int16', '0+'],
              ['errorMessage', 'string', '0+', { nullable: '0+', default: null }],
              ['groupId', 'string', '0+'],
              ['groupState', 'string', '0+'],
              ['groupEpoch', 'int32', '0+'],
              ['assignmentEpoch', 'int32', '0+'],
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
                            ['repartitionSinkTopics', { array: 'string' }, '0+'],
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
                          ],
                        },
                      },
                      '0+',
                      { nullable: '0+', default: null },
                    ],
                  ],
                },
                '0+',
                { nullable: '0+', default: null },
              ],
              [
                'members',
                {
                  array: {
                    struct: [
                      ['memberId', 'string', '0+'],
                      ['memberEpoch', 'int32', '0+'],
                      ['instanceId', 'string', '0+', { nullable: '0+', default: null }],
                      ['rackId', 'string', '0+', { nullable: '0+', default: null }],
                      ['clientId', 'string', '0+'],
                      ['clientHost', 'string', '0+'],
                      ['topologyEpoch', 'int32', '0+'],
                      ['processId', 'string', '0+'],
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
                      ],
                      [
                        'assignment',
                        {
                          struct: [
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
                            ],
                          ],
                        },
                        '0+',
                      ],
                      [
                        'targetAssignment',
                        {
                          struct: [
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
                            ],
                          ],
                        },
                        '0+',
                      ],
                      ['isClassic', 'bool', '0+'],
                    ],
                  },
                },
                '0+',
              ],
              ['authorizedOperations', 'int32', '0+', { default: -2147483648 }],
              [
                'topologyDescription',
                {
                  struct: [
                    [
                      'subtopologies',
                      {
                        array: {
                          struct: [
                            ['subtopologyId', 'string', '1+'],
                            [
                              'nodes',
                              {
                                array: {
                                  struct: [
                                    ['name', 'string', '1+'],
                                    ['nodeType', 'int8', '1+'],
                                    ['sourceTopics', { array: 'string' }, '1+'],
                                    ['sinkTopic', 'string', '1+', { nullable: '1+', default: null }],
                                    ['stores', { array: 'string' }, '1+'],
                                    ['successors', { array: 'string' }, '1+'],
                                  ],
                                },
                              },
                              '1+',
                            ],
                          ],
                        },
                      },
                      '1+',
                    ],
                    [
                      'globalStores',
                      {
                        array: {
                          struct: [
                            [
                              'source',
                              {
                                struct: [
                                  ['name', 'string', '1+'],
                                  ['nodeType', 'int8', '1+'],
                                  ['sourceTopics', { array: 'string' }, '1+'],
                                  ['sinkTopic', 'string', '1+', { nullable: '1+', default: null }],
                                  ['stores', { array: 'string' }, '1+'],
                                  ['successors', { array: 'string' }, '1+'],
                                ],
                              },
                              '1+',
                            ],
                            [
                              'processor',
                              {
                                struct: [
                                  ['name', 'string', '1+'],
                                  ['nodeType', 'int8', '1+'],
                                  ['sourceTopics', { array: 'string' }, '1+'],
                                  ['sinkTopic', 'string', '1+', { nullable: '1+', default: null }],
                                  ['stores', { array: 'string' }, '1+'],
                                  ['successors', { array: 'string' }, '1+'],
                                ],
                              },
                              '1+',
                            ],
                          ],
                        },
                      },
                      '1+',
                    ],
                  ],
                },
                '1+',
                { nullable: '1+', default: null },
              ],
              ['topologyDescriptionStatus', 'int8', '1+'],
              ['assignorName', 'string', '1+', { nullable: '1+', default: null }],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
