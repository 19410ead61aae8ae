import { expect, test } from 'vitest';
import { joinRequest } from '../../compat/security/acls/group-cases.ts';
import { ANY_RULE, codesIn, creationOf, DENY, PREFIXED } from '../../compat/security/acls/setup.ts';
import { until } from '../../compat/harness/wait.ts';
import { STANDARD_AUTHORIZER } from '../../src/config/security/authorizer.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { CreateAcls } from '../../src/protocol/messages/create-acls.ts';
import { DeleteAcls } from '../../src/protocol/messages/delete-acls.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { SaslAuthenticate } from '../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../src/protocol/messages/sasl-handshake.ts';
import { hostMatches, toJavaAddress } from '../../src/security/hosts.ts';
import { brokerOn } from '../support/broker.ts';
import { clusterOf, level } from '../support/directories.ts';

const ON = { 'authorizer.class.name': STANDARD_AUTHORIZER };

async function secured({ overrides = {}, ...options } = {}) {
  const started = await brokerOn({
    topics: { orders: {}, payments: {} },
    overrides: {
      ...ON,
      listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
      'super.users': 'User:admin',
      'sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl_plaintext.plain.sasl.jaas.config':
        'org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="x" user_ann="x" user_ben="x";',
      ...overrides,
    },
    ...options,
  });
  async function as(user) {
    const client = await started.dial();
    await client.call(SaslHandshake, 1, { mechanism: 'PLAIN' });
    await client.call(SaslAuthenticate, 2, { authBytes: Buffer.from(`\0${user}\0x`) });
    return client;
  }
  const [admin, ann] = [await as('admin'), await as('ann')];
  const grant = async (user, ...rules) =>
    codesIn(
      await admin.call(CreateAcls, 3, { creations: rules.map((rule) => creationOf(`User:${user}`, rule)) }),
    );
  return { ...started, as, admin, ann, grant };
}

const listing = async (client) =>
  (await client.call(Metadata, 12, { topics: null })).topics.map(({ name }) => name);

test('a denial is logged with who, what and why, a few times a minute, and a listing logs nothing', async () => {
  const { ann, grant, lines } = await secured();
  await grant('ann', ['READ', 'TOPIC', 'orders', DENY]);
  const denials = () => lines.filter((line) => JSON.stringify(line).includes('Denied a request'));
  expect(await listing(ann)).toEqual([]);
  expect(denials()).toEqual([]);
  await ann.fetch('orders');
  expect(denials()).toEqual([
    expect.objectContaining({
      principal: 'User:ann',
      host: '127.0.0.1',
      resource: 'TOPIC:orders',
      operation: 'READ',
      reason: 'a Deny rule matches',
    }),
  ]);
  for (let count = 0; count < 20; count++) await ann.fetch('payments');
  expect(denials()).toHaveLength(10);
});

test('allow.everyone.if.no.acl.found opens a resource until any rule covers it, whoever that is for', async () => {
  const { ann, admin, grant } = await secured({ overrides: { 'allow.everyone.if.no.acl.found': 'true' } });
  expect(await listing(ann)).toEqual(['orders', 'payments']);
  await grant('ben', ['WRITE', 'TOPIC', 'pay', PREFIXED]);
  expect(await listing(ann)).toEqual(['orders']);
  expect((await ann.call(InitProducerId, 4, { transactionalId: null })).errorCode).toBe(0);
  await admin.call(DeleteAcls, 3, { filters: [ANY_RULE] });
  expect(await listing(ann)).toEqual(['orders', 'payments']);
});

test('no Deny holds a super user back, and rules outlast a restart', async () => {
  const first = await secured();
  await first.grant('admin', ['ALL', 'TOPIC', '*', DENY]);
  await first.grant('ann', ['READ', 'TOPIC', 'orders']);
  await first.broker.close();
  const { admin, ann } = await secured({ disk: first.disk });
  expect([await listing(admin), await listing(ann)]).toEqual([['orders', 'payments'], ['orders']]);
});

test('a refused FindCoordinator makes no internal topic', async () => {
  const { ann, admin } = await secured();
  expect((await ann.call(FindCoordinator, 3, { key: 'billing', keyType: 1 })).errorCode).toBe(53);
  expect(await listing(admin)).toEqual(['orders', 'payments']);
});

