import { expect, test } from 'vitest';
import { serve } from './support.ts';

test('a topic is created, listed, described and deleted', async () => {
  const { out, lines, json } = await serve({ topics: { audit: 1 } });
  expect(await out('topics create orders --partitions 2 --config retention.ms=60000')).toBe(
    'Created topic orders with 2 partitions.\n',
  );
  await out('produce orders', 'a\nb\nc\n');
  expect(await lines('topics')).toEqual([
    'TOPIC   PARTITIONS  REPLICAS  RECORDS',
    'audit            1         1        0',
    'orders           2         1        3',
  ]);
  expect(await lines('topics describe orders')).toEqual([
    'Topic orders has 2 partitions.',
    '  retention.ms=60000',
    '',
    'PARTITION  LEADER  REPLICAS  ISR  START  END  RECORDS',
    '        0       1  1         1        0    2        2',
    '        1       1  1         1        0    1        1',
  ]);
  expect(await json('topics describe audit')).toEqual([
    {
      topic: 'audit',
      config: {},
      partitions: [
        { partition: 0, leader: 1, replicas: [1], isr: [1], start: 0, end: 0, records: 0, exact: true },
      ],
      records: 0,
      exact: true,
    },
  ]);
  expect(await out('topics delete orders')).toBe('Deleted topic orders.\n');
  expect(await json('topics list')).toEqual([
    { topic: 'audit', partitions: 1, replicas: 1, records: 0, exact: true },
  ]);
});

test('internal topics are listed only with --all', async () => {
  const { out, json } = await serve({ topics: { orders: 1 } });
  await out('groups reset billing --topic orders --to earliest');
  const names = async (words) => (await json(words)).map(({ topic }) => topic);
  expect(await names('topics')).toEqual(['orders']);
  expect(await names('topics --all')).toEqual(['__consumer_offsets', 'orders']);
});

test('a mistake names its cause and changes nothing', async () => {
  const { fails, json } = await serve({ topics: { orders: 1 } });
  expect(await fails('topics create orders')).toMatch('exists already');
  expect(await fails('topics create new --replicas 3')).toMatch('INVALID_REPLICATION_FACTOR');
  expect(await fails('topics create new --config retention.ms=soon')).toMatch(
    /INVALID_CONFIG.*retention\.ms/,
  );
  for (const command of [
    'topics describe',
    'topics delete',
    'topics purge',
    'topics alter --partitions 2',
    'consume',
  ])
    expect(await fails(`${command} order`)).toMatch('No topic is named "order"; did you mean orders?');
  expect(await json('topics')).toEqual([
    { topic: 'orders', partitions: 1, replicas: 1, records: 0, exact: true },
  ]);
});

test('alter sets and removes settings, and adds partitions', async () => {
  const { lines, json } = await serve({ topics: { t: { config: { 'segment.ms': 60_000 } } } });
  expect(
    await lines('topics alter t --config retention.ms=5000 --delete-config segment.ms --partitions 2'),
  ).toEqual([
    'Set retention.ms=5000 on t.',
    'Removed segment.ms from t.',
    expect.stringMatching('^Topic t has 2 partitions. New records of a key'),
  ]);
  expect(await json('topics alter t --partitions 2')).toEqual([
    { topic: 't', partitions: 2, config: { 'retention.ms': '5000' } },
  ]);
});

test('a mistake in one part of an alter changes nothing', async () => {
  const { fails, json } = await serve({ topics: { t: 2 } });
  const before = await json('topics describe t');
  for (const [flags, message] of [
    ['--partitions 3 --config retention.ms=soon', /INVALID_CONFIG/],
    ['--partitions 1 --config retention.ms=1', /has 2 partitions, and Kafka cannot remove one/],
    ['--partitions 3 --delete-config retention.sm', /did you mean retention\.ms/],
    ['--config retention.ms=1 --delete-config retention.ms', /named twice/],
    ['--json', /Nothing to alter/],
  ])
    expect(await fails(`topics alter t ${String(flags)}`)).toMatch(message);
  expect(await json('topics describe t')).toEqual(before);
});
