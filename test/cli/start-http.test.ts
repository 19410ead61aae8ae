import { once } from 'node:events';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readHttpSettings } from '../../src/cli/http-flags.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { startWithHttp } from '../../src/http/start.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { send } from '../http/support.ts';
import { rawClient } from '../support/broker.ts';
import { apiClient } from '../support/http.ts';
import { ottla } from './support.ts';

const QUORUM = {
  'process.roles': 'broker',
  'node.id': 1,
  'controller.quorum.voters': '9@127.0.0.1:9093',
  'controller.listener.names': 'CONTROLLER',
};

const settingsOf = (flags, environment = {}, input = {}) =>
  readHttpSettings({ http: true, ...flags }, environment, resolveConfig(input));

async function takenPort() {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address().port;
}

async function started(args, options) {
  const run = ottla(['--port', '0', ...args], options);
  return { ...run, ready: JSON.parse(await run.line('is ready')) };
}

test('HTTP is on 127.0.0.1:7092 whatever --host says, and on a free port with --port 0', () => {
  expect(settingsOf({}, {}, { host: '0.0.0.0' })).toMatchObject({
    host: '127.0.0.1',
    port: 7092,
    isPortRequired: false,
  });
  expect(settingsOf({}, {}, { port: 0 }).port).toBe(0);
  expect(settingsOf({ http: false }, { OTTLA_HTTP_HOST: '0.0.0.0' })).toBeUndefined();
});

test("a broker under Kafka's controllers serves HTTP only if it is asked to", () => {
  expect(settingsOf({}, {}, { overrides: QUORUM })).toBeUndefined();
  expect(settingsOf({ httpPort: 7000 }, {}, { overrides: QUORUM })).toMatchObject({
    port: 7000,
    isPortRequired: true,
  });
});

test('variables stand in for the flags, unless they are empty', () => {
  const environment = {
    OTTLA_HTTP_HOST: '0.0.0.0',
    OTTLA_HTTP_ALLOW_HOST: 'a.test, b.test',
    OTTLA_HTTP_TOKEN: '',
  };
  expect(settingsOf({}, environment)).toMatchObject({
    host: '0.0.0.0',
    allowHosts: ['a.test', 'b.test'],
    token: undefined,
  });
  expect(settingsOf({ httpHost: '::1', httpAllowHost: ['c.test'] }, environment)).toMatchObject({
    host: '::1',
    allowHosts: ['c.test'],
  });
  expect(() => settingsOf({}, { OTTLA_HTTP_TOKEN: 'short' })).toThrow(
    /^OTTLA_HTTP_TOKEN must have at least 16(?!.*short)/,
  );
  expect(() => settingsOf({ httpAllowHost: ['http://a.test'] })).toThrow('--http-allow-host cannot be');
  expect(() => settingsOf({ httpPort: 9092 })).toThrow('Port 9092 is already used for Kafka clients');
});

test('a free port replaces a default port that is in use', async () => {
  const settings = { ...settingsOf({}), port: await takenPort() };
  const { kit } = await startWithHttp(settings, silentLogger, () => startWithKit(readLibraryOptions({})));
  onTestFinished(() => kit.close());
  expect((await apiClient(kit.url).get('/api/broker')).brokers).toEqual(kit.brokers);
});

test('a port that the user named and that is in use fails the start, and nothing is written', async () => {
  const { cwd, ended } = ottla(['--port', '0', '--http-port', String(await takenPort())]);
  expect(await ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^ottla: The HTTP port \d+ is in use .*--http-port.*\n$/),
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test('the ready line alone has the token, and the broker serves its metrics and stops cleanly after a restart', async () => {
  const run = await started(['--user', 'ann:secret', '--metrics-port', '0', '--log-level', 'debug']);
  const { url, link, msg, address, metricsPort } = run.ready;
  const token = new URL(link).searchParams.get('token');
  expect(link).toBe(`${url}/?token=${token}`);
  expect(msg.endsWith(link)).toBe(true);
  expect((await send(url, '/api/broker')).status).toBe(401);
  const api = apiClient(link);
  await api.post('/api/restart');
  expect((await api.get('/api/broker')).brokers).toEqual([address]);
  expect((await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).status).toBe(200);
  await api.events('/api/events');
  // On Windows, kill() ends a process without a signal that it could handle.
  run.child.kill('SIGTERM');
  const { stdout, code } = await run.ended;
  expect(stdout.split('\n').filter((line) => line.includes(token))).toHaveLength(1);
  expect(code).toBe(process.platform === 'win32' ? null : 0);
});

test('a token that the user chose is required, and is not logged', async () => {
  const token = 'chosen-by-the-user';
  const { ready, output } = await started(['--memory'], { env: { OTTLA_HTTP_TOKEN: token } });
  expect((await send(ready.url, '/api/broker')).status).toBe(401);
  expect((await send(ready.url, `/api/broker?token=${token}`)).status).toBe(200);
  expect(output.stdout).not.toContain(token);
});

test('--trace logs each request, whatever the log level', async () => {
  const { ready, line } = await started(['--memory', '--trace', '--log-level', 'error']);
  await (await rawClient(ready)).create('orders');
  expect(JSON.parse(await line('CreateTopics'))).toMatchObject({ msg: 'CreateTopics', clientId: 'test' });
});

test('a restart that fails ends the process with the reason', async () => {
  const { ready, cwd, ended } = await started([]);
  const file = path.join(cwd, 'ottla-data/meta.properties');
  rmSync(file);
  writeFileSync(file, 'version=9\n');
  await apiClient(ready.url)
    .post('/api/restart')
    .catch(() => {});
  expect(await ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^ottla: .*meta\.properties.*\n$/),
  });
});
