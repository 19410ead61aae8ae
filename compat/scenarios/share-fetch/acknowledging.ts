import { assert } from '../../harness/assert.ts';
import { pinCases } from '../support/requests.ts';
import {
  ACCEPT,
  type Ack,
  ack,
  Consumer,
  createQueue,
  errorIn,
  GAP,
  onOneNode,
  REJECT,
  RELEASE,
  RENEW,
} from './queue.ts';

const NO_FETCHING = { maxWaitMs: 0, minBytes: 0, maxBytes: 0, maxRecords: 0 };

export default [
  onOneNode('only a released record comes back', async (t) => {
    const a = new Consumer(t, await createQueue(t, { batches: [6] }));
    await a.take();
    await a.settle(ack(0, 3, RELEASE, ACCEPT, REJECT, GAP), ack(4, 5, RELEASE));
    assert.deepEqual(await a.take(), ['0-0#2', '4-5#2']);
  }),

  onOneNode('a wrong acknowledgement changes nothing, not even in the batches before it', async (t) => {
    const queue = await createQueue(t, { batches: [6, 2, 2] });
    const [a, b] = [new Consumer(t, queue), new Consumer(t, queue, 'b')];
    assert.deepEqual(
      [await a.take({ maxRecords: 1 }), await b.take({ maxRecords: 1 })],
      [['0-5#1'], ['6-7#1']],
    );
    await a.settle(ack(4, 4, ACCEPT), ack(5, 5, RELEASE));
    const good = ack(0, 1, ACCEPT);
    await pinCases<Ack[], string>(
      {
        backwards: [[good, ack(3, 2, ACCEPT)], 'INVALID_REQUEST'],
        'out of order': [[ack(2, 3, ACCEPT), good], 'INVALID_REQUEST'],
        overlapping: [[ack(0, 2, ACCEPT), ack(1, 3, ACCEPT)], 'INVALID_REQUEST'],
        'overlapping by one': [[good, ack(1, 3, ACCEPT)], 'INVALID_RECORD_STATE'],
        'no type': [[good, ack(2, 3)], 'INVALID_REQUEST'],
        'too many types': [[good, ack(2, 3, ACCEPT, ACCEPT, ACCEPT)], 'INVALID_REQUEST'],
        'an unknown type': [[good, ack(2, 3, 5)], 'INVALID_REQUEST'],
        'a negative type': [[good, ack(2, 3, ACCEPT, -1)], 'INVALID_REQUEST'],
        'a negative offset': [[ack(-2, 1, ACCEPT)], 'INVALID_REQUEST'],
        accepted: [[good, ack(4, 4, ACCEPT)], 'INVALID_RECORD_STATE'],
        released: [[good, ack(5, 5, ACCEPT)], 'INVALID_RECORD_STATE'],
        "another member's": [[good, ack(6, 7, ACCEPT)], 'INVALID_RECORD_STATE'],
        'never acquired': [[good, ack(8, 9, ACCEPT)], 'INVALID_REQUEST'],
        'far past the end': [[{ ...good, lastOffset: 2n ** 63n - 1n }], 'INVALID_REQUEST'],
      },
      (batches) => a.acknowledge(...batches),
    );
    await a.settle(ack(0, 3, RELEASE));
    assert.deepEqual(await a.take({ maxRecords: 1 }), ['0-3#2', '5-5#2']);
  }),

  onOneNode('offsets below the start offset may be acknowledged again', async (t) => {
    const a = new Consumer(t, await createQueue(t, { batches: [2, 2] }));
    await a.take({ maxRecords: 1 });
    await a.settle(ack(0, 1, ACCEPT));
    await a.settle(ack(0, 1, RELEASE));
    assert.equal(await a.acknowledge(ack(2, 2, ACCEPT)), 'INVALID_RECORD_STATE');
    assert.deepEqual(await a.take(), ['2-3#1']);
    await a.settle(ack(0, 3, RELEASE, RELEASE, ACCEPT, RELEASE));
    assert.deepEqual(await a.take(), ['3-3#2']);
    assert.deepEqual((await a.send({ topics: a.topics() })).responses, []);
  }),

  onOneNode('a renewal keeps the lock, and needs a request that says so and fetches nothing', async (t) => {
    const queue = await createQueue(t, { batches: [3] });
    const a = new Consumer(t, queue);
    await a.take();
    await a.settle(ack(0, 2, RENEW, ACCEPT, RENEW));
    const topics = a.topics(ack(0, 0, RENEW));
    assert.equal(errorIn(await a.send({ topics })), 'INVALID_REQUEST');
    for (const field of Object.keys(NO_FETCHING)) {
      const fields = { ...NO_FETCHING, [field]: 1, shareSessionEpoch: a.epoch };
      assert.equal(errorIn(await a.fetch({ topics, isRenewAck: true, ...fields })), 'INVALID_REQUEST');
    }
    const { responses } = await a.fetch({ topics, isRenewAck: true, ...NO_FETCHING });
    assert.equal(responses[0]?.partitions[0]?.acknowledgeErrorCode, 0);
    assert.equal(await a.acknowledge(ack(1, 1, RENEW)), 'INVALID_RECORD_STATE');

    const old = new Consumer(t, queue, 'old', 1);
    assert.deepEqual(await old.take(), []);
    assert.equal(errorIn(await old.send({ topics })), 'INVALID_REQUEST');
    await a.settle(ack(0, 0, RENEW), ack(0, 0, RELEASE));
    assert.deepEqual(await old.take(), ['0-0#2']);
  }),

  onOneNode("a group's settings forbid renewals, and set its lock duration and delivery limit", async (t) => {
    const settings = {
      'share.renew.acknowledge.enable': 'false',
      'share.record.lock.duration.ms': '45000',
      'share.delivery.count.limit': '2',
    };
    const a = new Consumer(t, await createQueue(t, { batches: [2], settings }));
    assert.equal((await a.fetch()).acquisitionLockTimeoutMs, 45_000);
    assert.equal(await a.acknowledge(ack(0, 1, RENEW)), 'INVALID_RECORD_STATE');
    await a.settle(ack(0, 1, RELEASE));
    assert.deepEqual(await a.take(), ['0-1#2']);
    await a.settle(ack(0, 1, RELEASE));
    assert.deepEqual(await a.take(), []);
  }),
];
