// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface ConsumerGroupMetadataKey {
  groupId: string;
}

export interface ConsumerGroupMetadataValue {
  epoch: number;
  metadataHash: bigint;
}

export interface ConsumerGroupPartitionMetadataKey {
  groupId: string;
}

export interface PartitionMetadata {
  partition: number;
  racks: string[];
}

export interface TopicMetadata {
  topicId: Uuid;
  topicName: string;
  numPartitions: number;
  partitionMetadata: PartitionMetadata[];
}

export interface ConsumerGroupPartitionMetadataValue {
  topics: TopicMetadata[];
}

export interface ConsumerGroupMemberMetadataKey {
  groupId: string;
  memberId: string;
}

export interface ClassicProtocol {
  name: string;
  metadata: Buffer;
}

export interface ClassicMemberMetadata {
  sessionTimeoutMs: number;
  supportedProtocols: ClassicProtocol[];
}

export interface ConsumerGroupMemberMetadataValue {
  instanceId: string | null;
  rackId: string | null;
  clientId: string;
  clientHost: string;
  subscribedTopicNames: string[];
  subscribedTopicRegex: string | null;
  rebalanceTimeoutMs: number;
  serverAssignor: string | null;
  classicMemberMetadata: ClassicMemberMetadata | null;
}

export interface ConsumerGroupTargetAssignmentMetadataKey {
  groupId: string;
}

export interface ConsumerGroupTargetAssignmentMetadataValue {
  assignmentEpoch: number;
  assignmentTimestamp: bigint;
}

export interface ConsumerGroupTargetAssignmentMemberKey {
  groupId: string;
  memberId: string;
}

export interface TopicPartition {
  topicId: Uuid;
  partitions: number[];
}

export interface ConsumerGroupTargetAssignmentMemberValue {
  topicPartitions: TopicPartition[];
}

export interface ConsumerGroupCurrentMemberAssignmentKey {
  groupId: string;
  memberId: string;
}

export interface TopicPartitions {
  topicId: Uuid;
  partitions: number[];
  assignmentEpochs: number[] | null;
}

export interface ConsumerGroupCurrentMemberAssignmentValue {
  memberEpoch: number;
  previousMemberEpoch: number;
  state: number;
  assignedPartitions: TopicPartitions[];
  partitionsPendingRevocation: TopicPartitions[];
}

export interface ConsumerGroupRegularExpressionKey {
  groupId: string;
  regularExpression: string;
}

export interface ConsumerGroupRegularExpressionValue {
  topics: string[];
  version: bigint;
  timestamp: bigint;
}

export const ConsumerGroupMetadataKey: StoredSchema<ConsumerGroupMetadataKey> = {
  name: 'ConsumerGroupMetadataKey',
  type: 3,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['groupId', 'string', '0']],
};

export const ConsumerGroupMetadataValue: StoredSchema<ConsumerGroupMetadataValue> = {
  name: 'ConsumerGroupMetadataValue',
  type: 3,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['epoch', 'int32', '0+'],
    ['metadataHash', 'int64', '0+', { tag: 0 }],
  ],
};

export const ConsumerGroupPartitionMetadataKey: StoredSchema<ConsumerGroupPartitionMetadataKey> = {
  name: 'ConsumerGroupPartitionMetadataKey',
  type: 4,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['groupId', 'string', '0']],
};

