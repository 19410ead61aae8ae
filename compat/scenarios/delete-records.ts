import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { OFFSETS_TOPIC } from '../../src/protocol/topic-name.ts';
import { assert } from '../harness/assert.ts';
import type { Context, Topic } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { baseOffsetsOf, batch, T0, timed } from './support/batches.ts';
import {
  append,
  createLog,
  deleteRecords,
  fetch,
  listOffset,
  pinCases,
  produce,
} from './support/requests.ts';

async function deleteBefore(...args: Parameters<typeof deleteRecords>): Promise<string> {
  const { errorCode, lowWatermark } = await deleteRecords(...args);
  return errorCode === 0 ? `starts at ${lowWatermark}` : `error ${errorCode}, ${lowWatermark}`;
}

async function find(t: Context, topic: Topic, target: number): Promise<string> {
  const { errorCode, offset, timestamp, leaderEpoch } = await listOffset(t, topic, target);
  assert.equal(errorCode, 0);
  return `${offset}${timestamp === -1n ? '' : ` at ${Number(timestamp) - T0}`}, epoch ${leaderEpoch}`;
}

/** Creates a topic with offsets 0 to 5, in batches of two. */
async function sixRecords(t: Context, label = 'log', configs = {}): Promise<Topic> {
  const topic = await createLog(t, label, { configs });
  await append(t, topic, [timed([10, 20]), timed([30, 40]), timed([50, 60])]);
  return topic;
}

