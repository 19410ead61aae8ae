import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { systemError } from '../../src/host/errors.ts';
import { readFile, withFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { brokerOn } from '../support/broker.ts';
import { logName, ROOT } from '../support/directories.ts';
import { copyOf, elapse, namesIn, watchedDisk } from '../support/fixtures.ts';

const BACKOFF_MS = 15_000;
const PARTITION = join(ROOT, 't-0');

/** Each batch is a segment of its own, unless `settings` say otherwise. `a=` is a tombstone. */
async function compacted({ settings, overrides, wrap = (disk) => disk, memory } = {}) {
  const clock = new ManualClock();
  const disk = memory ?? new MemoryDisk(clock);
  const topic = {
    'cleanup.policy': 'compact',
    'segment.ms': '1',
    'min.cleanable.dirty.ratio': '0',
    ...settings,
  };
  const idle = { 'connections.max.idle.ms': -1 };
  const started = await brokerOn({
    clock,
    disk: wrap(disk),
    overrides: { ...idle, ...overrides },
    topics: { t: topic },
  });
  const { client } = started;
  let count = 0;
  async function write(...batches) {
    for (const batch of batches) {
      const [text, options] = [batch].flat();
      const records = text
        .split(' ')
        .map((pair) => pair.split('='))
        .map(([key, value]) => ({ key: Buffer.from(key), value: value ? Buffer.from(value) : null }));
      const { errorCode } = await client.produce(
        't',
        buildBatch(records, { timestamp: clock.nowMs() + 2 * count++, ...options }),
      );
      expect(errorCode).toBe(0);
    }
  }
  async function batches(offset = 0) {
    const found = [...batchesIn((await client.fetch('t', offset)).records)];
    return found.length === 0 ? [] : [...found, ...(await batches(found.at(-1).lastOffset + 1))];
  }
  const show = ({ offset, key, value }) => `${offset}:${key}=${value ?? ''}`;
  const read = async () => (await batches()).flatMap((batch) => [...batch.records()].map(show));
  return { ...started, disk, clock, write, batches, read, clean: () => elapse(clock, BACKOFF_MS) };
}

test('only the latest record of each key stays, in merged segments, and the active segment is let be', async () => {
  const { write, read, clean, disk } = await compacted();
  await write('a=1 b=1', 'a=2', 'b=2 c=1', 'c=2');
  await clean();
  expect(await read()).toEqual(['2:a=2', '3:b=2', '4:c=1', '5:c=2']);
  expect(
    namesIn(disk, PARTITION)
      .filter((name) => /\.(log|snapshot)$/.test(name))
      .map((name) => name.slice(19)),
  ).toEqual(['0.log', '5.log', '5.snapshot']);
  expect(String(readFile(disk, join(ROOT, 'cleaner-offset-checkpoint')))).toBe('0\n1\nt 0 5\n');
});

test('a tombstone stays for delete.retention.ms from the pass that first saw it', async () => {
  const { write, read, clean } = await compacted({
    settings: { 'delete.retention.ms': String(2 * BACKOFF_MS) },
  });
  await write('a=1', 'a=', 'x=1');
  for (const expected of [['1:a='], ['1:a='], []]) {
    await clean();
    expect((await read()).filter((record) => record.includes('a'))).toEqual(expected);
    await write('x=1');
  }
});

test('a thinned batch keeps its offsets and codec, and an emptied last one its sequence', async () => {
  const { write, batches, clean, client } = await compacted();
  const producer = { producerId: 7n, producerEpoch: 0, baseSequence: 0, compression: 'gzip' };
  await write(['a=1 b=1 c=1', { compression: 'lz4' }], ['d=1', producer], 'a=2 c=2 d=2', 'x=1');
  await clean();
  const [thinned, emptied] = await batches();
  expect(thinned).toMatchObject({ baseOffset: 0, lastOffset: 2, recordCount: 1, compression: 'lz4' });
  expect(emptied).toMatchObject({
    baseOffset: 3,
    sizeBytes: 61,
    recordCount: 0,
    compression: 'none',
    producerId: 7n,
  });
  // A response with only the empty batch would leave kafkajs stuck.
  const { records } = await client.fetch('t', 3, { maxBytes: 1 });
  expect([...batchesIn(records)].map(({ baseOffset }) => baseOffset)).toEqual([4]);
});

test.each([
  ['below the dirty ratio', { 'min.cleanable.dirty.ratio': '1' }, ['0:a=1', '1:a=2']],
  ['past the maximum lag', { 'min.cleanable.dirty.ratio': '1', 'max.compaction.lag.ms': '1000' }, ['1:a=2']],
  ['within the minimum lag', { 'min.compaction.lag.ms': String(BACKOFF_MS + 1) }, ['0:a=1', '1:a=2']],
  ['past the minimum lag', { 'min.compaction.lag.ms': '1000' }, ['1:a=2']],
])('a log %s', async (_, settings, expected) => {
  const { write, read, clean } = await compacted({ settings });
  await write('a=1', 'a=2', 'x=1');
  await clean();
  expect((await read()).slice(0, -1)).toEqual(expected);
});

test('a key map of a few slots takes more passes to the same end', async () => {
  const pair = fc.tuple(fc.constantFrom(...'abcdefghij'.split('')), fc.nat(9)).map((both) => both.join('='));
  const property = fc.asyncProperty(
    fc.array(fc.array(pair, { minLength: 1 }), { minLength: 1 }),
    async (batches) => {
      const { write, read, clean, broker } = await compacted({
        overrides: { 'log.cleaner.dedupe.buffer.size': 100 },
      });
      await write(...batches.map((pairs) => pairs.join(' ')), 'x=1');
      await clean();
      const all = [...batches.flat(), 'x=1'];
      const latest = all.flatMap((each, offset) =>
        all.findLastIndex((other) => other[0] === each[0]) === offset ? `${offset}:${each}` : [],
      );
      expect(await read()).toEqual(latest);
      await broker.close();
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 15 });
});

test('a pass works in slices, between which requests are served, and a deleted topic ends it', async () => {
  const { write, clock, client, disk, lines } = await compacted();
  await write(...Array(6).fill(Array(1000).fill('k=v').join(' ')));
  clock.advance(BACKOFF_MS);
  const isRewriting = () => namesIn(disk, PARTITION).some((name) => name.endsWith('.cleaned'));
  for (let slices = 0; !isRewriting(); slices++, clock.advance(0)) {
    expect([(await client.fetch('t')).highWatermark, slices < 20]).toEqual([6000n, true]);
  }
  await client.call(DeleteTopics, 5, { topicNames: ['t'] });
  await client.create('t');
  await elapse(clock, 0);
  expect([namesIn(disk, PARTITION).length, lines]).toEqual([5, []]);
});

const INPUT = ['a=1 b=1', 'a=2', 'b=2', 'x=1'];
const CLEAN = ['2:a=2', '3:b=2', '4:x=1'];
const changesFiles = (operation, path) =>
  path.startsWith(PARTITION) && !/^(stat|list|read|size|close)$/.test(operation);

test('a pass that is killed at any step loses no latest record, and the next start finishes it', async () => {
  const copies = [];
  const wrap = (disk) =>
    watchedDisk(disk, (operation, path) => {
      if (changesFiles(operation, path) && disk.stat(PARTITION)) copies.push(copyOf(disk, ROOT));
    });
  const first = await compacted({ wrap });
  await first.write(...INPUT);
  copies.length = 0;
  await first.clean();
  expect(copies.length).toBeGreaterThan(25);
  for (const memory of copies.splice(0)) {
    const { read, clean, broker } = await compacted({ memory });
    expect((await read()).slice(-3)).toEqual(CLEAN);
    await clean();
    expect(await read()).toEqual(CLEAN);
    await broker.close();
  }
});

test('a pass whose disk fails once, at any step, keeps serving, and the next round finishes it', async () => {
  for (let failAt = 0, hasFailed = true; hasFailed; failAt++) {
    let steps;
    const wrap = (disk) =>
      watchedDisk(disk, (operation, path) => {
        if (
          steps !== undefined &&
          /^(open|write|rename)$/.test(operation) &&
          /(cleaned|swap|\.log)$/.test(path) &&
          changesFiles(operation, path) &&
          steps++ === failAt
        ) {
          throw systemError(operation === 'open' ? 'EMFILE' : 'ENOSPC', operation, path);
        }
      });
    const { write, read, clean, broker, disk } = await compacted({ wrap });
    await write(...INPUT);
    steps = 0;
    await clean();
    [hasFailed, steps] = [steps > failAt, undefined];
    expect((await read()).slice(-3)).toEqual(CLEAN);
    await clean();
    expect([await read(), namesIn(disk, PARTITION).filter((name) => /(cleaned|swap)$/.test(name))]).toEqual([
      CLEAN,
      [],
    ]);
    await broker.close();
  }
});

test('a damaged batch stops the cleaning of its log, and is not given a good CRC', async () => {
  const { write, clean, disk, lines } = await compacted();
  await write(...INPUT);
  const path = join(ROOT, logName('t-0'));
  withFile(disk, path, 'write', (file) => file.write(Buffer.from('?'), 70));
  const before = readFile(disk, path);
  await clean();
  await clean();
  expect(readFile(disk, path)).toEqual(before);
  expect(lines).toMatchObject([{ problem: expect.stringContaining(`${path} is damaged at byte 0`) }]);
});