export const ConsumerGroupPartitionMetadataValue: StoredSchema<ConsumerGroupPartitionMetadataValue> = {
  name: 'ConsumerGroupPartitionMetadataValue',
  type: 4,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    [
      'topics',
      {
        array: {
          struct: [
            ['topicId', 'uuid', '0+'],
            ['topicName', 'string', '0+'],
            ['numPartitions', 'int32', '0+'],
            [
              'partitionMetadata',
              {
                array: {
                  struct: [
                    ['partition', 'int32', '0+'],
                    ['racks', { array: 'string' }, '0+'],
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

export const ConsumerGroupMemberMetadataKey: StoredSchema<ConsumerGroupMemberMetadataKey> = {
  name: 'ConsumerGroupMemberMetadataKey',
  type: 5,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const ConsumerGroupMemberMetadataValue: StoredSchema<ConsumerGroupMemberMetadataValue> = {
  name: 'ConsumerGroupMemberMetadataValue',
  type: 5,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['instanceId', 'string', '0+', { nullable: '0+' }],
    ['rackId', 'string', '0+', { nullable: '0+' }],
    ['clientId', 'string', '0+'],
    ['clientHost', 'string', '0+'],
    ['subscribedTopicNames', { array: 'string' }, '0+'],
    ['subscribedTopicRegex', 'string', '0+', { nullable: '0+' }],
    ['rebalanceTimeoutMs', 'int32', '0+', { default: -1 }],
    ['serverAssignor', 'string', '0+', { nullable: '0+' }],
    [
      'classicMemberMetadata',
      {
        struct: [
          ['sessionTimeoutMs', 'int32', '0+'],
          [
            'supportedProtocols',
            {
              array: {
                struct: [
                  ['name', 'string', '0+'],
                  ['metadata', 'bytes', '0+'],
                ],
              },
            },
            '0+',
          ],
        ],
      },
      '0+',
      { nullable: '0+', tag: 0 },
    ],
  ],
};

export const ConsumerGroupTargetAssignmentMetadataKey: StoredSchema<ConsumerGroupTargetAssignmentMetadataKey> =
  {
    name: 'ConsumerGroupTargetAssignmentMetadataKey',
    type: 6,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: Infinity,
    fields: [['groupId', 'string', '0']],
  };

export const ConsumerGroupTargetAssignmentMetadataValue: StoredSchema<ConsumerGroupTargetAssignmentMetadataValue> =
  {
    name: 'ConsumerGroupTargetAssignmentMetadataValue',
    type: 6,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['assignmentEpoch', 'int32', '0+'],
      ['assignmentTimestamp', 'int64', '0+', { tag: 0 }],
    ],
  };

export const ConsumerGroupTargetAssignmentMemberKey: StoredSchema<ConsumerGroupTargetAssignmentMemberKey> = {
  name: 'ConsumerGroupTargetAssignmentMemberKey',
  type: 7,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const ConsumerGroupTargetAssignmentMemberValue: StoredSchema<ConsumerGroupTargetAssignmentMemberValue> =
  {
    name: 'ConsumerGroupTargetAssignmentMemberValue',
    type: 7,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      [
        'topicPartitions',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  };

export const ConsumerGroupCurrentMemberAssignmentKey: StoredSchema<ConsumerGroupCurrentMemberAssignmentKey> =
  {
    name: 'ConsumerGroupCurrentMemberAssignmentKey',
    type: 8,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: Infinity,
    fields: [
      ['groupId', 'string', '0'],
      ['memberId', 'string', '0'],
    ],
  };

export const ConsumerGroupCurrentMemberAssignmentValue: StoredSchema<ConsumerGroupCurrentMemberAssignmentValue> =
  {
    name: 'ConsumerGroupCurrentMemberAssignmentValue',
    type: 8,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['memberEpoch', 'int32', '0+'],
      ['previousMemberEpoch', 'int32', '0+'],
      ['state', 'int8', '0+'],
      [
        'assignedPartitions',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
            ],
          },
        },
        '0+',
      ],
      [
        'partitionsPendingRevocation',
        {
          array: {
            struct: [
              ['topicId', 'uuid', '0+'],
              ['partitions', { array: 'int32' }, '0+'],
              ['assignmentEpochs', { array: 'int32' }, '0+', { nullable: '0+', tag: 0 }],
            ],
          },
        },
        '0+',
      ],
    ],
  };

export const ConsumerGroupRegularExpressionKey: StoredSchema<ConsumerGroupRegularExpressionKey> = {
  name: 'ConsumerGroupRegularExpressionKey',
  type: 16,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['regularExpression', 'string', '0'],
  ],
};

export const ConsumerGroupRegularExpressionValue: StoredSchema<ConsumerGroupRegularExpressionValue> = {
  name: 'ConsumerGroupRegularExpressionValue',
  type: 16,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['topics', { array: 'string' }, '0+'],
    ['version', 'int64', '0+'],
    ['timestamp', 'int64', '0+'],
  ],
};
