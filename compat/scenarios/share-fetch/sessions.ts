import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { ShareAcknowledge } from '../../../src/protocol/messages/share-acknowledge.ts';
import { ShareFetch, type ShareFetchResponse } from '../../../src/protocol/messages/share-fetch.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { valuesOf } from '../support/batches.ts';
import { createLog, only, pinCases, UNKNOWN_ID } from '../support/requests.ts';
import {
  ACCEPT,
  ack,
  acquiredIn,
  appendBatches,
  AT_ONCE,
  Consumer,
  createQueue,
  errorIn,
  onOneNode,
  RELEASE,
  UNRECORDED,
  WAITING,
} from './queue.ts';

/** Lists a response's partitions as `index:errorCode:acknowledgeErrorCode`. */
function listed({ responses }: ShareFetchResponse): string[] {
  return responses
    .flatMap(({ partitions }) => partitions)
    .map((each) => `${each.partitionIndex}:${each.errorCode}:${each.acknowledgeErrorCode}`)
    .sort();
}

export default [
  scenario('every version of ShareFetch acquires records, acknowledges them and closes', async (t) => {
    await t.eachVersion(ShareFetch, async (version) => {
      const queue = await createQueue(t, { label: `v${version}`, batches: [2, 1] });
      const a = new Consumer(t, queue, `v${version}`, version);
      const first = await a.fetch();
      assert.deepEqual([acquiredIn(first), first.acquisitionLockTimeoutMs], [['0-2#1'], 30_000]);
      assert.deepEqual(valuesOf(only(only(first.responses).partitions)), ['v', 'v', 'v']);
      const topics = a.topics(ack(0, 2, ACCEPT, RELEASE, ACCEPT));
      assert.deepEqual(listed(await a.fetch({ topics, maxRecords: 0 })), ['0:0:0']);
      assert.deepEqual(await a.take(), ['1-1#2']);
      const last = await a.fetch({ shareSessionEpoch: -1, topics: a.topics(ack(1, 1, ACCEPT)) });
      assert.deepEqual(listed(last), ['0:0:0']);
      assert.equal(errorIn(await a.fetch()), 'SHARE_SESSION_NOT_FOUND');
    });
  }),

  scenario(
    'every version of ShareAcknowledge acknowledges, and releases the rest when it closes',
    async (t) => {
      await t.eachVersion(ShareAcknowledge, async (version) => {
        const queue = await createQueue(t, { label: `v${version}`, batches: [3] });
        const a = new Consumer(t, queue, `v${version}`, version);
        assert.deepEqual(await a.take(), ['0-2#1']);
        await a.settle(ack(0, 0, ACCEPT));
        assert.equal(
          errorIn(await a.send({ shareSessionEpoch: -1, topics: a.topics(ack(2, 2, ACCEPT)) })),
          'NONE',
        );
        assert.deepEqual(await new Consumer(t, queue, `next v${version}`, version).takeSoon(), ['1-1#2']);
      });
    },
  ),

  onOneNode('a request needs a group, a member, and the next epoch of an open session', async (t) => {
    const a = new Consumer(t, await createQueue(t, { batches: [1] }));
    await a.take();
    const cases = (atZero: string): Record<string, readonly [object, string]> => ({
      'no group': [{ groupId: null, shareSessionEpoch: 1 }, 'INVALID_REQUEST'],
      'no member': [{ memberId: null, shareSessionEpoch: 1 }, 'INVALID_REQUEST'],
      'an empty member id': [{ memberId: '', shareSessionEpoch: 1 }, 'INVALID_REQUEST'],
      'a long member id': [{ memberId: 'm'.repeat(37), shareSessionEpoch: 1 }, 'INVALID_REQUEST'],
      'an unknown member': [{ memberId: 'm'.repeat(36), shareSessionEpoch: 1 }, 'SHARE_SESSION_NOT_FOUND'],
      'closing an unknown session': [{ memberId: 'b', shareSessionEpoch: -1 }, 'SHARE_SESSION_NOT_FOUND'],
      'another group': [{ groupId: t.name('other'), shareSessionEpoch: 1 }, 'SHARE_SESSION_NOT_FOUND'],
      'a later epoch': [{ shareSessionEpoch: 2 }, 'INVALID_SHARE_SESSION_EPOCH'],
      'a negative epoch': [{ shareSessionEpoch: -2 }, 'INVALID_SHARE_SESSION_EPOCH'],
      'acknowledging at epoch 0': [{ shareSessionEpoch: 0 }, atZero],
    });
    const topics = a.topics(ack(0, 0, ACCEPT));
    await pinCases(cases('INVALID_REQUEST'), async (fields) => errorIn(await a.fetch({ topics, ...fields })));
    await pinCases(cases('INVALID_SHARE_SESSION_EPOCH'), async (fields) =>
      errorIn(await a.send({ topics, ...fields })),
    );
    // None of those has used up the epoch or the lock.
    await a.settle(ack(0, 0, RELEASE));
    assert.equal(errorIn(await a.fetch({ shareSessionEpoch: 1 })), 'INVALID_SHARE_SESSION_EPOCH');
    assert.deepEqual(await a.take(), ['0-0#2']);
  }),

  onOneNode(
    'a session that is opened again keeps its locks, and one whose connection closes loses them',
    async (t) => {
      const queue = await createQueue(t, { batches: [2] });
      const [a, b] = [new Consumer(t, queue), new Consumer(t, queue, 'b')];
      assert.deepEqual(await a.take(), ['0-1#1']);
      a.epoch = 0;
      assert.deepEqual([await a.take(), await b.take()], [[], []]);
      await a.settle(ack(0, 0, ACCEPT));
      a.connection.close();
      assert.deepEqual(await b.takeSoon(), ['1-1#2']);
      assert.equal(
        errorIn(await b.fetch({ memberId: 'a', shareSessionEpoch: 2 })),
        'SHARE_SESSION_NOT_FOUND',
      );
    },
  ),

  onOneNode(
    'a later response lists only partitions that are new, have records, or have had an error',
    async (t) => {
      const queue = await createQueue(t, { partitions: 2 });
      const { id: topicId } = queue.topic;
      const a = new Consumer(t, queue);
      const adding = (...indexes: number[]): object => ({
        topics: [{ topicId, partitions: indexes.map((partitionIndex) => ({ partitionIndex })) }],
      });
      const forgetting = (...partitions: number[]): object => ({
        topics: [],
        forgottenTopicsData: [{ topicId, partitions }],
      });
      await new Consumer(t, queue, 'loader').take(adding(1));
      assert.deepEqual(listed(await a.fetch()), ['0:0:0']);
      assert.deepEqual(listed(await a.fetch()), []);
      assert.deepEqual(listed(await a.fetch(adding(1, 7, -1))), ['-1:3:0', '1:0:0', '7:3:0']);
      assert.deepEqual(listed(await a.fetch(forgetting(-1, 0, 9))), ['7:3:0']);
      for (const partition of [0, 1]) await appendBatches(t, queue.topic, [1], partition);
      assert.deepEqual(listed(await a.fetch(forgetting(7))), ['1:0:0']);
      // A session without partitions has nothing to wait for.
      assert.deepEqual(listed(await a.fetch({ ...forgetting(1), ...WAITING })), []);
    },
  ),

  onOneNode('an unknown topic, an unknown partition and a deleted topic each have their error', async (t) => {
    const queue = await createQueue(t, { batches: [1] });
    const a = new Consumer(t, queue);
    const acknowledgementBatches = [ack(0, 0, ACCEPT)];
    const unknown = [
      { topicId: UNKNOWN_ID, partitions: [{ partitionIndex: 0, acknowledgementBatches }] },
      { topicId: queue.topic.id, partitions: [{ partitionIndex: 5, acknowledgementBatches }] },
    ];
    await a.take();
    const { responses } = await a.send({ topics: unknown });
    assert.deepEqual(
      new Set(responses.map(({ partitions }) => only(partitions).errorCode)),
      new Set([100, 3]),
    );
    assert.deepEqual(listed(await a.fetch({ topics: unknown })), ['0:100:100', '5:3:3']);

    const b = new Consumer(t, queue, 'b');
    await b.take();
    await t.call(DeleteTopics, 6, { topics: [{ name: queue.topic.name }], timeoutMs: 30_000 }, UNRECORDED);
    const request = { topics: [{ name: queue.topic.name }], allowAutoTopicCreation: false };
    await t.main.callUntil(Metadata, 12, request, ({ topics }) => only(topics).errorCode === 3, UNRECORDED);
    assert.deepEqual(listed(await b.fetch(WAITING)), ['0:3:0']);
    assert.equal(await a.acknowledge(ack(0, 0, ACCEPT)), 'UNKNOWN_TOPIC_ID');
  }),

  onOneNode('a partition that the group was never given has no state to fetch from', async (t) => {
    const { groupId } = await createQueue(t);
    const a = new Consumer(t, { groupId, topic: await createLog(t, 'other') });
    const request = { groupId, memberId: 'a', maxWaitMs: 100, maxRecords: 1, topics: a.topics() };
    const response = await a.connection.callUntil(ShareFetch, 2, request, (each) => listed(each).length > 0);
    assert.deepEqual(listed(response), ['0:-1:0']);
    a.epoch = 1;
    assert.equal(await a.acknowledge(ack(0, 0, ACCEPT)), 'UNKNOWN_TOPIC_OR_PARTITION');
  }),

  onOneNode('a fetch for no records or no bytes only acknowledges', async (t) => {
    const a = new Consumer(t, await createQueue(t, { batches: [1, 1] }));
    assert.deepEqual(listed(await a.fetch({ maxRecords: 0, ...WAITING })), []);
    assert.deepEqual(await a.take({ maxRecords: 1 }), ['0-0#1']);
    const topics = a.topics(ack(0, 0, ACCEPT));
    assert.deepEqual(listed(await a.fetch({ topics, maxBytes: 0, ...WAITING })), ['0:0:0']);
    assert.deepEqual(await a.take({ maxRecords: -1, ...AT_ONCE }), []);
    assert.deepEqual(await a.take(), ['1-1#1']);
  }),
];
