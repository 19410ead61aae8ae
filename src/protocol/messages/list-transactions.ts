// Written by `npm run schemas` from the schemas of Kafka 4.4.0. Do not edit.
import type { Api } from '../codec/schema.ts';

export interface ListTransactionsRequest {
  stateFilters: string[];
  producerIdFilters: bigint[];
  durationFilter: bigint;
  transactionalIdPattern: string | null;
}

export interface TransactionState {
  transactionalId: string;
  producerId: bigint;
  transactionState: string;
}

export interface ListTransactionsResponse {
  throttleTimeMs: number;
  errorCode: number;
  unknownStateFilters: string[];
  transactionStates: TransactionState[];
}

export const ListTransactions: Api<ListTransactionsRequest, ListTransactionsResponse> = {
  name: 'ListTransactions',
  key: 66,
  request: {
    name: 'ListTransactionsRequest',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['stateFilters', { array: 'string' }, '0+'],
      ['producerIdFilters', { array: 'int64' }, '0+'],
      ['durationFilter', 'int64', '1+', { default: -1n }],
      ['transactionalIdPattern', 'string', '2+', { nullable: '2+', default: null }],
    ],
  },
  response: {
    name: 'ListTransactionsResponse',
    minVersion: 0,
    maxVersion: 2,
    flexibleFrom: 0,
    fields: [
      ['throttleTimeMs', 'int32', '0+'],
      ['errorCode', 'int16', '0+'],
      ['unknownStateFilters', { array: 'string' }, '0+'],
      [
        'transactionStates',
        {
          array: {
            struct: [
              ['transactionalId', 'string', '0+'],
              ['producerId', 'int64', '0+'],
              ['transactionState', 'string', '0+'],
            ],
          },
        },
        '0+',
      ],
    ],
  },
};
