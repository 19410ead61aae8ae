/** Retention may run between any two appends, so each log is written in an order that gives one end state. */
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { assert } from '../harness/assert.ts';
import { awaitIdleCleaner, awaitRetention } from '../cleaning/canaries.ts';
import { createCompacted, HOUR_MS, keyed, MINUTE_MS, spellLog } from '../cleaning/notation.ts';
import { EAGER_CLEANING } from '../cleaning/settings.ts';
import type { Context, Topic } from '../harness/context.ts';
import { type Scenario, scenario } from '../harness/scenario.ts';
import { baseOffsetsOf, T0 } from './support/batches.ts';
import {
  append,
  createLog,
  deleteRecords,
  endOffset,
  fetch,
  listOffset,
  only,
  pinCases,
  produce,
  produceRequest,
} from './support/requests.ts';

const BATCH_BYTES = keyed('k=v').length;
const ONE_HOUR = { 'retention.ms': `${HOUR_MS}` };

/**
 * The calls are not recorded, because a Produce response has the log start offset, which here depends on when retention
 * ran.
 */
async function send(t: Context, topic: Topic, batches: Buffer[]): Promise<void> {
  for (const records of batches) {
    const { responses } = await t.call(Produce, 11, produceRequest(topic, records), { unrecorded: true });
    assert.equal(only(only(responses).partitionResponses).errorCode, 0);
  }
}

/**
 * Writes a record for each timestamp, two to a segment, and waits until retention has seen them all. If an early
 * retention check upsets the pairs, the jump from an old timestamp to a recent one still rolls a segment.
 */
async function retained(t: Context, label: string, configs: object, times: number[]): Promise<Topic> {
  const inPairs = { 'internal.segment.bytes': `${2 * BATCH_BYTES}` };
  const topic = await createLog(t, label, { configs: { ...inPairs, ...configs } });
  await send(
    t,
    topic,
    times.map((timestamp) => keyed('k=v', timestamp)),
  );
  await awaitRetention(t);
  return topic;
}

async function spanOf(t: Context, topic: Topic): Promise<string> {
  return `${(await listOffset(t, topic, -2)).offset} to ${await endOffset(t, topic)}`;
}

function labelOf(text: string): string {
  return text.replaceAll(/\W+/g, '-');
}

