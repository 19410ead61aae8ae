import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { compress, decompress } from '../../src/protocol/compression/index.ts';
import { gitUrl, packTarball, Project } from './project.ts';

const { CompressionCodecs, CompressionTypes, Kafka, logLevel, Partitioners } = kafkajs;
const CODECS = {
  gzip: CompressionTypes.GZIP,
  snappy: CompressionTypes.Snappy,
  lz4: CompressionTypes.LZ4,
  zstd: CompressionTypes.ZSTD,
};
const BIN = 'node_modules/.bin/ottla';

// kafkajs brings only gzip.
for (const codec of ['snappy', 'lz4', 'zstd'] as const) {
  CompressionCodecs[CODECS[codec]] = () => ({
    compress: ({ buffer }) => compress(codec, buffer),
    decompress: (bytes) => decompress(codec, bytes, 2 ** 20),
  });
}

/** Sends a record with each codec. Returns the codecs whose record a group then read, and the errors of the other codecs. */
async function roundTrip(address: string) {
  const kafka = new Kafka({ brokers: [address], logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const refused = {};
  for (const [codec, compression] of Object.entries(CODECS)) {
    // The value is padded, because LZ4 would store a short value uncompressed.
    const value = codec.padEnd(200);
    await producer
      .send({ topic: 'orders', compression, messages: [{ value }] })
      .catch(({ type }) => (refused[codec] = type));
  }
  await producer.send({ topic: 'orders', messages: [{ value: null }] });
  await producer.disconnect();

  const consumer = kafka.consumer({ groupId: 'billing' });
  await consumer.subscribe({ topic: 'orders', fromBeginning: true });
  const read = [];
  await new Promise<void>((resolve, reject) => {
    const eachMessage = async ({ message: { value } }) => {
      if (value) read.push(String(value).trim());
      else resolve();
    };
    consumer.run({ eachMessage }).catch(reject);
  });
  await consumer.disconnect();
  return { read, refused };
}

const scratch = mkdtempSync(path.join(tmpdir(), 'ottla-install-'));
let tarball: string;
beforeAll(async () => void (tarball = await packTarball(scratch)));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const EVERY_CODEC = { read: Object.keys(CODECS), refused: {} };

describe.each([
  { source: 'the tarball', args: () => [tarball], hasOptional: true },
  {
    source: 'the tarball with --omit=optional',
    args: () => [tarball, '--omit=optional'],
    hasOptional: false,
  },
  {
    source: 'a git URL',
    args: async () => [await gitUrl(scratch)],
    hasOptional: true,
  },
])('installed from $source', ({ source, args, hasOptional }) => {
  const project = new Project(scratch);
  beforeAll(async () => project.install(...(await args())));

  async function serve(command: string, flags: string[]) {
    const served = await project.serve(command, flags);
    onTestFinished(() => served.stop());
    return served;
  }

  test('it takes at most 25 MB, and nothing was built', () => {
    const bytes = project.installedBytes();
    console.log(`From ${source} on Node ${process.versions.node}: ${(bytes / 1e6).toFixed(1)} MB`);
    expect(bytes).toBeLessThanOrEqual(25e6);
    const { packages } = JSON.parse(readFileSync(project.path('package-lock.json'), 'utf8'));
    // koffi's install script only tries its prebuilt binary. npm drops an optional package whose script fails.
    expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([
      'node_modules/koffi',
    ]);
    expect(existsSync(project.path('node_modules/koffi'))).toBe(hasOptional);
  });

  test('the bin serves kafkajs, reads a seed and locks its directory', async () => {
    const { address } = await serve(project.path(BIN), ['--port', '0', '--seed', 'seed.yaml']);
    expect(await roundTrip(address)).toEqual(EVERY_CODEC);
    expect(existsSync(project.path('ottla-data/seeded-0'))).toBe(true);
    await expect(project.run(project.path(BIN), ['--port', '0'])).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Another broker is using/),
    });
  });

  test.each([
    ['import', 'app.mjs'],
    ['require', 'app.cjs'],
  ])('%s serves kafkajs', async (_, file) => {
    const { address } = await serve('node', [file]);
    expect(await roundTrip(address)).toEqual(EVERY_CODEC);
  });
});
