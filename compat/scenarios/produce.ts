import { Produce, type ProduceResponse } from '../../src/protocol/messages/produce.ts';
import { At } from '../../src/protocol/records/layout.ts';
import { ZERO_UUID } from '../../src/protocol/uuid.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { batch, batchesOf, CODECS, edited, T0, timed, valuesOf } from './support/batches.ts';
import {
  append,
  createLog,
  endOffset,
  fetch,
  only,
  pinCases,
  produce,
  UNKNOWN_ID,
} from './support/requests.ts';

function results({ responses }: ProduceResponse): string[] {
  return responses
    .flatMap(({ partitionResponses }) => partitionResponses)
    .map(({ index, errorCode, baseOffset }) => `partition ${index}: code ${errorCode}, offset ${baseOffset}`)
    .sort();
}

export default [
  scenario('every version appends, with acks 1 and all', async (t) => {
    await t.eachVersion(Produce, async (version) => {
      const topic = await createLog(t, `v${version}`);
      let nextOffset = 0n;
      for (const acks of [1, -1]) {
        const reply = await produce(t, topic, batch(['a', 'b']), { version, acks });
        assert.deepEqual(
          [reply.errorCode, reply.baseOffset, reply.logAppendTimeMs, reply.logStartOffset],
          [0, nextOffset, -1n, version >= 5 ? 0n : -1n],
        );
        nextOffset += 2n;
      }
      assert.equal(valuesOf(await fetch(t, topic)).length, Number(nextOffset));
    });
  }),

  scenario('odd but legal batches are stored unchanged past byte 16', async (t) => {
    const topic = await createLog(t);
    const empty = Buffer.alloc(0);
    const headers = [
      { key: '', value: empty },
      { key: 'h', value: null },
      { key: 'h', value: Buffer.from('é') },
    ];
    const sent = [
      batch(['any leader epoch'], { leaderEpoch: 77 }),
      batch(['as kafkajs sends'], { producerEpoch: 0, baseSequence: 0 }),
      batch([{ timestamp: 0 }]),
      batch([{ timestamp: -1 }]),
      timed([30, 20, 10]),
      batch([
        { key: null, value: null },
        { key: empty, value: empty },
        { key: 'k', headers },
      ]),
      ...CODECS.map((compression) => batch(['a', 'b', 'c'], { compression, leaderEpoch: 3 })),
    ];
    await append(t, topic, sent);
    const stored = batchesOf(await fetch(t, topic));
    assert.deepEqual(
      stored.map(({ bytes }) => bytes.subarray(At.magic)),
      sent.map((bytes) => bytes.subarray(At.magic)),
    );
    assert.deepEqual(new Set(stored.map(({ leaderEpoch }) => leaderEpoch)), new Set([0]));
  }),

  scenario('a wrong maxTimestamp is corrected with its CRC, also in compressed batches', async (t) => {
    const topic = await createLog(t);
    const sent = (['none', ...CODECS] as const).flatMap((codec) =>
      [-1n, BigInt(T0 + 999)].map((wrong) =>
        edited(timed([10, 30, 20], codec), (bytes) => bytes.writeBigInt64BE(wrong, At.maxTimestamp)),
      ),
    );
    await append(t, topic, sent);
    const stored = batchesOf(await fetch(t, topic)).map((one) => [one.maxTimestamp, one.isIntact()]);
    assert.deepEqual(
      stored,
      sent.map(() => [BigInt(T0 + 30), true]),
    );
  }),

  scenario("LogAppendTime sets attribute bit 3 and the header's time", async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'message.timestamp.type': 'LogAppendTime' } });
    for (const codec of ['none', ...CODECS] as const) {
      const { baseOffset, logAppendTimeMs } = await produce(t, topic, timed([1, 2], codec));
      const stored = only(batchesOf(await fetch(t, topic, { fetchOffset: baseOffset })));
      assert.ok(logAppendTimeMs > T0 + 2);
      assert.deepEqual(
        [stored.isLogAppendTime, stored.maxTimestamp, stored.baseTimestamp, stored.isIntact()],
        [true, logAppendTimeMs, BigInt(T0 + 1), true],
      );
    }
  }),

  scenario('a refused partition reports offset -1, and its neighbours go on', async (t) => {
    const { name } = await createLog(t, 'log', { partitions: 3 });
    const good = batch(['good']);
    const corrupt = Buffer.from(good).fill(0, At.crc, At.crc + 4);
    const partitionData = [good, corrupt, good, good].map((records, index) => ({ index, records }));
    const missing = { name: t.name('missing'), partitionData: [{ index: 9, records: good }] };
    const reply = await t.call(Produce, 11, {
      acks: -1,
      timeoutMs: 30_000,
      topicData: [{ name, partitionData }, missing],
    });
    assert.deepEqual(results(reply), [
      'partition 0: code 0, offset 0',
      'partition 1: code 2, offset -1',
      'partition 2: code 0, offset 0',
      'partition 3: code 3, offset -1',
      'partition 9: code 3, offset -1',
    ]);
  }),

  scenario('an unknown topic or partition gives 3, and an unknown topic id 100', async (t) => {
    const topic = await createLog(t);
    await pinCases<{ name?: string; id?: string; version: number; partition?: number }, number>(
      {
        'unknown name': [{ name: t.name('missing'), version: 3 }, 3],
        'illegal name': [{ name: t.name('a b'), version: 12 }, 3],
        'empty name': [{ name: '', version: 12 }, 3],
        'negative partition': [{ partition: -1, version: 12 }, 3],
        'unknown partition by id': [{ partition: 1, version: 13 }, 3],
        'unknown id': [{ id: UNKNOWN_ID, version: 13 }, 100],
        'zero id': [{ id: ZERO_UUID, version: 13 }, 100],
      },
      async ({ name = topic.name, id = topic.id, ...options }) =>
        (await produce(t, { name, id }, batch(['a']), options)).errorCode,
    );
  }),

  scenario('acks other than 0, 1 and -1 give 21 and store nothing', async (t) => {
    const topic = await createLog(t);
    for (const acks of [2, -2]) assert.equal((await produce(t, topic, batch(['a']), { acks })).errorCode, 21);
    assert.equal((await produce(t, topic, batch(['a']), { acks: 2, partition: 4 })).errorCode, 3);
    assert.equal(await endOffset(t, topic), 0n);
  }),

  scenario('a request with no topics or no partitions gets an empty reply', async (t) => {
    const { name } = await createLog(t);
    for (const topicData of [[], [{ name, partitionData: [] }]]) {
      assert.deepEqual((await t.call(Produce, 11, { acks: 1, topicData })).responses, []);
    }
  }),

  scenario('of a partition that is named twice, only the last batch is stored', async (t) => {
    const topic = await createLog(t);
    const data = (value: string): { index: number; records: Buffer } => ({
      index: 0,
      records: batch([value]),
    });
    const { name } = topic;
    const inOneTopic = [{ name, partitionData: [data('a'), data('b')] }];
    const inTwoTopics = [
      { name, partitionData: [data('c')] },
      { name, partitionData: [data('d')] },
    ];
    for (const [offset, topicData] of [inOneTopic, inTwoTopics].entries()) {
      const reply = await t.call(Produce, 11, { acks: -1, timeoutMs: 30_000, topicData });
      assert.deepEqual(results(reply), [`partition 0: code 0, offset ${offset}`]);
    }
    assert.deepEqual(valuesOf(await fetch(t, topic)), ['b', 'd']);
  }),

  scenario('a minimum ISR above the replica count does not stop acks=all', async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'min.insync.replicas': '2' } });
    assert.equal((await produce(t, topic, batch(['a']), { acks: 1 })).errorCode, 0);
    assert.equal((await produce(t, topic, batch(['b']), { acks: -1 })).errorCode, 0);
  }),

  scenario(
    'a client may not write to the offsets topic',
    async (t) => {
      const offsets = { name: '__consumer_offsets', id: ZERO_UUID };
      assert.equal((await produce(t, offsets, batch([{ key: 'k' }]))).errorCode, 17);
    },
    { ownBroker: 'a broker that let it through would have its offsets topic spoilt' },
  ),
];
