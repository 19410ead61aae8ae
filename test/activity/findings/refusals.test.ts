import { expect, test } from 'vitest';
import { startCluster } from '../../../src/index.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { eventually } from '../../support/eventually.ts';
import { failure, NOW, valued } from '../../testing/support.ts';
import { findingsOn, portForwarder } from './support.ts';

const plain = (password) => ({ sasl: { mechanism: 'plain', username: 'alice', password } });
const ONCE = { retry: { retries: 0 } };
const USERS = { users: { alice: 'secret' } };

test('a record that is too large is a finding with its size and the limit, until clear() or restore()', async () => {
  const { broker, app, codes } = await findingsOn();
  const snapshot = await broker.snapshot();
  const { send } = app();
  const sendLarge = () => expect(send(valued('x'.repeat(2_000_000)))).rejects.toThrow();
  await sendLarge();
  await send(valued('small'));
  expect(await broker.findings()).toMatchObject([
    {
      code: 'write-refused',
      message: expect.stringMatching(
        /client "app" to topic "orders" with MESSAGE_TOO_LARGE.* 2000\d+ bytes.* 1048588/,
      ),
      fix: expect.stringContaining('max.message.bytes'),
      topics: ['orders'],
      clientId: 'app',
    },
  ]);
  await broker.clear();
  expect(await codes()).toEqual([]);
  await sendLarge();
  await broker.restore(snapshot);
  expect(await codes()).toEqual([]);
});

test('a refusal for its size ends when the limit is raised, and an illegal name is a finding', async () => {
  const { broker, app, admin, codes } = await findingsOn({
    topics: { orders: { config: { 'max.message.bytes': 100 } } },
  });
  await expect(app().send(valued('x'.repeat(200)))).rejects.toThrow();
  expect(await codes()).toEqual(['write-refused']);
  const configEntries = [{ name: 'max.message.bytes', value: '1000' }];
  await (await admin()).alterConfigs({ resources: [{ type: 2, name: 'orders', configEntries }] });
  expect(await codes()).toEqual([]);
  await expect(app().send(valued('v'), 'my orders')).rejects.toThrow();
  expect(await broker.findings()).toMatchObject([{ code: 'write-refused', topics: ['my orders'] }]);
});

test('a compacted topic refuses a record without a key, and an injected refusal is no finding', async () => {
  const { broker, app, codes } = await findingsOn({
    topics: { orders: { config: { 'cleanup.policy': 'compact' } } },
  });
  const { send } = app();
  broker.inject({ api: 'Produce', error: 'MESSAGE_TOO_LARGE', times: 1 });
  await expect(send([{ key: 'k', value: 'v' }])).rejects.toThrow();
  expect(await codes()).toEqual([]);
  await expect(send(valued('v'))).rejects.toThrow();
  expect(await broker.findings()).toMatchObject([
    {
      code: 'write-refused',
      fix: expect.stringContaining('a key'),
      message: expect.stringContaining('INVALID_RECORD: at record 0 of the batch, a record'),
    },
  ]);
});

test('too few replicas are a finding only until the client gets its write through', async () => {
  const config = { 'min.insync.replicas': 2 };
  const { broker, app, codes } = await findingsOn(
    { size: 2, topics: { safe: { replicas: 2, config } } },
    startCluster,
  );
  const { send } = app();
  await send(valued('first'), 'safe');
  const { nodeId } = (await broker.connections()).find(({ writes }) => writes.length > 0);
  const follower = broker.node(3 - nodeId);
  await follower.stop();
  await expect(send(valued('second'), 'safe')).rejects.toThrow();
  expect(await broker.findings()).toMatchObject([
    {
      code: 'write-refused',
      message: expect.stringContaining('the ISR has 1 replica, and min.insync.replicas is 2'),
    },
  ]);
  await follower.start();
  await eventually(() => send(valued('second'), 'safe'));
  expect(await codes()).toEqual([]);
});

test('a missing ACL is named, whether it stops the write or the request for metadata', async () => {
  const authorizer = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer';
  const { broker, app, kafka } = await findingsOn({
    users: { alice: 'secret', root: 'secret' },
    config: { 'authorizer.class.name': authorizer, 'super.users': 'User:root' },
  });
  const { send } = app(plain('secret'));
  await expect(send(valued('v'))).rejects.toThrow();
  const admin = kafka({ sasl: { ...plain('secret').sasl, username: 'root' } }).admin();
  const topicOrders = { resourceType: 2, resourceName: 'orders', resourcePatternType: 3 };
  const allowDescribe = { principal: 'User:alice', host: '*', operation: 8, permissionType: 3 };
  await admin.connect();
  await admin.createAcls({ acl: [{ ...topicOrders, ...allowDescribe }] });
  await admin.disconnect();
  await expect(send(valued('v'))).rejects.toThrow();
  expect(await broker.findings()).toMatchObject([
    { code: 'not-authorized', message: expect.stringContaining('allows DESCRIBE on topic "orders"') },
    { code: 'write-refused', message: expect.stringContaining('allows WRITE on topic "orders"') },
  ]);
});

