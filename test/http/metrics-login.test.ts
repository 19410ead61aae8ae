import { once } from 'node:events';
import { get, Server } from 'node:http';
import { Server as NetServer } from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { View } from '../../src/cluster/view.ts';
import { MetricsServer } from '../../src/http/metrics/server.ts';
import { STANDARD_AUTHORIZER } from '../../src/config/security/authorizer.ts';
import { AlterUserScramCredentials } from '../../src/protocol/messages/alter-user-scram-credentials.ts';
import { CreateAcls } from '../../src/protocol/messages/create-acls.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { SaslAuthenticate } from '../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../src/protocol/messages/sasl-handshake.ts';
import { saltPassword, SCRAM_MECHANISMS } from '../../src/protocol/scram.ts';
import { brokerOn } from '../support/broker.ts';
import { ROOT } from '../cli/support.ts';

const users = new Map([
  ['admin', 'x'],
  ['ann', 'pä:ss'],
]);
const CA = path.join(ROOT, 'test/fixtures/tls/ca.pem');

/** The port is bound on loopback, and reports `boundAddress`. */
async function serve(boundAddress, { overrides, ...input } = {}) {
  const { broker, dial, lines } = await brokerOn({
    topics: { orders: {}, payments: {} },
    overrides: {
      'connection.failed.authentication.delay.ms': 0,
      'offsets.topic.num.partitions': 1,
      ...overrides,
    },
    ...input,
  });
  const { config, logger } = broker.node;
  const listen = vi.spyOn(Server.prototype, 'listen');
  const address = vi.spyOn(Server.prototype, 'address').mockImplementation(function () {
    return { ...NetServer.prototype.address.call(this), address: boundAddress };
  });
  const metrics = await MetricsServer.listen(config, 0, logger);
  for (const server of listen.mock.contexts) onTestFinished(() => void server.close());
  listen.mockRestore();
  address.mockRestore();
  const { port } = metrics;
  metrics.view = () => new View(broker.node);

  async function ask(options = {}) {
    const request = get({ host: '127.0.0.1', port, path: '/metrics', agent: false, ...options });
    const [response] = await once(request, 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  async function asAdmin() {
    const client = await dial();
    await client.call(SaslHandshake, 1, { mechanism: 'PLAIN' });
    await client.call(SaslAuthenticate, 2, { authBytes: Buffer.from('\0admin\0x') });
    return client;
  }
  return { ask, asAdmin, lines };
}

test("beyond loopback a secured broker's metrics need a login, and its health does not", async () => {
  const { ask, lines } = await serve('0.0.0.0', { users });
  for (const auth of [undefined, 'ann:hunter2', 'eve:x', 'ann:', ':']) {
    const { status, headers, body } = await ask({ auth });
    expect([status, headers['www-authenticate']]).toEqual([401, expect.stringMatching(/^Basic /)]);
    expect(body).not.toContain('orders');
  }
  expect((await ask({ auth: 'ann:pä:ss' })).body).toContain('topic="orders"');
  expect((await ask({ path: '/health' })).status).toBe(200);
  expect(JSON.stringify(lines)).toMatch(/User:eve/);
  expect(JSON.stringify(lines)).not.toContain('hunter2');
});

test('no login is needed on a broker that asks for none, or on loopback under a local name', async () => {
  expect((await (await serve('0.0.0.0')).ask()).status).toBe(200);
  const { ask } = await serve('127.0.0.1', { users });
  const statuses = [];
  for (const host of ['127.0.0.1:1', 'localhost', '[::1]:1', 'page.example:1'])
    statuses.push((await ask({ headers: { host } })).status);
  expect(statuses).toEqual([200, 200, 200, 401]);
});

test('a stored SCRAM credential logs in', async () => {
  const { ask, asAdmin } = await serve('0.0.0.0', { users });
  const [scram, salt, iterations] = [SCRAM_MECHANISMS[1], Buffer.from('salt'), 4096];
  const saltedPassword = saltPassword(scram, 'stored', salt, iterations);
  const upsertions = [{ name: 'sam', mechanism: scram.type, iterations, salt, saltedPassword }];
  await (await asAdmin()).call(AlterUserScramCredentials, 0, { upsertions });
  expect((await ask({ auth: 'sam:stored' })).status).toBe(200);
  expect((await ask({ auth: 'sam:other' })).status).toBe(401);
});

test.each([
  ['an authorizer', { overrides: { 'authorizer.class.name': STANDARD_AUTHORIZER } }],
  [
    'certificates',
    { tls: true, overrides: { 'ssl.client.auth': 'required', 'ssl.truststore.location': CA } },
  ],
  [
    'certificates beside its passwords',
    {
      tls: true,
      users,
      overrides: { 'listener.name.sasl_ssl.ssl.client.auth': 'required', 'ssl.truststore.location': CA },
    },
  ],
])('a broker that is secured by %s refuses every scrape beyond loopback', async (_, input) => {
  const { ask } = await serve('0.0.0.0', input);
  expect(await ask({ auth: 'admin:x' })).toMatchObject({
    status: 403,
    body: expect.stringMatching('no passwords'),
  });
  expect((await ask({ path: '/health' })).status).toBe(200);
});

test('a user sees only the topics and groups that it may describe', async () => {
  const overrides = { 'authorizer.class.name': STANDARD_AUTHORIZER, 'super.users': 'User:admin' };
  const { ask, asAdmin } = await serve('0.0.0.0', { users, overrides });
  const admin = await asAdmin();
  const topics = ['orders', 'payments'].map((name) => ({ name, partitions: [{ committedOffset: 0n }] }));
  for (const groupId of ['billing', 'audit']) {
    await admin.call(FindCoordinator, 3, { key: groupId });
    await admin.call(OffsetCommit, 8, { groupId, topics });
  }
  const mayDescribe = {
    resourcePatternType: 3,
    principal: 'User:ann',
    host: '*',
    operation: 8,
    permissionType: 3,
  };
  await admin.call(CreateAcls, 3, {
    creations: [
      { ...mayDescribe, resourceType: 2, resourceName: 'orders' },
      { ...mayDescribe, resourceType: 3, resourceName: 'billing' },
    ],
  });
  const { body } = await ask({ auth: 'ann:pä:ss' });
  expect(body).toContain('group="billing",topic="orders"');
  expect(body).not.toMatch(/payments|audit/);
  expect((await ask({ auth: 'admin:x' })).body).toContain('group="audit",topic="payments"');
});
