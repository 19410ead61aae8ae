import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { countPartition } from '../../src/admin/local/counts.ts';
import { readPage, readWholeRecord, searchRecords } from '../../src/admin/local/record-pages.ts';
import { tailRecords } from '../../src/admin/local/record-tail.ts';
import { compress } from '../../src/protocol/compression/index.ts';
import { storedBatch } from '../../src/protocol/records/legacy.ts';
import { brokerWithLogs, inTransaction, numbered } from './support.ts';

const QUERY = { topic: 't', from: 'earliest', isBackward: false, include: [], limit: 100 };
const TAIL = { topic: 't', include: [], maxDelayMs: Infinity };
const valuesOf = ({ records }) => records.map(({ value }) => value);
const page = async ({ read }, query) => readPage((await read()).paced, { ...QUERY, ...query });

async function tailOf({ read }, query) {
  const events = await tailRecords(await read(), { ...TAIL, ...query });
  const next = async () => (await events.next()).value;
  expect(await next()).toMatchObject({ type: 'ready' });
  return next;
}

test('pages merge partitions by time, and their cursors lead both ways without a gap or a repeat', async () => {
  const broker = await brokerWithLogs({ partitions: 4 });
  for (let time = 0; time < 30; time++)
    broker.append(numbered(1, time), { timestamp: time }, (time * time) % 3);
  const values = (from, to) => numbered(to - from, from).map(({ value }) => String(value));

  const newest = await page(broker, { from: 'latest', isBackward: true, limit: 7 });
  expect(valuesOf(newest)).toEqual(values(23, 30).reverse());
  const older = await page(broker, { from: { cursor: newest.cursor }, isBackward: true, limit: 23 });
  expect([valuesOf(older), older.hasMore]).toEqual([values(0, 23).reverse(), false]);
  expect(valuesOf(await page(broker, { from: { cursor: older.startCursor } }))).toEqual(values(23, 30));
  expect(valuesOf(await page(broker, { from: { timeMs: 20 } }))).toEqual(values(20, 30));
  expect(valuesOf(await page(broker, { from: { timeMs: 20 }, isBackward: true, limit: 2 }))).toEqual([
    'v19',
    'v18',
  ]);
  expect(valuesOf(await page(broker, { from: { timeMs: 99 } }))).toEqual([]);
});

test("a marker's time does not hold back the older records after it", async () => {
  const broker = await brokerWithLogs({ partitions: 2 });
  broker.endTransaction(1n, true);
  for (const index of [0, 1]) broker.append(numbered(1, index), { timestamp: index }, index);
  expect(valuesOf(await page(broker))).toEqual(['v0', 'v1']);
});

test('a page from an offset begins with that record in both directions, and never before the log start', async () => {
  const broker = await brokerWithLogs();
  broker.append(numbered(6));
  broker.partition().maybeIncrementLogStartOffset(2);
  const from = async (offset, isBackward) => valuesOf(await page(broker, { from: { offset }, isBackward }));
  expect(await from(4, false)).toEqual(['v4', 'v5']);
  expect(await from(4, true)).toEqual(['v4', 'v3', 'v2']);
  expect(await from(-1, false)).toEqual(['v5']);
  expect(await from(0, false)).toEqual(['v2', 'v3', 'v4', 'v5']);
  expect(await from(0, true)).toEqual([]);
  await expect(from(7, false)).rejects.toThrow('Offset 7 is past the end of t, which is 6');
});

test('aborted records, markers and open transactions are shown only on request', async () => {
  const broker = await brokerWithLogs();
  for (const isCommit of [true, false]) {
    broker.append(numbered(1), inTransaction(1n));
    broker.endTransaction(1n, isCommit);
  }
  broker.append(numbered(1), inTransaction(1n));
  broker.append(numbered(1));
  const kinds = async (...include) => (await page(broker, { include })).records.map(({ kind }) => kind);
  expect(await page(broker, { limit: 1 })).toMatchObject({ records: [{ kind: 'record' }], hasMore: false });
  expect(await kinds('aborted')).toEqual(['record', 'aborted']);
  expect(await kinds('markers')).toEqual(['record', 'commit-marker', 'abort-marker']);
  expect(await kinds('open')).toEqual(['record', 'open', 'record']);
});

