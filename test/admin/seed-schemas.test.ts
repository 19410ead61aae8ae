import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { connectBroker, startBroker } from '../../src/index.ts';
import { avroRecord, EVENTS, KETTLE_HEX, ORDER, saveFiles } from '../cli/client/schema-support.ts';
import { temporaryDirectory } from '../cli/support.ts';

const AMOUNT = { type: 'bytes', logicalType: 'decimal', precision: 30, scale: 20 };
const FILES = {
  'schemas/order.avsc': ORDER,
  'schemas/longer.avsc': avroRecord('Order', { id: 'long', item: 'string', note: 'string' }),
  'schemas/broken.avsc': '{\n"type": "record",\n"name" "Order" }',
  'money.json': avroRecord('Money', { amount: AMOUNT }),
  'events.proto': EVENTS,
};

const SEED = String.raw`
schemas:
  orders-value: schemas\order.avsc
  orders-key: { schema: string }
  payments-value:
    schema: { type: record, name: Payment, fields: [{ name: total, type: Money }] }
    references: { Money: money }
  money: money.json
  events: events.proto
  loose: { compatibility: none, versions: [schemas/order.avsc, schemas/longer.avsc] }
topics:
  orders:
    records:
      - { key: 7, value: { id: 9007199254740993, item: kettle } }
      - { key: o-2, value: null }
      - { key: o-3, value: !!binary cG9pc29u }
  payments:
    records:
      - value: { total: { amount: 0.12345678901234567891 } }
  mixed:
    subject: events
    framing: header
    records:
      - { key: k, value: { id: 1 } }
      - { value: { reason: late }, message: shop.Refund }
      - { value: { id: 2, item: mug }, subject: loose, version: 1, framing: prefix }
`;

const seedFile = (text) => saveFiles({ ...FILES, 'seed.yaml': text })('seed.yaml');

async function started(options = {}) {
  const broker = await startBroker(options);
  onTestFinished(() => broker.close());
  return broker;
}

async function remoteKit() {
  const remote = await connectBroker((await started({ http: true })).url);
  onTestFinished(() => remote.close());
  return remote;
}

const decoded = async (kit, topic) =>
  (await kit.records(topic, { encoding: 'decoded' })).map(({ key, value }) => [key, value]);

const seeding = (start) => async (seed) => {
  const kit = await start();
  await kit.seed(seed);
  return kit;
};

test.each([
  ['at the start', (seed) => started({ seed })],
  ['on a running broker', seeding(() => started({ topics: { orders: 1 } }))],
  ['through connectBroker', seeding(remoteKit)],
])('a seed registers its schemas, and encodes its records exactly, %s', async (_, apply) => {
  const kit = await apply(seedFile(SEED));
  const [first] = await kit.records('orders', { encoding: 'buffer' });
  expect(first.value.toString('hex')).toBe(`0000000001${KETTLE_HEX}`);
  expect(await decoded(kit, 'orders')).toEqual([
    ['7', { id: 9007199254740993n, item: 'kettle' }],
    ['o-2', null],
    ['o-3', 'poison'],
  ]);
  expect(await decoded(kit, 'payments')).toEqual([[null, { total: { amount: '0.12345678901234567891' } }]]);
  expect(await decoded(kit, 'mixed')).toEqual([
    ['k', { id: 1 }],
    [null, { reason: 'late' }],
    [null, { id: 2, item: 'mug' }],
  ]);
  expect((await kit.records('mixed')).map(({ headers }) => Object.keys(headers).length)).toEqual([1, 1, 0]);
});

test('a second start changes nothing, and an edited file becomes the next version', async () => {
  const file = saveFiles({ ...FILES, 'seed.yaml': SEED });
  const dataDir = temporaryDirectory();
  async function storedAfterStart() {
    await using broker = await startBroker({ dataDir, seed: file('seed.yaml') });
    return [await broker.records('_schemas'), await broker.records('orders')];
  }
  const [schemas, orders] = await storedAfterStart();
  expect(await storedAfterStart()).toEqual([schemas, orders]);
  writeFileSync(file('events.proto'), `${EVENTS}message Sent {}`);
  expect(await storedAfterStart()).toEqual([
    [...schemas, expect.objectContaining({ key: expect.stringContaining('"subject":"events","version":2') })],
    orders,
  ]);
});

