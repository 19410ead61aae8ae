/**
 * Only a segment roll gives the cleaner work, so each scenario controls how many passes there are, and what they cover.
 */
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import type { BatchOptions } from '../../src/protocol/records/builder.ts';
import { assert } from '../harness/assert.ts';
import { awaitIdleCleaner } from '../cleaning/canaries.ts';
import {
  createCompacted,
  HOUR_MS,
  keyed,
  MINUTE_MS,
  readLog,
  spell,
  spellLog,
} from '../cleaning/notation.ts';
import { EAGER_CLEANING } from '../cleaning/settings.ts';
import type { Context, Topic } from '../harness/context.ts';
import { type Scenario, scenario } from '../harness/scenario.ts';
import { batch, batchesOf, CODECS, T0 } from './support/batches.ts';
import { append, fetch, listOffset, pinCases, produce } from './support/requests.ts';

/** Returns a timestamp that falls in the segment with this index, in a topic from `createCompacted`. */
function inSegment(index: number, startMs = T0): number {
  return startMs + 2 * index * MINUTE_MS;
}

async function appendAndClean(t: Context, topic: Topic, batches: Buffer[]): Promise<string[]> {
  await append(t, topic, batches);
  await awaitIdleCleaner(t);
  return spellLog(t, topic);
}

async function newProducer(t: Context): Promise<(baseSequence: number) => Partial<BatchOptions>> {
  const { producerId } = await t.call(InitProducerId, 5, { transactionalId: null });
  return (baseSequence) => ({ producerId, producerEpoch: 0, baseSequence });
}

