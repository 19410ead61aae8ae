import { describe, expect, test } from 'vitest';
import { connectBroker } from '../../../src/index.ts';
import { failure, NOW, valued } from '../../testing/support.ts';
import { findingsOn } from './support.ts';

const QUICK = { fromBeginning: true, maxWaitTimeInMs: 10 };

test.each([
  ['reader', 'order', 'orders'],
  ['writer', 'orders', 'ordres'],
])('a topic that the %s has misspelt is a finding, until clear()', async (_, read, written) => {
  const { broker, app, consumer, codes } = await findingsOn();
  await consumer('billing', { topic: read, ...QUICK });
  expect(await codes()).toEqual([]);
  await app().send(valued('v'), written);
  const words = `Group "billing" reads topic "${read}", which has never had a record, while client "app" wrote to topic "${written}".`;
  expect(await broker.findings()).toMatchObject([
    {
      code: 'near-named-topic',
      message: expect.stringContaining(words),
      topics: [read, written],
      group: 'billing',
    },
  ]);
  await broker.clear();
  expect(await codes()).toEqual([]);
});

test('near names are no finding if both topics were created, or differ in a tag', async () => {
  const { app, consumer, codes } = await findingsOn({ topics: { orders: 1, order: 1 } });
  await Promise.all(['order', 'sales-eu'].map((topic) => consumer(topic, { topic, ...QUICK })));
  for (const topic of ['orders', 'sales-us']) await app().send(valued('v'), topic);
  expect(await codes()).toEqual([]);
});

test('near names are no finding if each auto-created topic has a reader of its own', async () => {
  const { app, consumer, codes } = await findingsOn();
  await Promise.all(['carts', 'cards'].map((topic) => consumer(topic, { topic, ...QUICK })));
  await app().send(valued('v'), 'carts');
  expect(await codes()).toEqual([]);
});

test('a misspelt name that is not auto-created is a finding, unless its namesake is both written and read', async () => {
  const { broker, app, consumer, codes } = await findingsOn({
    topics: { orders: 1, out: 1 },
    config: { 'auto.create.topics.enable': false },
  });
  await broker.produce('orders', valued('v'));
  await expect(consumer('billing', { topic: 'order', ...QUICK })).rejects.toThrow();
  await consumer('audit', { topic: 'out', ...QUICK });
  await expect(app().send(valued('v'), 'outt')).rejects.toThrow();
  expect(await broker.findings()).toMatchObject([
    {
      topics: ['order', 'orders'],
      message: expect.stringContaining('"orders" has records that nobody reads'),
    },
    { topics: ['out', 'outt'], message: expect.stringContaining('Client "app" asked for topic "outt"') },
  ]);
  await broker.produce('out', valued('v'));
  await consumer('shipping', QUICK);
  expect(await codes()).toEqual([]);
});

describe.each(['in process', 'through connectBroker'])('a timeout %s', (how) => {
  async function waitingOn(options = {}) {
    const kit = await findingsOn({ topics: { orders: 1, out: 1 }, http: how !== 'in process', ...options });
    const waiter = how === 'in process' ? kit.broker : await connectBroker(kit.broker.url);
    return {
      ...kit,
      forRecords: () => failure(waiter.waitForRecords('out', NOW)),
      forGroup: () => failure(waiter.waitForGroup('billing', NOW)),
    };
  }

  test('says that no client has connected, and then that a record was refused', async () => {
    const { app, forRecords, forGroup } = await waitingOn();
    expect(await forRecords()).toMatch(/0 of 1 awaited record; no client has connected\.$/);
    expect(await forGroup()).toMatch(/never joined.*; no client has connected\.$/);
    await expect(app().send(valued('x'.repeat(2_000_000)), 'out')).rejects.toThrow();
    expect(await forRecords()).toMatch(
      /awaited record; finding write-refused: .*MESSAGE_TOO_LARGE.*message\.max\.bytes\.$/,
    );
  });

  test('names the topic that the app wrote to instead, or subscribed to instead', async () => {
    const { app, consumer, forRecords } = await waitingOn({
      topics: { out: 1 },
      seed: { topics: { orders: { records: ['v'] } } },
    });
    await app().send(valued('v'), 'outt');
    expect(await forRecords()).toContain('client app wrote to outt, whose name is nearly the same as out');
    await consumer('billing', { topic: 'order', ...QUICK });
    expect(await forRecords()).toMatch(/reads topic "order", which has never had a record.*topic "orders"/);
  });

  test('names a topic that does not exist, and a refused login', async () => {
    const { app, forRecords, forGroup } = await waitingOn({ config: { 'auto.create.topics.enable': false } });
    await expect(app().send(valued('v'), 'outt')).rejects.toThrow();
    expect(await forRecords()).toMatch(
      /client "app" sent Metadata for topic "outt".*the topic does not exist/,
    );
    await expect(app({ ssl: true, retry: { retries: 0 } }).send(valued('v'))).rejects.toThrow();
    expect(await forGroup()).toContain('finding login-refused: A client began a TLS handshake');
  });
});
