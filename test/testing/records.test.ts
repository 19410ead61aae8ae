import fs from 'node:fs';
import { CompressionTypes } from 'kafkajs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failure, kitOn, NOW, PATIENT, valued } from './support.ts';

test('what the kit produces comes back whole, as strings or as Buffers', async () => {
  const { broker } = await kitOn({ topics: { orders: 2 } });
  const headers = JSON.parse('{ "trace": "t", "hop": ["a", null], "__proto__": "p" }');
  const places = await broker.produce('orders', [
    { key: 'k', value: 'é', headers, partition: 1, timestamp: 5 },
    { value: null, partition: 0, timestamp: 6 },
    { key: new Uint8Array([0xff]), value: Buffer.from([0, 0xfe]), partition: 1, timestamp: 7 },
  ]);
  expect(places.map(({ partition, offset }) => [partition, offset])).toEqual([
    [1, 0],
    [0, 0],
    [1, 1],
  ]);
  const [tombstone, text] = await broker.records('orders');
  expect(tombstone).toEqual({
    topic: 'orders',
    partition: 0,
    offset: 0,
    timestamp: 6,
    key: null,
    value: null,
    headers: {},
  });
  expect(text).toMatchObject({ key: 'k', value: 'é', timestamp: 5 });
  expect(Object.entries(text.headers)).toEqual(Object.entries(headers));
  const [, , binary] = await broker.records('orders', { encoding: 'buffer' });
  expect(binary).toMatchObject({ key: Buffer.from([0xff]), value: Buffer.from([0, 0xfe]) });
});

test('a key goes where kafkajs puts it, and records without one stay in order', async () => {
  const { broker, producer } = await kitOn({ topics: { ours: 7, theirs: 7, orders: 3 } });
  const messages = Array.from({ length: 40 }, (_, n) => ({ key: 'kéy'.repeat(n % 4) + n, value: `${n}` }));
  await broker.produce('ours', messages);
  await (await producer()).send({ topic: 'theirs', messages, compression: CompressionTypes.GZIP });
  const layout = async (topic) => (await broker.records(topic)).map(({ key, partition }) => [key, partition]);
  expect(await layout('ours')).toEqual(await layout('theirs'));

  const partitionsOf = async (records) =>
    (await broker.produce('orders', records)).map(({ partition }) => partition);
  expect([await partitionsOf(valued('a', 'b')), await partitionsOf(valued('c'))]).toEqual([[0, 0], [1]]);
});

test('more than a batch holds is split, and a missing topic is created only if a client could do that', async () => {
  const { broker, values } = await kitOn({ config: { 'message.max.bytes': 1000 } });
  const many = Array.from({ length: 50 }, (_, n) => `${n}`.repeat(300));
  await broker.produce('orders', valued(...many));
  expect(await values()).toEqual(many);

  const closed = await kitOn({ config: { 'auto.create.topics.enable': false }, topics: { order: 1 } });
  expect(await failure(closed.broker.produce('orders', valued('a')))).toContain(
    'topic orders does not exist; topics seen: order.',
  );
});

test.each([
  [{ key: 'k', vaule: 'x' }, 'Record 1 has no option "vaule"; did you mean value?'],
  [{ key: 'k' }, 'Record 1 has no value; pass one, or null'],
  [
    { key: 'k', value: { id: 1 } },
    'The value of record 1 is an object; pass a string, such as JSON.stringify gives',
  ],
  [{ key: 'k', value: 'x', headers: { n: 1 } }, 'The header "n" of record 1 is a number'],
  [
    { key: 'k', value: 'x', partition: 2 },
    'Record 1 is for partition 2, but topic users has partitions 0 to 1.',
  ],
  [{ key: 'k', value: 'x', partition: 0.5 }, 'The partition of record 1 is 0.5'],
  [
    { value: 'x', partition: 1 },
    'refused record 1 with INVALID_RECORD: A record on a compacted topic needs a key.',
  ],
  [{ key: 'k', value: 'x'.repeat(2 ** 21) }, 'refused record 1 with MESSAGE_TOO_LARGE'],
  [{ key: 'k', value: 'x', timestamp: 2 ** 50 }, 'refused record 1 with INVALID_TIMESTAMP'],
])('with a bad record, nothing is stored (%#)', async (record, message) => {
  const { broker } = await kitOn({
    topics: { users: { partitions: 2, config: { 'cleanup.policy': 'compact' } } },
  });
  expect(
    await failure(broker.produce('users', [{ key: 'k', value: 'fine', partition: 0 }, record])),
  ).toContain(message);
  expect(await broker.records('users')).toEqual([]);
});

