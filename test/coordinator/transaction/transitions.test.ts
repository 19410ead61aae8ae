import { expect, test } from 'vitest';
import { partitionsOf } from '../../../src/coordinator/transaction/transaction.ts';
import {
  addPartitions,
  completed,
  end,
  initProducer,
} from '../../../src/coordinator/transaction/transitions.ts';
import { errorNameOf } from '../../../src/protocol/errors.ts';

const NOW = { nowMs: 0, clusterVersion: 2, newProducerId: 8n };
const ORDERS = partitionsOf([['orders', [0]]]);

test.each([
  ['epoch', 3],
  ['id', 32766],
])('a producer that uses its next %s before the markers are written is told to wait', (_, producerEpoch) => {
  const empty = {
    ...initProducer(1000, undefined)(undefined, { ...NOW, newProducerId: 7n }).next,
    producerEpoch,
  };
  const ongoing = addPartitions(empty, ORDERS, 2)(empty, NOW).next;
  const { next: prepared, producer } = end(ongoing, true, 2)(ongoing, NOW);

  for (const request of [end(producer, false, 2), addPartitions(producer, ORDERS, 2)]) {
    expect(errorNameOf(request(prepared, NOW).errorCode)).toBe('CONCURRENT_TRANSACTIONS');
    expect(errorNameOf(request(completed(prepared, 0), NOW).errorCode)).toBe('NONE');
  }
});
