// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { StoredSchema } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface BrokerEndpoint {
  name: string;
  host: string;
  port: number;
  securityProtocol: number;
}

export interface BrokerFeature {
  name: string;
  minSupportedVersion: number;
  maxSupportedVersion: number;
}

export interface RegisterBrokerRecord {
  brokerId: number;
  isMigratingZkBroker: boolean;
  incarnationId: Uuid;
  brokerEpoch: bigint;
  endPoints: BrokerEndpoint[];
  features: BrokerFeature[];
  rack: string | null;
  fenced: boolean;
  inControlledShutdown: boolean;
  logDirs: Uuid[];
  cordonedLogDirs: Uuid[] | null;
}

export interface UnregisterBrokerRecord {
  brokerId: number;
  brokerEpoch: bigint;
}

export interface BrokerRegistrationChangeRecord {
  brokerId: number;
  brokerEpoch: bigint;
  fenced: number;
  inControlledShutdown: number;
  logDirs: Uuid[];
  cordonedLogDirs: Uuid[] | null;
}

export interface FenceBrokerRecord {
  id: number;
  epoch: bigint;
}

export interface UnfenceBrokerRecord {
  id: number;
  epoch: bigint;
}

export interface TopicRecord {
  name: string;
  topicId: Uuid;
}

export interface PartitionRecord {
  partitionId: number;
  topicId: Uuid;
  replicas: number[];
  isr: number[];
  removingReplicas: number[];
  addingReplicas: number[];
  leader: number;
  leaderRecoveryState: number;
  leaderEpoch: number;
  partitionEpoch: number;
  directories: Uuid[];
  eligibleLeaderReplicas: number[] | null;
  lastKnownElr: number[] | null;
}

export interface PartitionChangeRecord {
  partitionId: number;
  topicId: Uuid;
  isr: number[] | null;
  leader: number;
  replicas: number[] | null;
  removingReplicas: number[] | null;
  addingReplicas: number[] | null;
  leaderRecoveryState: number;
  directories: Uuid[] | null;
  eligibleLeaderReplicas: number[] | null;
  lastKnownElr: number[] | null;
}

export interface RemoveTopicRecord {
  topicId: Uuid;
}

export interface ConfigRecord {
  resourceType: number;
  resourceName: string;
  name: string;
  value: string | null;
}

export interface FeatureLevelRecord {
  name: string;
  featureLevel: number;
}

export interface ProducerIdsRecord {
  brokerId: number;
  brokerEpoch: bigint;
  nextProducerId: bigint;
}

export interface BeginTransactionRecord {
  name: string | null;
}

export interface EndTransactionRecord {}

export interface AbortTransactionRecord {
  reason: string | null;
}

export interface ClearElrRecord {
  topicName: string;
}

export interface NoOpRecord {}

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

export const RegisterBrokerRecord: StoredSchema<RegisterBrokerRecord> = {
  name: 'RegisterBrokerRecord',
  type: 0,
  minVersion: 0,
  maxVersion: 4,
  flexibleFrom: 0,
  fields: [
    ['brokerId', 'int32', '0+'],
    ['isMigratingZkBroker', 'bool', '2+'],
    ['incarnationId', 'uuid', '0+'],
    ['brokerEpoch', 'int64', '0+'],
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
    ['rack', 'string', '0+', { nullable: '0+' }],
    ['fenced', 'bool', '0+', { default: true }],
    ['inControlledShutdown', 'bool', '1+'],
    ['logDirs', { array: 'uuid' }, '3+', { tag: 0 }],
    ['cordonedLogDirs', { array: 'uuid' }, '4+', { nullable: '4+', tag: 1, default: null }],
  ],
};

export const UnregisterBrokerRecord: StoredSchema<UnregisterBrokerRecord> = {
  name: 'UnregisterBrokerRecord',
  type: 1,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['brokerId', 'int32', '0+'],
    ['brokerEpoch', 'int64', '0+'],
  ],
};

export const BrokerRegistrationChangeRecord: StoredSchema<BrokerRegistrationChangeRecord> = {
  name: 'BrokerRegistrationChangeRecord',
  type: 17,
  minVersion: 0,
  maxVersion: 3,
  flexibleFrom: 0,
  fields: [
    ['brokerId', 'int32', '0+'],
    ['brokerEpoch', 'int64', '0+'],
    ['fenced', 'int8', '0+', { tag: 0 }],
    ['inControlledShutdown', 'int8', '1+', { tag: 1 }],
    ['logDirs', { array: 'uuid' }, '2+', { tag: 2 }],
    ['cordonedLogDirs', { array: 'uuid' }, '3+', { nullable: '3+', tag: 3, default: null }],
  ],
};

export const FenceBrokerRecord: StoredSchema<FenceBrokerRecord> = {
  name: 'FenceBrokerRecord',
  type: 7,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['id', 'int32', '0+'],
    ['epoch', 'int64', '0+'],
  ],
};

