import { Validator } from '@seriousme/openapi-schema-validator';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { createApp } from '../../src/http/api/app.ts';
import { startBroker } from '../../src/index.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { node, ROOT } from '../cli/support.ts';
import { brokerWithApi } from '../support/http.ts';
import { send } from './support.ts';

test('HTTP is off by default', async () => {
  const broker = await startBroker();
  onTestFinished(() => broker.close());
  expect(broker.url).toBe('');
});

test('the API describes the broker and its faults, also after a restore and a restart', async () => {
  const { broker, api } = await brokerWithApi({ strict: true });
  expect(broker.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const startId = async () => (await api.get('/api/broker')).startId;
  const first = await startId();
  expect(await startId()).toBe(first);
  await broker.restore(await broker.snapshot());
  expect(await startId()).not.toBe(first);
  await broker.restart({ crash: true });
  broker.inject({ api: 'Fetch', delayMs: 1 }).remove();
  broker.inject({ api: 'Produce', disconnect: 'after' });
  await broker.advanceTime(5000);
  expect(await api.get('/api/broker')).toMatchObject({
    version: manifest.version,
    brokers: broker.brokers,
    form: 'lone',
    profile: 'strict',
    nodes: [
      {
        id: 1,
        state: 'up',
        listeners: [
          {
            name: 'PLAINTEXT',
            protocol: 'PLAINTEXT',
            address: broker.brokers[0],
            saslMechanisms: [],
            hasGeneratedCertificate: false,
            requiresClientCertificate: false,
          },
        ],
      },
    ],
    activeFaults: [{ api: 'Produce', disconnect: 'after', hits: 0 }],
    timeShiftMs: 5000,
  });
});

test("the API describes a cluster's nodes, even when none is up", async () => {
  const { broker, api } = await brokerWithApi({ size: 2 });
  await broker.node(1).kill();
  await broker.node(2).isolate();
  const { nodes } = await api.get('/api/broker');
  expect(nodes).toMatchObject([
    { id: 1, state: 'down' },
    { id: 2, state: 'isolated' },
  ]);
});

test('the OpenAPI file is valid, and describes every route', async () => {
  const context = await startWithKit(readLibraryOptions({}));
  onTestFinished(() => context.kit.close());
  const app = createApp(context);
  const description = await (await app.request('/api/openapi.json')).json();
  expect(await new Validator().validate(description)).toEqual({ valid: true });

  const operations = Object.entries(description.paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({
      route: `${method.toUpperCase()} ${template.replace(/\{(\w+)\}/g, ':$1')}`,
      operationId,
    })),
  );
  const described = ['GET /api/openapi.json', ...operations.map(({ route }) => route)];
  expect(described.sort()).toEqual(app.routes.map((route) => `${route.method} ${route.path}`).sort());
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
});

test('fake timers do not stall the API or its events', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { broker, api } = await brokerWithApi();
  const events = await api.events('/api/events');
  await events.next();
  const options = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: '{"records":[{"value":"a"}]}',
  };
  expect((await send(broker.url, '/api/topics/orders/records', options)).status).toBe(200);
  expect((await events.next()).data.changed).toContain('topics');
});

test('the built package changes no global, and close() ends open requests, so the process exits', async () => {
  const script = `
    const { startBroker } = require(${JSON.stringify(path.join(ROOT, 'dist/index.cjs'))});
    const { once } = require('node:events');
    const net = require('node:net');
    (async () => {
      const broker = await startBroker({ http: true });
      await fetch('data:,');
      const [names, classes] = [Object.keys(globalThis), [Request, Response, fetch]];
      const dial = (text) => net.connect(new URL(broker.url).port, '127.0.0.1').on('error', () => {}).resume().on('connect', function () { this.write(text); });
      const post = (path, length) => 'POST ' + path + ' HTTP/1.1\\r\\nhost: a\\r\\ncontent-type: application/json\\r\\ncontent-length: ' + length + '\\r\\n\\r\\n';
      dial('');
      dial(post('/api/restart', 99));
      await once(dial('GET /api/events HTTP/1.1\\r\\nhost: a\\r\\n\\r\\n'), 'data');
      await (await fetch(broker.url + '/api/broker')).json();
      await broker.close();
      await new Promise(setImmediate);
      await new Promise(setImmediate);
      console.log(JSON.stringify({
        added: Object.keys(globalThis).filter((name) => !names.includes(name)),
        areSame: [Request, Response, fetch].every((each, index) => each === classes[index]),
        timers: process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout'),
      }));
    })();`;
  const { stdout, stderr, code } = await node(['-e', script]).ended;
  expect({ stderr, code, ...JSON.parse(stdout) }).toEqual({
    stderr: '',
    code: 0,
    added: [],
    areSame: true,
    timers: [],
  });
});
