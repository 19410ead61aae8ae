// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface AddOffsetsToTxnRequest {
  transactionalId: string;
  producerId: bigint;
  producerEpoch: number;
  groupId: string;
}

export interface AddOffsetsToTxnResponse {
  throttleTimeMs: number;
  errorCode: number;
}

export const AddOffsetsToTxn: Api<AddOffsetsToTxnRequest, AddOffsetsToTxnResponse> = {
  name: 'AddOffsetsToTxn',
  key: 25,
  request: {
    name: 'AddOffsetsToTxnRequest',
    minVersion: 0,
    maxVersion: 4,
    flexibleFrom: 3,
    fields: [
      ['transactionalId', 'string', '0+'],
      ['producerId', 'int64', '0+'],
      ['producerEpoch', 'int16', '0+'],
      ['groupId', 'string', '0+'],
    ],
  },
  response: {
    name: 'AddOffsetsToTxnResponse',
    minVersion: 0,
    maxVersion: 4,
    flexibleFrom: 3,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
    ],
  },
};
