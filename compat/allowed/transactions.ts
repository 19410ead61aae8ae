import type { FindCoordinatorRequest } from '../../src/protocol/messages/find-coordinator.ts';
import type { InitProducerIdRequest } from '../../src/protocol/messages/init-producer-id.ts';
import type { AllowedDifference } from '../harness/compare.ts';
import { isOneOf } from './pairs.ts';

const TRANSACTION_KEY_TYPE = 1;

export const TRANSACTIONS: readonly AllowedDifference[] = [
  {
    api: 'FindCoordinator',
    paths: ['errorCode', 'errorMessage', 'nodeId', 'host', 'port'],
    when: (difference) =>
      (difference.request as FindCoordinatorRequest).keyType === TRANSACTION_KEY_TYPE &&
      isOneOf(difference, [0, 42], [null, '<text>'], ['<node>', -1], ['<host>', ''], ['<port>', -1]),
    reason: 'Ottla has no transactions, and says so with a code that clients do not retry.',
  },
  {
    api: 'InitProducerId',
    paths: ['errorCode', 'producerId', 'producerEpoch'],
    when: (difference) =>
      Boolean((difference.request as InitProducerIdRequest).transactionalId) &&
      isOneOf(difference, [0, 42], ['<producer on main>', -1n], [0, -1]),
    reason: 'Ottla has no transactions, and says so with a code that clients do not retry.',
  },
];