const scenarios = [
  scenario(
    'the last value of each key stays, and the active segment is neither cleaned nor read',
    async (t) => {
      const topic = await createCompacted(t);
      const batches = [
        keyed('a=1 b=1'),
        keyed('a=2 c=1'),
        keyed('b=2 =1 =2'),
        keyed('c=2 c=3', inSegment(1)),
      ];
      assert.deepEqual(await appendAndClean(t, topic, batches), [
        '2-3: 2 a=2, 3 c=1',
        '4-6: 4 b=2, 6 =2',
        '7-8: 7 c=2, 8 c=3',
      ]);
      assert.equal((await listOffset(t, topic, -2)).offset, 0n);
    },
  ),

  scenario("a thinned batch keeps its span and its codec, and takes its survivors' times", async (t) => {
    const headers = [{ key: 'trace', value: Buffer.from('7') }];
    const times = { a: 90, b: 40, c: 50, d: 20, e: 70 };
    const items = Object.entries(times).map(([key, atMs]) => ({ key, timestamp: T0 + atMs, headers }));
    const topic = await createCompacted(t);
    const codecs = ['none', ...CODECS] as const;
    const batches = codecs.map((compression) => {
      const own = items.map((item) =>
        'ae'.includes(item.key) ? item : { ...item, key: item.key + compression },
      );
      return batch(own, { compression });
    });
    await append(t, topic, [...batches, keyed('a=1 e=1'), keyed('z=1', inSegment(1))]);
    await awaitIdleCleaner(t);
    const left = (await readLog(t, topic)).slice(0, codecs.length).map((one) => ({
      span: [one.baseOffset, one.lastOffsetDelta],
      codec: one.compression,
      times: [Number(one.baseTimestamp) - T0, Number(one.maxTimestamp) - T0],
      records: [...one.records()].map((record) => [
        record.offset - one.baseOffset,
        Number(record.timestamp) - T0,
        record.headers,
      ]),
    }));
    const records = [
      [1, 40, headers],
      [2, 50, headers],
      [3, 20, headers],
    ];
    const expected = codecs.map((codec, index) => ({
      span: [5 * index, 4],
      codec,
      times: [40, 50],
      records,
    }));
    assert.deepEqual(left, expected);
    assert.equal((await listOffset(t, topic, T0 + 45)).offset, 2n);
    assert.equal((await listOffset(t, topic, T0 + 60)).offset, 27n);
  }),

  scenario('a thinned batch keeps the time of its append', async (t) => {
    const configs = { 'message.timestamp.type': 'LogAppendTime', 'internal.segment.bytes': '500' };
    const topic = await createCompacted(t, 'log', configs);
    const { logAppendTimeMs } = await produce(t, topic, keyed('a=1 a=*300'));
    assert.deepEqual(await appendAndClean(t, topic, [keyed('z=*300')]), ['0-1: 1 a=*300', '2-2: 2 z=*300']);
    const [thinned] = await readLog(t, topic);
    assert.deepEqual([thinned?.isLogAppendTime, thinned?.maxTimestamp], [true, logAppendTimeMs]);
  }),

  scenario('a fetch in a gap moves on to the next batch, across segments', async (t) => {
    // Each large value keeps its segment from being merged with the next.
    const topic = await createCompacted(t, 'log', { 'internal.segment.bytes': '600' });
    const first = [keyed('a=1'), keyed('b=*300 c=1'), keyed('c=2')];
    const [second, third] = [[keyed('d=*300')], [keyed('f=*300'), keyed('d=1'), keyed('a=2 c=3')]];
    await appendAndClean(t, topic, [...first, ...second, ...third, keyed('z=*300')]);
    await pinCases(
      {
        'before the first batch': [0, '1-2: 1 b=*300'],
        'in the lost tail of a batch': [2, '1-2: 1 b=*300'],
        "at a segment's end": [3, '5-5: 5 f=*300'],
        'where a whole segment went': [4, '5-5: 5 f=*300'],
      },
      async (fetchOffset) =>
        spell(batchesOf(await fetch(t, topic, { fetchOffset, partitionMaxBytes: 1 }))[0]!),
    );
  }),

  scenario("a producer's emptied last batch stays as a bare header, until it has a later one", async (t) => {
    const topic = await createCompacted(t);
    const from = await newProducer(t);
    const startMs = Date.now() - 10 * MINUTE_MS;
    const last = keyed('a=2 b=2', startMs + 5, { ...from(1), compression: 'gzip' });
    const batches = [keyed('a=1', startMs, from(0)), last, keyed('a=3 b=3', startMs)];
    assert.deepEqual(await appendAndClean(t, topic, [...batches, keyed('y=1', inSegment(1, startMs))]), [
      '1-2: empty',
      '3-4: 3 a=3, 4 b=3',
      '5-5: 5 y=1',
    ]);
    const header = (await readLog(t, topic))[0]!;
    assert.deepEqual(
      [header.sizeBytes, header.compression, header.baseSequence, header.lastSequence],
      [61, 'none', 1, 2],
    );
    assert.deepEqual([header.baseTimestamp, header.maxTimestamp], [-1n, BigInt(startMs + 5)]);
    assert.equal((await produce(t, topic, last)).baseOffset, 1n);
    assert.equal((await produce(t, topic, keyed('z=1', startMs, from(4)))).errorCode, 45);

    assert.deepEqual(await appendAndClean(t, topic, [keyed('z=1', inSegment(2, startMs), from(3))]), [
      '3-4: 3 a=3, 4 b=3',
      '5-5: 5 y=1',
      '6-6: 6 z=1',
    ]);
  }),

  scenario('a read that finds only empty batches goes on to a record, where Kafka stops', async (t) => {
    const topic = await createCompacted(t, 'emptied');
    const [one, other] = [await newProducer(t), await newProducer(t)];
    const startMs = Date.now() - 10 * MINUTE_MS;
    const batches = [keyed('a=1', startMs, one(0)), keyed('a=2', startMs, other(0)), keyed('a=3', startMs)];
    assert.deepEqual(await appendAndClean(t, topic, [...batches, keyed('z=1', inSegment(1, startMs))]), [
      '0-0: empty',
      '1-1: empty',
      '2-2: 2 a=3',
      '3-3: 3 z=1',
    ]);
    t.pinEach(batchesOf(await fetch(t, topic, { partitionMaxBytes: 1 })).map(spell), {
      kafka: ['0-0: empty'],
      ottla: ['2-2: 2 a=3'],
    });
  }),

  scenario('a search by time goes on past an emptied batch or segment, where Kafka stops', async (t) => {
    const from = await newProducer(t);
    const startMs = Date.now() - 10 * MINUTE_MS;
    const firstSegments = {
      batch: [keyed('a=*300', startMs), keyed('b=1', startMs + 20, from(0))],
      segment: [keyed('b=1 b=*300', startMs)],
    };
    const rest = [keyed('b=*300', startMs + 30), keyed('z=*300', startMs + 40)];
    for (const [label, first] of Object.entries(firstSegments)) {
      const topic = await createCompacted(t, label, { 'internal.segment.bytes': '600' });
      await appendAndClean(t, topic, [...first, ...rest]);
      const topics = [{ name: topic.name, partitions: [{ timestamp: startMs + 10 }] }];
      const reply = await t.call(ListOffsets, 7, { replicaId: -1, topics }, { unrecorded: true });
      t.pinEach(reply.topics[0]?.partitions[0]?.offset, { kafka: -1n, ottla: 2n });
    }
  }),

  scenario('the first pass gives a tombstone its horizon, and later ones keep it until then', async (t) => {
    const topic = await createCompacted(t, 'log', { 'delete.retention.ms': `${10 * MINUTE_MS}` });
    const beforeMs = Date.now();
    const batches = [keyed('a=1 b=1'), keyed('a c=1', T0 + 7), keyed('y=1', inSegment(1))];
    const left = ['0-1: 1 b=1', '2-3: 2 a, 3 c=1', '4-4: 4 y=1'];
    assert.deepEqual(await appendAndClean(t, topic, batches), left);
    const [plain, marked] = await readLog(t, topic);
    assert.deepEqual([plain?.hasDeleteHorizon, marked?.hasDeleteHorizon], [false, true]);
    const cleanedAtMs = Number(marked!.baseTimestamp) - 10 * MINUTE_MS;
    assert.ok(beforeMs <= cleanedAtMs && cleanedAtMs <= Date.now(), 'The horizon counts from the pass');
    const times = [...marked!.records()].map(({ timestamp }) => Number(timestamp) - T0);
    assert.deepEqual(times, [7, 7]);

    assert.deepEqual(await appendAndClean(t, topic, [keyed('z=1', inSegment(2))]), [...left, '5-5: 5 z=1']);
    assert.equal((await readLog(t, topic))[1]?.baseTimestamp, marked!.baseTimestamp);
  }),

  scenario('a tombstone past its horizon goes in the next pass, and causes none', async (t) => {
    const topic = await createCompacted(t, 'log', { 'delete.retention.ms': '0' });
    const batches = [keyed('a=1 b=1'), keyed('a c=1'), keyed('b'), keyed('y', inSegment(1))];
    assert.deepEqual(await appendAndClean(t, topic, batches), ['2-3: 2 a, 3 c=1', '4-4: 4 b', '5-5: 5 y']);
    assert.deepEqual(await appendAndClean(t, topic, [keyed('z=1', inSegment(2))]), [
      '2-3: 3 c=1',
      '5-5: 5 y',
      '6-6: 6 z=1',
    ]);
  }),

  scenario('a log is due once its dirty share is over the ratio, and not at it', async (t) => {
    const topic = await createCompacted(t, 'log', { 'min.cleanable.dirty.ratio': '0.5' });
    const version = (index: number): Buffer => keyed(`a=${index}`, inSegment(index));
    await appendAndClean(t, topic, [version(0), version(1)]);
    assert.deepEqual(await appendAndClean(t, topic, [version(2)]), [
      '0-0: 0 a=0',
      '1-1: 1 a=1',
      '2-2: 2 a=2',
    ]);
    assert.deepEqual(await appendAndClean(t, topic, [version(3)]), ['2-2: 2 a=2', '3-3: 3 a=3']);
  }),

  scenario('the minimum lag protects the first young segment and all after it', async (t) => {
    const topic = await createCompacted(t, 'log', {
      'min.compaction.lag.ms': `${HOUR_MS}`,
      'segment.ms': `${2 ** 50}`,
      'internal.segment.bytes': '500',
    });
    const times = [T0, Date.now(), T0, T0];
    const batches = times.map((timestamp) => keyed('a=1 a=*300', timestamp));
    assert.deepEqual(await appendAndClean(t, topic, batches), [
      '0-1: 1 a=*300',
      '2-3: 2 a=1, 3 a=*300',
      '4-5: 4 a=1, 5 a=*300',
      '6-7: 6 a=1, 7 a=*300',
    ]);
  }),

  scenario('the maximum lag rolls a segment, and overrides the ratio for an old one', async (t) => {
    const configs = {
      'min.cleanable.dirty.ratio': '1',
      'max.compaction.lag.ms': `${HOUR_MS}`,
      'segment.ms': `${2 ** 50}`,
    };
    const old = await createCompacted(t, 'old', configs);
    const overdue = [keyed('a=1 a=2'), keyed('a=3', T0 + HOUR_MS), keyed('a=4', T0 + HOUR_MS + 1)];
    assert.deepEqual(await appendAndClean(t, old, overdue), ['2-2: 2 a=3', '3-3: 3 a=4']);

    const young = await createCompacted(t, 'young', { ...configs, 'segment.ms': `${MINUTE_MS}` });
    const recent = [keyed('a=1 a=2', Date.now() - 10 * MINUTE_MS), keyed('a=3', Date.now())];
    assert.deepEqual(await appendAndClean(t, young, recent), ['0-1: 0 a=1, 1 a=2', '2-2: 2 a=3']);
  }),

  scenario('a topic whose policy is delete is not compacted', async (t) => {
    const topic = await createCompacted(t, 'log', { 'cleanup.policy': 'delete' });
    const batches = [keyed('a=1 a=2'), keyed('a=3', inSegment(1))];
    assert.deepEqual(await appendAndClean(t, topic, batches), ['0-1: 0 a=1, 1 a=2', '2-2: 2 a=3']);
  }),
];

export default scenarios.map((one): Scenario => ({ ...one, settings: EAGER_CLEANING }));
