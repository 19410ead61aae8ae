/** What only `connectBroker` has. The kit's own cases, in test/testing/, also run through it. */
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { packTar } from 'modern-tar';
import { expect, onTestFinished, test, vi } from 'vitest';
import '../../src/http/api/app.ts';
import { connectBroker, startBroker } from '../../src/index.ts';
import { node, ROOT } from '../cli/support.ts';
import { rawClient } from '../support/broker.ts';
import { batchOf, tempDir } from '../support/fixtures.ts';
import { brokerWithApi } from '../support/http.ts';
import { failure, NOW, PATIENT, valued } from '../testing/support.ts';

async function connected(options = {}) {
  const { broker, api } = await brokerWithApi({ topics: { orders: 1 }, ...options });
  const remote = await connectBroker(broker.url);
  onTestFinished(() => remote.close());
  const [host, port] = remote.brokers[0].split(':');
  return { broker, api, remote, dial: () => rawClient({ host, port: Number(port) }) };
}

async function serve(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

const sendJson = (response, status, body) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

test("the remote kit has all that a cluster's has, and close() leaves the broker running", async () => {
  const { broker, remote } = await connected({ size: 2 });
  expect(Object.keys(remote).sort()).toEqual(Object.keys(broker).sort());
  expect([remote.brokers, remote.url]).toEqual([broker.brokers, broker.url]);
  void remote.produce('orders', valued('a'));
  await remote.close();
  expect(await broker.records('orders')).toMatchObject(valued('a'));
});

test('what the broker has seen reads the same from both sides', async () => {
  const { broker, remote, dial } = await connected();
  await (await dial()).produce('orders', batchOf(['a']));
  const filter = { topic: 'orders', clientId: 'test', errorsOnly: false };
  expect(await remote.activity(filter)).toMatchObject([{ api: 'Produce' }]);
  expect(await remote.activity(filter)).toEqual(await broker.activity(filter));
  expect(await remote.writerOf('orders', 0, 0)).toEqual(await broker.writerOf('orders', 0, 0));
  expect(await remote.connections()).toMatchObject([{ clientId: 'test' }]);
  await (await dial()).produce('orders', batchOf(['x'.repeat(2 ** 21)]));
  expect(await remote.findings()).toMatchObject([{ topics: ['orders'] }]);
  expect(await remote.findings()).toEqual(await broker.findings());
  expect(await failure(remote.writerOf('..', 0, 0))).toBe(await failure(broker.writerOf('..', 0, 0)));
  expect(() => remote.node(1)).toThrow('Only a local cluster has nodes');
});

test('a wrong URL, a dead one and a missing token name the fix, and no token is shown', async () => {
  const { broker, remote } = await connected({ tls: true, users: { alice: 'secret' } });
  const { origin, searchParams } = new URL(broker.url);
  const token = searchParams.get('token');
  expect(remote.ca).toBe(broker.ca);
  await (await connectBroker(new URL(origin), { token })).close();

  const plain = await brokerWithApi();
  const other = await serve((_, response) => response.end('<html>'));
  for (const [url, code, message] of [
    [undefined, 'OTTLA_BAD_OPTION', 'The URL is missing'],
    ['', 'OTTLA_BAD_OPTION', 'startBroker({ http: true })'],
    [broker.brokers[0], 'OTTLA_BAD_OPTION', 'not the address for Kafka clients'],
    [`http://${plain.broker.brokers[0]}`, 'OTTLA_UNREACHABLE', 'this is its Kafka port'],
    [other, 'OTTLA_UNREACHABLE', "is not Ottla's HTTP API"],
    [origin, 'OTTLA_UNAUTHORIZED', 'requires a token; pass the whole link'],
    [`${origin}/?token=wrong`, 'OTTLA_UNAUTHORIZED', 'refused the token'],
  ])
    await expect(connectBroker(url)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
    });

  const waiting = remote.waitForRecords('orders', PATIENT).catch((error) => error);
  await remote.clear();
  await broker.close();
  expect(await waiting).toMatchObject({
    code: 'OTTLA_UNREACHABLE',
    message: expect.stringContaining(`The broker at ${origin} has stopped`),
  });
  const message = await failure(connectBroker(broker.url));
  expect(message).toContain(`Nothing listens at ${origin}; start the broker`);
  expect(message).not.toContain(token);
});

