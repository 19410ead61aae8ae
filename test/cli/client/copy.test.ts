/** `consume --json | produce --json` */
import { expect, test } from 'vitest';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { jsonLines, serve } from './support.ts';

const KEYS = ['a', 'b', 'c', 'd', 'e', 'f'];
/** The partition that Kafka's default partitioner gives each key, among three partitions. */
const HASHED = { a: [1], b: [2], c: [1], d: [2], e: [2], f: [0] };
const keyed = (partitionOf) => KEYS.map((key, index) => ({ key, value: key, partition: partitionOf(index) }));

async function partitionsByKey({ json }, topic) {
  const found = {};
  for (const { key, partition } of await json(`consume ${topic}`))
    found[key] = [...new Set([...(found[key] ?? []), partition])];
  return found;
}

async function copyOf({ out }, topic, records) {
  await out(`produce ${topic} --json`, jsonLines(records));
  return out(`consume ${topic} --json`);
}

test.each([1, 6])(
  'from a topic of %i partitions to one of 3, a key goes where its hash says',
  async (dlq) => {
    const site = await serve({ topics: { dlq, orders: 3, direct: 3 } });
    await site.out(
      'produce orders --json',
      await copyOf(
        site,
        'dlq',
        keyed((index) => index % dlq),
      ),
    );
    const producer = await site.connected('producer');
    await producer.send({ topic: 'direct', messages: KEYS.map((key) => ({ key, value: key })) });
    expect(await partitionsByKey(site, 'direct')).toEqual(HASHED);
    expect(await partitionsByKey(site, 'orders')).toEqual(HASHED);
  },
);

test.each([1, 6])(
  "another cluster's topic of the same name, with %i partitions, is another topic",
  async (count) => {
    const [staging, local] = [
      await serve({ topics: { orders: count } }),
      await serve({ topics: { orders: 3 } }),
    ];
    const copy = await copyOf(
      staging,
      'orders',
      keyed((index) => index % count),
    );
    // The second time, the local topic has records at those offsets.
    for (let round = 0; round < 2; round++) await local.out('produce orders --json', copy);
    expect(await local.lines('consume orders')).toHaveLength(12);
    expect(await partitionsByKey(local, 'orders')).toEqual(HASHED);
  },
);

test('a record keeps its partition in its own topic, and elsewhere with --keep-partitions', async () => {
  const site = await serve({ topics: { orders: 3, mirror: 3, narrow: 1 } });
  const copy = await copyOf(
    site,
    'orders',
    keyed(() => 2),
  );
  await site.out('produce orders --json', copy);
  await site.out('produce mirror --json --keep-partitions', copy);
  const kept = Object.fromEntries(KEYS.map((key) => [key, [2]]));
  expect(await site.lines('consume orders')).toHaveLength(12);
  expect(await partitionsByKey(site, 'orders')).toEqual(kept);
  expect(await partitionsByKey(site, 'mirror')).toEqual(kept);
  expect(await site.fails('produce narrow --json --keep-partitions', copy)).toMatch('no partition 2');
  expect(await site.fails('produce narrow --keep-partitions', copy)).toMatch('add --json');
});

test('a new key from --key goes where its hash says, also in the own topic', async () => {
  const site = await serve({ topics: { orders: 3 } });
  const copy = await copyOf(site, 'orders', [{ key: 'a', value: '' }]);
  await site.out('produce orders --json --key f', copy);
  expect(await partitionsByKey(site, 'orders')).toEqual({ a: HASHED.a, f: HASHED.f });
});

test('records without a key stay together and in order, also in fewer partitions', async () => {
  const site = await serve({ topics: { wide: 4, narrow: 2 } });
  const records = ['x', 'y', 'z'].map((value) => ({ value, partition: 3 }));
  await site.out('produce narrow --json', await copyOf(site, 'wide', records));
  expect(await site.lines('consume narrow -p 1')).toEqual(['x', 'y', 'z']);
});

test.each([['a b a'], ['b 2 1']])('the headers %s keep their order', async (names) => {
  const { out, raw } = await serve({ topics: { from: 1 } });
  const headers = names.split(' ').map((key, index) => ({ key, value: Buffer.from(`${index}`) }));
  await (
    await raw()
  ).produce('from', buildBatch([{ key: null, value: null, headers }], { timestamp: Date.now() }));
  await out('produce to --json', await out('consume from --json'));
  expect(await out('consume to --headers')).toBe(await out('consume from --headers'));
});

test('a script may add and remove headers without mending headerOrder', async () => {
  const { out } = await serve();
  const record = { value: 'v', headers: { added: '3', a: ['1', '2'] }, headerOrder: ['a', 'gone', 'a', 'a'] };
  await out('produce t --json', jsonLines([record]));
  expect(await out('consume t --headers')).toBe('a=1,a=2,added=3\tv\n');
});

test("a copy that the target's retention may delete is stored with its time, and named once", async () => {
  const site = await serve({ topics: { archive: { config: { 'retention.ms': -1 } } } });
  const timestamp = Date.UTC(2024, 0);
  const input = await copyOf(site, 'archive', [
    { value: 'new' },
    { value: 'a', timestamp },
    { value: 'b', timestamp },
  ]);
  const { code, stderr } = await site.start('produce orders --json', { input }).ended;
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/^ottla: The record of line 2 .*retention\.ms of orders.*\n$/),
  ]);
  expect((await site.json('consume orders'))[2]).toMatchObject({ value: 'b', timestamp });
});
