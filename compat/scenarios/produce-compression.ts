import { compress } from '../../src/protocol/compression/index.ts';
import { xxhash32 } from '../../src/protocol/compression/xxhash32.ts';
import { At } from '../../src/protocol/records/layout.ts';
import { assert } from '../harness/assert.ts';
import type { Context } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { batch, batchesOf, CODECS, repacked, valuesOf } from './support/batches.ts';
import { append, createLog, endOffset, fetch, only, produce } from './support/requests.ts';

const VALUES = ['a'.repeat(40), 'b'.repeat(40), 'c'];
const plain = batch(VALUES);

const XERIAL_MAGIC = Buffer.from('82534e4150505900', 'hex');
/** The stream's header, and the length of its first block. */
const XERIAL_PREFIX_BYTES = 20;

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

interface Lz4Options {
  size?: boolean;
  checksums?: boolean;
  linked?: boolean;
  spoil?: 'header' | 'block';
}

/** A frame with one stored block. */
function lz4Batch({ size, checksums, linked, spoil }: Lz4Options): Buffer {
  return repacked(plain, 'lz4', (content) => {
    const flags = 0x40 | (linked ? 0 : 0x20) | (checksums ? 0x14 : 0) | (size ? 0x08 : 0);
    const descriptor = Buffer.concat([
      Buffer.of(flags, 0x40),
      ...(size ? [uint32(content.length), uint32(0)] : []),
    ]);
    const sum = xxhash32(content);
    return Buffer.concat([
      uint32(0x184d2204),
      descriptor,
      Buffer.of((xxhash32(descriptor) >>> 8) + (spoil === 'header' ? 1 : 0)),
      uint32(2 ** 31 + content.length),
      content,
      ...(checksums ? [uint32(spoil === 'block' ? 0 : sum), uint32(0), uint32(sum)] : [uint32(0)]),
    ]);
  });
}

/** A frame that declares a window in place of a size, with one stored block. */
function sizelessZstdFrame(content: Buffer): Buffer {
  const lastStoredBlock = uint32(content.length * 8 + 1).subarray(0, 3);
  return Buffer.concat([uint32(0xfd2fb528), Buffer.of(0, 0x50), lastStoredBlock, content]);
}

async function assertStoredUnchanged(t: Context, sent: Buffer[]): Promise<void> {
  const topic = await createLog(t);
  await append(t, topic, sent);
  const stored = await fetch(t, topic);
  assert.deepEqual(
    batchesOf(stored).map(({ bytes }) => bytes.subarray(At.magic)),
    sent.map((bytes) => bytes.subarray(At.magic)),
  );
  assert.deepEqual(
    valuesOf(stored),
    sent.flatMap(() => VALUES),
  );
}

export default [
  scenario('snappy may be one raw block or a xerial stream', async (t) => {
    const raw = repacked(plain, 'snappy', (records) =>
      compress('snappy', records).subarray(XERIAL_PREFIX_BYTES),
    );
    await assertStoredUnchanged(t, [raw, repacked(plain, 'snappy')]);
  }),

  scenario('an LZ4 frame may carry a size and checksums', async (t) => {
    const options = [{}, { size: true }, { checksums: true }, { size: true, checksums: true }];
    await assertStoredUnchanged(t, options.map(lz4Batch));
  }),

  scenario('LZ4 with linked blocks, or a wrong header or block checksum, is refused', async (t) => {
    const topic = await createLog(t);
    const faults: Lz4Options[] = [{ linked: true }, { spoil: 'header' }, { checksums: true, spoil: 'block' }];
    for (const fault of faults) {
      t.pinEach((await produce(t, topic, lz4Batch(fault))).errorCode, { kafka: -1, ottla: 87 });
    }
    assert.equal(await endOffset(t, topic), 0n);
  }),

  scenario('zstd frames may lack a size, and there may be several', async (t) => {
    const twoFrames = (records: Buffer): Buffer =>
      Buffer.concat([compress('zstd', records.subarray(0, 50)), sizelessZstdFrame(records.subarray(50))]);
    await assertStoredUnchanged(t, [
      repacked(plain, 'zstd', sizelessZstdFrame),
      repacked(plain, 'zstd', twoFrames),
    ]);
  }),

  scenario('gzip may have several members', async (t) => {
    const twoMembers = (records: Buffer): Buffer =>
      Buffer.concat([compress('gzip', records.subarray(0, 50)), compress('gzip', records.subarray(50))]);
    await assertStoredUnchanged(t, [repacked(plain, 'gzip', twoMembers)]);
  }),

  scenario("a topic's compression.type recompresses every other codec", async (t) => {
    const sent = (['none', ...CODECS] as const).map((compression) => batch(VALUES, { compression }));
    for (const type of ['uncompressed', ...CODECS]) {
      const topic = await createLog(t, type, { configs: { 'compression.type': type } });
      await append(t, topic, sent);
      const stored = await fetch(t, topic);
      const codecs = batchesOf(stored).map((one) => one.isIntact() && one.compression);
      assert.deepEqual(
        codecs,
        sent.map(() => (type === 'uncompressed' ? 'none' : type)),
      );
      assert.deepEqual(
        valuesOf(stored),
        sent.flatMap(() => VALUES),
      );
    }
  }),

  scenario('the broker writes snappy as a xerial stream', async (t) => {
    const topic = await createLog(t, 'log', { configs: { 'compression.type': 'snappy' } });
    await append(t, topic, [plain]);
    assert.deepEqual(only(batchesOf(await fetch(t, topic))).payload.subarray(0, 8), XERIAL_MAGIC);
  }),
];
