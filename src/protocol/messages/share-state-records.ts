// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface ShareSnapshotKey {
  groupId: string;
  topicId: Uuid;
  partition: number;
}

export interface StateBatch {
  firstOffset: bigint;
  lastOffset: bigint;
  deliveryState: number;
  deliveryCount: number;
}

export interface ShareSnapshotValue {
  snapshotEpoch: number;
  stateEpoch: number;
  leaderEpoch: number;
  startOffset: bigint;
  deliveryCompleteCount: number;
  createTimestamp: bigint;
  writeTimestamp: bigint;
  stateBatches: StateBatch[];
}

export interface ShareUpdateKey {
  groupId: string;
  topicId: Uuid;
  partition: number;
}

export interface ShareUpdateValue {
  snapshotEpoch: number;
  leaderEpoch: number;
  startOffset: bigint;
  deliveryCompleteCount: number;
  stateBatches: StateBatch[];
}

export const ShareSnapshotKey: StoredSchema<ShareSnapshotKey> = {
  name: 'ShareSnapshotKey',
  type: 0,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['topicId', 'uuid', '0'],
    ['partition', 'int32', '0'],
  ],
};

export const ShareSnapshotValue: StoredSchema<ShareSnapshotValue> = {
  name: 'ShareSnapshotValue',
  type: 0,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['snapshotEpoch', 'int32', '0+'],
    ['stateEpoch', 'int32', '0+'],
    ['leaderEpoch', 'int32', '0+'],
    ['startOffset', 'int64', '0+'],
    ['deliveryCompleteCount', 'int32', '0+', { tag: 0, default: -1 }],
    ['createTimestamp', 'int64', '0+'],
    ['writeTimestamp', 'int64', '0+'],
    [
      'stateBatches',
      {
        array: {
          struct: [
            ['firstOffset', 'int64', '0+'],
            ['lastOffset', 'int64', '0+'],
            ['deliveryState', 'int8', '0+'],
            ['deliveryCount', 'int16', '0+'],
          ],
        },
      },
      '0+',
    ],
  ],
};

export const ShareUpdateKey: StoredSchema<ShareUpdateKey> = {
  name: 'ShareUpdateKey',
  type: 1,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: Infinity,
  fields: [
    ['groupId', 'string', '0'],
    ['topicId', 'uuid', '0'],
    ['partition', 'int32', '0'],
  ],
};

export const ShareUpdateValue: StoredSchema<ShareUpdateValue> = {
  name: 'ShareUpdateValue',
  type: 1,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['snapshotEpoch', 'int32', '0+'],
    ['leaderEpoch', 'int32', '0+'],
    ['startOffset', 'int64', '0+'],
    ['deliveryCompleteCount', 'int32', '0+', { tag: 0, default: -1 }],
    [
      'stateBatches',
      {
        array: {
          struct: [
            ['firstOffset', 'int64', '0+'],
            ['lastOffset', 'int64', '0+'],
            ['deliveryState', 'int8', '0+'],
            ['deliveryCount', 'int16', '0+'],
          ],
        },
      },
      '0+',
    ],
  ],
};
