/** The kit's routes as a program without `connectBroker` uses them. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { Waits } from '../../src/testing/waits.ts';
import { eventually } from '../support/eventually.ts';
import { brokerWithApi } from '../support/http.ts';
import { failure, valued } from '../testing/support.ts';

const RECORDS = [
  {
    key: 'o-1',
    value: '{"total":24,"customer":{"id":"c-1"}}',
    headers: { source: ['web', 'app'] },
    partition: 0,
  },
  { key: { base64: '/w==' }, value: 'cancelled', partition: 1 },
  { key: 'o-3', value: null, partition: 1 },
];

test('records come back as they went in, and a filter chooses among them', async () => {
  const { api } = await brokerWithApi({ topics: { orders: 2 } });
  await api.post('/api/topics/orders/records', { records: RECORDS });
  const { records } = await api.get('/api/topics/orders/records');
  expect(records).toMatchObject(RECORDS);
  expect((await api.post('/api/topics/copy/records', { records })).records).toHaveLength(3);

  const wait = (filter) => api.post('/api/waits/records', { topic: 'orders', filter, timeoutMs: 0 });
  for (const [filter, index] of [
    [{ key: { base64: '/w==' } }, 1],
    [{ value: 'cancelled' }, 1],
    [{ value: null }, 2],
    [{ text: 'ancel' }, 1],
    [{ headers: { source: 'app' } }, 0],
    [{ fields: { total: 24, 'customer.id': 'c-1' } }, 0],
    [{ partition: 0 }, 0],
  ])
    expect(await wait(filter)).toEqual({ records: [records[index]] });
  await expect(wait({ key: 'o-1', partition: 1 })).rejects.toMatchObject({
    code: 'OTTLA_TIMEOUT',
    message: expect.stringContaining('has 0 of 1 awaited record, and 3 that the filter rejected'),
  });
});

test.each([
  ['/api/waits/records', { topic: 'orders' }],
  ['/api/waits/group', { group: 'billing' }],
  ['/api/records/next', { topic: 'orders' }],
])('a wait at %s ends when its client has gone', async (path, fields) => {
  const { broker } = await brokerWithApi();
  const until = vi.spyOn(Waits.prototype, 'until');
  onTestFinished(() => until.mockRestore());
  const leaving = new AbortController();
  const body = JSON.stringify({ ...fields, timeoutMs: null });
  const options = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
    signal: leaving.signal,
  };
  fetch(new URL(path, broker.url), options).catch(() => {});
  await eventually(() => expect(until).toHaveBeenCalled());
  leaving.abort();
  expect(await failure(until.mock.results[0].value)).toContain('has disconnected');
});

test('a topic that is too large for one answer is refused, and can be read in pages', async () => {
  const { broker, api } = await brokerWithApi();
  await broker.produce('orders', valued(...Array(34).fill('x'.repeat(1_000_000))));
  for (const call of [
    api.get('/api/topics/orders/records'),
    api.post('/api/waits/records', { topic: 'orders' }),
  ].map(failure))
    expect(await call).toContain('read them in pages with POST /api/records/next');
  const { page } = await api.post('/api/records/next', { topic: 'orders' });
  const next = await api.post('/api/records/next', { topic: 'orders', cursor: page.cursor });
  expect([page.records.length, page.hasMore, next.page.records[0].offset]).toEqual([3, true, 3]);
});

test('a seed is posted as JSON, with objects as values', async () => {
  const { broker, api } = await brokerWithApi();
  const records = [{ key: { base64: '/w==' }, value: { total: 24 }, headers: { a: [{ base64: '/g==' }] } }];
  expect(await api.post('/api/seed', { topics: { orders: { records } } })).toEqual({
    seeded: ['orders'],
    skipped: [],
  });
  expect(await broker.records('orders')).toMatchObject([
    { key: Buffer.of(0xff), value: '{"total":24}', headers: { a: Buffer.of(0xfe) } },
  ]);
  expect(await failure(api.post('/api/seed', { topics: 'seed.yaml' }))).toContain(
    'topics cannot be "seed.yaml"',
  );
});

test('faults are added, listed and removed by id, and only the latest that ended are kept', async () => {
  const { broker, api } = await brokerWithApi();
  const options = { api: 'Fetch', group: 'billing', delayMs: 5 };
  const { id } = await api.post('/api/faults', options);
  expect(await api.get(`/api/faults/${id}`)).toEqual({ id, ...options, hits: 0, active: true });
  expect(await api.delete(`/api/faults/${id}`)).toMatchObject({ active: false });
  for (let count = 0; count < 100; count++) broker.inject(options);
  await api.delete('/api/faults');
  expect((await api.get('/api/faults')).faults.map(({ active }) => active)).toEqual(Array(100).fill(false));
  await expect(api.get(`/api/faults/${id}`)).rejects.toMatchObject({
    status: 404,
    code: 'OTTLA_UNKNOWN_FAULT',
  });
  expect(await failure(api.post('/api/faults', { api: 'Prodce', delayMs: 1 }))).toContain(
    'did you mean Produce?',
  );
});

test('snapshots are kept up to the memory limit, and deleting one makes room', async () => {
  const { broker, api } = await brokerWithApi({ maxMemoryBytes: 2_000_000 });
  await broker.produce('orders', valued('x'.repeat(800_000)));
  const [first] = [await api.post('/api/snapshots'), await api.post('/api/snapshots')];
  expect(await failure(api.post('/api/snapshots'))).toContain('maxMemoryBytes is 2000000');
  await api.delete(`/api/snapshots/${first.id}`);
  await api.post('/api/snapshots');
  await expect(api.post(`/api/snapshots/${first.id}/restore`)).rejects.toMatchObject({ status: 404 });
});

test('the date can be read and advanced, and a lone broker has no nodes to kill', async () => {
  const { api } = await brokerWithApi();
  await api.post('/api/time/advance', { ms: 5000 });
  expect(await api.get('/api/time')).toMatchObject({ advancedMs: 5000 });
  expect(await failure(api.post('/api/nodes/1/kill'))).toContain('Only a local cluster has nodes');
});

test('a record can keep the order of its headers, and name its schema by id', async () => {
  const { broker, api } = await brokerWithApi();
  const { id } = await broker.registerSchema('totals-value', '"long"');
  const record = { value: 24, headers: { 1: 'y', a: ['x', 'z'] }, headerOrder: ['a', '1', 'a'] };
  const body = { records: [record], schema: { schemaId: id } };
  await api.post('/api/topics/t/records', body);
  const [stored] = (await api.get('/api/topics/t/page')).records;
  expect(stored.headers.map(({ value }) => value)).toEqual(['x', 'y', 'z']);
  expect(stored.decodedValue).toMatchObject({ schemaId: id, json: '24' });
  await expect(api.post('/api/topics/t/records', { ...body, subject: 'totals-value' })).rejects.toThrow(
    'give one',
  );
});
