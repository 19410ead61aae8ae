// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface EndTxnRequest {
  transactionalId: string;
  producerId: bigint;
  producerEpoch: number;
  committed: boolean;
}

export interface EndTxnResponse {
  throttleTimeMs: number;
  errorCode: number;
  producerId: bigint;
  producerEpoch: number;
}

export const EndTxn: Api<EndTxnRequest, EndTxnResponse> = {
  name: 'EndTxn',
  key: 26,
  request: {
    name: 'EndTxnRequest',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      ['transactionalId', 'string', '0+'],
      ['producerId', 'int64', '0+'],
      ['producerEpoch', 'int16', '0+'],
      ['committed', 'bool', '0+'],
    ],
  },
  response: {
    name: 'EndTxnResponse',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 3,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['producerId', 'int64', '5+', { default: -1n }],
      ['producerEpoch', 'int16', '5+', { default: -1 }],
    ],
  },
};
