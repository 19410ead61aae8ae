// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';

export interface StreamsGroupMetadataKey {
  groupId: string;
}

export interface LastAssignmentConfig {
  key: string;
  value: string;
}

export interface StreamsGroupMetadataValue {
  epoch: number;
  metadataHash: bigint;
  validatedTopologyEpoch: number;
  lastAssignmentConfigs: LastAssignmentConfig[] | null;
  storedDescriptionTopologyEpoch: number;
  failedDescriptionTopologyEpoch: number;
}

export interface StreamsGroupMemberMetadataKey {
  groupId: string;
  memberId: string;
}

export interface Endpoint {
  host: string;
  port: number;
}

export interface KeyValue {
  key: string;
  value: string;
}

export interface StreamsGroupMemberMetadataValue {
  instanceId: string | null;
  rackId: string | null;
  clientId: string;
  clientHost: string;
  rebalanceTimeoutMs: number;
  topologyEpoch: number;
  processId: string;
  userEndpoint: Endpoint | null;
  clientTags: KeyValue[];
}

export interface StreamsGroupTargetAssignmentMetadataKey {
  groupId: string;
}

export interface StreamsGroupTargetAssignmentMetadataValue {
  assignmentEpoch: number;
  assignmentTimestamp: bigint;
}

export interface StreamsGroupTargetAssignmentMemberKey {
  groupId: string;
  memberId: string;
}

export interface TaskIds {
  subtopologyId: string;
  partitions: number[];
}

export interface StreamsGroupTargetAssignmentMemberValue {
  activeTasks: TaskIds[];
  standbyTasks: TaskIds[];
  warmupTasks: TaskIds[];
}

export interface StreamsGroupCurrentMemberAssignmentKey {
  groupId: string;
  memberId: string;
}

export interface StreamsGroupCurrentMemberAssignmentValueTaskIds {
  subtopologyId: string;
  partitions: number[];
  assignmentEpochs: number[] | null;
}

export interface StreamsGroupCurrentMemberAssignmentValue {
  memberEpoch: number;
  previousMemberEpoch: number;
  state: number;
  activeTasks: StreamsGroupCurrentMemberAssignmentValueTaskIds[];
  standbyTasks: StreamsGroupCurrentMemberAssignmentValueTaskIds[];
  warmupTasks: StreamsGroupCurrentMemberAssignmentValueTaskIds[];
  activeTasksPendingRevocation: StreamsGroupCurrentMemberAssignmentValueTaskIds[];
  standbyTasksPendingRevocation: StreamsGroupCurrentMemberAssignmentValueTaskIds[];
  warmupTasksPendingRevocation: StreamsGroupCurrentMemberAssignmentValueTaskIds[];
}

export interface StreamsGroupTopologyKey {
  groupId: string;
}

export interface TopicConfig {
  key: string;
  value: string;
}

export interface TopicInfo {
  name: string;
  partitions: number;
  replicationFactor: number;
  topicConfigs: TopicConfig[];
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

export interface StreamsGroupTopologyValue {
  epoch: number;
  subtopologies: Subtopology[];
}

export const StreamsGroupMetadataKey: StoredSchema<StreamsGroupMetadataKey> = {
  name: 'StreamsGroupMetadataKey',
  type: 17,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['groupId', 'string', '0']],
};

export const StreamsGroupMetadataValue: StoredSchema<StreamsGroupMetadataValue> = {
  name: 'StreamsGroupMetadataValue',
  type: 17,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['epoch', 'int32', '0+'],
    ['metadataHash', 'int64', '0+'],
    ['validatedTopologyEpoch', 'int32', '0+', { tag: 0, default: -1 }],
    [
      'lastAssignmentConfigs',
      {
        array: {
          struct: [
            ['key', 'string', '0+'],
            ['value', 'string', '0+'],
          ],
        },
      },
      '0+',
      { nullable: '0+', tag: 1 },
    ],
    ['storedDescriptionTopologyEpoch', 'int32', '0+', { tag: 2, default: -1 }],
    ['failedDescriptionTopologyEpoch', 'int32', '0+', { tag: 3, default: -1 }],
  ],
};

export const StreamsGroupMemberMetadataKey: StoredSchema<StreamsGroupMemberMetadataKey> = {
  name: 'StreamsGroupMemberMetadataKey',
  type: 19,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const StreamsGroupMemberMetadataValue: StoredSchema<StreamsGroupMemberMetadataValue> = {
  name: 'StreamsGroupMemberMetadataValue',
  type: 19,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['instanceId', 'string', '0+', { nullable: '0+' }],
    ['rackId', 'string', '0+', { nullable: '0+' }],
    ['clientId', 'string', '0+'],
    ['clientHost', 'string', '0+'],
    ['rebalanceTimeoutMs', 'int32', '0+', { default: -1 }],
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
  ],
};

export const StreamsGroupTargetAssignmentMetadataKey: StoredSchema<StreamsGroupTargetAssignmentMetadataKey> =
  {
    name: 'StreamsGroupTargetAssignmentMetadataKey',
    type: 20,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: Infinity,
    fields: [['groupId', 'string', '0']],
  };

export const StreamsGroupTargetAssignmentMetadataValue: StoredSchema<StreamsGroupTargetAssignmentMetadataValue> =
  {
    name: 'StreamsGroupTargetAssignmentMetadataValue',
    type: 20,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['assignmentEpoch', 'int32', '0+'],
      ['assignmentTimestamp', 'int64', '0+', { tag: 0 }],
    ],
  };

export const StreamsGroupTargetAssignmentMemberKey: StoredSchema<StreamsGroupTargetAssignmentMemberKey> = {
  name: 'StreamsGroupTargetAssignmentMemberKey',
  type: 21,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const StreamsGroupTargetAssignmentMemberValue: StoredSchema<StreamsGroupTargetAssignmentMemberValue> =
  {
    name: 'StreamsGroupTargetAssignmentMemberValue',
    type: 21,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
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
  };

export const StreamsGroupCurrentMemberAssignmentKey: StoredSchema<StreamsGroupCurrentMemberAssignmentKey> = {
  name: 'StreamsGroupCurrentMemberAssignmentKey',
  type: 22,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const StreamsGroupCurrentMemberAssignmentValue: StoredSchema<StreamsGroupCurrentMemberAssignmentValue> =
  {
    name: 'StreamsGroupCurrentMemberAssignmentValue',
    type: 22,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['memberEpoch', 'int32', '0+'],
      ['previousMemberEpoch', 'int32', '0+'],
      ['state', 'int8', '0+'],
      [
        'activeTasks',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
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
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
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
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
            ],
          },
        },
        '0+',
      ],
      [
        'activeTasksPendingRevocation',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
            ],
          },
        },
        '0+',
      ],
      [
        'standbyTasksPendingRevocation',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
            ],
          },
        },
        '0+',
      ],
      [
        'warmupTasksPendingRevocation',
        {
          array: {
            struct: [
              ['subtopologyId', 'string', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
            ],
          },
        },
        '0+',
      ],
    ],
  };

export const StreamsGroupTopologyKey: StoredSchema<StreamsGroupTopologyKey> = {
  name: 'StreamsGroupTopologyKey',
  type: 23,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['groupId', 'string', '0']],
};

export const StreamsGroupTopologyValue: StoredSchema<StreamsGroupTopologyValue> = {
  name: 'StreamsGroupTopologyValue',
  type: 23,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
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
};
