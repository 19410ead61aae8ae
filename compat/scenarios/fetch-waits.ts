import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { Fetch, type FetchResponse, type PartitionData } from '../../src/protocol/messages/fetch.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { batch, valuesOf } from './support/batches.ts';
import { append, createLog, endOffset, fetch, fetchRequest, FOREVER_MS, only } from './support/requests.ts';

const one = batch(['a']);

function partitionsOf({ responses }: FetchResponse): PartitionData[] {
  return only(responses).partitions;
}

export default [
  scenario('at the log end a fetch times out with its watermarks and empty records', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [one]);
    for (const [minBytes, maxWaitMs] of [
      [1, 50],
      [0, FOREVER_MS],
      [1, 0],
      [1, -1],
    ]) {
      const reply = await fetch(t, topic, { fetchOffset: 1 }, { minBytes, maxWaitMs });
      assert.deepEqual(
        [
          reply.errorCode,
          reply.highWatermark,
          reply.lastStableOffset,
          reply.logStartOffset,
          reply.records?.length,
        ],
        [0, 1n, 1n, 0n, 0],
      );
    }
  }),

  scenario('a fetch below minBytes returns what there is when its time is up', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [one]);
    assert.deepEqual(valuesOf(await fetch(t, topic, {}, { minBytes: 10_000, maxWaitMs: 50 })), ['a']);
  }),

  scenario('a fetch waits until its partitions together have minBytes', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 2 });
    const limits = { minBytes: 3 * one.length, maxWaitMs: FOREVER_MS };
    const waiting = t.connect().call(Fetch, 12, fetchRequest(topic, [{}, { partition: 1 }], limits));
    for (const partition of [0, 1, 0]) await append(t, topic, [one], partition);
    assert.deepEqual(partitionsOf(await waiting).map(valuesOf), [['a', 'a'], ['a']]);
  }),

  scenario('one record wakes every waiting fetch, at both isolation levels', async (t) => {
    const topic = await createLog(t);
    const waiting = [0, 1, 0, 1].map((isolationLevel) =>
      t
        .connect()
        .call(Fetch, 18, fetchRequest(topic, [{}], { isolationLevel, minBytes: 2, maxWaitMs: 2 ** 31 - 1 })),
    );
    assert.equal(await endOffset(t, topic), 0n);
    await append(t, topic, [one]);
    for (const reply of await Promise.all(waiting))
      assert.deepEqual(partitionsOf(reply).map(valuesOf), [['a']]);
  }),

  scenario('a fetch for one byte outwaits shorter fetches', async (t) => {
    const topic = await createLog(t);
    const waiting = t
      .connect()
      .call(Fetch, 12, fetchRequest(topic, [{}], { minBytes: 1, maxWaitMs: FOREVER_MS }));
    await fetch(t, topic, {}, { minBytes: 2, maxWaitMs: 400 });
    await append(t, topic, [one]);
    assert.deepEqual(partitionsOf(await waiting).map(valuesOf), [['a']]);
  }),

  scenario("deleting its topic ends a fetch's wait", async (t) => {
    const topic = await createLog(t);
    const request = fetchRequest(topic, [{}], { minBytes: 2, maxWaitMs: FOREVER_MS });
    // Kafka's error code is 3 or 6, depending on how far the deletion has got.
    const view = (reply: FetchResponse): boolean => [3, 6].includes(only(partitionsOf(reply)).errorCode);
    const waiting = t.connect().call(Fetch, 12, request, { view });
    await fetch(t, topic, {}, { minBytes: 2, maxWaitMs: 50 });
    await t.call(DeleteTopics, 5, { topicNames: [topic.name], timeoutMs: 30_000 });
    assert.ok(view(await waiting));
  }),
];
