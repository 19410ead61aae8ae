// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface InitProducerIdRequest {
  transactionalId: string | null;
  transactionTimeoutMs: number;
  producerId: bigint;
  producerEpoch: number;
  enable2Pc: boolean;
  keepPreparedTxn: boolean;
}

export interface InitProducerIdResponse {
  throttleTimeMs: number;
  errorCode: number;
  producerId: bigint;
  producerEpoch: number;
  ongoingTxnProducerId: bigint;
  ongoingTxnProducerEpoch: number;
}

export const InitProducerId: Api<InitProducerIdRequest, InitProducerIdResponse> = {
  name: 'InitProducerId',
  key: 22,
  request: {
    name: 'InitProducerIdRequest',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 2,
    fields: [
      ['transactionalId', 'string', '0+', { nullable: '0+' }],
      ['transactionTimeoutMs', 'int32', '0+'],
      ['producerId', 'int64', '3+', { default: -1n }],
      ['producerEpoch', 'int16', '3+', { default: -1 }],
      ['enable2Pc', 'bool', '6+'],
      ['keepPreparedTxn', 'bool', '6+'],
    ],
  },
  response: {
    name: 'InitProducerIdResponse',
    minVersion: 0,
    maxVersion: 5,
    flexibleFrom: 2,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['producerId', 'int64', '0+', { default: -1n }],
      ['producerEpoch', 'int16', '0+'],
      ['ongoingTxnProducerId', 'int64', '6+', { default: -1n }],
      ['ongoingTxnProducerEpoch', 'int16', '6+', { default: -1 }],
    ],
  },
};
