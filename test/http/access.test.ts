import path from 'node:path';
import { expect, test } from 'vitest';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { ROOT } from '../cli/support.ts';
import { rawClient } from '../support/broker.ts';
import { keptLog } from '../support/fixtures.ts';
import { brokerWithApi } from '../support/http.ts';
import { dial, send } from './support.ts';

const PRODUCE = '/api/topics/orders/records';
const RECORDS = JSON.stringify({ records: [{ value: 'forged' }] });
const CA = path.join(ROOT, 'test/fixtures/tls/ca.pem');
const JSON_TYPE = { 'content-type': 'application/json' };
const AUTHORIZER = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'allow.everyone.if.no.acl.found': true,
};

test('a Host is refused unless it is an IP address, a name without a dot, or one that the user gave', async () => {
  const { broker } = await brokerWithApi({
    http: { allowHosts: ['Ottla.test'] },
    config: { 'advertised.listeners': 'PLAINTEXT://kafka.test:0' },
  });
  const ask = (host) => send(broker.url, '/api/broker', { headers: { host } });
  const allowed = [
    'localhost',
    'LOCALHOST.:1',
    '192.0.2.1:80',
    '[::1]:7092',
    'my_kafka-1:7092',
    'ottla.TEST',
    'kafka.test',
  ];
  for (const host of allowed) expect((await ask(host)).status, host).toBe(200);
  const refused = [
    'page.test',
    'localhost.page.test',
    '127.0.0.1.page.test',
    'a.ottla.test',
    'test.',
    '[page.test]',
    'a@b',
  ];
  for (const host of refused)
    expect(await ask(host), host).toMatchObject({ status: 403, code: 'OTTLA_FORBIDDEN_HOST' });
  expect((await ask('page.test')).message).toContain('--http-allow-host');
  const { readAll } = await dial(broker.url, 'GET /api/broker HTTP/1.0\r\n\r\n');
  expect(await readAll()).toContain('OTTLA_FORBIDDEN_HOST');
});

test('a foreign page changes nothing, whether by fetch or by a form, and gets no CORS header', async () => {
  const { broker } = await brokerWithApi({ topics: { orders: 1 } });
  const post = (headers) => send(broker.url, PRODUCE, { method: 'POST', headers, body: RECORDS });
  const origins = [
    'http://page.test',
    'null',
    'http://127.0.0.1:1',
    'http://127.0.0.1',
    `${broker.url}.page.test`,
    '',
  ];
  for (const origin of origins)
    expect(await post({ ...JSON_TYPE, origin }), origin).toMatchObject({
      status: 403,
      code: 'OTTLA_FORBIDDEN_ORIGIN',
    });
  // These are all the types that a page can send without asking first. An old browser sends a form without an Origin.
  for (const type of ['text/plain', 'application/x-www-form-urlencoded', 'multipart/form-data; boundary=x']) {
    const headers = { 'content-type': type };
    expect(await post(headers)).toMatchObject({ status: 415, code: 'OTTLA_BAD_CONTENT_TYPE' });
    expect((await send(broker.url, '/api/restart', { method: 'POST', headers })).status).toBe(415);
  }
  expect((await post({})).status).toBe(415);
  expect(await broker.records('orders')).toEqual([]);

  const preflight = await send(broker.url, PRODUCE, {
    method: 'OPTIONS',
    headers: { origin: 'http://page.test', 'access-control-request-method': 'POST' },
  });
  const own = await post({ ...JSON_TYPE, origin: broker.url });
  expect([preflight.status, own.status]).toEqual([403, 200]);
  expect(Object.keys({ ...preflight.headers, ...own.headers }).join()).not.toContain('access-control');
  expect(await broker.records('orders')).toHaveLength(1);
});

