import assert from 'node:assert/strict';
import { Fetch, type FetchResponse } from '../../src/protocol/messages/fetch.ts';
import { scenario } from '../harness/scenario.ts';
import { batch, valuesOf } from './support/batches.ts';
import { append, createLog, fetchRequest, only } from './support/requests.ts';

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

  scenario('a session is declined with id 0, or else lists only the partitions with news', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 3 });
    const all = [0, 1, 2].map((partition) => ({ partition }));
    const opened = await t.call(Fetch, 12, fetchRequest(topic, all, { sessionEpoch: 0 }));
    const { sessionId } = opened;
    assert.deepEqual(listed(opened), [0, 1, 2]);
    t.pinEach(sessionId !== 0, { kafka: true, ottla: false });
    for (const partition of [0, 1]) await append(t, topic, [batch(['a'])], partition);
    if (sessionId === 0) return;

    // Unrecorded, because a broker that declines has nothing to set against these.
    const next = (sessionEpoch: number, maxBytes?: number): Promise<FetchResponse> =>
      t.call(Fetch, 12, { sessionId, sessionEpoch, maxBytes }, { unrecorded: true });
    assert.deepEqual(listed(await next(1, 1)), [0, 1], 'one has records, and one a new watermark');
    assert.deepEqual(listed(await next(2, 1)), [1], 'the one that returned data has moved to the back');
    assert.equal((await next(2)).errorCode, 71);
    assert.equal((await next(-1)).sessionId, 0);
    assert.equal((await next(3)).errorCode, 70);
  }),
];
