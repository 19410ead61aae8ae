import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { ZERO_UUID } from '../../src/protocol/uuid.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { baseOffsetsOf, batch, batchOfSize, valuesOf } from './support/batches.ts';
import {
  append,
  createLog,
  fetch,
  fetchRequest,
  FOREVER_MS,
  only,
  pinCases,
  UNKNOWN_ID,
} from './support/requests.ts';
import { CHANGED_SETTINGS } from './support/settings.ts';

const PATIENT = { minBytes: 2, maxWaitMs: FOREVER_MS };
const pair = batch(['a', 'b']);

export default [
  scenario('every version returns the records and the watermarks, at both isolation levels', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [pair, batch(['c'], { compression: 'gzip' })]);
    await t.eachVersion(Fetch, async (version) => {
      for (const isolationLevel of [0, 1]) {
        const reply = await fetch(t, topic, {}, { version, isolationLevel });
        assert.deepEqual(valuesOf(reply), ['a', 'b', 'c']);
        assert.deepEqual(
          [reply.highWatermark, reply.lastStableOffset, reply.logStartOffset, reply.abortedTransactions],
          [3n, 3n, version >= 5 ? 0n : -1n, isolationLevel === 1 ? [] : null],
        );
      }
    });
  }),

  scenario('an offset inside a batch returns that whole batch', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [pair, batch(['c', 'd', 'e'], { compression: 'lz4' }), pair]);
    const found = [];
    for (let fetchOffset = 0; fetchOffset <= 7; fetchOffset++) {
      found.push(baseOffsetsOf(await fetch(t, topic, { fetchOffset })).join());
    }
    assert.deepEqual(found, ['0,2,5', '0,2,5', '2,5', '2,5', '2,5', '5', '5', '']);
  }),

  scenario('the first partition with data returns its first batch whatever the limits', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 3 });
    for (const partition of [1, 2]) await append(t, topic, [pair, pair], partition);
    const size = pair.length;
    await pinCases<[maxBytes: number, partitionMaxBytes: number], string[]>(
      {
        'no room at all': [
          [0, 0],
          ['', '0', ''],
        ],
        'no room in the reply': [
          [0, 9 * size],
          ['', '0', ''],
        ],
        'no room in a partition': [
          [9 * size, 0],
          ['', '0', ''],
        ],
        'a batch in each partition': [
          [9 * size, size],
          ['', '0', '0'],
        ],
        'two batches in the reply': [
          [2 * size, 9 * size],
          ['', '0,2', ''],
        ],
        'three batches in the reply': [
          [3 * size, 9 * size],
          ['', '0,2', '0'],
        ],
      },
      async ([maxBytes, partitionMaxBytes]) => {
        const partitions = [0, 1, 2].map((partition) => ({ partition, partitionMaxBytes }));
        const reply = await t.call(Fetch, 12, fetchRequest(topic, partitions, { maxBytes }));
        return only(reply.responses).partitions.map((partition) => baseOffsetsOf(partition).join());
      },
    );
  }),

  scenario('a limit inside a batch leaves the whole batches before it', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 2 });
    for (const partition of [0, 1]) await append(t, topic, [pair, pair], partition);
    const partitions = [pair.length + 5, pair.length - 1].map((partitionMaxBytes, partition) => ({
      partition,
      partitionMaxBytes,
    }));
    const [first, second] = only(
      (await t.call(Fetch, 12, fetchRequest(topic, partitions))).responses,
    ).partitions;
    assert.deepEqual([baseOffsetsOf(first!), second?.records?.length], [[0], 0]);
    t.pinEach(first?.records?.length, { kafka: pair.length + 5, ottla: pair.length });
  }),

  scenario(
    "the broker's fetch.max.bytes caps a reply",
    async (t) => {
      const topic = await createLog(t);
      const half = batchOfSize(512);
      await append(t, topic, [half, half, half]);
      assert.deepEqual(baseOffsetsOf(await fetch(t, topic)), [0, 1]);
    },
    { settings: CHANGED_SETTINGS },
  ),

  scenario('a fetch stays within one segment, and the next goes on from there', async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'segment.bytes': '1048576' } });
    const large = batchOfSize(400_000);
    await append(t, topic, [large, large, large, large, large]);
    const found = [];
    for (const fetchOffset of [0, 1, 2, 4])
      found.push(baseOffsetsOf(await fetch(t, topic, { fetchOffset })).join());
    assert.deepEqual(found, ['0,1', '1', '2,3', '4']);
  }),

  scenario('outside the log a fetch gives 1 at once, with empty records', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [pair]);
    for (const version of [4, 18]) {
      for (const fetchOffset of [3n, -1n, -2n, 2n ** 63n - 1n, -(2n ** 63n)]) {
        const { errorCode, highWatermark, records } = await fetch(
          t,
          topic,
          { fetchOffset },
          { version, ...PATIENT },
        );
        assert.deepEqual([errorCode, highWatermark, records?.length], [1, -1n, 0]);
      }
    }
  }),

  scenario('an unknown topic or partition gives 3 at once, and an unknown topic id 100', async (t) => {
    const topic = await createLog(t);
    await pinCases<{ name?: string; id?: string; version: number; partition?: number }, number>(
      {
        'unknown name': [{ name: t.name('missing'), version: 4 }, 3],
        'illegal name': [{ name: 'a b', version: 12 }, 3],
        'negative partition': [{ partition: -1, version: 12 }, 3],
        'unknown partition by id': [{ partition: 1, version: 13 }, 3],
        'unknown id': [{ id: UNKNOWN_ID, version: 13 }, 100],
        'unknown id, newest': [{ id: UNKNOWN_ID, version: 18 }, 100],
        'zero id': [{ id: ZERO_UUID, version: 18 }, 100],
      },
      async ({ name = topic.name, id = topic.id, version, partition }) => {
        const { errorCode, records } = await fetch(t, { name, id }, { partition }, { version, ...PATIENT });
        assert.equal(records?.length, 0);
        return errorCode;
      },
    );
  }),

  scenario('a failed partition leaves its neighbours their records', async (t) => {
    const topic = await createLog(t, 'log', { partitions: 3 });
    await append(t, topic, [pair], 2);
    const partitions = [
      { partition: 0, fetchOffset: 9 },
      { partition: 2 },
      { partition: 1 },
      { partition: 7 },
    ];
    const reply = await t.call(Fetch, 12, fetchRequest(topic, partitions, PATIENT));
    const found = only(reply.responses).partitions.map((one) => [
      one.partitionIndex,
      one.errorCode,
      valuesOf(one).join(),
    ]);
    assert.deepEqual(found, [
      [0, 1, ''],
      [2, 0, 'a,b'],
      [1, 0, ''],
      [7, 3, ''],
    ]);
  }),

  scenario('topics are answered in the order asked', async (t) => {
    const [a, b] = [await createLog(t, 'a', { partitions: 2 }), await createLog(t, 'b')];
    const topics = [fetchRequest(a, [{ partition: 1 }]), fetchRequest(b), fetchRequest(a)].flatMap(
      (one) => one.topics ?? [],
    );
    const { responses } = await t.call(Fetch, 12, { topics });
    assert.deepEqual(
      responses.map(({ topic }) => topic),
      [a.name, b.name, a.name],
    );
  }),

  scenario('a partition that is named twice is read once, at the last offset', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [pair, pair]);
    const reply = await t.call(Fetch, 12, fetchRequest(topic, [{ fetchOffset: 0 }, { fetchOffset: 2 }]));
    assert.deepEqual(baseOffsetsOf(only(only(reply.responses).partitions)), [2]);
  }),

  scenario('a fetch of nothing is answered at once', async (t) => {
    const topic = await createLog(t);
    for (const request of [{ topics: [] }, fetchRequest(topic, [])]) {
      const { errorCode, responses } = await t.call(Fetch, 12, { ...request, ...PATIENT });
      assert.deepEqual([errorCode, responses], [0, []]);
    }
  }),

  scenario('a leader epoch from the future gives 75, and any negative one means none', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [pair]);
    for (const version of [9, 12, 16]) {
      await pinCases(
        { current: [0, 0], none: [-1, 0], future: [1, 75], negative: [-2, 0] },
        async (currentLeaderEpoch) => (await fetch(t, topic, { currentLeaderEpoch }, { version })).errorCode,
      );
    }
  }),

  scenario('a reader that is past the end of its last epoch is told where the log diverges', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [pair]);
    await pinCases<{ fetchOffset: number; lastFetchedEpoch: number }, string>(
      {
        'within the epoch': [{ fetchOffset: 1, lastFetchedEpoch: 0 }, 'code 0, diverges at -1'],
        'past its end': [{ fetchOffset: 5, lastFetchedEpoch: 0 }, 'code 0, diverges at 2'],
        'in an unknown epoch': [{ fetchOffset: 1, lastFetchedEpoch: 3 }, 'code 1, diverges at -1'],
      },
      async (partition) => {
        const { errorCode, divergingEpoch } = await fetch(t, topic, partition, PATIENT);
        return `code ${errorCode}, diverges at ${divergingEpoch.endOffset}`;
      },
    );
  }),

  scenario('zstd is served at any version, also from a zstd topic', async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'compression.type': 'zstd' } });
    await append(t, topic, [batch(['a'], { compression: 'zstd' })]);
    for (const version of [4, 9, 10])
      assert.deepEqual(valuesOf(await fetch(t, topic, {}, { version })), ['a']);
  }),
];