test('records are the committed ones: no aborted, no open, no markers', async () => {
  const { broker, producer, values } = await kitOn({ topics: { orders: 1 } });
  const client = await producer({ transactionalId: 'tx' });
  async function begin(value) {
    const transaction = await client.transaction();
    await transaction.send({ topic: 'orders', messages: valued(value) });
    return transaction;
  }
  await (await begin('aborted')).abort();
  await (await begin('committed')).commit();
  await (await begin('aborted again')).abort();
  const open = await begin('open');
  await broker.produce('orders', valued('behind'));
  expect(await values()).toEqual(['committed']);
  expect(await failure(broker.waitForRecords('orders', { count: 3, ...NOW }))).toBe(
    'Timed out after 0 ms: topic orders has 1 of 3 awaited records; an open transaction holds back orders-0 from offset 6; it has aborted records, which do not count.',
  );

  const waiting = broker.waitForRecords('orders', { count: 3, ...PATIENT });
  await open.commit();
  expect((await waiting).map(({ value }) => value)).toEqual(['committed', 'open', 'behind']);
});

test('a wait takes what is there, awaits a missing topic, and tests each record once', async () => {
  const { broker, producer } = await kitOn();
  const tested = [];
  const where = ({ value }) => tested.push(value) && value !== 'b';
  const waiting = broker.waitForRecords('orders', { count: 2, where, ...PATIENT });
  const client = await producer();
  for (const value of 'abc') await client.send({ topic: 'orders', messages: valued(value) });
  expect((await waiting).map(({ value }) => value)).toEqual(['a', 'c']);
  expect(tested).toEqual(['a', 'b', 'c']);
  expect(await broker.waitForRecords('orders', NOW)).toHaveLength(3);
});

test('a wait that times out says why, with the line that began it', async () => {
  const { broker } = await kitOn({ topics: { shipments: 1, audit: 1 } });
  const error = await broker.waitForRecords('shipment', NOW).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: 'OTTLA_TIMEOUT',
    message:
      'Timed out after 0 ms: topic shipment does not exist; topics seen: shipments, audit; no client has connected.',
  });
  expect(error.stack).toMatch(/^OttlaError: Timed out[^]*records\.test\.ts/);

  await broker.produce('audit', valued('\x1b[2Jx'));
  expect(await failure(broker.waitForRecords('audit', { where: () => false, ...NOW }))).toContain(
    'has 0 of 1 awaited record, and 1 that `where` rejected, the last with the value \\u001b[2Jx;',
  );
});

test('a `where` that throws or rejects fails the wait, and not the broker', async () => {
  const { broker, values } = await kitOn();
  const waiting = failure(
    broker.waitForRecords('orders', { where: ({ value }) => JSON.parse(value), ...PATIENT }),
  );
  await broker.produce('orders', valued('{'));
  expect(await waiting).toMatch(/JSON/);
  const refusal = new Error('no database');
  await expect(broker.waitForRecords('orders', { where: () => Promise.reject(refusal) })).rejects.toBe(
    refusal,
  );
  expect(await values()).toEqual(['{']);
});

