// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface BrokerHeartbeatRequest {
  brokerId: number;
  brokerEpoch: bigint;
  currentMetadataOffset: bigint;
  wantFence: boolean;
  wantShutDown: boolean;
  offlineLogDirs: Uuid[];
  cordonedLogDirs: Uuid[] | null;
}

export interface BrokerHeartbeatResponse {
  throttleTimeMs: number;
  errorCode: number;
  isCaughtUp: boolean;
  isFenced: boolean;
  shouldShutDown: boolean;
}

export const BrokerHeartbeat: Api<BrokerHeartbeatRequest, BrokerHeartbeatResponse> = {
  name: 'BrokerHeartbeat',
  key: 63,
  request: {
    name: 'BrokerHeartbeatRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['brokerId', 'int32', '0+'],
      ['brokerEpoch', 'int64', '0+', { default: -1n }],
      ['currentMetadataOffset', 'int64', '0+'],
      ['wantFence', 'bool', '0+'],
      ['wantShutDown', 'bool', '0+'],
      ['offlineLogDirs', { array: 'uuid' }, '1+', { tag: 0 }],
      ['cordonedLogDirs', { array: 'uuid' }, '2+', { nullable: '2+', tag: 1, default: null }],
    ],
  },
  response: {
    name: 'BrokerHeartbeatResponse',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['isCaughtUp', 'bool', '0+'],
      ['isFenced', 'bool', '0+', { default: true }],
      ['shouldShutDown', 'bool', '0+'],
    ],
  },
};
