// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Schema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface Voter {
  voterId: number;
  voterDirectoryId: Uuid;
}

export interface LeaderChangeMessage {
  version: number;
  leaderId: number;
  voters: Voter[];
  grantingVoters: Voter[];
}

export interface SnapshotHeaderRecord {
  version: number;
  lastContainedLogTimestamp: bigint;
}

export interface SnapshotFooterRecord {
  version: number;
}

export const LeaderChangeMessage: Schema<LeaderChangeMessage> = {
  name: 'LeaderChangeMessage',
  minVersion: 0,
  maxVersion: 1,
  flexibleFrom: 0,
  fields: [
    ['version', 'int16', '0+'],
    ['leaderId', 'int32', '0+'],
    [
      'voters',
      {
        array: {
          struct: [
            ['voterId', 'int32', '0+'],
            ['voterDirectoryId', 'uuid', '1+'],
          ],
        },
      },
      '0+',
    ],
    [
      'grantingVoters',
      {
        array: {
          struct: [
            ['voterId', 'int32', '0+'],
            ['voterDirectoryId', 'uuid', '1+'],
          ],
        },
      },
      '0+',
    ],
  ],
};

export const SnapshotHeaderRecord: Schema<SnapshotHeaderRecord> = {
  name: 'SnapshotHeaderRecord',
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['version', 'int16', '0+'],
    ['lastContainedLogTimestamp', 'int64', '0+'],
  ],
};

export const SnapshotFooterRecord: Schema<SnapshotFooterRecord> = {
  name: 'SnapshotFooterRecord',
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['version', 'int16', '0+']],
};
