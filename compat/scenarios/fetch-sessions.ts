import type { Init } from '../../src/protocol/codec/schema.ts';
import { Fetch, type FetchRequest, type FetchResponse } from '../../src/protocol/messages/fetch.ts';
import { assert } from '../harness/assert.ts';
import type { Context, Topic } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { batch, valuesOf } from './support/batches.ts';
import { append, createLog, deleteRecords, fetchRequest, FOREVER_MS, only } from './support/requests.ts';

type Next = (sessionEpoch: number, fields?: Init<FetchRequest>) => Promise<FetchResponse>;

async function openSession(t: Context, topic: Topic, indexes: number[], version: number): Promise<Next> {
  const partitions = indexes.map((partition) => ({ partition }));
  const opened = await t.call(Fetch, version, fetchRequest(topic, partitions, { sessionEpoch: 0 }));
  assert.deepEqual(listed(opened), indexes);
  assert.notEqual(opened.sessionId, 0);
  return (sessionEpoch, fields) =>
    t.call(Fetch, version, { sessionId: opened.sessionId, sessionEpoch, ...fields });
}

function listed({ responses }: FetchResponse): number[] {
  return responses.flatMap(({ partitions }) => partitions.map(({ partitionIndex }) => partitionIndex));
}

export default [
  scenario('an unknown session gives 70', async (t) => {
    const topic = await createLog(t);
    for (const version of [7, 18]) {
      for (const sessionId of [123_456, 0]) {
        const reply = await t.call(Fetch, version, fetchRequest(topic, [{}], { sessionId, sessionEpoch: 1 }));
        assert.deepEqual([reply.errorCode, reply.sessionId, reply.responses], [70, 0, []]);
      }
    }
  }),

  scenario('closing an unknown session is a full fetch without one', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [batch(['a'])]);
    const reply = await t.call(
      Fetch,
      12,
      fetchRequest(topic, [{}], { sessionId: 123_456, sessionEpoch: -1 }),
    );
    assert.deepEqual([reply.errorCode, reply.sessionId], [0, 0]);
    assert.deepEqual(valuesOf(only(only(reply.responses).partitions)), ['a']);
  }),

  scenario(
    'at every version a session lists only the partitions with news, and ends when told to',
    async (t) => {
      await t.eachVersion([Fetch, 7], async (version) => {
        const topic = await createLog(t, `log${version}`, { partitions: 3 });
        const next = await openSession(t, topic, [0, 1, 2], version);
        assert.deepEqual(listed(await next(1)), []);
        for (const partition of [0, 1]) await append(t, topic, [batch(['a'])], partition);
        assert.deepEqual(
          listed(await next(2, { maxBytes: 1 })),
          [0, 1],
          'one has records, and one a new watermark',
        );
        assert.deepEqual(
          listed(await next(3, { maxBytes: 1 })),
          [1],
          'the one that returned data has moved to the back',
        );
        assert.deepEqual([(await next(3)).errorCode, (await next(5)).errorCode], [71, 71]);
        assert.equal((await next(-1)).sessionId, 0);
        assert.equal((await next(4)).errorCode, 70);
      });
    },
  ),

  scenario(
    'a session takes new offsets, new partitions and forgotten ones, and ends with its last',
    async (t) => {
      const topic = await createLog(t, 'log', { partitions: 3 });
      await append(t, topic, [batch(['a']), batch(['b'])]);
      const next = await openSession(t, topic, [0, 1], 18);
      const forget = (...partitions: number[]): Init<FetchRequest> => ({
        forgottenTopicsData: [{ topicId: topic.id, partitions }],
      });
      assert.deepEqual(listed(await next(1)), [0], 'the records come again until the offset moves');
      assert.deepEqual(
        listed(await next(2, fetchRequest(topic, [{ fetchOffset: 2 }, { partition: 2 }]))),
        [2],
      );
      await deleteRecords(t, topic, 1);
      await append(t, topic, [batch(['c'])], 1);
      assert.deepEqual(listed(await next(3, forget(1, 7))), [0], 'it has a new start');
      const last = await next(4, forget(0, 2));
      assert.deepEqual([last.errorCode, last.sessionId, last.responses], [0, 0, []]);
      assert.equal((await next(5)).errorCode, 70);
    },
  ),

  scenario(
    'a session repeats an error until it is mended, and then lists the partition once more',
    async (t) => {
      const topic = await createLog(t);
      const next = await openSession(t, topic, [0, 5], 12);
      const codes = ({ responses }: FetchResponse): number[] =>
        responses.flatMap(({ partitions }) => partitions.map(({ errorCode }) => errorCode));
      assert.deepEqual(codes(await next(1, fetchRequest(topic, [{ fetchOffset: 9 }]))), [1, 3]);
      assert.deepEqual(codes(await next(2)), [1, 3]);
      assert.deepEqual(codes(await next(3, fetchRequest(topic))), [0, 3]);
      assert.deepEqual(codes(await next(4)), [3]);
    },
  ),

  scenario(
    'a waiting fetch is woken by a partition that only its session names, on any connection',
    async (t) => {
      const topic = await createLog(t, 'log', { partitions: 2 });
      const { sessionId } = await t.call(
        Fetch,
        12,
        fetchRequest(topic, [{}, { partition: 1 }], { sessionEpoch: 0 }),
      );
      const woken = t
        .connect()
        .call(Fetch, 12, { sessionId, sessionEpoch: 1, minBytes: 2, maxWaitMs: FOREVER_MS });
      await append(t, topic, [batch(['a'])], 1);
      assert.deepEqual(valuesOf(only(only((await woken).responses).partitions)), ['a']);
    },
  ),

  scenario('a session keeps to names or to ids, and a new one replaces it', async (t) => {
    const topic = await createLog(t);
    for (const [version, other] of [
      [12, 13],
      [13, 12],
    ] as const) {
      const { sessionId } = await t.call(Fetch, version, fetchRequest(topic, [{}], { sessionEpoch: 0 }));
      assert.equal((await t.call(Fetch, other, { sessionId, sessionEpoch: 1 })).errorCode, 106);
      assert.notEqual(
        (await t.call(Fetch, other, fetchRequest(topic, [{}], { sessionId, sessionEpoch: 0 }))).sessionId,
        0,
      );
      assert.equal((await t.call(Fetch, version, { sessionId, sessionEpoch: 1 })).errorCode, 70);
    }
  }),
];
