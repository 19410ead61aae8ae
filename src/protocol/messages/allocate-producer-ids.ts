// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface AllocateProducerIdsRequest {
  brokerId: number;
  brokerEpoch: bigint;
}

export interface AllocateProducerIdsResponse {
  throttleTimeMs: number;
  errorCode: number;
  producerIdStart: bigint;
  producerIdLen: number;
}

export const AllocateProducerIds: Api<AllocateProducerIdsRequest, AllocateProducerIdsResponse> = {
  name: 'AllocateProducerIds',
  key: 67,
  request: {
    name: 'AllocateProducerIdsRequest',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['brokerId', 'int32', '0+'],
      ['brokerEpoch', 'int64', '0+', { default: -1n }],
    ],
  },
  response: {
    name: 'AllocateProducerIdsResponse',
    minVersion: 0,
    maxVersion: 0,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['producerIdStart', 'int64', '0+'],
      ['producerIdLen', 'int32', '0+'],
    ],
  },
};