test('a foreign page may link to the server, but not embed it', async () => {
  const { broker } = await brokerWithApi();
  const ask = (site, dest) =>
    send(broker.url, '/', { headers: { 'sec-fetch-site': site, 'sec-fetch-dest': dest } });
  expect((await ask('cross-site', 'document')).status).toBe(200);
  expect((await ask('same-origin', 'empty')).status).toBe(200);
  expect((await ask('cross-site', 'image')).code).toBe('OTTLA_FORBIDDEN_ORIGIN');
  expect((await ask('same-site', 'iframe')).code).toBe('OTTLA_FORBIDDEN_ORIGIN');
});

test('no GET changes anything', async () => {
  const { broker, api } = await brokerWithApi({ topics: { orders: 1 } });
  await broker.produce('orders', [{ value: 'a' }]);
  const state = async () => [
    await api.get('/api/broker'),
    await api.get('/api/topics'),
    await broker.records('orders'),
  ];
  const before = await state();
  for (const [template, { get }] of Object.entries((await api.get('/api/openapi.json')).paths)) {
    for (const name of ['orders', 'missing']) {
      const response = await fetch(broker.url + template.replace('{topic}', name).replace(/\{\w+\}/g, '1'));
      await response.body.cancel();
      // A path that exists only to change something may be taken for a parameter of another route.
      if (!get) expect([400, 404, 405], template).toContain(response.status);
    }
  }
  expect(await state()).toEqual(before);
});

test.each([
  ['a login', { users: { ann: 'secret' } }],
  [
    'client certificates',
    { tls: true, config: { 'ssl.client.auth': 'required', 'ssl.truststore.location': CA } },
  ],
  ['an authorizer', { config: AUTHORIZER }],
])('with %s, every route needs the token, which stays out of the log', async (_, options) => {
  const { notes, lines, logger } = keptLog();
  const { broker, api } = await brokerWithApi({ ...options, logger });
  const token = new URL(broker.url).searchParams.get('token');
  expect(token).toMatch(/^[\da-f]{48}$/);
  const ask = (path, authorization) =>
    send(broker.url, path, { headers: authorization && { authorization } });
  for (const path of ['/api/broker', '/api/openapi.json', '/api/events', '/nothing'])
    expect(await ask(path)).toMatchObject({ status: 401, code: 'OTTLA_UNAUTHORIZED' });
  for (const wrong of [
    'Bearer ',
    `Bearer ${token.slice(1)}`,
    `Bearer ${token}0`,
    `Basic ${btoa('ann:secret')}`,
  ])
    expect((await ask('/api/broker', wrong)).status).toBe(401);
  expect((await ask('/api/broker?token=')).status).toBe(401);
  expect((await ask('/api/broker', `bearer ${token}`)).status).toBe(200);
  expect((await ask(`/api/broker?token=${token}`)).status).toBe(200);
  const mistake = await ask(`/api/nothing?token=${token}`);

  await broker.restart();
  expect((await ask('/api/broker')).status).toBe(401);
  expect(JSON.stringify([lines, notes, mistake, await api.get('/api/broker')])).not.toContain(token);
});

test('a broker without a token cannot become secured while it runs', async () => {
  const { broker } = await brokerWithApi();
  const client = await rawClient({ host: '127.0.0.1', port: Number(broker.brokers[0].split(':')[1]) });
  const changes = {
    ...AUTHORIZER,
    listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
    'listener.security.protocol.map': 'PLAINTEXT:SASL_PLAINTEXT',
  };
  delete changes['allow.everyone.if.no.acl.found'];
  async function alter(name, value) {
    const resources = [
      { resourceType: 4, resourceName: '1', configs: [{ name, configOperation: 0, value }] },
    ];
    const { responses } = await client.call(IncrementalAlterConfigs, 1, { resources });
    return responses[0].errorCode;
  }
  for (const [name, value] of Object.entries(changes)) expect(await alter(name, value), name).not.toBe(0);

  // These are accepted, as on Kafka, but no listener has TLS. So the registry still asks for no login.
  for (const name of ['ssl.client.auth', 'listener.name.plaintext.ssl.client.auth'])
    expect(await alter(name, 'required'), name).toBe(0);
  expect((await fetch(`${broker.registryUrl}/subjects`)).status).toBe(200);
});
