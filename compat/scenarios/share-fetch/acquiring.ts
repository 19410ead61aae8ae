import { assert } from '../../harness/assert.ts';
import { baseOffsetsOf } from '../support/batches.ts';
import { deleteRecords, only } from '../support/requests.ts';
import { Producer, transactional } from '../transaction/producer.ts';
import {
  ACCEPT,
  ack,
  acquiredIn,
  appendBatches,
  AT_ONCE,
  Consumer,
  createQueue,
  errorIn,
  GAP,
  onOneNode,
  RECORD_LIMIT,
  RELEASE,
  UNRECORDED,
  WAITING,
} from './queue.ts';

export default [
  onOneNode('maxRecords is rounded up to whole batches, and batchSize splits the ranges', async (t) => {
    const queue = await createQueue(t, { batches: [3, 3, 3, 3, 3, 3] });
    const [a, b] = [new Consumer(t, queue), new Consumer(t, queue, 'b')];
    assert.deepEqual(await a.take({ maxRecords: 1 }), ['0-2#1']);
    const response = await b.fetch({ maxRecords: 10, batchSize: 4 });
    assert.deepEqual(acquiredIn(response), ['3-8#1', '9-14#1']);
    assert.deepEqual(baseOffsetsOf(only(only(response.responses).partitions)), [3, 6, 9, 12]);
    await b.settle(ack(4, 14, RELEASE));
    assert.deepEqual(await a.take({ maxRecords: 1 }), ['4-8#2']);
    assert.deepEqual(await a.take({ maxBytes: 1 }), ['9-11#2']);
    assert.deepEqual(await a.take(), ['12-14#2', '15-17#1']);
  }),

  onOneNode('in the mode record_limit, maxRecords is exact', async (t) => {
    const a = new Consumer(t, await createQueue(t, { batches: [5, 5] }));
    assert.deepEqual(await a.take({ maxRecords: 2, ...RECORD_LIMIT }), ['0-1#1']);
    await a.settle(ack(1, 1, RELEASE));
    assert.deepEqual(await a.take({ maxRecords: 6, ...RECORD_LIMIT }), ['1-1#2', '2-4#1', '5-6#1']);
    assert.equal(await a.acknowledge(ack(7, 7, ACCEPT)), 'INVALID_RECORD_STATE');
    assert.deepEqual(await a.take({ maxRecords: 1 }), ['7-9#1']);
    assert.equal(errorIn(await a.fetch({ shareAcquireMode: 2 })), 'UNKNOWN_SERVER_ERROR');
  }),

  onOneNode('a batch that keeps coming back is halved, and a last delivery is made alone', async (t) => {
    const a = new Consumer(t, await createQueue(t, { batches: [4] }));
    const deliveries: string[] = [];
    for (let range; (range = (await a.take())[0]);) {
      deliveries.push(range);
      const [firstOffset, lastOffset] = range.split(/[-#]/).map(Number);
      await a.settle(ack(firstOffset!, lastOffset!, RELEASE));
    }
    const halves = ['0-1#4', '0-0#5', '1-1#5', '2-3#4', '2-2#5', '3-3#5'];
    assert.deepEqual(deliveries, ['0-3#1', '0-3#2', '0-3#3', ...halves]);
  }),

  onOneNode('the limit of record locks counts from the oldest unfinished record', async (t) => {
    const settings = { 'share.partition.max.record.locks': '100' };
    const queue = await createQueue(t, { batches: [60, 60, 60, 60], settings });
    const [a, b] = [new Consumer(t, queue), new Consumer(t, queue, 'b')];
    assert.deepEqual(await a.take(), ['0-119#1']);
    await a.settle(ack(2, 119, ACCEPT));
    assert.deepEqual((await b.fetch(AT_ONCE)).responses, []);
    await a.settle(ack(1, 1, RELEASE));
    assert.deepEqual(await b.take(), ['1-1#2']);
    await b.settle(ack(1, 1, ACCEPT));
    const waiting = b.take({ maxRecords: 1 });
    await a.settle(ack(0, 0, ACCEPT));
    assert.deepEqual(await waiting, ['120-179#1']);
  }),

  onOneNode('a fetch waits for minBytes, and takes what there is when its time is up', async (t) => {
    const queue = await createQueue(t);
    const [a, b] = [new Consumer(t, queue), new Consumer(t, queue, 'b')];
    assert.deepEqual([await a.take(), await a.take({ ...WAITING, maxWaitMs: 20 })], [[], []]);
    const appended = a.take({ minBytes: 100 });
    await appendBatches(t, queue.topic, [1, 1]);
    assert.deepEqual(await appended, ['0-1#1']);
    await appendBatches(t, queue.topic, [1]);
    assert.deepEqual(await b.take({ minBytes: 10_000, maxWaitMs: 20 }), ['2-2#1']);
  }),

  onOneNode('maxRecords counts over all partitions, which take turns', async (t) => {
    const queue = await createQueue(t, { partitions: 2 });
    const topics = [{ topicId: queue.topic.id, partitions: [{ partitionIndex: 0 }, { partitionIndex: 1 }] }];
    for (const partition of [0, 1]) {
      const loader = new Consumer(t, queue, `loader ${partition}`);
      await loader.take({ topics: [{ ...topics[0], partitions: [{ partitionIndex: partition }] }] });
      await appendBatches(t, queue.topic, [1, 1, 1, 1], partition);
    }
    const a = new Consumer(t, queue);
    const served: number[] = [];
    for (let round = 0; round < 4; round++) {
      const { partitions } = only((await a.fetch({ topics, maxRecords: 1 }, UNRECORDED)).responses);
      served.push(
        only(partitions.filter(({ acquiredRecords }) => acquiredRecords.length > 0)).partitionIndex,
      );
    }
    assert.deepEqual(
      t.note(
        'served',
        [...new Set(served)].sort((x, y) => x - y),
      ),
      [0, 1],
    );
  }),

  onOneNode(
    'records below a raised log start offset are skipped, even in the middle of a batch',
    async (t) => {
      const queue = await createQueue(t, { batches: [4, 4, 4] });
      const a = new Consumer(t, queue);
      assert.deepEqual(await a.take({ maxRecords: 8 }), ['0-7#1']);
      await a.settle(ack(0, 0, RELEASE), ack(5, 7, RELEASE));
      assert.equal((await deleteRecords(t, queue.topic, 6)).errorCode, 0);
      assert.deepEqual(await a.takeSoon({ maxRecords: 1 }), ['6-7#2']);
      await a.settle(ack(1, 4, RELEASE), ack(5, 7, ACCEPT));
      assert.deepEqual(await a.take(), ['8-11#1']);

      const unread = await createQueue(t, { label: 'unread', batches: [4] });
      assert.equal((await deleteRecords(t, unread.topic, 3)).errorCode, 0);
      assert.deepEqual(await new Consumer(t, unread, 'b').takeSoon(), ['3-3#1']);
    },
  ),

  transactional(
    'read_committed stops at an open transaction, and archives an aborted one',
    async (t) => {
      const queue = await createQueue(t, { settings: { 'share.isolation.level': 'read_committed' } });
      const [aborter, committer] = [
        await Producer.started(t, 2, 'aborter'),
        await Producer.started(t, 2, 'committer'),
      ];
      const a = new Consumer(t, queue);
      await appendBatches(t, queue.topic, [1]);
      await aborter.write(queue.topic, ['no', 'no']);
      await committer.write(queue.topic, ['yes']);
      await aborter.write(queue.topic, ['no']);
      assert.deepEqual([await a.take(), await a.take()], [['0-0#1'], []]);
      assert.deepEqual([await committer.end(true), await aborter.end(false)], [0, 0]);
      await aborter.write(queue.topic, ['yes']);
      assert.equal(await aborter.end(true), 0);
      // The markers are acquired like records, and the client acknowledges them as gaps.
      assert.deepEqual(await a.take(), ['3-3#1', '5-8#1']);
      assert.equal(await a.acknowledge(ack(1, 1, ACCEPT)), 'INVALID_RECORD_STATE');
      await a.settle(ack(3, 3, RELEASE), ack(5, 8, GAP, GAP, ACCEPT, GAP));
      assert.deepEqual(await a.take(), ['3-3#2']);
    },
    { needs: 'one node' },
  ),

  transactional(
    'by default, open and aborted transactions are delivered',
    async (t) => {
      const queue = await createQueue(t);
      const producer = await Producer.started(t, 2);
      await producer.write(queue.topic, ['aborted']);
      assert.equal(await producer.end(false), 0);
      await producer.write(queue.topic, ['open']);
      assert.deepEqual(await new Consumer(t, queue).take(), ['0-2#1']);
      assert.equal(await producer.end(true), 0);
    },
    { needs: 'one node' },
  ),
];
