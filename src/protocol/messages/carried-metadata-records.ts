// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface AccessControlEntryRecord {
  id: Uuid;
  resourceType: number;
  resourceName: string;
  patternType: number;
  principal: string;
  host: string;
  operation: number;
  permissionType: number;
}

export interface RemoveAccessControlEntryRecord {
  id: Uuid;
}

export interface EntityData {
  entityType: string;
  entityName: string | null;
}

export interface ClientQuotaRecord {
  entity: EntityData[];
  key: string;
  value: number;
  remove: boolean;
}

export interface DelegationTokenRecord {
  owner: string;
  requester: string;
  renewers: string[];
  issueTimestamp: bigint;
  maxTimestamp: bigint;
  expirationTimestamp: bigint;
  tokenId: string;
}

export interface RemoveDelegationTokenRecord {
  tokenId: string;
}

export interface UserScramCredentialRecord {
  name: string;
  mechanism: number;
  salt: Buffer;
  storedKey: Buffer;
  serverKey: Buffer;
  iterations: number;
}

export interface RemoveUserScramCredentialRecord {
  name: string;
  mechanism: number;
}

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

export const AccessControlEntryRecord: StoredSchema<AccessControlEntryRecord> = {
  name: 'AccessControlEntryRecord',
  type: 18,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['id', 'uuid', '0+'],
    ['resourceType', 'int8', '0+'],
    ['resourceName', 'string', '0+'],
    ['patternType', 'int8', '0+'],
    ['principal', 'string', '0+'],
    ['host', 'string', '0+'],
    ['operation', 'int8', '0+'],
    ['permissionType', 'int8', '0+'],
  ],
};

export const RemoveAccessControlEntryRecord: StoredSchema<RemoveAccessControlEntryRecord> = {
  name: 'RemoveAccessControlEntryRecord',
  type: 19,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['id', 'uuid', '0+']],
};

export const ClientQuotaRecord: StoredSchema<ClientQuotaRecord> = {
  name: 'ClientQuotaRecord',
  type: 14,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    [
      'entity',
      {
        array: {
          struct: [
            ['entityType', 'string', '0+'],
            ['entityName', 'string', '0+', { nullable: '0+' }],
          ],
        },
      },
      '0+',
    ],
    ['key', 'string', '0+'],
    ['value', 'float64', '0+'],
    ['remove', 'bool', '0+'],
  ],
};

export const DelegationTokenRecord: StoredSchema<DelegationTokenRecord> = {
  name: 'DelegationTokenRecord',
  type: 10,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['owner', 'string', '0+'],
    ['requester', 'string', '0+'],
    ['renewers', { array: 'string' }, '0+'],
    ['issueTimestamp', 'int64', '0+'],
    ['maxTimestamp', 'int64', '0+'],
    ['expirationTimestamp', 'int64', '0+'],
    ['tokenId', 'string', '0+'],
  ],
};

export const RemoveDelegationTokenRecord: StoredSchema<RemoveDelegationTokenRecord> = {
  name: 'RemoveDelegationTokenRecord',
  type: 26,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['tokenId', 'string', '0+']],
};

export const UserScramCredentialRecord: StoredSchema<UserScramCredentialRecord> = {
  name: 'UserScramCredentialRecord',
  type: 11,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['name', 'string', '0+'],
    ['mechanism', 'int8', '0+'],
    ['salt', 'bytes', '0+'],
    ['storedKey', 'bytes', '0+'],
    ['serverKey', 'bytes', '0+'],
    ['iterations', 'int32', '0+'],
  ],
};

export const RemoveUserScramCredentialRecord: StoredSchema<RemoveUserScramCredentialRecord> = {
  name: 'RemoveUserScramCredentialRecord',
  type: 22,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['name', 'string', '0+'],
    ['mechanism', 'int8', '0+'],
  ],
};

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