test('bytes and 64-bit numbers are exact, and headers keep their order', async () => {
  const broker = await brokerWithLogs();
  const headers = ['b', 'a', 'b'].map((key, index) => ({ key, value: index ? Buffer.of(index + 48) : null }));
  const record = { key: Buffer.of(255, 0), value: Buffer.from('\ufeffé'), headers };
  broker.append([record], { timestamp: 2n ** 62n + 1n, producerId: 2n ** 60n, producerEpoch: 0 });
  expect((await page(broker)).records).toMatchObject([
    {
      key: { base64: '/wA=' },
      value: '\ufeffé',
      timestamp: '4611686018427387905',
      producerId: '1152921504606846976',
      headers: [
        { name: 'b', value: null },
        { name: 'a', value: '1' },
        { name: 'b', value: '2' },
      ],
      isTruncated: false,
    },
  ]);
});

test('a page stays small whatever the records hold, and one record can be read whole', async () => {
  const broker = await brokerWithLogs();
  const value = Buffer.from(`a${'é'.repeat(5_000_000)}`);
  broker.append([{ key: null, value }]);
  broker.append([{ key: null, value: null, headers: Array(20_000).fill({ key: '', value: null }) }]);
  broker.append(Array(100).fill({ key: null, value: Buffer.alloc(40_000, 255) }));

  const first = await page(broker, { limit: 1000 });
  expect(JSON.stringify(first).length).toBeLessThan(2_200_000);
  expect(first.hasMore).toBe(true);
  expect(first.records.slice(0, 2)).toMatchObject([
    { value: `a${'é'.repeat(16_383)}`, valueBytes: value.length, isTruncated: true },
    { headerCount: 20_000, isTruncated: true },
  ]);
  const whole = await readWholeRecord((await broker.read()).paced, 't', 0, 0);
  expect([whole.value === String(value), whole.isTruncated]).toEqual([true, false]);
});

test('a batch that fails its CRC is shown as damaged, and the records around it are still read', async () => {
  const broker = await brokerWithLogs();
  for (const first of [0, 2, 4]) broker.append(numbered(2, first));
  const segment = broker.partition().log.segments.active;
  segment.file.openForWriting().write(Buffer.from('X'), segment.positionOf(4) - 2);
  const shown = async (query) => (await page(broker, query)).records.map(({ value, kind }) => value ?? kind);
  expect(await shown()).toEqual(['v0', 'v1', 'damaged', 'v4', 'v5']);
  expect(await shown({ from: 'latest', isBackward: true })).toEqual(['v5', 'v4', 'damaged', 'v1', 'v0']);

  segment.file.openForWriting().write(Buffer.alloc(20, 255), segment.positionOf(2));
  await expect(page(broker)).rejects.toMatchObject({ code: 'OTTLA_UNREADABLE_BATCH' });
  const reading = await broker.read();
  expect(await countPartition(reading, reading.paced.view.image.topic('t'), 0)).toMatchObject({
    records: null,
    problem: expect.stringMatching(/^Cannot read t-0: .* is damaged at byte/),
  });
});

test('messages of magic 1 are counted and read, also inside a compressed one', async () => {
  function message(offset, value, codec = 0) {
    const bytes = Buffer.concat([Buffer.alloc(34), value]);
    bytes.writeInt32BE(offset, 4);
    bytes.writeInt32BE(bytes.length - 12, 8);
    bytes.set([1, codec], 16);
    bytes.writeInt32BE(-1, 26);
    bytes.writeInt32BE(value.length, 30);
    bytes.writeUInt32BE(crc32(bytes.subarray(16)), 12);
    return bytes;
  }
  const broker = await brokerWithLogs();
  const inner = numbered(3, 1).map(({ value }, index) => message(index, value));
  for (const bytes of [message(0, Buffer.from('v0')), message(3, compress('gzip', Buffer.concat(inner)), 1)])
    broker.partition().appendAsFollower(storedBatch(bytes));
  broker.append(numbered(1, 4), inTransaction(1n));
  broker.endTransaction(1n, true);
  expect(
    [0, 2].map((from) => broker.counter.count(broker.partition(), { spend: () => false }, from)),
  ).toEqual([5, 3]);
  expect(valuesOf(await page(broker, { from: { offset: 2 }, isBackward: true }))).toEqual(['v2', 'v1', 'v0']);
});