const scenarios = [
  scenario('time takes whole segments from the start, up to the first with a young record', async (t) => {
    const now = Date.now();
    await pinCases(
      {
        'an old segment': [[T0, T0, now], '2 to 3'],
        'the newest record counts, not the last': [[now, T0, now], '0 to 3'],
        'an old segment behind a young one': [[T0, T0, now, now, T0, T0, now], '2 to 7'],
        'the active segment too': [[T0, T0, T0], '3 to 3'],
        'with no times, the age of the file': [[-1, -1, -1], '0 to 3'],
        'an empty log': [[], '0 to 0'],
      },
      async (times, label) => spanOf(t, await retained(t, labelOf(label), ONE_HOUR, [...times])),
    );
  }),

  scenario('size takes a segment only if as much as the limit is left', async (t) => {
    await pinCases(
      {
        'no limit': [-1, '0 to 7'],
        'a byte short of one segment over': [5 * BATCH_BYTES + 1, '0 to 7'],
        'one segment over': [5 * BATCH_BYTES, '2 to 7'],
        'two segments over': [3 * BATCH_BYTES, '4 to 7'],
        'one byte': [1, '6 to 7'],
        'zero takes the active segment too': [0, '7 to 7'],
      },
      async (limit, label) => {
        const configs = { 'retention.bytes': `${limit}` };
        return spanOf(t, await retained(t, labelOf(label), configs, Array<number>(7).fill(T0)));
      },
    );
  }),

  scenario('size takes young segments, and time then goes on behind them', async (t) => {
    const now = Date.now();
    const configs = { ...ONE_HOUR, 'retention.bytes': `${5 * BATCH_BYTES}` };
    const topic = await retained(t, 'log', configs, [now, now, T0, T0, now, now, now]);
    assert.equal(await spanOf(t, topic), '4 to 7');
  }),

  scenario('Fetch and ListOffsets start where retention stopped', async (t) => {
    const configs = { 'retention.bytes': `${3 * BATCH_BYTES}` };
    const topic = await retained(t, 'log', configs, [T0 + 90, T0 + 1, T0 + 2, T0 + 30, T0 + 4]);
    await pinCases(
      {
        'below the start': [1, [1, -1n, []]],
        'at the start': [2, [0, 2n, [2, 3]]],
        'at the end': [5, [0, 2n, []]],
      },
      async (fetchOffset) => {
        const reply = await fetch(t, topic, { fetchOffset });
        return [reply.errorCode, reply.logStartOffset, baseOffsetsOf(reply)];
      },
    );
    await pinCases(
      {
        earliest: [-2, 2n],
        'a time before all': [0, 2n],
        newest: [-3, 3n],
        'a time that went': [T0 + 90, -1n],
      },
      async (target) => (await listOffset(t, topic, target)).offset,
    );
  }),

  scenario('a log that has wholly expired keeps its end, and goes on from there', async (t) => {
    const topic = await retained(t, 'log', ONE_HOUR, [T0, T0, T0]);
    const { errorCode, highWatermark, logStartOffset } = await fetch(t, topic, { fetchOffset: 3 });
    assert.deepEqual([errorCode, highWatermark, logStartOffset], [0, 3n, 3n]);
    assert.equal((await fetch(t, topic, { fetchOffset: 2 })).errorCode, 1);
    for (const target of [0, -3]) assert.equal((await listOffset(t, topic, target)).offset, -1n);
    const reply = await produce(t, topic, keyed('k=v', Date.now()));
    assert.deepEqual([reply.baseOffset, reply.logStartOffset], [3n, 3n]);
  }),

  scenario('a start that DeleteRecords put inside a segment stays there', async (t) => {
    const topic = await retained(t, 'log', {}, [T0, T0, T0, T0, T0]);
    await deleteRecords(t, topic, 3);
    await awaitRetention(t);
    assert.deepEqual(await spellLog(t, topic), ['3-3: 3 k=v', '4-4: 4 k=v']);
  }),

  scenario('compact,delete does both, and compact alone ignores the limits', async (t) => {
    const recentMs = Date.now() - 10 * MINUTE_MS;
    const young = ['2-3: 3 b=2', '4-4: 4 c=1'];
    await pinCases(
      {
        both: ['compact,delete', young],
        compact: ['compact', ['0-1: 1 a=2', ...young]],
      },
      async (policy, label) => {
        const topic = await createCompacted(t, label, { ...ONE_HOUR, 'cleanup.policy': policy });
        await send(t, topic, [keyed('a=1 a=2'), keyed('b=1 b=2', recentMs)]);
        // Retention must run before the next append. Otherwise the cleaner might merge the old segment into the recent
        // one, which would save it.
        await awaitIdleCleaner(t);
        await awaitRetention(t);
        await append(t, topic, [keyed('c=1', Date.now())]);
        await awaitIdleCleaner(t);
        return spellLog(t, topic);
      },
    );
  }),

  scenario('a producer is forgotten a day after the time in its last batch', async (t) => {
    const topic = await createLog(t);
    const start = async (timestamp: number): Promise<Buffer> => {
      const { producerId } = await t.call(InitProducerId, 5, { transactionalId: null });
      await send(t, topic, [keyed('k=v', timestamp, { producerId, producerEpoch: 0, baseSequence: 0 })]);
      return keyed('k=v', Date.now(), { producerId, producerEpoch: 0, baseSequence: 9 });
    };
    const [busyGap, idleGap] = [
      await start(Date.now() - 23 * HOUR_MS),
      await start(Date.now() - 25 * HOUR_MS),
    ];
    const { responses } = await t.main.callUntil(
      Produce,
      11,
      produceRequest(topic, idleGap),
      (reply) => only(only(reply.responses).partitionResponses).errorCode !== 45,
    );
    assert.equal(only(only(responses).partitionResponses).baseOffset, 2n);
    assert.equal((await produce(t, topic, busyGap)).errorCode, 45);
  }),

  scenario('a producer is remembered after retention has taken its batches', async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'retention.bytes': '0' } });
    const { producerId } = await t.call(InitProducerId, 5, { transactionalId: null });
    const at = (baseSequence: number): Buffer =>
      keyed('k=v', Date.now(), { producerId, producerEpoch: 0, baseSequence });
    await send(t, topic, [at(0)]);
    await awaitRetention(t);
    assert.equal(await spanOf(t, topic), '1 to 1');
    assert.equal((await produce(t, topic, at(5))).errorCode, 45);
    assert.equal((await produce(t, topic, at(0))).baseOffset, 0n);
  }),
];

export default scenarios.map((one): Scenario => ({ ...one, settings: EAGER_CLEANING }));
