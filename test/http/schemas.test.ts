import { CompressionTypes } from 'kafkajs';
import { expect, test } from 'vitest';
import { connectBroker } from '../../src/index.ts';
import { apiClient } from '../support/http.ts';
import { BIG, framed, long, ORDER } from '../support/schemas.ts';
import { kitOn, valued } from '../testing/support.ts';
import { send } from './support.ts';

const subject = 'orders-value';
const BIG_JSON = `{"id":${BIG},"status":"PAID"}`;

async function served(options = {}) {
  const kit = await kitOn({ http: true, topics: { orders: 1 }, ...options });
  const api = apiClient(kit.broker.url);
  await api.post('/api/schemas', { subject, schema: JSON.stringify(ORDER) });
  await api.post('/api/schemas', { subject: 'orders-key', schema: '"string"' });
  const headers = { 'content-type': 'application/json' };
  const produce = (body) =>
    send(kit.broker.url, '/api/topics/orders/records', { method: 'POST', headers, body });
  return { ...kit, api, produce };
}

test('records are produced by a subject with exact numbers, and every read gives them decoded', async () => {
  const { broker, api, produce } = await served();
  const body = `{"subject": "${subject}", "keySubject": "orders-key", "records": [{"key": "o-1", "value": ${BIG_JSON}}]}`;
  expect(await produce(body)).toMatchObject({ status: 200, records: [{ offset: 0 }] });
  await broker.produce('orders', [{ value: framed(9, '02') }, { key: long(7), value: '{}' }]);
  const stored = framed(1, '8280808080808020 02');
  const parts = [
    {
      value: { base64: stored.toString('base64') },
      decodedKey: { type: 'avro', schemaId: 2, json: '"o-1"', isTruncated: false },
      decodedValue: { type: 'avro', schemaId: 1, json: BIG_JSON, isTruncated: false },
    },
    { decodedValue: { type: 'bytes', schemaId: 9, json: null, reason: expect.stringContaining('id 9') } },
    { value: '{}' },
  ];
  for (const path of ['page', 'records']) {
    const { records } = await api.get(`/api/topics/orders/${path}`);
    expect(records).toMatchObject(parts);
    expect(Object.keys(records[2]).join()).not.toContain('decoded');
  }
  expect(await api.get('/api/topics/orders/partitions/0/records/0')).toMatchObject(parts[0]);
  const filter = { key: 'o-1', fields: { id: String(BIG), status: 'PAID' } };
  const { records } = await api.post('/api/waits/records', { topic: 'orders', filter, timeoutMs: 0 });
  expect(records).toMatchObject([parts[0]]);

  await api.post('/api/topics/copy/records', { records });
  expect(await broker.records('copy', { encoding: 'buffer' })).toMatchObject([{ value: stored }]);
});

test('a request that cannot be encoded is refused, and stores nothing', async () => {
  const { broker, api, produce } = await served();
  const refusal = (body) => produce(body).then(({ status, code }) => [status, code]);
  const records = `"records": [{"value": ${BIG_JSON}}, {"value": {"id": 1.5, "status": "PAID"}}]`;
  expect(await refusal(`{"subject": "${subject}", ${records}}`)).toEqual([400, 'OTTLA_BAD_VALUE']);
  expect(await refusal(`{"subject": "other", ${records}}`)).toEqual([404, 'OTTLA_UNKNOWN_SCHEMA']);
  expect(await refusal(`{${records}}`)).toEqual([400, 'OTTLA_BAD_OPTION']);
  expect(await refusal(`{"subject": "${subject}", "records": [{}]}`)).toEqual([400, 'OTTLA_BAD_OPTION']);
  expect(await broker.records('orders')).toEqual([]);
  await expect(api.get('/api/schema?id=1&version=1')).rejects.toMatchObject({ status: 400 });
});

