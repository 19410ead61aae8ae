import { crc32 } from 'node:zlib';
import { At, BATCH_HEADER_BYTES } from '../../src/protocol/records/layout.ts';
import { assert } from '../harness/assert.ts';
import type { Context } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { batch, batchesOf, batchOfSize, CODECS, edited, repacked, T0 } from './support/batches.ts';
import { createLog, endOffset, fetch, only, pinCases, produce, MALFORMED } from './support/requests.ts';
import { CHANGED_SETTINGS } from './support/settings.ts';

const HOUR_MS = 3_600_000;
const MAX_BATCH_BYTES = 1_048_588;

/** Asserts that each batch gets its error code and offset -1, and that the log stays empty. */
async function pinRefusals(t: Context, cases: Record<string, [Buffer | null, number]>): Promise<void> {
  const topic = await createLog(t);
  await pinCases(cases, async (records, label) => {
    const { errorCode, baseOffset } = await produce(t, topic, records);
    if (errorCode !== 0) assert.equal(baseOffset, -1n, label);
    return errorCode;
  });
  assert.equal(await endOffset(t, topic), 0n);
}

/** One message in the format before batches: offset, size, CRC-32, magic 1, attributes, time, key, value. */
function magicOneMessage(): Buffer {
  const message = Buffer.alloc(34 + 64);
  message.writeInt32BE(message.length - 12, 8);
  message.writeInt8(1, 16);
  message.writeBigInt64BE(BigInt(T0), 18);
  message.writeInt32BE(-1, 26);
  message.writeInt32BE(64, 30);
  message.writeUInt32BE(crc32(message.subarray(16)), 12);
  return message;
}

const three = batch(['a', 'b', 'c']);

function withCounts(bytes: Buffer, recordCount: number, lastOffsetDelta: number): Buffer {
  return edited(bytes, (copy) => {
    copy.writeInt32BE(recordCount, At.recordCount);
    copy.writeInt32BE(lastOffsetDelta, At.lastOffsetDelta);
  });
}

