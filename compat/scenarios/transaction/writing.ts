import { AddPartitionsToTxn } from '../../../src/protocol/messages/add-partitions-to-txn.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { assert } from '../../harness/assert.ts';
import { batch } from '../support/batches.ts';
import { createLog, endOffset, fetch, only, produce } from '../support/requests.ts';
import { isOwnWording, Producer, transactional } from './producer.ts';
import { contentsOf } from './reading.ts';

export default [
  transactional('a write to a partition that was not added gives 48, and 120 at v11', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 2 });
    const producer = await Producer.started(t, 1);
    const codes = async (): Promise<number[]> => [
      await producer.send(topic, ['a'], { version: 3 }),
      await producer.send(topic, ['a'], { version: 10 }),
      await producer.send(topic, ['a'], { version: 11 }),
    ];
    assert.deepEqual(await codes(), [48, 48, 120], 'before any transaction');
    await producer.add(topic, [1]);
    assert.deepEqual(await codes(), [48, 48, 120], 'in one that has another partition');
    await producer.write(topic, ['a']);
    await producer.end(true);
    assert.deepEqual(await codes(), [48, 48, 120], 'after the one that had it');
    assert.equal(await endOffset(t, topic), 2n);
  }),

  transactional('a wrong producer id, or an unknown transactional id, gives 49', async (t) => {
    const topic = await createLog(t);
    const [wrong, unknown] = [await Producer.started(t, 1, 'wrong'), new Producer(t, 1, 'unknown')];
    Object.assign(unknown, { producerId: wrong.producerId, producerEpoch: 0 });
    wrong.producerId += 1_000_000n;
    for (const producer of [wrong, unknown]) {
      const codes = [
        ...(await producer.add(topic)),
        await producer.send(topic, ['a']),
        await producer.send(topic, ['a'], { version: 12 }),
        await producer.addOffsets(t.name('group')),
        await producer.commitOffset(t.name('group'), topic, 1),
        await producer.end(true),
        await producer.end(false, 5),
      ];
      assert.deepEqual(codes, Array(7).fill(49));
    }
    assert.equal(await endOffset(t, topic), 0n);
  }),

  transactional('an empty transactional id gives 42', async (t) => {
    const topic = await createLog(t);
    const producer = Object.assign(await Producer.started(t, 1), { transactionalId: '' });
    const codes = [
      ...(await producer.add(topic)),
      await producer.send(topic, ['a']),
      await producer.addOffsets(t.name('group')),
      await producer.commitOffset(t.name('group'), topic, 1),
      await producer.end(true),
      (await producer.describe()).errorCode,
    ];
    assert.deepEqual(codes, Array(6).fill(42));
  }),

  transactional('partitions are added all or none, at every version', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 4 });
    const producer = await Producer.started(t, 1);
    assert.deepEqual(await producer.add(topic, [0, 4, -1]), [3, 55, 3]);
    assert.deepEqual(await producer.add({ name: t.name('none') }), [3]);
    assert.deepEqual(await producer.add({ name: OFFSETS_TOPIC }), [29]);
    assert.equal((await producer.describe()).transactionState, 'Empty');
    assert.deepEqual(await producer.add(topic, []), []);
    assert.equal((await producer.describe()).transactionState, 'Ongoing');
    for (const version of [0, 1, 2, 3])
      assert.deepEqual(await producer.add(topic, [0, version], version), [0, 0]);
    const { topics } = await producer.describe({ unrecorded: true });
    assert.deepEqual(
      only(topics).partitions.sort((a, b) => a - b),
      [0, 1, 2, 3],
    );
  }),

  transactional('from v4 a broker adds or verifies for several transactions', async (t) => {
    const { name } = await createLog(t, 'log', { partitions: 2 });
    for (const version of [4, 5]) {
      const [a, b] = [
        await Producer.started(t, 1, `a${version}`),
        await Producer.started(t, 1, `b${version}`),
      ];
      const ask = async (verifyOnly: boolean, partitions: number[]): Promise<string[]> => {
        const transactions = [a.identity, { ...b.identity, producerEpoch: 1 }].map((identity) => ({
          ...identity,
          verifyOnly,
          topics: [{ name, partitions }],
        }));
        const { resultsByTransaction } = await t.call(AddPartitionsToTxn, version, { transactions });
        return resultsByTransaction
          .map(({ topicResults }) =>
            only(topicResults).resultsByPartition.map((each) => each.partitionErrorCode),
          )
          .map((codes) => codes.sort((x, y) => x - y).join())
          .sort();
      };
      assert.deepEqual(await ask(false, [0]), ['0', '90']);
      assert.deepEqual(await ask(true, [0, 1]), ['0,120', '90,90']);
      assert.deepEqual(await ask(true, [0, 2]), ['3,55', '3,55']);
    }
  }),

  transactional(
    'in version 2 a write adds its partition, and each transaction starts at sequence 0',
    async (t) => {
      const topic = await createLog(t);
      const producer = await Producer.started(t, 2);
      assert.equal(await producer.send(topic, ['a'], { baseSequence: 1 }), 45);
      assert.equal(await producer.send(topic, ['a'], { version: 13 }), 0);
      assert.deepEqual((await producer.describe()).topics, [{ topic: topic.name, partitions: [0] }]);
      await producer.end(true);
      assert.equal(await producer.send(topic, ['late'], { producerEpoch: 0, baseSequence: 1 }), 47);
      assert.equal(await producer.send(topic, ['b'], { baseSequence: 1 }), 45);
      assert.equal(await producer.send(topic, ['b']), 0);
      assert.equal(await producer.send(topic, ['b'], { baseSequence: 0 }), 0, 'a retry');
      assert.deepEqual(contentsOf(await fetch(t, topic)), ['a', 'commit 1', 'b']);
    },
  ),

  transactional('a batch behind a first one that was turned away cannot take its place', async (t) => {
    const topic = await createLog(t);
    const producer = await Producer.started(t, 1);
    assert.equal(await producer.send(topic, ['first'], { baseSequence: 0 }), 120);
    await producer.add(topic);
    assert.equal(await producer.send(topic, ['second'], { baseSequence: 1 }), 45);
    assert.equal(await producer.send(topic, ['first'], { baseSequence: 0 }), 0);
  }),

  transactional('a producer with an open transaction may not write outside it', async (t) => {
    const topic = await createLog(t);
    const producer = await Producer.started(t, 1);
    await producer.write(topic, ['a']);
    const plain = batch(['b'], { ...producer.identity, baseSequence: 1, timestamp: Date.now() });
    assert.equal((await produce(t, topic, plain)).errorCode, 48);
    assert.equal((await produce(t, topic, batch(['c']), producer.identity)).errorCode, 0);
  }),

  transactional(
    'in one request each partition is cleared by itself, and two producers give 49',
    async (t) => {
      const topic = await createLog(t, 'log', { partitions: 3 });
      const producer = await Producer.started(t, 1);
      await producer.add(topic, [0]);
      const send = async (...epochs: (number | undefined)[]): Promise<number[]> => {
        const partitionData = epochs.map((producerEpoch, index) => {
          const own = { ...producer.identity, producerEpoch, baseSequence: 0, isTransactional: true };
          return {
            index,
            records: batch(['a'], { timestamp: Date.now(), ...(producerEpoch !== undefined && own) }),
          };
        });
        const request = {
          ...producer.identity,
          acks: -1,
          timeoutMs: 30_000,
          topicData: [{ name: topic.name, partitionData }],
        };
        const reply = await t.main.callUntil(Produce, 11, request, ({ responses }) =>
          only(responses).partitionResponses.every(({ errorCode }) => isOwnWording(errorCode, true)),
        );
        return only(reply.responses)
          .partitionResponses.sort((a, b) => a.index - b.index)
          .map(({ errorCode }) => errorCode);
      };
      assert.deepEqual(await send(0, 1, undefined), [49, 49, 49]);
      assert.deepEqual(await send(0, 0, undefined, 0), [0, 120, 0, 3]);
    },
  ),

  transactional('a transaction ends although one of its topics is deleted', async (t) => {
    const [kept, gone] = [await createLog(t, 'kept'), await createLog(t, 'gone')];
    const producer = await Producer.started(t, 2);
    for (const topic of [gone, kept]) await producer.write(topic, ['a']);
    await t.call(DeleteTopics, 5, { topicNames: [gone.name], timeoutMs: 30_000 });
    assert.equal(await producer.end(true), 0);
    assert.deepEqual(contentsOf(await fetch(t, kept)), ['a', 'commit 1']);
  }),
];
