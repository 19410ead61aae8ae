import type { Init } from '../../../src/protocol/codec/schema.ts';
import { DescribeProducers } from '../../../src/protocol/messages/describe-producers.ts';
import { DescribeTransactions } from '../../../src/protocol/messages/describe-transactions.ts';
import {
  ListTransactions,
  type ListTransactionsRequest,
} from '../../../src/protocol/messages/list-transactions.ts';
import { type WritableTxnMarker, WriteTxnMarkers } from '../../../src/protocol/messages/write-txn-markers.ts';
import { assert } from '../../harness/assert.ts';
import { createLog, fetch, only, pinCases } from '../support/requests.ts';
import { Producer, READ_COMMITTED, transactional } from './producer.ts';
import { contentsOf } from './reading.ts';

export default [
  transactional(
    'DescribeTransactions follows a transaction’s life, and answers each id in turn',
    async (t) => {
      const topic = await createLog(t);
      const producer = await Producer.started(t, 2);
      const state = async (): Promise<unknown[]> => {
        const { transactionState, topics, transactionStartTimeMs } = await producer.describe();
        return [transactionState, topics.length, transactionStartTimeMs > 0n];
      };
      assert.deepEqual(await state(), ['Empty', 0, false]);
      await producer.write(topic, ['a']);
      assert.deepEqual(await state(), ['Ongoing', 1, true]);
      await producer.end(false);
      assert.deepEqual(await state(), ['CompleteAbort', 0, true]);
      const transactionalIds = [t.name('none'), producer.transactionalId, '', producer.transactionalId];
      const { transactionStates } = await t.call(DescribeTransactions, 0, { transactionalIds });
      assert.deepEqual(
        transactionStates.map(({ errorCode }) => errorCode),
        [105, 0, 42, 0],
      );
      assert.deepEqual((await t.call(DescribeTransactions, 0, {})).transactionStates, []);
    },
  ),

  transactional('ListTransactions applies all its filters', async (t) => {
    const topic = await createLog(t);
    const [idle, busy] = [await Producer.started(t, 2, 'idle'), await Producer.started(t, 2, 'busy')];
    await busy.write(topic, ['a']);
    const list = async (request: Init<ListTransactionsRequest>, version = 2): Promise<string> => {
      const { errorCode, transactionStates, unknownStateFilters } = await t.call(
        ListTransactions,
        version,
        request,
      );
      const own = transactionStates.flatMap(
        ({ transactionalId }) => transactionalId.split(t.name(''))[1] ?? [],
      );
      return errorCode ? `error ${errorCode}` : [...own.sort(), ...unknownStateFilters].join();
    };
    await t.eachVersion(ListTransactions, async (version) => {
      assert.equal(await list({}, version), 'busy,idle');
    });
    await pinCases<Init<ListTransactionsRequest>, string>(
      {
        'a state': [{ stateFilters: ['Ongoing', 'Dead'] }, 'busy'],
        'a state in the wrong case': [{ stateFilters: ['ongoing', 'ongoing'] }, 'ongoing'],
        'a producer': [{ producerIdFilters: [idle.producerId] }, 'idle'],
        'both, which no id passes': [{ stateFilters: ['Ongoing'], producerIdFilters: [idle.producerId] }, ''],
        'an hour, which an id that never began has passed': [{ durationFilter: 3_600_000 }, 'idle'],
        'a pattern': [{ transactionalIdPattern: '.*-bus.' }, 'busy'],
        'a part of the id': [{ transactionalIdPattern: 'busy' }, ''],
        'an empty pattern': [{ transactionalIdPattern: '' }, 'busy,idle'],
        'a bad pattern': [{ transactionalIdPattern: '(?=a)' }, 'error 128'],
      },
      (request) => list(request),
    );
  }),

  transactional('DescribeProducers shows epochs, sequences and open transactions', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 2 });
    const [ended, open] = [await Producer.started(t, 2, 'ended'), await Producer.started(t, 1, 'open')];
    await ended.write(topic, ['a']);
    await ended.end(true);
    await open.write(topic, ['b', 'c']);
    const topics = [topic.name, t.name('none'), 'no such/name'].map((name) => ({
      name,
      partitionIndexes: [0, 1, 2, 1],
    }));
    const reply = await t.call(DescribeProducers, 0, { topics });
    const codes = reply.topics.map(({ partitions }) => partitions.map(({ errorCode }) => errorCode).join());
    assert.deepEqual(codes, ['0,0,3,0', '3,3,3,3', '17,17,17,17']);
    const shown = reply.topics[0]!.partitions[0]!.activeProducers.map((each) => [
      each.producerEpoch,
      each.lastSequence,
      each.coordinatorEpoch,
      Number(each.currentTxnStartOffset),
    ]).sort((a, b) => a[0]! - b[0]!);
    assert.deepEqual(shown, [
      [0, 1, -1, 2],
      [1, -1, 0, -1],
    ]);
  }),

  transactional('WriteTxnMarkers ends a transaction by hand, unless the marker is stale', async (t) => {
    const topic = await createLog(t);
    const producer = await Producer.started(t, 1);
    await producer.init();
    const mark = async (fields: Init<WritableTxnMarker>, version = 2): Promise<number[]> => {
      const marker = {
        ...producer.identity,
        coordinatorEpoch: 5,
        topics: [{ name: topic.name, partitionIndexes: [0] }],
      };
      const { markers } = await t.call(WriteTxnMarkers, version, { markers: [{ ...marker, ...fields }] });
      return markers.flatMap(({ topics }) =>
        topics.flatMap(({ partitions }) => partitions.map(({ errorCode }) => errorCode)),
      );
    };
    await producer.write(topic, ['a']);
    assert.deepEqual(await mark({ producerEpoch: 0 }), [47]);
    assert.deepEqual(await mark({ transactionVersion: 2 }), [47], 'version 2 needs a higher epoch');
    assert.deepEqual(await mark({}, 1), [0]);
    assert.deepEqual(await mark({ coordinatorEpoch: 4 }), [52]);
    assert.deepEqual(await mark({ transactionVersion: 2, transactionResult: true }), [0], 'a repeat');
    assert.deepEqual(await mark({ topics: [{ name: topic.name, partitionIndexes: [1] }] }), [3]);
    assert.deepEqual(await mark({ topics: [{ name: t.name('none'), partitionIndexes: [0] }] }), [3]);
    assert.deepEqual(await mark({ topics: [] }), []);
    assert.deepEqual((await t.call(WriteTxnMarkers, 2, {})).markers, []);
    const read = await fetch(t, topic, {}, READ_COMMITTED);
    assert.deepEqual(
      [contentsOf(read), only(read.abortedTransactions!).firstOffset],
      [['a', 'abort 1', 'commit 1'], 0n],
    );
  }),
];