export default [
  scenario('a batch may have 1,048,588 bytes as sent, whatever it inflates to', async (t) => {
    const topic = await createLog(t);
    const [largest, tooLarge] = [batchOfSize(MAX_BATCH_BYTES), batchOfSize(MAX_BATCH_BYTES + 1)];
    assert.deepEqual([largest.length, tooLarge.length], [MAX_BATCH_BYTES, MAX_BATCH_BYTES + 1]);
    await pinCases(
      {
        largest: [largest, 0],
        'one byte more': [tooLarge, 10],
        '3 MB in gzip': [batch([{ value: Buffer.alloc(3_000_000) }], { compression: 'gzip' }), 0],
      },
      async (records) => (await produce(t, topic, records)).errorCode,
    );
    assert.deepEqual(batchesOf(await fetch(t, topic)).length, 2);
  }),

  scenario("a topic's own size limit also holds for what the broker inflates", async (t) => {
    const configs = { 'max.message.bytes': '1000', 'compression.type': 'uncompressed' };
    const topic = await createLog(t, 'log', { configs });
    const large = [{ value: Buffer.alloc(2000) }];
    assert.equal((await produce(t, topic, batch(large))).errorCode, 10);
    assert.equal((await produce(t, topic, batch(large, { compression: 'gzip' }))).errorCode, 10);
  }),

  scenario('a batch larger than a segment gives 18', async (t) => {
    const configs = { 'max.message.bytes': '3000000', 'segment.bytes': '1048576' };
    const topic = await createLog(t, 'log', { configs });
    assert.equal((await produce(t, topic, batchOfSize(1_100_000))).errorCode, 18);
  }),

  scenario(
    "the broker's size limit is a topic's default",
    async (t) => {
      await pinRefusals(t, { large: [batch([{ value: Buffer.alloc(2000) }]), 10] });
    },
    { settings: CHANGED_SETTINGS },
  ),

  scenario('a bad CRC gives 2', async (t) => {
    await pinRefusals(t, {
      'changed CRC': [Buffer.from(three).fill(1, At.crc, At.crc + 4), 2],
      'changed value': [Buffer.from(three).fill('z', three.length - 2, three.length - 1), 2],
    });
  }),

  scenario(
    'anything but one whole batch of magic 2 gives 87',
    async (t) => {
      await pinRefusals(t, {
        'no bytes': [Buffer.alloc(0), 87],
        'two batches': [Buffer.concat([three, three]), 87],
        'cut in the records': [three.subarray(0, -1), 87],
        'cut in the header': [three.subarray(0, 30), 87],
        'cut in the length': [three.subarray(0, 10), 87],
        'magic 1': [magicOneMessage(), 87],
      });
    },
    MALFORMED,
  ),

  scenario('a control batch, or a base offset other than 0, gives 87', async (t) => {
    await pinRefusals(t, {
      control: [batch([{ key: Buffer.alloc(4), value: Buffer.alloc(6) }], { isControl: true }), 87],
      'base offset': [batch(['a'], { baseOffset: 5 }), 87],
      'compressed, base offset': [batch(['a'], { baseOffset: 5, compression: 'gzip' }), 87],
    });
  }),

  scenario('a count that disagrees with the offsets or the records gives 87', async (t) => {
    const zipped = repacked(three, 'gzip');
    await pinRefusals(t, {
      'offsets too wide': [withCounts(three, 3, 5), 87],
      'offsets too narrow': [withCounts(three, 3, 1), 87],
      'more than there are': [withCounts(three, 4, 3), 87],
      'fewer than there are': [withCounts(three, 2, 1), 87],
      'no records': [withCounts(three.subarray(0, BATCH_HEADER_BYTES), 0, -1), 87],
      negative: [withCounts(three, -1, 2), 87],
      'compressed, more than there are': [withCounts(zipped, 4, 3), 87],
      'compressed, fewer than there are': [withCounts(zipped, 2, 1), 87],
    });
  }),

  scenario('a record without a key on a compacted topic gives 87, with its index', async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'cleanup.policy': 'compact' } });
    const items = [{ key: 'k' }, { key: null }, { key: '' }, { key: null }];
    for (const compression of ['none', 'gzip'] as const) {
      for (const version of [7, 8, 13]) {
        const { errorCode, recordErrors } = await produce(t, topic, batch(items, { compression }), {
          version,
        });
        assert.deepEqual(
          [errorCode, recordErrors.map((error) => error.batchIndex)],
          [87, version >= 8 ? [1, 3] : []],
        );
      }
    }
    assert.equal(await endOffset(t, topic), 0n);
  }),

  scenario('a timestamp over an hour ahead gives 32, with its index', async (t) => {
    const topic = await createLog(t);
    const ahead = (byMs: number): Buffer => batch(['old', { timestamp: Date.now() + byMs }]);
    const { errorCode, recordErrors } = await produce(t, topic, ahead(2 * HOUR_MS));
    assert.deepEqual([errorCode, only(recordErrors).batchIndex], [32, 1]);
    assert.equal((await produce(t, topic, batch([{ timestamp: 2n ** 63n - 1n }]))).errorCode, 32);
    assert.equal((await produce(t, topic, ahead(HOUR_MS / 2))).errorCode, 0);
  }),

  scenario('a topic may refuse old timestamps too, but never a missing one', async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'message.timestamp.before.max.ms': `${HOUR_MS}` } });
    assert.equal((await produce(t, topic, batch(['old']))).errorCode, 32);
    assert.equal((await produce(t, topic, batch([{ timestamp: -1 }]))).errorCode, 0);
  }),

  scenario('zstd before v7 gives 76', async (t) => {
    const topic = await createLog(t);
    const records = batch(['a'], { compression: 'zstd' });
    for (const version of [3, 6, 7]) {
      assert.equal((await produce(t, topic, records, { version })).errorCode, version < 7 ? 76 : 0);
    }
  }),

  scenario('a payload that does not inflate is refused', async (t) => {
    const topic = await createLog(t);
    for (const codec of CODECS) {
      const { errorCode } = await produce(
        t,
        topic,
        repacked(three, codec, () => Buffer.alloc(40, 0xab)),
      );
      t.pinEach(errorCode, { kafka: -1, ottla: 87 });
    }
    assert.equal(await endOffset(t, topic), 0n);
  }),
];
