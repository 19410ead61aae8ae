/** Slow and vanished clients, against a server with small limits. */
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { LIMITS } from '../../src/http/exchange.ts';
import { ApiServer } from '../../src/http/server.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { apiClient } from '../support/http.ts';
import { dial, send } from './support.ts';

const PRODUCE = '/api/topics/orders/records';
const get = (path) => `GET ${path} HTTP/1.1\r\nhost: localhost\r\n\r\n`;
const postHead = (length) =>
  `POST ${PRODUCE} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: ${length}\r\n\r\n`;

async function serverWith(limits) {
  const options = readLibraryOptions({ http: true, topics: { orders: 1 } });
  const server = await ApiServer.listen(options.http, silentLogger, { ...LIMITS, ...limits });
  expect(await send(server.url, '/')).toMatchObject({ status: 503, code: 'OTTLA_STARTING' });
  const context = await startWithKit(options);
  onTestFinished(() => server.close().then(() => context.kit.close()));
  server.serve(context);
  const status = async (path, options) => (await send(server.url, path, options)).status;
  return { url: server.url, api: apiClient(server.url), kit: context.kit, status };
}

const produceOptions = (byteCount) => ({
  method: 'POST',
  headers: { 'content-type': 'application/json', 'transfer-encoding': 'chunked' },
  body: JSON.stringify({ records: [{ value: 'x'.repeat(byteCount) }] }),
});

test('a request over the limit is refused at once, and a vanished client frees its place', async () => {
  const { url, status } = await serverWith({ requests: 2 });
  const stream = await dial(url, get('/api/events') + get('/api/events'));
  await once(stream.socket, 'data');
  await dial(url, `${postHead(100)}{`);
  await expect.poll(() => send(url, '/')).toMatchObject({ status: 429, code: 'OTTLA_BUSY' });
  stream.socket.resetAndDestroy();
  await expect.poll(() => status('/')).toBe(200);
});

test('a body without a stated length is refused when it passes the limit', async () => {
  const { url, kit } = await serverWith({ bodyBytes: 1000 });
  expect(await send(url, PRODUCE, produceOptions(2000))).toMatchObject({
    status: 413,
    code: 'OTTLA_TOO_LARGE',
  });
  expect(await kit.records('orders')).toEqual([]);
});

test('unfinished bodies share one limit, and small requests still pass', async () => {
  const { url, status } = await serverWith({ heldBytes: 250_000 });
  const slow = await dial(url, postHead(300_000) + ' '.repeat(200_000));
  await expect.poll(() => status(PRODUCE, produceOptions(100_000))).toBe(429);
  expect(await status(PRODUCE, produceOptions(100))).toBe(200);
  slow.socket.destroy();
  await expect.poll(() => status(PRODUCE, produceOptions(100_000))).toBe(200);
});

test('a body that stops arriving gets an error, and its connection closes', async () => {
  const { url } = await serverWith({ transferMs: 50 });
  expect(await (await dial(url, `${postHead(100)}{`)).readAll()).toMatch(/^HTTP\/1.1 408 [^]*did not arrive/);
});

test('a client that does not read its response is dropped', async () => {
  const { url, kit, status } = await serverWith({ requests: 1, transferMs: 200 });
  // JSON writes each of these bytes as six, so the response is larger than any socket's buffers.
  for (let count = 0; count < 4; count++) await kit.produce('orders', [{ value: '\0'.repeat(1_000_000) }]);
  const { socket, readAll } = await dial(url, get(PRODUCE));
  await once(socket, 'readable');
  await expect.poll(() => status('/'), { timeout: 10_000 }).toBe(200);
  expect((await readAll()).length).toBeLessThan(24_000_000);
});

test('pipelined requests are answered in order, and a flood of them ends the connection', async () => {
  const { url } = await serverWith({});
  const last = get('/api/nothing').replace('host', 'connection: close\r\nhost');
  const answers = await (await dial(url, get('/') + get('/api/broker') + last)).readAll();
  expect(answers.match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(['200', '200', '404']);
  expect(await (await dial(url, get('/api/events').repeat(100))).readAll()).not.toContain('change');
});