test.each([
  ['a wrong password', USERS, plain('hunter2'), /wrong password.*credentials/],
  [
    'a password in place of the user',
    USERS,
    { sasl: { mechanism: 'plain', username: 'secret', password: 'alice' } },
    /unknown user/,
  ],
  ['a plain client on a SASL port', USERS, {}, /set up for SASL.*security\.protocol/],
  ['a plain client on a TLS port', { tls: true }, {}, /does not speak TLS/],
  ['a client that does not trust the broker', { tls: true }, { ssl: true }, /trust/],
  ['a TLS client on a plain port', {}, { ssl: true }, /on a listener without TLS/],
  ['a SASL client on a plain port', {}, plain('secret'), /Remove the client's SASL settings/],
])('%s is a refused login', async (_, options, settings, words) => {
  const { broker, app } = await findingsOn(options);
  await expect(app({ ...settings, ...ONCE }).send(valued('v'))).rejects.toThrow();
  const expected = [{ code: 'login-refused', message: expect.stringMatching(words) }];
  await eventually(async () => expect(await broker.findings()).toMatchObject(expected));
  expect(JSON.stringify(await broker.findings())).not.toMatch(/hunter2|secret/);
});

test('a good login over TLS, and a probe of the port, are no findings', async () => {
  const { broker, app, dial, codes } = await findingsOn({ tls: true, ...USERS });
  const probe = await dial();
  probe.socket.end();
  await probe.closed;
  await app({ ssl: { ca: broker.ca }, ...plain('secret') }).send(valued('v'));
  expect(await codes()).toEqual([]);
});

test('an HTTP request to the Kafka port is told where it belongs', async () => {
  const { broker, dial } = await findingsOn();
  const { socket, closed } = await dial();
  socket.write('GET /api/topics HTTP/1.1\r\n\r\n');
  await closed;
  expect(await broker.activity()).toContainEqual(
    expect.objectContaining({ reason: expect.stringContaining('this is an HTTP request') }),
  );
});

async function advertisingAnotherPort() {
  const forwarder = await portForwarder();
  return { forwarder, ...(await findingsOn({ config: { 'advertised.port': forwarder.port } })) };
}

test('a producer that cannot reach the advertised address is a finding, until it arrives', async () => {
  const { broker, forwarder, app, codes } = await advertisingAnotherPort();
  const { send } = app();
  await expect(send(valued('v'))).rejects.toThrow();
  const words = new RegExp(
    `leader of topic "orders", was sent to 127.0.0.1:${forwarder.port} .*advertised.listeners`,
  );
  expect(await broker.findings()).toMatchObject([
    { code: 'unreachable-address', clientId: 'app', message: expect.stringMatching(words) },
  ]);
  await forwarder.forwardTo(broker.brokers[0]);
  await send(valued('v'));
  expect(await codes()).toEqual([]);
});

test('a timeout names a lost producer that does not allow auto-creation, and so asks as an admin client does', async () => {
  const { broker, forwarder, app } = await advertisingAnotherPort();
  await expect(app({}, { allowAutoTopicCreation: false }).send(valued('v'))).rejects.toThrow();
  expect(await failure(broker.waitForRecords('orders', NOW))).toMatch(
    new RegExp(
      `client app asked \\d+ times for the leader of orders, and never came to 127.0.0.1:${forwarder.port}`,
    ),
  );
});

test('a consumer that cannot reach the advertised address is a finding, and a health check is not', async () => {
  const { kafka, dial, codes } = await advertisingAnotherPort();
  const [monitor, orders] = [await dial(), [{ name: 'orders' }]];
  for (let round = 0; round < 4; round++) {
    await monitor.call(Metadata, 9, { topics: null });
    await monitor.call(Metadata, 9, { topics: orders, allowAutoTopicCreation: false });
    await (await dial()).call(Metadata, 9, { topics: orders, allowAutoTopicCreation: true });
  }
  expect(await codes()).toEqual([]);

  let isSeen = false;
  const retry = { initialRetryTime: 5, retries: 3, restartOnFailure: async () => !isSeen };
  const consumer = kafka().consumer({ groupId: 'billing', retry });
  await consumer.connect();
  await consumer.subscribe({ topic: 'orders' });
  await consumer.run({ eachMessage: async () => {} });
  await eventually(async () => expect(await codes()).toEqual(['unreachable-address']));
  isSeen = true;
  await new Promise((resolve) => consumer.on(consumer.events.CRASH, resolve));
});
