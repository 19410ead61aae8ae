// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface LegacyOffsetCommitKey {
  group: string;
  topic: string;
  partition: number;
}

export interface LegacyOffsetCommitValue {
  offset: bigint;
  metadata: string;
  commitTimestamp: bigint;
}

export interface OffsetCommitKey {
  group: string;
  topic: string;
  partition: number;
}

export interface OffsetCommitValue {
  offset: bigint;
  leaderEpoch: number;
  metadata: string;
  commitTimestamp: bigint;
  expireTimestamp: bigint;
  topicId: Uuid;
}

export interface GroupMetadataKey {
  group: string;
}

export interface MemberMetadata {
  memberId: string;
  groupInstanceId: string | null;
  clientId: string;
  clientHost: string;
  rebalanceTimeout: number;
  sessionTimeout: number;
  subscription: Buffer;
  assignment: Buffer;
}

export interface GroupMetadataValue {
  protocolType: string;
  generation: number;
  protocol: string | null;
  leader: string | null;
  currentStateTimestamp: bigint;
  members: MemberMetadata[];
}

export const LegacyOffsetCommitKey: StoredSchema<LegacyOffsetCommitKey> = {
  name: 'LegacyOffsetCommitKey',
  type: 0,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['group', 'string', '0'],
    ['topic', 'string', '0'],
    ['partition', 'int32', '0'],
  ],
};

export const LegacyOffsetCommitValue: StoredSchema<LegacyOffsetCommitValue> = {
  name: 'LegacyOffsetCommitValue',
  type: 0,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['offset', 'int64', '0'],
    ['metadata', 'string', '0'],
    ['commitTimestamp', 'int64', '0'],
  ],
};

export const OffsetCommitKey: StoredSchema<OffsetCommitKey> = {
  name: 'OffsetCommitKey',
  type: 1,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['group', 'string', '0'],
    ['topic', 'string', '0'],
    ['partition', 'int32', '0'],
  ],
};

export const OffsetCommitValue: StoredSchema<OffsetCommitValue> = {
  name: 'OffsetCommitValue',
  type: 1,
  minVersion: 0,
  maxVersion: 4,
  flexibleFrom: 4,
  fields: [
    ['offset', 'int64', '0+'],
    ['leaderEpoch', 'int32', '3+', { default: -1 }],
    ['metadata', 'string', '0+'],
    ['commitTimestamp', 'int64', '0+'],
    ['expireTimestamp', 'int64', '1', { default: -1n }],
    ['topicId', 'uuid', '4+', { tag: 0 }],
  ],
};

export const GroupMetadataKey: StoredSchema<GroupMetadataKey> = {
  name: 'GroupMetadataKey',
  type: 2,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [['group', 'string', '0']],
};

export const GroupMetadataValue: StoredSchema<GroupMetadataValue> = {
  name: 'GroupMetadataValue',
  type: 2,
  minVersion: 0,
  maxVersion: 4,
  flexibleFrom: 4,
  fields: [
    ['protocolType', 'string', '0+'],
    ['generation', 'int32', '0+'],
    ['protocol', 'string', '0+', { nullable: '0+' }],
    ['leader', 'string', '0+', { nullable: '0+' }],
    ['currentStateTimestamp', 'int64', '2+', { default: -1n }],
    [
      'members',
      {
        array: {
          struct: [
            ['memberId', 'string', '0+'],
            ['groupInstanceId', 'string', '3+', { nullable: '3+', default: null }],
            ['clientId', 'string', '0+'],
            ['clientHost', 'string', '0+'],
            ['rebalanceTimeout', 'int32', '1+', { default: -1 }],
            ['sessionTimeout', 'int32', '0+'],
            ['subscription', 'bytes', '0+'],
            ['assignment', 'bytes', '0+'],
          ],
        },
      },
      '0+',
    ],
  ],
};