test('a range of hosts is refused in a directory of Kafka 3.9', async () => {
  const { grant } = await secured({ disk: clusterOf([level(21)]) });
  expect(await grant('ann', ['READ', 'TOPIC', 'orders', { host: '10.0.0.0/8' }])).toEqual([35]);
});

test('only the first valid range of hosts raises the stored metadata version', async () => {
  const { grant, broker } = await secured();
  const rule = (host) => ['READ', 'TOPIC', 'orders', { host }];
  expect(await grant('ann', rule('10.0.0.1'))).toEqual([]);
  expect(await grant('ann', rule('10.0.0.0/99'))).toEqual([42]);
  expect(broker.node.image.metadataVersion).toBe(25);
  expect(await grant('ann', rule('10.0.0.0/8'))).toEqual([]);
  expect(broker.node.image.metadataVersion).toBe(33);
});

test('a pattern follows the rights of all who use it, and no member hears of a topic that it may not describe', async () => {
  const { as, admin, ann, grant } = await secured();
  const ben = await as('ben');
  await grant('*', ['READ', 'GROUP', 'g'], ['DESCRIBE', 'TOPIC', 'orders']);
  await grant('ann', ['DESCRIBE', 'TOPIC', 'payments']);
  const { topics } = await admin.call(Metadata, 12, { topics: null });
  await admin.call(FindCoordinator, 3, { key: 'g' });
  const heard = { ann: new Set(), ben: new Set() };
  async function rejoin(client, memberId) {
    const { assignment } = await client.call(
      ConsumerGroupHeartbeat,
      1,
      joinRequest('g', { memberId, subscribedTopicRegex: '[op].*' }),
    );
    const names = (assignment?.topicPartitions ?? []).map(
      ({ topicId }) => topics.find((topic) => topic.topicId === topicId).name,
    );
    for (const name of names) heard[memberId].add(name);
    return names.sort().join();
  }
  const annHas = (names) =>
    until(
      names,
      () => rejoin(ann, 'ann'),
      (has) => has === names,
    );
  await annHas('orders,payments');

  await rejoin(ben, 'ben');
  expect(await rejoin(ann, 'ann')).not.toContain('payments');
  await rejoin(ben, 'ben');
  expect(heard.ben).not.toContain('payments');

  await ben.call(ConsumerGroupHeartbeat, 1, { groupId: 'g', memberId: 'ben', memberEpoch: -1 });
  await annHas('orders,payments');
  await admin.call(DeleteAcls, 3, { filters: [{ ...ANY_RULE, principalFilter: 'User:ann' }] });
  expect(await rejoin(ann, 'ann')).toBe('orders');
  await grant('ann', ['DESCRIBE', 'TOPIC', 'payments']);
  await annHas('orders,payments');
});

test.each([
  ['0:0:0:0:0:0:0:1', '::1', true],
  ['::1', '::1', false],
  ['::1/128', '::1', true],
  ['2001:db8::/32', '2001:db8:ffff::5', true],
  ['2001:db8::/33', '2001:db8:ffff::5', false],
  ['fe80::/10', 'fe80::1%eth0', true],
  ['64:ff9b::10.0.0.0/104', '64:ff9b::a01:203', true],
  ['0.0.0.0/0', '::1', false],
  ['10.0.0.0/9', '10.127.255.255', true],
  ['10.0.0.0/9', '10.128.0.0', false],
])('the host %s and the address %s: %s', (host, address, covers) => {
  expect(hostMatches(host, toJavaAddress(address))).toBe(covers);
});

test('the old authorizer’s name works as compose files have it, and a super user must be a principal', () => {
  const environment = {
    KAFKA_AUTHORIZER_CLASS_NAME: 'kafka.security.authorizer.AclAuthorizer',
    KAFKA_SUPER_USERS: 'User:CN=a,O=b; User:admin;',
    KAFKA_ALLOW_EVERYONE_IF_NO_ACL_FOUND: 'True',
  };
  expect(resolveConfig({ environment }).authorizer).toEqual({
    superUsers: new Set(['User:CN=a,O=b', 'User:admin']),
    allowEveryoneIfNoAclFound: true,
  });
  expect(() => resolveConfig({ overrides: { ...ON, 'super.users': 'admin' } })).toThrow(
    /User:alice;User:bob/,
  );
});
