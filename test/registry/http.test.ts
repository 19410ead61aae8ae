/** Where the registry is served, who may use it, and its limits. compat/registry/rest/ has the routes' answers. */
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { checkPortsDiffer, readRegistryPort } from '../../src/cli/http-flags.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { startBroker } from '../../src/index.ts';
import { ottla } from '../cli/support.ts';
import { dial, send } from '../http/support.ts';
import { apiClient } from '../support/http.ts';
import { brokerWithRegistry, registryClient, schemaOf } from './support.ts';

const AUTHORIZER = { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' };

const tokenOf = ({ url }) => new URL(url).searchParams.get('token');
const registering = (number, options) => ({
  method: 'POST',
  body: JSON.stringify({ schema: schemaOf(number) }),
  ...options,
});

test('the registry is at /registry of the HTTP API, and at the root of its own port', async () => {
  const { broker, registry } = await brokerWithRegistry({ registryPort: 0 });
  expect(broker.registryUrl).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  await registry.register('a', 1);
  expect(await registryClient(`${broker.url}/registry/`).get('/subjects')).toEqual(['a']);
  expect(await registry.get('/api/broker')).toEqual({ error_code: 404, message: expect.any(String) });
  expect(await send(broker.url, '/registryx')).toMatchObject({ code: 'OTTLA_UNKNOWN_ROUTE' });

  const plain = await brokerWithRegistry({ http: false, registryPort: undefined });
  expect(plain.broker.registryUrl).toBe('');
});

test('a schema that lacks its schemaType is told that it was read as Avro', async () => {
  const { broker } = await brokerWithRegistry();
  const body = JSON.stringify({ schema: 'message A {}' });
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
  expect(await (await fetch(`${broker.registryUrl}/subjects/a/versions`, init)).json()).toEqual({
    error_code: 42201,
    message: expect.stringMatching(/line 1.*\. It was read as Avro; .*"schemaType": "PROTOBUF"/),
  });
});

test('--registry-port works with --no-http, and the ready line has the address', async () => {
  const run = ottla(['--port', '0', '--memory', '--no-http', '--registry-port', '0']);
  const { url, registryUrl } = JSON.parse(await run.line('is ready'));
  expect(url).toBeUndefined();
  expect(await registryClient(registryUrl).register('a', 1)).toMatchObject({ id: 1 });
});

test("the registry's port is on --host, and must be neither taken nor another option's", async () => {
  const config = resolveConfig({ host: '0.0.0.0' });
  const settings = readRegistryPort({}, { OTTLA_REGISTRY_PORT: ' 8081 ' }, config);
  expect(settings).toMatchObject({ host: '0.0.0.0', port: 8081 });
  expect(() => readRegistryPort({}, { OTTLA_REGISTRY_PORT: 'x' }, config)).toThrow('from 0 to 65535');
  expect(() => readRegistryPort({ registryPort: 9092 }, {}, config)).toThrow(
    'choose another --registry-port',
  );
  expect(() => checkPortsDiffer([settings], 8081)).toThrow('OTTLA_REGISTRY_PORT and --metrics-port are both');

  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  await expect(startBroker({ registryPort: server.address().port })).rejects.toThrow(/in use.*registryPort/);
});

test("a foreign Host or Origin, and what is over a limit, get an error in the registry's form", async () => {
  const { broker, registry } = await brokerWithRegistry({ registryPort: 0 });
  const path = '/subjects/a/versions';
  for (const [url, root] of [
    [broker.url, '/registry'],
    [broker.registryUrl, ''],
  ]) {
    for (const [options, status] of [
      [{ headers: { host: 'evil.example' } }, 403],
      [{ headers: { origin: 'http://evil.example' } }, 403],
      [{ headers: { 'content-type': 'text/plain' } }, 415],
      [{ headers: { accept: 'text/html' } }, 406],
      [{ headers: { 'content-length': 5 * 2 ** 20 } }, 413],
      [{ body: '['.repeat(1000) }, 413],
      [{ body: Buffer.from([0x7b, 0xff]) }, 400],
    ]) {
      const { headers: _, ...answer } = await send(url, root + path, registering(1, options));
      expect(answer).toEqual({ status, error_code: status, message: expect.any(String) });
    }
    const malformed = await dial(url, `GET ${root}/subjects HTTP/1.1\r\nno header\r\n\r\n`);
    expect(await malformed.readAll()).toContain('{"error_code":400,');
  }
  expect(await registry.get('/subjects')).toEqual([]);
});

test('a subject may be any text but one that Confluent could not serve', async () => {
  const { broker, registry } = await brokerWithRegistry();
  for (const subject of ['%2E%2E', '__proto__', 'a%2Fb'])
    await send(broker.url, `/registry/subjects/${subject}/versions`, registering(1));
  expect(await registry.get('/subjects')).toEqual(['..', '__proto__', 'a/b']);
  for (const subject of ['a%1B', ':*:a', ':.:'])
    expect(await registry.register(subject, 1)).toMatchObject({ error_code: 42208 });
  expect(await registry.register('%E0', 1)).toMatchObject({ error_code: 400 });
  expect(
    await registry.post('/subjects/a/versions', { schema: schemaOf(1), schemaTagsToAdd: [{}] }),
  ).toMatchObject({ error_code: 422 });
});

test("a secured broker's registry wants one of its users, or the API's token", async () => {
  const { broker } = await brokerWithRegistry({ users: { ann: 'secret' }, registryPort: 0 });
  const token = tokenOf(broker);
  expect(broker.registryUrl).not.toContain(token);
  for (const [url, path] of [
    [broker.url, '/registry/config'],
    [broker.registryUrl, '/config'],
  ]) {
    expect(await send(url, path)).toMatchObject({
      error_code: 401,
      headers: { 'www-authenticate': expect.stringMatching(/^Basic/) },
    });
    expect(await send(url, path, { auth: 'ann:wrong' })).toMatchObject({ status: 401 });
    for (const login of [
      { auth: 'ann:secret' },
      { auth: `any:${token}` },
      { headers: { authorization: `Bearer ${token}` } },
    ])
      expect(await send(url, path, login)).toMatchObject({ status: 200 });
  }
  expect(await send(broker.url, '/api/broker', { auth: 'ann:secret' })).toMatchObject({ status: 401 });
});

test('under an authorizer, a user needs Read on _schemas, and Write to store anything', async () => {
  const { broker } = await brokerWithRegistry({ users: { ann: 'secret' }, config: AUTHORIZER });
  const register = (number, auth) =>
    send(broker.url, '/registry/subjects/a/versions', registering(number, { auth }));
  const allow = (operation) =>
    apiClient(broker.url).post('/api/acls', {
      acls: [{ principal: 'User:ann', resourceType: 'TOPIC', resourceName: '_schemas', operation }],
    });
  await register(1, `any:${tokenOf(broker)}`);
  expect(await register(1, 'ann:secret')).toMatchObject({ status: 403, error_code: 40301 });
  await allow('READ');
  expect(await register(1, 'ann:secret')).toMatchObject({ id: 1 });
  expect((await register(2, 'ann:secret')).message).toContain('allows it WRITE on the topic _schemas');
  await allow('WRITE');
  expect(await register(2, 'ann:secret')).toMatchObject({ id: 2 });
});

test('a secured broker without passwords lets in only the token', async () => {
  const { broker } = await brokerWithRegistry({
    config: { ...AUTHORIZER, 'allow.everyone.if.no.acl.found': true },
  });
  expect(await send(broker.url, '/registry/config', { auth: 'ANONYMOUS:x' })).toMatchObject({
    status: 401,
    message: expect.stringContaining("send its HTTP API's token"),
  });
  expect(await send(broker.url, '/registry/config', { auth: `x:${tokenOf(broker)}` })).toMatchObject({
    status: 200,
  });
});
