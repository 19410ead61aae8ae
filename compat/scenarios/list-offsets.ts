import { ListOffsets, type ListOffsetsPartitionResponse } from '../../src/protocol/messages/list-offsets.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { batch, CODECS, T0, timed } from './support/batches.ts';
import { append, createLog, listOffset, only, pinCases, produce, UNKNOWN_ID } from './support/requests.ts';

const Special = {
  latest: -1,
  earliest: -2,
  maxTimestamp: -3,
  earliestLocal: -4,
  latestTiered: -5,
  earliestPendingUpload: -6,
};

function show({ errorCode, offset, timestamp }: ListOffsetsPartitionResponse): string {
  if (errorCode !== 0) return `error ${errorCode}`;
  return timestamp === -1n ? `${offset}` : `${offset} at ${Number(timestamp) - T0}`;
}

export default [
  scenario('every version finds the start, the end and a time, with the leader epoch from v4', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [timed([10, 20]), timed([30])]);
    await t.eachVersion(ListOffsets, async (version) => {
      for (const [timestamp, expected] of [
        [Special.earliest, '0'],
        [Special.latest, '3'],
        [T0 + 15, '1 at 20'],
      ] as const) {
        const reply = await listOffset(t, topic, timestamp, { version, isolationLevel: version % 2 });
        assert.deepEqual([show(reply), reply.leaderEpoch], [expected, version >= 4 ? 0 : -1]);
      }
    });
  }),

  scenario('each special timestamp gives 35 before the version that brought it', async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [timed([10, 30, 20])]);
    const since = [
      [Special.maxTimestamp, 7, '1 at 30'],
      [Special.earliestLocal, 8, '0'],
      [Special.latestTiered, 9, '-1'],
      [Special.earliestPendingUpload, 11, '-1'],
    ] as const;
    for (const [timestamp, version, expected] of since) {
      assert.equal(show(await listOffset(t, topic, timestamp, { version: version - 1 })), 'error 35');
      assert.equal(show(await listOffset(t, topic, timestamp, { version })), expected);
    }
    for (const unknown of [-7n, -(2n ** 63n)])
      assert.equal(show(await listOffset(t, topic, unknown)), 'error 35');
  }),

  scenario('an empty log starts and ends at 0, and has no time', async (t) => {
    const topic = await createLog(t);
    await pinCases(
      {
        latest: [Special.latest, '0'],
        earliest: [Special.earliest, '0'],
        maxTimestamp: [Special.maxTimestamp, '-1'],
        earliestLocal: [Special.earliestLocal, '0'],
        latestTiered: [Special.latestTiered, '-1'],
        earliestPendingUpload: [Special.earliestPendingUpload, '-1'],
        'a time': [0, '-1'],
      },
      async (timestamp) => show(await listOffset(t, topic, timestamp)),
    );
  }),

  scenario(
    'a time finds the lowest offset that reaches it, in any codec and among late records',
    async (t) => {
      for (const codec of ['none', ...CODECS] as const) {
        const topic = await createLog(t, codec);
        await append(t, topic, [
          timed([10, 40, 20], codec),
          timed([15, 30], codec),
          timed([50, 60, 60, 55], codec),
        ]);
        await pinCases<number | bigint, string>(
          {
            'the epoch': [0, '0 at 10'],
            exact: [T0 + 10, '0 at 10'],
            'that of a late record': [T0 + 20, '1 at 40'],
            'past a late batch': [T0 + 41, '5 at 50'],
            'shared by two': [T0 + 60, '6 at 60'],
            'the largest': [Special.maxTimestamp, '6 at 60'],
            'after all': [T0 + 61, '-1'],
            'the end of time': [2n ** 63n - 1n, '-1'],
          },
          async (timestamp) => show(await listOffset(t, topic, timestamp)),
        );
      }
    },
  ),

  scenario('a time is found across segments and index entries', async (t) => {
    const topic = await createLog(t, 'log', {
      configs: { 'segment.ms': '100', 'index.interval.bytes': '1' },
    });
    const times = [0, 50, 40, 100, 200, 250, 120, 400, 390, 400, 700];
    await append(
      t,
      topic,
      times.map((time) => timed([time])),
    );
    for (const target of [0, 1, 45, 51, 101, 120, 201, 251, 395, 401, 700]) {
      const offset = times.findIndex((time) => time >= target);
      assert.equal(show(await listOffset(t, topic, T0 + target)), `${offset} at ${times[offset]}`);
    }
  }),

  scenario(
    'records without a timestamp are not found by a time, though one can be the largest',
    async (t) => {
      const topic = await createLog(t);
      await append(t, topic, [batch([{ timestamp: -1 }, { timestamp: -1 }])]);
      assert.equal(show(await listOffset(t, topic, 0)), '-1');
      assert.equal(show(await listOffset(t, topic, Special.maxTimestamp)), '0');
      await append(t, topic, [timed([5])]);
      assert.equal(show(await listOffset(t, topic, 0)), '2 at 5');
    },
  ),

  scenario("under LogAppendTime a time finds the batch's first record", async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'message.timestamp.type': 'LogAppendTime' } });
    const { logAppendTimeMs } = await produce(t, topic, timed([10, 30, 20]));
    for (const target of [T0 + 25, Special.maxTimestamp]) {
      const { offset, timestamp } = await listOffset(t, topic, target);
      assert.deepEqual([offset, timestamp], [0n, logAppendTimeMs]);
    }
  }),

  scenario('a leader epoch from the future gives 75, and one from the past 74', async (t) => {
    const topic = await createLog(t);
    for (const version of [4, 11]) {
      await pinCases(
        { current: [0, '0'], future: [1, 'error 75'], past: [-2, 'error 74'] },
        async (currentLeaderEpoch) =>
          show(await listOffset(t, topic, Special.latest, { version, currentLeaderEpoch })),
      );
    }
  }),

  scenario('an unknown topic or partition gives 3', async (t) => {
    const topic = await createLog(t);
    for (const version of [1, 11]) {
      for (const name of [t.name('missing'), 'a b', '']) {
        assert.equal(
          show(await listOffset(t, { name, id: UNKNOWN_ID }, Special.latest, { version })),
          'error 3',
        );
      }
      for (const partitionIndex of [1, -1]) {
        assert.equal(
          show(await listOffset(t, topic, Special.latest, { version, partitionIndex })),
          'error 3',
        );
      }
    }
  }),

  scenario('a partition that is named twice gives 42, and its neighbours go on', async (t) => {
    const { name } = await createLog(t, 'log', { partitions: 2 });
    const partitions = [0, 1, 0].map((partitionIndex) => ({ partitionIndex, timestamp: Special.latest }));
    const reply = await t.call(ListOffsets, 11, { replicaId: -1, topics: [{ name, partitions }] });
    assert.deepEqual(only(reply.topics).partitions.map(show).sort(), ['0', 'error 42']);
  }),

  scenario('a request with no topics or no partitions gets an empty reply', async (t) => {
    const { name } = await createLog(t);
    for (const topics of [[], [{ name, partitions: [] }]]) {
      assert.deepEqual((await t.call(ListOffsets, 11, { replicaId: -1, topics })).topics, []);
    }
  }),

  scenario("a replica's or a debugger's request is answered like a consumer's", async (t) => {
    const topic = await createLog(t);
    await append(t, topic, [timed([1, 2])]);
    for (const replicaId of [0, -2])
      assert.equal(show(await listOffset(t, topic, Special.latest, { replicaId })), '2');
  }),
];
