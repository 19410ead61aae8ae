/** The server's side of the console: its files, and the routes that only it needs. test/console/ drives it in a browser. */
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { brokerWithApi } from '../support/http.ts';
import { send } from './support.ts';

const BROWSER = { accept: 'text/html,application/xhtml+xml,*/*;q=0.8' };

async function consoleFiles(url) {
  const page = await send(url, '/');
  const paths = Array.from(page.text.matchAll(/(?:src|href)="([^"]*)"/g), ([, path]) => path);
  return [page, ...(await Promise.all(paths.map((path) => send(url, path))))];
}

test('the console needs no token, holds nothing about the broker, and is at most 250 KB gzipped', async () => {
  const [open, secured] = [await brokerWithApi(), await brokerWithApi({ users: { ann: 'secret' } })];
  const files = await consoleFiles(secured.broker.url);
  expect(files.map(({ status, headers }) => `${status} ${headers['content-type'].split(';')[0]}`)).toEqual([
    '200 text/html',
    '200 image/svg+xml',
    '200 text/css',
    '200 text/javascript',
  ]);
  const sameFiles = await consoleFiles(open.broker.url);
  expect(files.every(({ text }, index) => text === sameFiles[index].text)).toBe(true);
  expect(files.reduce((sum, { text }) => sum + gzipSync(text).length, 0)).toBeLessThanOrEqual(250_000);
  // The page names the other files by their hashes, so only those may be kept.
  expect(files.map(({ headers }) => headers['cache-control'])).toEqual([
    'no-store',
    ...Array(3).fill('max-age=31536000, immutable'),
  ]);
});

test("the page's policy allows only its own files, and no string as HTML", async () => {
  const { broker } = await brokerWithApi();
  const [page, icon] = await consoleFiles(broker.url);
  const rules = page.headers['content-security-policy'].split('; ');
  expect(rules).toEqual(
    expect.arrayContaining([
      "default-src 'none'",
      "frame-ancestors 'none'",
      "require-trusted-types-for 'script'",
    ]),
  );
  expect(new Set(rules.flatMap((rule) => rule.split(' ').slice(1)))).toEqual(
    new Set(["'none'", "'self'", "'script'"]),
  );
  expect(icon.headers).toMatchObject({
    'content-security-policy': expect.stringContaining("default-src 'none'"),
    'x-content-type-options': 'nosniff',
  });
});

test("a browser gets the page at any address outside the API, and a program gets the API's 404", async () => {
  const { broker } = await brokerWithApi();
  const { text } = await send(broker.url, '/');
  for (const path of ['/topics/orders.v1/settings', '/topics/%E0%A4%A', '/apis', '//topics', '/x?y=<b>'])
    expect(await send(broker.url, path, { headers: BROWSER }), path).toMatchObject({ status: 200, text });
  const missed = { status: 404, code: 'OTTLA_UNKNOWN_ROUTE' };
  expect(await send(broker.url, '/topics')).toMatchObject({
    ...missed,
    message: expect.stringContaining('/api/topics'),
  });
  for (const path of ['/api', '/api/nothing', '/assets/main-OLD.js'])
    expect(await send(broker.url, path, { headers: BROWSER }), path).toMatchObject(missed);
  expect(await send(broker.url, '/', { method: 'POST', headers: BROWSER })).toMatchObject(missed);
});

test('no path leads out of the console, and the Host and Origin rules guard its files', async () => {
  const { broker } = await brokerWithApi();
  for (const name of [
    '../index.js',
    '..%2findex.js',
    '%2e%2e/index.js',
    '..\\index.js',
    'index.html',
    '',
    '%00.js',
  ])
    expect(await send(broker.url, `/assets/${name}`), name).toMatchObject({ status: 404 });
  const [, script] = /src="([^"]*)"/.exec((await send(broker.url, '/')).text);
  for (const path of ['/', script]) {
    const codeFor = async (headers) => (await send(broker.url, path, { headers })).code;
    expect(await codeFor({ host: 'page.test' })).toBe('OTTLA_FORBIDDEN_HOST');
    expect(await codeFor({ origin: 'http://page.test' })).toBe('OTTLA_FORBIDDEN_ORIGIN');
  }
});

test("the choices for a fault are those that the broker takes, and a killed node's partitions change leader", async () => {
  const topics = { alone: { partitions: 2, replicas: 1 }, shared: 2 };
  const { broker, api } = await brokerWithApi({
    size: 2,
    topics,
    config: { 'log.cleanup.policy': 'compact' },
  });
  const { apis, errors } = await api.get('/api/faults/choices');
  expect(apis).toContainEqual({ name: 'Produce', selectors: ['topic', 'partition'] });
  expect(apis).toContainEqual({ name: 'Heartbeat', selectors: ['group'] });
  expect(errors).toContain('NOT_ENOUGH_REPLICAS');
  for (const error of errors) broker.inject({ api: 'Produce', error }).remove();

  expect(await api.get('/api/topics/shared')).toMatchObject({ isCompacted: true, config: {} });
  await broker.node(1).kill();
  const [alone, shared] = (await api.get('/api/leaders')).topics;
  expect(alone.leaders.sort((a, b) => a - b)).toEqual([-1, 2]);
  expect(shared).toEqual({ topic: 'shared', leaders: [2, 2] });
});

test('subjects are summed up with their topics, levels and referrers, and reading them creates nothing', async () => {
  const { api } = await brokerWithApi({ topics: { orders: 1 } });
  const describe = async (subject) => (await api.get(`/api/subjects/describe?subject=${subject}`)).subject;
  expect(await api.get('/api/subjects/summary')).toEqual({ compatibility: 'BACKWARD', subjects: [] });
  expect(await describe('money')).toBeNull();
  expect((await api.get('/api/topics?internal=true')).topics.map(({ topic }) => topic)).toEqual(['orders']);

  await api.post('/api/schemas', { subject: 'money', schema: '{"type":"fixed","name":"Money","size":8}' });
  const references = [{ name: 'Money', subject: 'money' }];
  await api.post('/api/schemas', { subject: 'orders-value', schema: '["Money"]', references });
  await api.post('/api/schemas', { subject: 'orders-value', schema: '["Money","null"]', references });
  await api.post('/api/schemas', { subject: 'gone-key', schema: '"string"' });
  await api.put('/registry/config/money', { compatibility: 'FULL' });
  await api.delete('/registry/subjects/orders-value/versions/2');
  await api.delete('/registry/subjects/gone-key');
  expect((await api.get('/api/subjects/summary')).subjects).toMatchObject([
    { subject: 'gone-key', topic: null, isDeleted: true },
    { subject: 'money', compatibility: 'FULL', hasOwnConfig: true },
    { subject: 'orders-value', topic: 'orders', version: 1, id: 2, type: 'AVRO', hasOwnConfig: false },
  ]);
  expect((await describe('money')).versions[0].referrers).toEqual([
    { subject: 'orders-value', version: 1, isDeleted: false },
    { subject: 'orders-value', version: 2, isDeleted: true },
  ]);
});
