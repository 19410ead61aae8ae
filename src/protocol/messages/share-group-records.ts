// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface ShareGroupMemberMetadataKey {
  groupId: string;
  memberId: string;
}

export interface ShareGroupMemberMetadataValue {
  rackId: string | null;
  clientId: string;
  clientHost: string;
  subscribedTopicNames: string[];
}

export interface ShareGroupMetadataKey {
  groupId: string;
}

export interface ShareGroupMetadataValue {
  epoch: number;
  metadataHash: bigint;
}

export interface ShareGroupTargetAssignmentMetadataKey {
  groupId: string;
}

export interface ShareGroupTargetAssignmentMetadataValue {
  assignmentEpoch: number;
  assignmentTimestamp: bigint;
}

export interface ShareGroupTargetAssignmentMemberKey {
  groupId: string;
  memberId: string;
}

export interface TopicPartition {
  topicId: Uuid;
  partitions: number[];
}

export interface ShareGroupTargetAssignmentMemberValue {
  topicPartitions: TopicPartition[];
}

export interface ShareGroupCurrentMemberAssignmentKey {
  groupId: string;
  memberId: string;
}

export interface TopicPartitions {
  topicId: Uuid;
  partitions: number[];
}

export interface ShareGroupCurrentMemberAssignmentValue {
  memberEpoch: number;
  previousMemberEpoch: number;
  state: number;
  assignedPartitions: TopicPartitions[];
}

export interface ShareGroupStatePartitionMetadataKey {
  groupId: string;
}

export interface TopicPartitionsInfo {
  topicId: Uuid;
  topicName: string;
  partitions: number[];
}

export interface TopicInfo {
  topicId: Uuid;
  topicName: string;
}

export interface ShareGroupStatePartitionMetadataValue {
  initializingTopics: TopicPartitionsInfo[];
  initializedTopics: TopicPartitionsInfo[];
  deletingTopics: TopicInfo[];
}

export const ShareGroupMemberMetadataKey: StoredSchema<ShareGroupMemberMetadataKey> = {
  name: 'ShareGroupMemberMetadataKey',
  type: 10,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const ShareGroupMemberMetadataValue: StoredSchema<ShareGroupMemberMetadataValue> = {
  name: 'ShareGroupMemberMetadataValue',
  type: 10,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['rackId', 'string', '0+', { nullable: '0+' }],
    ['clientId', 'string', '0+'],
    ['clientHost', 'string', '0+'],
    ['subscribedTopicNames', { array: 'string' }, '0+'],
  ],
};

export const ShareGroupMetadataKey: StoredSchema<ShareGroupMetadataKey> = {
  name: 'ShareGroupMetadataKey',
  type: 11,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['groupId', 'string', '0']],
};

export const ShareGroupMetadataValue: StoredSchema<ShareGroupMetadataValue> = {
  name: 'ShareGroupMetadataValue',
  type: 11,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['epoch', 'int32', '0+'],
    ['metadataHash', 'int64', '0+'],
  ],
};

export const ShareGroupTargetAssignmentMetadataKey: StoredSchema<ShareGroupTargetAssignmentMetadataKey> = {
  name: 'ShareGroupTargetAssignmentMetadataKey',
  type: 12,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['groupId', 'string', '0']],
};

export const ShareGroupTargetAssignmentMetadataValue: StoredSchema<ShareGroupTargetAssignmentMetadataValue> =
  {
    name: 'ShareGroupTargetAssignmentMetadataValue',
    type: 12,
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['assignmentEpoch', 'int32', '0+'],
      ['assignmentTimestamp', 'int64', '0+', { tag: 0 }],
    ],
  };

export const ShareGroupTargetAssignmentMemberKey: StoredSchema<ShareGroupTargetAssignmentMemberKey> = {
  name: 'ShareGroupTargetAssignmentMemberKey',
  type: 13,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const ShareGroupTargetAssignmentMemberValue: StoredSchema<ShareGroupTargetAssignmentMemberValue> = {
  name: 'ShareGroupTargetAssignmentMemberValue',
  type: 13,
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

export const ShareGroupCurrentMemberAssignmentKey: StoredSchema<ShareGroupCurrentMemberAssignmentKey> = {
  name: 'ShareGroupCurrentMemberAssignmentKey',
  type: 14,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['memberId', 'string', '0'],
  ],
};

export const ShareGroupCurrentMemberAssignmentValue: StoredSchema<ShareGroupCurrentMemberAssignmentValue> = {
  name: 'ShareGroupCurrentMemberAssignmentValue',
  type: 14,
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
          ],
        },
      },
      '0+',
    ],
  ],
};

export const ShareGroupStatePartitionMetadataKey: StoredSchema<ShareGroupStatePartitionMetadataKey> = {
  name: 'ShareGroupStatePartitionMetadataKey',
  type: 15,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['groupId', 'string', '0']],
};

export const ShareGroupStatePartitionMetadataValue: StoredSchema<ShareGroupStatePartitionMetadataValue> = {
  name: 'ShareGroupStatePartitionMetadataValue',
  type: 15,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    [
      'initializingTopics',
      {
        array: {
          struct: [
            ['topicId', 'uuid', '0+'],
            ['topicName', 'string', '0+'],
            ['partitions', { array: 'int32' }, '0+'],
          ],
        },
      },
      '0+',
    ],
    [
      'initializedTopics',
      {
        array: {
          struct: [
            ['topicId', 'uuid', '0+'],
            ['topicName', 'string', '0+'],
            ['partitions', { array: 'int32' }, '0+'],
          ],
        },
      },
      '0+',
    ],
    [
      'deletingTopics',
      {
        array: {
          struct: [
            ['topicId', 'uuid', '0+'],
            ['topicName', 'string', '0+'],
          ],
        },
      },
      '0+',
    ],
  ],
};