test('an async `where` tests each record once, one at a time and in order, also across a restart', async () => {
  const { broker } = await kitOn();
  const steps = [];
  async function where({ value }) {
    steps.push(`begin ${value}`);
    await new Promise(setImmediate);
    steps.push(`end ${value}`);
    return value !== 'b';
  }
  await broker.produce('orders', valued('a', 'b'));
  const waiting = broker.waitForRecords('orders', { count: 2, where, ...PATIENT });
  await expect.poll(() => steps).toContain('end b');
  await broker.restart();
  await broker.produce('orders', valued('c'));
  expect(await waiting).toMatchObject(valued('a', 'c'));
  expect(steps).toEqual(['a', 'b', 'c'].flatMap((value) => [`begin ${value}`, `end ${value}`]));
});

test('a `where` that never answers ends at the timeout, or at close()', async () => {
  const { broker } = await kitOn();
  await broker.produce('orders', valued('a', 'b'));
  let calls = 0;
  const where = ({ value }) => (calls++, value === 'a' ? Promise.resolve(false) : new Promise(() => {}));
  expect(await failure(broker.waitForRecords('orders', { where, timeoutMs: 5 }))).toContain(
    '1 that `where` rejected, the last with the value a, and `where` has not answered for offset 1 of partition 0;',
  );
  const waiting = failure(broker.waitForRecords('orders', { where, timeoutMs: Infinity }));
  await expect.poll(() => calls).toBe(4);
  await broker.close();
  expect(await waiting).toContain('is closed');
});

test('a topic of many pages is read whole, also by a wait that has no time', async () => {
  const { broker } = await kitOn({ topics: { orders: 2 } });
  const records = Array.from({ length: 10 }, (_, n) => ({
    key: `${n}`,
    value: 'x'.repeat(500_000),
    partition: n % 2,
  }));
  await broker.produce('orders', records);
  const keys = (found) => found.map(({ key }) => key).join('');
  expect(keys(await broker.records('orders'))).toBe('0246813579');
  expect(keys(await broker.waitForRecords('orders', NOW))).toBe('0246813579');
});

test('after clear() the kit sees only later records, and clients still see all', async () => {
  const { broker, dial, values } = await kitOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('old'));
  await broker.clear();
  expect(await failure(broker.waitForRecords('orders', NOW))).toContain('clear() hid its earlier records');
  await broker.produce('orders', valued('new'));
  expect(await values()).toEqual(['new']);
  expect(await (await dial()).values('orders')).toEqual(['old', 'new']);
});

test.each([
  [(broker) => broker.records('ordres'), 'topic ordres does not exist; topics seen: orders'],
  [(broker) => broker.records('orders', { encoding: 'bufer' }), 'did you mean buffer?'],
  [(broker) => broker.waitForRecords('orders', { timeout: 1 }), 'did you mean timeoutMs?'],
  [(broker) => broker.waitForRecords('orders', 2), "waitForRecords's options is a number"],
  [(broker) => broker.waitForGroup('g', { until: 'caughtup' }), 'did you mean caught-up?'],
  [(broker) => broker.waitForGroup(), 'The group id is missing'],
  [(broker) => broker.produce('orders', { value: 'x' }), 'pass an array'],
  [(broker) => broker.produce('__consumer_offsets', []), 'Only the broker writes there'],
  [(broker) => broker.advanceTime(-1), 'pass a whole number from 0'],
  [(broker) => broker.restart({ crahs: true }), 'did you mean crash?'],
  [(broker) => broker.restore('out/'), 'pass what `await broker.snapshot()` gave'],
])('a bad argument is a rejection that names the fix (%#)', async (call, message) => {
  const { broker } = await kitOn({ topics: { orders: 1 } });
  expect(await failure(call(broker))).toContain(message);
});

test('close() ends the waits, may be called twice, and later calls say so', async () => {
  const { broker } = await kitOn();
  const waiting = failure(broker.waitForRecords('orders', { timeoutMs: Infinity }));
  await Promise.all([broker.close(), broker.close()]);
  expect(await waiting).toContain('broker is closed');
  expect(await failure(broker.produce('orders', []))).toContain('broker is closed');
  expect(() => broker.inject({ api: 'Fetch', delayMs: 1 })).toThrow('broker is closed');
});

