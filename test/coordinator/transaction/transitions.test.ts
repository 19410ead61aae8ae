import { expect, test } from 'vitest';
import { groupPartitionsByTopic } from '../../../src/coordinator/transaction/metadata.ts';
import {
  addPartitionsTransition,
  completeTransaction,
  endTxnTransition,
  initProducerIdTransition,
} from '../../../src/coordinator/transaction/transitions.ts';
import { errorNameOf } from '../../../src/protocol/errors.ts';

const NOW = { nowMs: 0, clusterVersion: 2, newProducerId: 8n };
const ORDERS = groupPartitionsByTopic([['orders', [0]]]);

test.each([
  ['epoch', 3],
  ['id', 32766],
])('a producer that uses its next %s before the markers are written is told to wait', (_, producerEpoch) => {
  const empty = {
    ...initProducerIdTransition(1000, undefined)(undefined, { ...NOW, newProducerId: 7n }).next,
    producerEpoch,
  };
  const ongoing = addPartitionsTransition(empty, ORDERS, 2)(empty, NOW).next;
  const { next: prepared, producer } = endTxnTransition(ongoing, true, 2)(ongoing, NOW);

  for (const request of [
    endTxnTransition(producer, false, 2),
    addPartitionsTransition(producer, ORDERS, 2),
  ]) {
    expect(errorNameOf(request(prepared, NOW).errorCode)).toBe('CONCURRENT_TRANSACTIONS');
    expect(errorNameOf(request(completeTransaction(prepared, 0), NOW).errorCode)).toBe('NONE');
  }
});
