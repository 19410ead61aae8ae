// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Schema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface KRaftVersionRecord {
  version: number;
  kRaftVersion: number;
}

export interface Endpoint {
  name: string;
  host: string;
  port: number;
}

export interface KRaftVersionFeature {
  minSupportedVersion: number;
  maxSupportedVersion: number;
}

export interface Voter {
  voterId: number;
  voterDirectoryId: Uuid;
  endpoints: Endpoint[];
  kRaftVersionFeature: KRaftVersionFeature;
}

export interface VotersRecord {
  version: number;
  voters: Voter[];
}

export const KRaftVersionRecord: Schema<KRaftVersionRecord> = {
  name: 'KRaftVersionRecord',
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['version', 'int16', '0+'],
    ['kRaftVersion', 'int16', '0+'],
  ],
};

export const VotersRecord: Schema<VotersRecord> = {
  name: 'VotersRecord',
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['version', 'int16', '0+'],
    [
      'voters',
      {
        array: {
          struct: [
            ['voterId', 'int32', '0+'],
            ['voterDirectoryId', 'uuid', '0+'],
            [
              'endpoints',
              {
                array: {
                  struct: [
                    ['name', 'string', '0+'],
                    ['host', 'string', '0+'],
                    ['port', 'uint16', '0+'],
                  ],
                },
              },
              '0+',
            ],
            [
              'kRaftVersionFeature',
              {
                struct: [
                  ['minSupportedVersion', 'int16', '0+'],
                  ['maxSupportedVersion', 'int16', '0+'],
                ],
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