test('records get the real ids, also if those differ from the ones that a copy of the registry would give', async () => {
  const broker = await started({ http: true });
  await broker.registerSchema('gone', '"int"');
  for (const query of ['', '?permanent=true'])
    await fetch(`${broker.registryUrl}/subjects/gone${query}`, { method: 'DELETE' });
  await broker.seed({
    schemas: { 't-value': { schema: 'long' } },
    topics: { t: { records: [{ value: 2n ** 60n }] } },
  });
  expect(await broker.records('t', { encoding: 'decoded' })).toMatchObject([
    { value: 2n ** 60n, valueFormat: { schemaId: 2 } },
  ]);
});

const MISTAKES = [
  ['  b: schemas/broken.avsc', /line 3: Cannot register "schemas\/broken.avsc" under "b"\. .*line 3/],
  [
    '  b:\n  - schemas/order.avsc\n  - schemas/longer.avsc',
    /line 5: .*longer.avsc.*incompatible.*\. The field "note"/,
  ],
  ['  b: { schema: schemas/order.avsc }', /line 3: .*is a file's name; put it under file/],
  ['  b: { schema: { id: 1 } }', /line 3: This schema has no keyword/],
  [
    '  b: schemas/order.avsc\ntopics:\n  b: { records: [{ value: { id: 1 } }] }',
    /line 5: .*rename it to "b-value"/,
  ],
  ['  b: absent.avsc', /line 3: The schema file "absent.avsc" does not exist/],
  ['  b: schemas', /line 3: .* is a directory/],
  ['  b: \'{"type":"string"}\'', /line 3: .*under schema/],
  ['  b: { type: record, name: A, fields: [] }', /line 3: This is a schema itself/],
  ['  b: { file: money.json, compatibility: FUL }', /line 3: .*no compatibility level "FUL"/],
  ['  b: { file: money.json, references: [c] }', /line 3: .*"c"/],
  [
    'topics:\n  a:\n    records:\n    - key: k\n      value: { id: x, item: y }',
    /line 7: The value does not fit .*id/,
  ],
  ['topics:\n  b:\n    subject: a\n    records: [x]', /line 5: .*did you mean "a-value"/],
  ['topics:\n  b: { keyVersion: 1 }', /line 4: keyVersion applies to keySubject/],
  [
    'topics:\n  a:\n    records:\n    - { partition: 1, value: { id: 1, item: y } }',
    /line 6: a has no partition 1/,
  ],
];

test.each([
  ['on a running broker', started],
  ['through connectBroker', remoteKit],
])('a mistake names its file, line and cause, and stores nothing, %s', async (_, start) => {
  const kit = await start();
  for (const [lines, message] of MISTAKES) {
    const file = seedFile(`schemas:\n  a-value: schemas/order.avsc\n${lines}\n`);
    const error = await kit.seed(file).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(error.message.startsWith(`${file}, line`), error.message).toBe(true);
  }
  for (const topic of ['_schemas', 'a', 'b'])
    await expect(kit.purge(topic)).rejects.toMatchObject({ code: 'OTTLA_NO_TOPIC' });
});

test('a request keeps the digits of its numbers, and can name no file', async () => {
  const broker = await started({ http: true });
  async function post(body) {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
    return (await fetch(`${broker.url}/api/seed`, init)).json();
  }
  const file = saveFiles(FILES)('schemas/order.avsc');
  for (const subject of [file, [file], { file }, { versions: [{ file }] }, `${file}.absent`])
    expect((await post(JSON.stringify({ schemas: { a: subject } }))).message).toContain('cannot name a file');
  const schemas = JSON.stringify({ 't-value': { schema: AMOUNT } });
  await post(`{"schemas":${schemas},"topics":{"t":{"records":[{"value":0.12345678901234567891}]}}}`);
  expect(await decoded(broker, 't')).toEqual([[null, '0.12345678901234567891']]);
});
