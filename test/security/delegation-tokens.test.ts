/** What `compat/security/sasl/delegation-cases.ts` cannot ask of Kafka: time, restarts, limits and secrecy. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { creationOf, DENY } from '../../compat/security/acls/setup.ts';
import { Visitor } from '../../compat/security/sasl/visitor.ts';
import { STANDARD_AUTHORIZER } from '../../src/config/security/authorizer.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { startBroker, startCluster } from '../../src/index.ts';
import { DelegationTokens } from '../../src/metadata/delegation-tokens.ts';
import { CreateAcls } from '../../src/protocol/messages/create-acls.ts';
import { CreateDelegationToken } from '../../src/protocol/messages/create-delegation-token.ts';
import { DescribeDelegationToken } from '../../src/protocol/messages/describe-delegation-token.ts';
import { ExpireDelegationToken } from '../../src/protocol/messages/expire-delegation-token.ts';
import { RenewDelegationToken } from '../../src/protocol/messages/renew-delegation-token.ts';
import { brokerOn } from '../support/broker.ts';
import { eventually } from '../support/eventually.ts';

const HOUR_MS = 3_600_000;
const SECRET = 'hunter2-hunter2';
const NO_SECRET = {
  listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
  'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256',
  'listener.name.sasl_plaintext.plain.sasl.jaas.config':
    'org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="pw";',
  'connection.failed.authentication.delay.ms': 0,
};
const SETTINGS = { ...NO_SECRET, 'delegation.token.secret.key': SECRET };
const KIT = { users: { alice: 'pw' }, config: { 'delegation.token.secret.key': SECRET } };

function visit(address) {
  const port = address.port ?? Number(address.split(':').at(-1));
  const visitor = new Visitor({ host: '127.0.0.1', port });
  onTestFinished(() => visitor.wire.close());
  return visitor;
}

async function aliceAt(address) {
  const visitor = visit(address);
  expect(await visitor.logIn('PLAIN', '\0alice\0pw')).toBe('ok');
  return visitor.wire;
}

const logIn = (visitor, { tokenId, hmac }) =>
  visitor.scram({ name: tokenId, password: hmac.toString('base64'), extensions: ',tokenauth=true' });
const idsAt = async (wire) =>
  (await wire.call(DescribeDelegationToken, 3, { owners: null })).tokens.map(({ tokenId }) => tokenId);

test('without a secret key, the four requests give 61', async () => {
  const { broker } = await brokerOn({ overrides: NO_SECRET });
  const alice = await aliceAt(broker.addresses[0]);
  for (const api of [
    CreateDelegationToken,
    RenewDelegationToken,
    ExpireDelegationToken,
    DescribeDelegationToken,
  ])
    expect((await alice.call(api, 2, {})).errorCode).toBe(61);
});

test.each([
  ['the log', {}],
  ['a snapshot', { 'metadata.log.max.record.bytes.between.snapshots': 1 }],
])('tokens outlast a restart in %s, and work only under their own key', async (_, more) => {
  const first = await brokerOn({ overrides: { ...SETTINGS, ...more } });
  const alice = await aliceAt(first.broker.addresses[0]);
  const [kept, removed] = [
    await alice.call(CreateDelegationToken, 3, {}),
    await alice.call(CreateDelegationToken, 3, {}),
  ];
  await alice.call(ExpireDelegationToken, 2, { hmac: removed.hmac, expiryTimePeriodMs: -1 });
  await first.broker.close();
  for (const [key, outcome] of [
    ['', /^58/],
    ['another', /^58/],
    [SECRET, /^ok$/],
  ]) {
    const overrides = { ...SETTINGS, ...more, 'delegation.token.secret.key': key };
    const { broker } = await brokerOn({ disk: first.disk, overrides });
    expect(await logIn(visit(broker.addresses[0]), kept)).toMatch(outcome);
    expect(await logIn(visit(broker.addresses[0]), removed)).toMatch(/^58/);
    await broker.close();
  }
});

test("a token's session ends at its expiry, and the next sweep removes the token", async () => {
  const clock = new ManualClock();
  const overrides = { ...SETTINGS, 'delegation.token.expiry.check.interval.ms': 5000 };
  const { broker } = await brokerOn({ clock, overrides });
  const alice = await aliceAt(broker.addresses[0]);
  const short = await alice.call(CreateDelegationToken, 3, { maxLifetimeMs: 1000 });
  const long = await alice.call(CreateDelegationToken, 3, {});
  const holder = visit(broker.addresses[0]);
  expect([await logIn(holder, short), holder.lifetimeMs]).toEqual(['ok', 1000]);
  clock.advance(1001);
  expect(await holder.work()).toBe('closed');
  expect(await idsAt(alice)).toHaveLength(2);
  clock.advance(4000);
  await eventually(async () => expect(await idsAt(alice)).toEqual([long.tokenId]));
});

test('a token that has expired cannot log in, even before the sweep', async () => {
  const { broker, lines } = await brokerOn({ overrides: SETTINGS });
  const alice = await aliceAt(broker.addresses[0]);
  const token = await alice.call(CreateDelegationToken, 3, { maxLifetimeMs: 1 });
  await eventually(async () => expect(await logIn(visit(broker.addresses[0]), token)).toMatch(/^58/));
  expect(lines.at(-1)).toMatchObject({ principal: 'User:alice', reason: 'the delegation token has expired' });
});

test('a token logs in at any broker of a cluster, until advanceTime passes its expiry', async () => {
  const cluster = await startCluster({ size: 2, ...KIT });
  onTestFinished(() => cluster.close());
  const alice = await aliceAt(cluster.brokers[0]);
  const token = await alice.call(CreateDelegationToken, 3, {});
  await cluster.advanceTime(23 * HOUR_MS);
  expect(await logIn(visit(cluster.brokers[1]), token)).toBe('ok');
  await cluster.advanceTime(2 * HOUR_MS);
  expect(await idsAt(alice)).toEqual([]);
});

test('a token with too many renewers is refused, and the log says why', async () => {
  const { broker, lines } = await brokerOn({ overrides: SETTINGS });
  const alice = await aliceAt(broker.addresses[0]);
  const renewers = [{ principalType: 'User', principalName: 'x'.repeat(32_767) }];
  expect((await alice.call(CreateDelegationToken, 3, { renewers })).errorCode).toBe(44);
  expect(lines).toMatchObject([{ problem: expect.stringContaining('fewer renewers') }]);
});

test('a cluster at its limit of tokens refuses another until one is removed', async () => {
  const { broker, lines } = await brokerOn({ overrides: SETTINGS });
  const alice = await aliceAt(broker.addresses[0]);
  const create = () => alice.call(CreateDelegationToken, 3, {});
  const first = await create();
  // Really creating the others would take seconds.
  const size = vi.spyOn(DelegationTokens.prototype, 'size', 'get').mockImplementation(function (
    this: DelegationTokens,
  ) {
    return this.all().length + 9998;
  });
  onTestFinished(() => size.mockRestore());
  expect([(await create()).errorCode, (await create()).errorCode]).toEqual([0, 44]);
  expect(lines).toMatchObject([{ problem: 'the cluster has 10000 tokens; expire some' }]);
  await alice.call(ExpireDelegationToken, 2, { hmac: first.hmac, expiryTimePeriodMs: -1 });
  expect((await create()).errorCode).toBe(0);
});

test('a Deny on CreateTokens for a user also covers an owner of another type with that name', async () => {
  const acls = { 'authorizer.class.name': STANDARD_AUTHORIZER, 'allow.everyone.if.no.acl.found': true };
  const { broker } = await brokerOn({ overrides: { ...SETTINGS, ...acls } });
  const alice = await aliceAt(broker.addresses[0]);
  const creations = [
    creationOf('User:alice', ['CREATE_TOKENS', 'USER', '*']),
    creationOf('User:alice', ['CREATE_TOKENS', 'USER', 'User:admin', DENY]),
  ];
  await alice.call(CreateAcls, 3, { creations });
  const createFor = async (ownerPrincipalType, ownerPrincipalName) =>
    (await alice.call(CreateDelegationToken, 3, { ownerPrincipalType, ownerPrincipalName })).errorCode;
  expect([await createFor('User', 'admin'), await createFor('Role', 'admin')]).toEqual([65, 65]);
  expect([await createFor('User', 'bob'), await createFor('Role', 'bob')]).toEqual([0, 0]);
});

test('neither the log, the activity nor the HTTP API shows the key, an id or an HMAC', async () => {
  const seen = [];
  const keep = (...line) => void seen.push(line);
  const logger = { debug: keep, info: keep, warn: keep, error: keep };
  const broker = await startBroker({ ...KIT, logger, http: true });
  onTestFinished(() => broker.close());
  const alice = await aliceAt(broker.brokers[0]);
  const token = await alice.call(CreateDelegationToken, 3, {});
  await alice.call(RenewDelegationToken, 2, { hmac: token.hmac });
  await logIn(visit(broker.brokers[0]), token);
  await logIn(visit(broker.brokers[0]), { ...token, hmac: Buffer.alloc(1) });
  await visit(broker.brokers[0]).scram({ name: token.tokenId, password: token.hmac.toString('base64') });
  const headers = { authorization: `Bearer ${/token=([^&]+)/.exec(broker.url)[1]}` };
  const settings = await (await fetch(new URL('/api/settings', broker.url), { headers })).json();
  const text = JSON.stringify([seen, await broker.activity(), settings]);
  for (const expected of ['RenewDelegationToken', 'wrong password', 'delegation.token.secret.key'])
    expect(text).toContain(expected);
  for (const secret of [
    SECRET,
    token.tokenId,
    token.hmac.toString('base64'),
    token.hmac.toString('hex'),
    token.hmac.join(),
  ])
    expect(text).not.toContain(secret);
});
