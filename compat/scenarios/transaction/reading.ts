import { Fetch, type PartitionData } from '../../../src/protocol/messages/fetch.ts';
import { readMarker } from '../../../src/protocol/records/control.ts';
import { assert } from '../../harness/assert.ts';
import { batch, batchesOf } from '../support/batches.ts';
import { append, createLog, fetch, fetchRequest, FOREVER_MS, listOffset, only } from '../support/requests.ts';
import { Producer, READ_COMMITTED, transactional } from './producer.ts';

/** Describes each batch by its values, or by its marker and epoch. */
export function contentsOf(partition: PartitionData): string[] {
  return batchesOf(partition).map((one) => {
    if (!one.isControl) return [...one.records()].map(({ value }) => String(value)).join('+');
    return `${readMarker(one)?.isCommit ? 'commit' : 'abort'} ${one.producerEpoch}`;
  });
}

function abortedIn({ abortedTransactions }: PartitionData): number[] | undefined {
  return abortedTransactions?.map(({ firstOffset }) => Number(firstOffset));
}

export default [
  ...([1, 2] as const).map((version) =>
    transactional(`version ${version}: a commit and an abort leave markers in every partition`, async (t) => {
      const topic = await createLog(t, 'log', { partitions: 3 });
      const producer = await Producer.started(t, version);
      for (const isCommit of [true, false]) {
        await producer.write(topic, ['a', 'b']);
        await producer.write(topic, ['c'], 1);
        assert.equal(await producer.end(isCommit), 0);
      }
      const [commit, abort] = version === 2 ? ['commit 1', 'abort 2'] : ['commit 0', 'abort 0'];
      const first = await fetch(t, topic, {}, READ_COMMITTED);
      assert.deepEqual([contentsOf(first), abortedIn(first)], [['a+b', commit, 'a+b', abort], [3]]);
      assert.deepEqual(contentsOf(await fetch(t, topic, { partition: 1 })), ['c', commit, 'c', abort]);
      assert.deepEqual(contentsOf(await fetch(t, topic, { partition: 2 })), []);
      assert.equal((await fetch(t, topic)).abortedTransactions, null);
    }),
  ),

  transactional('read_committed stops at the oldest open transaction, and a commit wakes it', async (t) => {
    const topic = await createLog(t);
    const [older, newer] = [await Producer.started(t, 1, 'older'), await Producer.started(t, 2, 'newer')];
    await append(t, topic, [batch(['plain'])]);
    await older.write(topic, ['a']);
    await newer.write(topic, ['b']);
    await newer.end(true);
    const held = await fetch(t, topic, {}, READ_COMMITTED);
    assert.deepEqual([contentsOf(held), held.lastStableOffset, held.highWatermark], [['plain'], 1n, 4n]);
    assert.equal((await listOffset(t, topic, -1, READ_COMMITTED)).offset, 1n);
    assert.equal((await listOffset(t, topic, Date.now() - 600_000, READ_COMMITTED)).offset, -1n);
    assert.equal((await listOffset(t, topic, -1)).offset, 4n);

    const waiting = fetchRequest(topic, [{ fetchOffset: 1 }], {
      ...READ_COMMITTED,
      maxWaitMs: FOREVER_MS,
      minBytes: 2,
    });
    const woken = t.connect('reader').call(Fetch, 12, waiting);
    await older.end(true);
    assert.deepEqual(contentsOf(only(only((await woken).responses).partitions)), [
      'a',
      'b',
      'commit 1',
      'commit 0',
    ]);
  }),

  transactional(
    'the aborted list has what overlaps the read, also when the marker is in a later segment',
    async (t) => {
      const topic = await createLog(t, 'log', { configs: { 'segment.bytes': '1048576' } });
      const [long, short] = [await Producer.started(t, 1, 'long'), await Producer.started(t, 1, 'short')];
      await long.write(topic, ['0']);
      await long.write(topic, ['1']);
      await append(t, topic, [
        batch([{ value: Buffer.alloc(700_000) }]),
        batch([{ value: Buffer.alloc(700_000) }]),
      ]);
      await long.end(false);
      await short.write(topic, ['5']);
      await short.end(false);
      const from = async (fetchOffset: number): Promise<number[] | undefined> =>
        abortedIn(await fetch(t, topic, { fetchOffset, partitionMaxBytes: 1 }, READ_COMMITTED));
      assert.deepEqual([await from(1), await from(5), await from(7)], [[0], [5], []]);
    },
  ),

  transactional(
    'the aborted list is in the order of the markers, or else of the first offsets',
    async (t) => {
      const topic = await createLog(t, 'interleaved');
      const [outer, inner] = [await Producer.started(t, 1, 'outer'), await Producer.started(t, 1, 'inner')];
      await outer.write(topic, ['a']);
      await inner.write(topic, ['b']);
      await inner.end(false);
      await outer.end(false);
      const request = fetchRequest(topic, [{}], READ_COMMITTED);
      const { responses } = await t.call(Fetch, 12, request, { unrecorded: true });
      t.pinEach(abortedIn(only(only(responses).partitions)), { kafka: [1, 0], ottla: [0, 1] });
    },
  ),

  transactional('a marker follows the topic’s timestamp type, and is never compressed', async (t) => {
    const configs = { 'message.timestamp.type': 'LogAppendTime', 'compression.type': 'gzip' };
    const topic = await createLog(t, 'log', { configs });
    const producer = await Producer.started(t, 2);
    await producer.write(topic, ['a']);
    await producer.end(true);
    const shown = batchesOf(await fetch(t, topic)).map((one) => [one.isLogAppendTime, one.compression]);
    assert.deepEqual(shown, [
      [true, 'gzip'],
      [true, 'none'],
    ]);
  }),
];