test('calls come after a fault that was not awaited, and its hits are current when a client sees it', async () => {
  const { api, remote, dial } = await connected();
  const fault = remote.inject({ api: 'Produce', error: 'POLICY_VIOLATION' });
  expect(fault.hits).toBe(0);
  await remote.records('orders');
  const client = await dial();
  for (let hits = 1; hits <= 20; hits++) {
    expect(await client.produce('orders', batchOf(['a']))).toMatchObject({ errorCode: 44 });
    expect(fault.hits).toBe(hits);
  }
  void fault.remove();
  await remote.records('orders');
  expect(await api.get('/api/faults')).toMatchObject({ faults: [{ hits: 20, active: false }] });
});

test('a fault that cannot be added fails its await, or else the next call or close()', async () => {
  const { broker } = await connected();
  for (let count = 0; count < 500; count++) broker.inject({ api: 'Fetch', delayMs: 1 });
  const remote = await connectBroker(broker.url);
  const inject = () => remote.inject({ api: 'Produce', delayMs: 1 });
  expect(await failure(inject())).toContain('has 500 active faults');
  await remote.records('orders');
  void inject();
  expect(await failure(remote.records('orders'))).toContain('has 500 active faults');
  await remote.records('orders');
  void inject();
  expect(await failure(remote.close())).toContain('has 500 active faults');
});

test('fake timers and a mocked fetch do not reach the remote kit', async () => {
  const { remote } = await connected();
  vi.useFakeTimers();
  vi.stubGlobal('fetch', () => new Promise(() => {}));
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  await remote.inject({ api: 'Fetch', delayMs: 1 });
  await remote.produce('orders', valued('a'));
  const where = () => new Promise(() => {});
  expect(await failure(remote.waitForRecords('orders', { where, timeoutMs: 5 }))).toContain('Timed out');
  await (await remote.snapshot()).save(tempDir());
});

test('a timeout reads the same from both sides', async () => {
  const { broker, remote } = await connected();
  await remote.produce('orders', valued('a', Buffer.of(0xff)));
  const wait = { count: 2, where: ({ value }) => value === 'a', ...NOW };
  const message = await failure(remote.waitForRecords('orders', wait));
  expect(message).toContain(
    'has 1 of 2 awaited records, and 1 that `where` rejected, the last with the value 0xff',
  );
  expect(message).toBe(await failure(broker.waitForRecords('orders', wait)));
});

test('a snapshot belongs to its side, and close() frees it', async () => {
  const { broker, api, remote } = await connected();
  const snapshot = await remote.snapshot();
  expect(await failure(startBroker({ from: snapshot }))).toContain('save() it and pass the directory');
  expect(await failure(remote.restore(await broker.snapshot()))).toContain('take it through connectBroker()');
  expect((await api.get('/api/snapshots')).snapshots).toHaveLength(1);
  await remote.close();
  expect(await api.get('/api/snapshots')).toEqual({ snapshots: [] });
});

test.each([
  ['leaves the directory', '../outside', Infinity, 'is not a broker'],
  ['is cut short', 'second', 1600, 'ended the connection'],
])('an archive that %s leaves no file behind', async (_, name, length, message) => {
  const file = (each) => ({ header: { name: each, size: 200 }, body: 'x'.repeat(200) });
  const archive = await packTar([file('first'), file(name)]);
  let isStarting = true;
  const url = await serve((request, response) => {
    if (isStarting) return ((isStarting = false), sendJson(response, 503, { code: 'OTTLA_STARTING' }));
    if (!request.url.endsWith('/archive')) return sendJson(response, 200, { brokers: [], id: 'a' });
    response.write(archive.subarray(0, length), () =>
      length < Infinity ? response.destroy() : response.end(),
    );
  });
  await using remote = await connectBroker(url);
  const root = tempDir();
  expect(await failure((await remote.snapshot()).save(join(root, 'out')))).toContain(message);
  expect(readdirSync(root, { recursive: true })).toEqual(['out']);
});

test('another process drives the broker with the built package, and ends by itself', async () => {
  const { broker } = await connected();
  const script = `(async () => {
    const remote = await require(${JSON.stringify(join(ROOT, 'dist/index.cjs'))}).connectBroker(process.argv[1]);
    await remote.inject({ api: 'Fetch', delayMs: 1 });
    await remote.seed({ topics: { orders: { records: ['seeded'] } } });
    await (await remote.snapshot()).save('saved');
    const waiting = remote.waitForRecords('never', { timeoutMs: 600000 }).catch((error) => error.code);
    await remote.close();
    console.log(await waiting);
  })()`;
  expect(await node(['-e', script, broker.url]).ended).toEqual({
    code: 0,
    stdout: 'OTTLA_CLOSED\n',
    stderr: '',
  });
  expect(await broker.records('orders')).toMatchObject(valued('seeded'));
});
