// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface ControllerEndpoint {
  name: string;
  host: string;
  port: number;
  securityProtocol: number;
}

export interface ControllerFeature {
  name: string;
  minSupportedVersion: number;
  maxSupportedVersion: number;
}

export interface RegisterControllerRecord {
  controllerId: number;
  incarnationId: Uuid;
  zkMigrationReady: boolean;
  endPoints: ControllerEndpoint[];
  features: ControllerFeature[];
}

export interface UnregisterControllerRecord {
  controllerId: number;
}

export interface ZkMigrationStateRecord {
  zkMigrationState: number;
}

export const RegisterControllerRecord: StoredSchema<RegisterControllerRecord> = {
  name: 'RegisterControllerRecord',
  type: 27,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['controllerId', 'int32', '0+'],
    ['incarnationId', 'uuid', '0+'],
    ['zkMigrationReady', 'bool', '0+'],
    [
      'endPoints',
      {
        array: {
          struct: [
            ['name', 'string', '0+'],
            ['host', 'string', '0+'],
            ['port', 'uint16', '0+'],
            ['securityProtocol', 'int16', '0+'],
          ],
        },
      },
      '0+',
    ],
    [
      'features',
      {
        array: {
          struct: [
            ['name', 'string', '0+'],
            ['minSupportedVersion', 'int16', '0+'],
            ['maxSupportedVersion', 'int16', '0+'],
          ],
        },
      },
      '0+',
    ],
  ],
};

export const UnregisterControllerRecord: StoredSchema<UnregisterControllerRecord> = {
  name: 'UnregisterControllerRecord',
  type: 29,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['controllerId', 'int32', '0+']],
};

export const ZkMigrationStateRecord: StoredSchema<ZkMigrationStateRecord> = {
  name: 'ZkMigrationStateRecord',
  type: 21,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['zkMigrationState', 'int8', '0+']],
};