export default [
  scenario('every version moves the start of the log', async (t) => {
    const topic = await sixRecords(t);
    await t.eachVersion(DeleteRecords, async (version) => {
      assert.equal(await deleteBefore(t, topic, version + 1, { version }), `starts at ${version + 1}`);
      assert.equal(await find(t, topic, -2), `${version + 1}, epoch 0`);
    });
  }),

  scenario('the start never goes back or past the end, and -1 means the end', async (t) => {
    const topic = await sixRecords(t);
    await pinCases(
      {
        zero: [0n, 'starts at 0'],
        'inside a batch': [3n, 'starts at 3'],
        again: [3n, 'starts at 3'],
        'below the start': [1n, 'starts at 3'],
        'past the end': [7n, 'error 1, -1'],
        'the largest': [2n ** 63n - 1n, 'error 1, -1'],
        negative: [-2n, 'error 1, -1'],
        'the smallest': [-(2n ** 63n), 'error 1, -1'],
        'minus one': [-1n, 'starts at 6'],
        'the end': [6n, 'starts at 6'],
      },
      (offset) => deleteBefore(t, topic, offset),
    );
  }),

  scenario('an empty log takes 0 and -1, and no timeout is too short', async (t) => {
    const topic = await createLog(t);
    assert.equal(await deleteBefore(t, topic, 0), 'starts at 0');
    assert.equal(await deleteBefore(t, topic, -1), 'starts at 0');
    assert.equal(await deleteBefore(t, topic, 1), 'error 1, -1');
    await append(t, topic, [timed([1, 2])]);
    assert.equal(await deleteBefore(t, topic, 1, { timeoutMs: 0 }), 'starts at 1');
    assert.equal(await deleteBefore(t, topic, 2, { timeoutMs: -1 }), 'starts at 2');
  }),

  scenario('partitions fail one by one, and the last mention of one counts', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 2 });
    for (const partition of [0, 1]) await append(t, topic, [timed([1, 2, 3])], partition);
    const at = (partitionIndex: number, offset: number): object => ({ partitionIndex, offset });
    const { topics } = await t.call(DeleteRecords, 2, {
      timeoutMs: 30_000,
      topics: [
        { name: topic.name, partitions: [at(0, 3), at(1, 9), at(2, 0), at(-1, 0)] },
        { name: t.name('missing'), partitions: [at(0, 0)] },
        { name: 'not a name', partitions: [at(0, 0)] },
        { name: t.name('no-partitions'), partitions: [] },
        { name: topic.name, partitions: [at(0, 1)] },
      ],
    });
    const lines = topics.flatMap(({ name, partitions }) =>
      partitions.map(
        (one) =>
          `${name.replace(t.name(''), '')} ${one.partitionIndex}: ${one.errorCode}, ${one.lowWatermark}`,
      ),
    );
    assert.deepEqual(lines.sort(), [
      'log -1: 3, -1',
      'log 0: 0, 1',
      'log 1: 1, -1',
      'log 2: 3, -1',
      'missing 0: 3, -1',
      'not a name 0: 3, -1',
    ]);
    assert.deepEqual((await t.call(DeleteRecords, 2, { topics: [] })).topics, []);
  }),

  scenario('a topic that is only compacted refuses it', async (t) => {
    await pinCases(
      {
        compact: ['compact', ['error 44, -1', 'error 44, -1']],
        both: ['compact,delete', ['starts at 1', 'error 1, -1']],
        neither: ['', ['starts at 1', 'error 1, -1']],
      },
      async (policy, label) => {
        const topic = await createLog(t, label, { configs: { 'cleanup.policy': policy } });
        await append(t, topic, [batch([{ key: 'a' }, { key: 'b' }])]);
        return [await deleteBefore(t, topic, 1), await deleteBefore(t, topic, 9)];
      },
    );
  }),

  scenario(
    'an internal topic refuses it',
    async (t) => {
      const topic = await t.awaitTopic(OFFSETS_TOPIC);
      assert.equal(await deleteBefore(t, topic, 0), 'error 17, -1');
      assert.equal(await deleteBefore(t, topic, 0, { partitionIndex: 50 }), 'error 3, -1');
    },
    { ownBroker: 'it asks to delete records of an internal topic' },
  ),

  scenario('a fetch below the start is out of range, and one at it gets the whole batch', async (t) => {
    const topic = await sixRecords(t);
    await deleteRecords(t, topic, 3);
    for (const version of [4, 5, 12, 18]) {
      const below = await fetch(t, topic, { fetchOffset: 2 }, { version });
      assert.deepEqual([below.errorCode, below.logStartOffset, below.highWatermark], [1, -1n, -1n]);
      const atStart = await fetch(t, topic, { fetchOffset: 3 }, { version });
      assert.deepEqual([baseOffsetsOf(atStart), atStart.logStartOffset], [[2, 4], version >= 5 ? 3n : -1n]);
    }
    await deleteRecords(t, topic, -1);
    const atEnd = await fetch(t, topic, { fetchOffset: 6 }, { isolationLevel: 1 });
    assert.deepEqual([baseOffsetsOf(atEnd), atEnd.logStartOffset, atEnd.lastStableOffset], [[], 6n, 6n]);
  }),

  scenario('a search by time skips deleted records', async (t) => {
    const topic = await sixRecords(t);
    await deleteRecords(t, topic, 3);
    await pinCases(
      {
        earliest: [-2, '3, epoch 0'],
        'earliest local': [-4, '3, epoch 0'],
        latest: [-1, '6, epoch 0'],
        'largest time': [-3, '5 at 60, epoch 0'],
        'before all': [0, '3 at 40, epoch 0'],
        'a deleted record of the first batch': [T0 + 30, '3 at 40, epoch 0'],
        'a kept record': [T0 + 41, '4 at 50, epoch 0'],
      },
      (target) => find(t, topic, target),
    );
  }),

  scenario('the largest time may be that of a deleted record', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [timed([10, 90]), timed([30, 40])]);
    await deleteRecords(t, topic, 2);
    await pinCases(
      {
        'largest time': [-3, '1 at 90, epoch 0'],
        'a time that only a deleted record reaches': [T0 + 50, '-1, epoch -1'],
        'a kept time': [T0 + 35, '3 at 40, epoch 0'],
      },
      (target) => find(t, topic, target),
    );
  }),

  scenario('the start may pass whole segments', async (t) => {
    // Each batch is over 5 ms later than the last, and so starts a segment.
    const topic = await sixRecords(t, 'log', { 'segment.ms': '5' });
    await deleteRecords(t, topic, 4);
    // An earlier timestamp is not tested, because Kafka finds nothing for it until its next retention check removes
    // those segments.
    assert.equal(await find(t, topic, T0 + 41), '4 at 50, epoch 0');
    assert.equal((await fetch(t, topic, { fetchOffset: 3 })).errorCode, 1);
    assert.deepEqual(baseOffsetsOf(await fetch(t, topic, { fetchOffset: 4 })), [4]);
  }),

  scenario('an emptied log has no record for any time, and goes on at its end', async (t) => {
    const topic = await sixRecords(t);
    await deleteRecords(t, topic, -1);
    await pinCases(
      { earliest: [-2, '6, epoch 0'], latest: [-1, '6, epoch 0'], 'a time': [T0, '-1, epoch -1'] },
      (target) => find(t, topic, target),
    );
    const { baseOffset, logStartOffset } = await produce(t, topic, timed([70]));
    assert.deepEqual([baseOffset, logStartOffset], [6n, 6n]);
    assert.equal(await find(t, topic, T0), '6 at 70, epoch 0');
  }),

  scenario('a producer outlives its records, and each reply tells it the start', async (t) => {
    const topic = await createLog(t);
    const { producerId } = await t.call(InitProducerId, 5, { transactionalId: null });
    const send = async (baseSequence: number): Promise<unknown> => {
      const records = batch(['a'], { producerId, producerEpoch: 0, baseSequence, timestamp: Date.now() });
      const { errorCode, baseOffset, logStartOffset } = await produce(t, topic, records);
      return [errorCode, baseOffset, logStartOffset];
    };
    await send(0);
    await send(1);
    await deleteRecords(t, topic, -1);
    await pinCases(
      { 'a retry': [1, [0, 1n, 2n]], 'a gap': [5, [45, -1n, 2n]], 'the next': [2, [0, 2n, 2n]] },
      send,
    );
  }),
];