test('a search and a tail see decoded keys and values, in either framing and in compressed batches', async () => {
  const { broker, api, producer } = await served();
  const order = (id, status) => [{ key: `o-${id}`, value: { id, status } }];
  await broker.produce('orders', order(BIG - 1n, 'OPEN'), { subject });
  await broker.produce('orders', order(BIG, 'PAID'), { subject, keySubject: 'orders-key' });
  await broker.produce('orders', order(3, 'PAID'), { subject, framing: 'header' });
  const messages = valued(framed(1, '08 02'), framed(9, '08 02'));
  await (await producer()).send({ topic: 'orders', messages, compression: CompressionTypes.GZIP });
  await broker.produce('orders', valued('{"status": "PAID"}'));

  async function found(query) {
    const events = await api.events(`/api/topics/orders/search?${query}`);
    const offsets = [];
    for (let next; (next = await events.next());)
      offsets.push(...next.data.records.map(({ offset }) => offset));
    return offsets;
  }
  expect(await found('text=paid&ignoreCase=true')).toEqual([1, 2, 3, 5]);
  expect(await found('field=status=PAID&from=latest')).toEqual([5, 3, 2, 1]);
  expect(await found(`field=id=${BIG}`)).toEqual([1]);
  expect(await found(`key=o-${BIG}&text=PAID`)).toEqual([1]);

  const tail = await api.events('/api/topics/orders/tail?field=status=OPEN');
  await tail.next();
  await broker.produce('orders', [...order(6, 'PAID'), ...order(7, 'OPEN')], { subject });
  expect((await tail.next()).data.records).toMatchObject([
    { decodedValue: { json: '{"id":7,"status":"OPEN"}' } },
  ]);
});

test('a page cuts a large decoded value short, and a marker is not taken for a frame', async () => {
  const { broker, api, producer } = await served({ config: { 'transaction.state.log.num.partitions': 1 } });
  const { id } = await broker.registerSchema('nulls', { type: 'array', items: 'null' });
  const transaction = await (await producer({ transactionalId: 'a' })).transaction();
  // These four bytes are 10,000 nulls.
  await transaction.send({ topic: 'orders', messages: valued(framed(id, 'a09c01 00')) });
  await transaction.commit();
  await broker.waitForRecords('orders', { timeoutMs: Infinity });

  const [record, marker] = (await api.get('/api/topics/orders/page?include=markers')).records;
  expect(record).toMatchObject({ isTruncated: true, decodedValue: { isTruncated: true } });
  expect(record.decodedValue.json).toHaveLength(32 * 1024);
  expect([marker.kind, marker.decodedValue]).toEqual(['commit-marker', undefined]);
  const { decodedValue } = await api.get('/api/topics/orders/partitions/0/records/0');
  expect(JSON.parse(decodedValue.json)).toHaveLength(10_000);
});

test('a record decodes after a soft delete of its schema, and not after a hard delete', async () => {
  const { broker, api } = await served();
  await broker.produce('orders', valued({ id: BIG, status: 'PAID' }), { subject });
  const decoded = async () => (await api.get('/api/topics/orders/page')).records[0].decodedValue;
  await api.delete(`/registry/subjects/${subject}`);
  expect((await decoded()).json).toBe(BIG_JSON);
  await api.delete(`/registry/subjects/${subject}?permanent=true`);
  expect((await decoded()).reason).toBe('The registry has no schema with the id 1.');
  expect(await broker.findings()).toMatchObject([{ code: 'undecodable-record' }]);
});

test('connectBroker reaches the schemas of a secured broker with its token alone', async () => {
  const { broker } = await kitOn({ http: true, users: { alice: 'secret' } });
  await using remote = await connectBroker(broker.url);
  expect(remote.registryUrl).toBe(broker.registryUrl);
  await remote.registerSchema(subject, ORDER);
  await remote.produce('orders', valued({ id: BIG, status: 'PAID' }), { subject });
  const decoded = await remote.records('orders', { encoding: 'decoded' });
  expect(decoded).toStrictEqual(await broker.records('orders', { encoding: 'decoded' }));
  expect(decoded[0].value.id).toBe(BIG);
});