test('clear() refuses a topic, and does not hide the others in its place', async () => {
  const { broker, values } = await kitOn();
  await broker.produce('orders', valued('a'));
  expect(await failure(broker.clear('users'))).toContain('clear() is for all topics');
  expect(await values()).toEqual(['a']);
});

test("replies arrive while the user's test has stubbed fs.writeSync", async () => {
  const { admin } = await kitOn({ topics: { orders: 1 } });
  const stub = vi.spyOn(fs, 'writeSync').mockImplementation((_, bytes) => bytes.length);
  onTestFinished(() => stub.mockRestore());
  expect(await (await admin()).listTopics()).toEqual(['orders']);
});

test('bytes that are not UTF-8 come back unchanged, beside keys and headers that stay strings', async () => {
  const { broker } = await kitOn({ topics: { orders: 1 } });
  const avro = Buffer.from('0000000001e8fe02', 'hex');
  await broker.produce('orders', [
    { key: 'o-1', value: avro, headers: { trace: 't', attempts: [Buffer.of(0x80), 'two'] } },
    { key: avro, value: '\ufeff\ufffd' },
  ]);
  const expected = [
    { key: 'o-1', value: avro, headers: { trace: 't', attempts: [Buffer.of(0x80), 'two'] } },
    { key: avro, value: '\ufeff\ufffd' },
  ];
  expect(await broker.records('orders')).toMatchObject(expected);
  expect(await broker.waitForRecords('orders', { count: 2 })).toMatchObject(expected);
  const where = ({ key }) => key !== 'o-1';
  expect(await failure(broker.waitForRecords('orders', { count: 2, where, ...NOW }))).toContain(
    'the last with the value 0x0000000001e8fe02',
  );
});

test('a record that is produced to another topic goes where its key belongs, and to its own topic stays', async () => {
  const { broker } = await kitOn({ topics: { dlq: 3, orders: 3 } });
  const keyed = ['a', 'b', 'c', 'd'].map((key) => ({ key, value: 'x' }));
  const partitionsOf = async (topic, records) =>
    (await broker.produce(topic, records)).map(({ partition }) => partition);
  const hashed = await partitionsOf('orders', keyed);
  expect(new Set(hashed).size).toBeGreaterThan(1);
  await broker.produce(
    'dlq',
    keyed.map((record) => ({ ...record, partition: 0 })),
  );
  const dead = await broker.records('dlq');
  expect(await partitionsOf('orders', dead)).toEqual(hashed);
  expect(await partitionsOf('dlq', dead)).toEqual([0, 0, 0, 0]);
});

test.each([
  ['records', (broker) => broker.records('orders')],
  ['records of a missing topic', (broker) => failure(broker.records('missing'))],
  ['offsets', (broker) => broker.offsets('billing')],
  ['a wait that is over', (broker) => broker.waitForRecords('orders', { count: 0 })],
  ['produce', (broker) => broker.produce('orders', valued('a'))],
  ['clear', (broker) => broker.clear()],
])('a loop that polls with %s lets the event loop run', async (_, poll) => {
  const { broker } = await kitOn({ topics: { orders: 1 } });
  let hasRun = false;
  setImmediate(() => (hasRun = true));
  for (let count = 0; count < 100 && !hasRun; count++) await poll(broker);
  expect(hasRun).toBe(true);
});

test("a transaction that was aborted before clear() does not hide its producer's later ones", async () => {
  const { broker, producer, values } = await kitOn({ topics: { orders: 1 } });
  const client = await producer({ transactionalId: 'tx' });
  async function transact(value, end) {
    const transaction = await client.transaction();
    await transaction.send({ topic: 'orders', messages: valued(value) });
    await transaction[end]();
  }
  await transact('aborted early', 'abort');
  await transact('committed early', 'commit');
  await broker.waitForRecords('orders', PATIENT);
  await broker.clear();
  await transact('first', 'commit');
  await transact('aborted', 'abort');
  await transact('second', 'commit');
  await broker.waitForRecords('orders', { count: 2, ...PATIENT });
  expect(await values()).toEqual(['first', 'second']);
});
