import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../src/index.ts';

const users = { alice: 'secret' };
const alice = { mechanism: 'plain', username: 'alice', password: 'secret' };

async function started(options) {
  const broker = await startBroker(options);
  onTestFinished(() => broker.close());
  return broker;
}

async function topicsOf({ brokers }, security = {}) {
  const admin = new Kafka({
    brokers,
    ...security,
    logLevel: logLevel.NOTHING,
    retry: { retries: 0 },
  }).admin();
  try {
    await admin.connect();
    return await admin.listTopics();
  } finally {
    await admin.disconnect();
  }
}

test('what a client was given outlasts a restart and a restore, and fits a fork', async () => {
  const broker = await started({ tls: true, users, topics: { orders: 1 } });
  const security = { ssl: { ca: [broker.ca] }, sasl: alice };
  const snapshot = await broker.snapshot();
  await broker.restart({ crash: true });
  expect(await topicsOf(broker, security)).toEqual(['orders']);
  await broker.restore(snapshot);
  expect(await topicsOf(broker, security)).toEqual(['orders']);

  const fork = await started({ from: snapshot });
  expect(fork.ca).toBe(broker.ca);
  expect(await topicsOf(fork, security)).toEqual(['orders']);
  await expect(topicsOf(fork, { ssl: security.ssl })).rejects.toThrow(/closed/i);
});

test('the kit works where clients may do nothing, and a fork is as closed', async () => {
  const config = {
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:admin',
    'offsets.topic.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
  };
  const compacted = { config: { 'cleanup.policy': 'compact' } };
  const broker = await started({ users: { ...users, admin: 'root' }, config, topics: { users: compacted } });
  await broker.produce('auto-created', [{ value: 'a' }]);
  await broker.produce(
    'users',
    ['old', 'new'].map((value) => ({ key: 'k', value })),
  );
  await broker.advanceTime(1000);
  await broker.compact('users');
  expect(await broker.waitForRecords('users', { timeoutMs: Infinity })).toMatchObject([{ value: 'new' }]);

  const sasl = { mechanism: 'scram-sha-256', username: 'admin', password: 'root' };
  const kafka = new Kafka({ brokers: broker.brokers, sasl, logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 10 });
  await consumer.subscribe({ topic: 'users', fromBeginning: true });
  await consumer.run({ eachMessage: async () => {} });
  await broker.waitForGroup('billing', { until: 'caught-up', timeoutMs: Infinity });
  const from = await broker.snapshot();
  await consumer.disconnect();

  const fork = await started({ from });
  expect(await fork.offsets('billing')).toMatchObject([{ lag: 0 }]);
  expect(await topicsOf(fork, { sasl })).toContain('auto-created');
  expect(await topicsOf(fork, { sasl: alice })).toEqual([]);
});

test("a fork's own tls and users outrank its origin's", async () => {
  const from = await (await started({ tls: true, users })).snapshot();
  const fork = await started({ from, tls: false, users: { bob: 'other' } });
  expect(fork.ca).toBe('');
  expect(await topicsOf(fork, { sasl: { mechanism: 'plain', username: 'bob', password: 'other' } })).toEqual(
    [],
  );
  await expect(topicsOf(fork, { sasl: alice })).rejects.toThrow(/authentication failed/i);
});

test('a fork keeps the secured listeners that settings named, on ports of its own', async () => {
  const config = {
    listeners: 'APPS://127.0.0.1:0',
    'listener.security.protocol.map': 'APPS:SASL_PLAINTEXT',
    'listener.name.apps.sasl.enabled.mechanisms': 'PLAIN',
    'listener.name.apps.plain.sasl.jaas.config':
      'org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="secret";',
  };
  const first = await started({ from: await (await started({ config })).snapshot() });
  const second = await started({ from: await first.snapshot() });
  for (const fork of [first, second]) {
    expect(await topicsOf(fork, { sasl: alice })).toEqual([]);
    await expect(topicsOf(fork)).rejects.toThrow(/closed/i);
  }
});

test.each([
  [{ tls: 'yes' }, 'The tls option is a string; pass a boolean.'],
  [{ users: 'alice:hunter2' }, 'The users option is a string; pass an object of passwords'],
  [{ users: new Map([['alice', 'hunter2']]) }, 'The users option is a map'],
  [{ users: { alice: ['hunter2'] } }, 'The password of user "alice" is an array; pass a string.'],
  [{ users: { alice: undefined } }, 'The password of user "alice" is missing'],
  [{ users: { alice: '' } }, 'User "alice" could never log in'],
  [{ users: { alice: 'hunter2\0' } }, 'User "alice" could never log in'],
  [{ users: { '': 'hunter2' } }, 'User "" could never log in'],
])('%j is refused, and no password shown', async (options, message) => {
  const error = await startBroker(options).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'OTTLA_BAD_OPTION', message: expect.stringContaining(message) });
  expect(error.message).not.toContain('hunter2');
});
