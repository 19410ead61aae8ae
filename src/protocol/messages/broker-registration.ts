// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';
import type { Uuid } from '../uuid.ts';

export interface Listener {
  name: string;
  host: string;
  port: number;
  securityProtocol: number;
}

export interface Feature {
  name: string;
  minSupportedVersion: number;
  maxSupportedVersion: number;
}

export interface BrokerRegistrationRequest {
  brokerId: number;
  clusterId: string;
  incarnationId: Uuid;
  listeners: Listener[];
  features: Feature[];
  rack: string | null;
  isMigratingZkBroker: boolean;
  logDirs: Uuid[];
  previousBrokerEpoch: bigint;
}

export interface BrokerRegistrationResponse {
  throttleTimeMs: number;
  errorCode: number;
  brokerEpoch: bigint;
}

export const BrokerRegistration: Api<BrokerRegistrationRequest, BrokerRegistrationResponse> = {
  name: 'BrokerRegistration',
  key: 62,
  request: {
    name: 'BrokerRegistrationRequest',
    minVersion: 0,
    maxVersion: 4,
    flexibleFrom: 0,
    fields: [
      ['brokerId', 'int32', '0+'],
      ['clusterId', 'string', '0+'],
      ['incarnationId', 'uuid', '0+'],
      [
        'listeners',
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
      ['isMigratingZkBroker', 'bool', '1+'],
      ['logDirs', { array: 'uuid' }, '2+'],
      ['previousBrokerEpoch', 'int64', '3+', { default: -1n }],
    ],
  },
  response: {
    name: 'BrokerRegistrationResponse',
    minVersion: 0,
    maxVersion: 4,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['brokerEpoch', 'int64', '0+', { default: -1n }],
    ],
  },
};
