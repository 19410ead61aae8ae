/** Uses every part of Ottla that a test runner could upset. It runs in the runner's own realm, with its fake time. */
const assert = require('node:assert');
const events = require('node:events');
const { mkdtempSync, readFileSync, rmSync, statSync } = require('node:fs');
const { get } = require('node:http');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { Kafka, logLevel } = require('kafkajs');

const DAY_MS = 86_400_000;
const CODEC_IDS = { gzip: 1, snappy: 2, lz4: 3, zstd: 4 };
const ATTRIBUTES_LOW_BYTE = 22;

const valuesOf = (records) => records.map(({ value }) => value).join();
const clientOf = ({ brokers }) => new Kafka({ brokers, logLevel: logLevel.NOTHING });

async function withBroker(starting, use) {
  const broker = await starting;
  try {
    await use(broker);
  } finally {
    await broker.close();
    await broker.close();
  }
}

/** The broker's timers run, the test's clock does not move them, and records get the real time. */
async function keepsRealTime(broker, { realNowMs, advanceFakeTime }) {
  const waiting = broker.waitForRecords('orders', { timeoutMs: 60_000 });
  advanceFakeTime(DAY_MS);
  await assert.rejects(broker.waitForRecords('orders', { timeoutMs: 5 }), (error) => error instanceof Error);
  await broker.produce('orders', [{ key: 'a', value: 'first' }]);
  const [{ timestamp }] = await waiting;
  assert.ok(Math.abs(timestamp - realNowMs) < DAY_MS / 24, `${timestamp} is not near ${realNowMs}`);
}

/** A consumer can leave only when the broker's timer has ended its idle fetch. */
async function servesClients(broker) {
  const kafka = clientOf(broker);
  const [producer, consumer] = [kafka.producer({ idempotent: true }), kafka.consumer({ groupId: 'billing' })];
  const seen = [];
  await Promise.all([producer.connect(), consumer.connect()]);
  await consumer.subscribe({ topic: 'orders' });
  await consumer.run({ eachMessage: async ({ message }) => void seen.push(message) });
  await broker.waitForGroup('billing', { until: 'consuming' });
  const fault = broker.inject({ api: 'Produce', times: 1, delayMs: 5 });
  // Large enough for sendfile.
  const value = 'x'.repeat(300_000);
  await producer.send({ topic: 'orders', messages: [{ key: 'b', value }] });
  await broker.waitForGroup('billing', { until: 'caught-up' });
  await Promise.all([producer.disconnect(), consumer.disconnect()]);
  assert.ok(valuesOf(seen) === value, 'the consumer read another value');
  assert.strictEqual(fault.hits, 1);
  assert.strictEqual((await broker.offsets('billing'))[0].committed, 2);
}

async function storesEveryCodec(broker, dataDir) {
  const bytes = Buffer.from(Array.from({ length: 1000 }, (_, index) => index));
  for (const [codec, id] of Object.entries(CODEC_IDS)) {
    await broker.produce(codec, [{ key: bytes, value: bytes, headers: { raw: bytes } }]);
    const [{ key, value, headers }] = await broker.records(codec, { encoding: 'buffer' });
    for (const each of [key, value, headers.raw])
      assert.ok(each instanceof Buffer && each.equals(bytes), codec);
    const segment = readFileSync(path.join(dataDir, `${codec}-0`, `${'0'.repeat(20)}.log`));
    assert.strictEqual(segment[ATTRIBUTES_LOW_BYTE] & 7, id);
  }
}

async function changesState(broker, startBroker) {
  await broker.produce('users', [{ key: 'u', value: 'old' }]);
  const snapshot = await broker.snapshot();
  await broker.produce('users', [{ key: 'u', value: 'new' }]);
  await broker.compact('users');
  await broker.restart({ crash: true });
  assert.strictEqual(valuesOf(await broker.records('users')), 'new');
  await withBroker(startBroker({ from: snapshot }), async (fork) => {
    assert.strictEqual(valuesOf(await fork.records('users')), 'old');
  });
  await broker.restore(snapshot);
  assert.strictEqual(valuesOf(await broker.records('users')), 'old');
  await broker.advanceTime(8 * DAY_MS);
  assert.strictEqual((await broker.records('orders')).length, 0);
}

/** The console's files are found from the package's own place, which a runner's resolver could hide. */
async function servesConsole({ url }) {
  const read = async (address) => {
    const [response] = await events.once(get(new URL(address, url), { agent: false }), 'response');
    assert.strictEqual(response.statusCode, 200, address);
    return (await response.toArray()).join('');
  };
  const [, script] = /src="([^"]+)"/.exec(await read('/'));
  assert.match(await read(script), /Skip to the page/);
}

/** Each has a fallback, so nothing else would show that it failed to load. */
function loadedAddons() {
  const loaded = process.report.getReport().sharedObjects.join('\n');
  assert.match(loaded, /crc32.*\.node/);
  assert.match(loaded, /fs-native-extensions.*\.node/);
  if (process.platform === 'linux') assert.match(loaded, /koffi.*\.node/);
}

module.exports = async function exercise({ startBroker }, advanceFakeTime = () => {}) {
  const dataDir = mkdtempSync(path.join(tmpdir(), 'ottla-exercise-'));
  const time = { realNowMs: statSync(dataDir).mtimeMs, advanceFakeTime };
  const topics = { orders: 1, users: { config: { 'cleanup.policy': 'compact' } } };
  for (const codec of Object.keys(CODEC_IDS)) topics[codec] = { config: { 'compression.type': codec } };
  try {
    await withBroker(startBroker({ topics, http: true }), async (broker) => {
      await servesConsole(broker);
      await keepsRealTime(broker, time);
      await servesClients(broker);
      await changesState(broker, startBroker);
    });
    // An append then waits for an fsync, whose callback comes from outside Jest's realm.
    const config = { 'log.flush.interval.messages': 1 };
    await withBroker(startBroker({ topics, dataDir, config }), async (broker) => {
      await keepsRealTime(broker, time);
      await servesClients(broker);
      await storesEveryCodec(broker, dataDir);
      await assert.rejects(
        startBroker({ dataDir }),
        (error) => error instanceof Error && error.code === 'OTTLA_DIRECTORY_LOCKED',
      );
    });
    loadedAddons();
  } finally {
    rmSync(dataDir, { recursive: true, force: true });
  }
};