export const UnfenceBrokerRecord: StoredSchema<UnfenceBrokerRecord> = {
  name: 'UnfenceBrokerRecord',
  type: 8,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['id', 'int32', '0+'],
    ['epoch', 'int64', '0+'],
  ],
};

export const TopicRecord: StoredSchema<TopicRecord> = {
  name: 'TopicRecord',
  type: 2,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['name', 'string', '0+'],
    ['topicId', 'uuid', '0+'],
  ],
};

export const PartitionRecord: StoredSchema<PartitionRecord> = {
  name: 'PartitionRecord',
  type: 3,
  minVersion: 0,
  maxVersion: 2,
  flexibleFrom: 0,
  fields: [
    ['partitionId', 'int32', '0+', { default: -1 }],
    ['topicId', 'uuid', '0+'],
    ['replicas', { array: 'int32' }, '0+'],
    ['isr', { array: 'int32' }, '0+'],
    ['removingReplicas', { array: 'int32' }, '0+'],
    ['addingReplicas', { array: 'int32' }, '0+'],
    ['leader', 'int32', '0+', { default: -1 }],
    ['leaderRecoveryState', 'int8', '0+', { tag: 0 }],
    ['leaderEpoch', 'int32', '0+', { default: -1 }],
    ['partitionEpoch', 'int32', '0+', { default: -1 }],
    ['directories', { array: 'uuid' }, '1+'],
    ['eligibleLeaderReplicas', { array: 'int32' }, '2+', { nullable: '2+', tag: 1, default: null }],
    ['lastKnownElr', { array: 'int32' }, '2+', { nullable: '2+', tag: 2, default: null }],
  ],
};

export const PartitionChangeRecord: StoredSchema<PartitionChangeRecord> = {
  name: 'PartitionChangeRecord',
  type: 5,
  minVersion: 0,
  maxVersion: 2,
  flexibleFrom: 0,
  fields: [
    ['partitionId', 'int32', '0+', { default: -1 }],
    ['topicId', 'uuid', '0+'],
    ['isr', { array: 'int32' }, '0+', { nullable: '0+', tag: 0, default: null }],
    ['leader', 'int32', '0+', { tag: 1, default: -2 }],
    ['replicas', { array: 'int32' }, '0+', { nullable: '0+', tag: 2, default: null }],
    ['removingReplicas', { array: 'int32' }, '0+', { nullable: '0+', tag: 3, default: null }],
    ['addingReplicas', { array: 'int32' }, '0+', { nullable: '0+', tag: 4, default: null }],
    ['leaderRecoveryState', 'int8', '0+', { tag: 5, default: -1 }],
    ['directories', { array: 'uuid' }, '1+', { nullable: '1+', tag: 8, default: null }],
    ['eligibleLeaderReplicas', { array: 'int32' }, '2+', { nullable: '2+', tag: 6, default: null }],
    ['lastKnownElr', { array: 'int32' }, '2+', { nullable: '2+', tag: 7, default: null }],
  ],
};

export const RemoveTopicRecord: StoredSchema<RemoveTopicRecord> = {
  name: 'RemoveTopicRecord',
  type: 9,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['topicId', 'uuid', '0+']],
};

export const ConfigRecord: StoredSchema<ConfigRecord> = {
  name: 'ConfigRecord',
  type: 4,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['resourceType', 'int8', '0+'],
    ['resourceName', 'string', '0+'],
    ['name', 'string', '0+'],
    ['value', 'string', '0+', { nullable: '0+' }],
  ],
};

export const FeatureLevelRecord: StoredSchema<FeatureLevelRecord> = {
  name: 'FeatureLevelRecord',
  type: 12,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['name', 'string', '0+'],
    ['featureLevel', 'int16', '0+'],
  ],
};

export const ProducerIdsRecord: StoredSchema<ProducerIdsRecord> = {
  name: 'ProducerIdsRecord',
  type: 15,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [
    ['brokerId', 'int32', '0+'],
    ['brokerEpoch', 'int64', '0+', { default: -1n }],
    ['nextProducerId', 'int64', '0+'],
  ],
};

export const BeginTransactionRecord: StoredSchema<BeginTransactionRecord> = {
  name: 'BeginTransactionRecord',
  type: 23,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['name', 'string', '0+', { nullable: '0+', tag: 0, default: null }]],
};

export const EndTransactionRecord: StoredSchema<EndTransactionRecord> = {
  name: 'EndTransactionRecord',
  type: 24,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [],
};

export const AbortTransactionRecord: StoredSchema<AbortTransactionRecord> = {
  name: 'AbortTransactionRecord',
  type: 25,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['reason', 'string', '0+', { nullable: '0+', tag: 0, default: null }]],
};

export const ClearElrRecord: StoredSchema<ClearElrRecord> = {
  name: 'ClearElrRecord',
  type: 28,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [['topicName', 'string', '0+']],
};

export const NoOpRecord: StoredSchema<NoOpRecord> = {
  name: 'NoOpRecord',
  type: 20,
  minVersion: 0,
  maxVersion: 0,
  flexibleFrom: 0,
  fields: [],
};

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