test('a search takes turns inside a large batch, outlives a restart, and ends when it is aborted', async () => {
  const broker = await brokerWithLogs();
  for (const first of [0, 20_000])
    broker.append(numbered(20_000, first), { compression: first ? 'gzip' : 'none' });
  const query = { ...QUERY, filter: { text: '9999' } };

  let turns = 0;
  const restarting = async (work) => (++turns === 8 && (await broker.kit.restart()), broker.use(work));
  const events = [];
  for await (const event of await searchRecords((await broker.read(undefined, restarting)).paced, query))
    events.push(event);
  expect(events.flatMap(valuesOf)).toEqual(['v9999', 'v19999', 'v29999', 'v39999']);
  expect(events.at(-1)).toMatchObject({ type: 'finished', scannedOffsets: 40_000, totalOffsets: 40_000 });
  expect(turns).toBeGreaterThan(15);

  const gone = new AbortController();
  turns = 0;
  const aborting = (work) => (++turns === 5 && gone.abort(new Error('gone')), broker.use(work));
  const search = await searchRecords((await broker.read(gone.signal, aborting)).paced, query);
  await expect(search.next()).rejects.toThrow('gone');
  expect(turns).toBe(5);
});

test('a tail that stays behind jumps to the newest records, and counts those that it passed over', async () => {
  const broker = await brokerWithLogs();
  const next = await tailOf(broker, { maxDelayMs: 0 });
  broker.append(numbered(1000));
  broker.append(numbered(50), inTransaction(1n));
  broker.endTransaction(1n, false);
  broker.append(numbered(2000, 1000));
  expect(valuesOf(await next())).toHaveLength(1000);
  expect(await next()).toMatchObject({ reason: 'behind', records: 1900, spans: [{ from: 1000, to: 2951 }] });
  expect(valuesOf(await next()).slice(0, 1)).toEqual(['v2900']);
});

test("a tail's limit bounds its events, and the records that it keeps after a jump", async () => {
  const broker = await brokerWithLogs();
  const next = await tailOf(broker, { maxDelayMs: 0, limit: 2 });
  broker.append(numbered(10));
  expect(valuesOf(await next())).toEqual(['v0', 'v1']);
  expect(await next()).toMatchObject({ reason: 'behind', records: 6 });
  expect(valuesOf(await next())).toEqual(['v8', 'v9']);
});

test('a tail reports records that were deleted before it read them, and a log that became shorter', async () => {
  const broker = await brokerWithLogs();
  const empty = await broker.kit.snapshot();
  const next = await tailOf(broker);
  broker.append(numbered(1500));
  broker.partition().maybeIncrementLogStartOffset(3);
  expect(await next()).toMatchObject({ reason: 'deleted', spans: [{ partition: 0, from: 0, to: 3 }] });
  expect(valuesOf(await next())).toHaveLength(1000);
  broker.partition().maybeIncrementLogStartOffset(1499);
  expect(valuesOf(await next())).toEqual(['v1499']);
  expect(await next()).toMatchObject({ reason: 'deleted', spans: [{ from: 1003, to: 1499 }] });

  await broker.kit.restore(empty);
  expect(await next()).toMatchObject({ reason: 'truncated', spans: [{ from: 0, to: 1500 }] });
  broker.append(numbered(1));
  expect(valuesOf(await next())).toEqual(['v0']);

  await broker.kit.restore(empty);
  broker.append(numbered(2, 7));
  expect(await next()).toMatchObject({ reason: 'truncated', spans: [{ from: 0, to: 1 }] });
  expect(valuesOf(await next())).toEqual(['v7', 'v8']);
});
