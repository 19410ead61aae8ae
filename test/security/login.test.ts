/** SASL behaviour that is specific to Ottla. sasl-cases.test.ts checks the responses that must match Kafka's. */
import { once } from 'node:events';
import { pbkdf2Sync } from 'node:crypto';
import { createServer } from 'node:http';
import { setImmediate as turn } from 'node:timers/promises';
import { Kafka, logLevel } from 'kafkajs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { AUDIENCE, ISSUER, SigningKey } from '../../compat/security/sasl/issuer.ts';
import { bearer, CLOSED, Visitor } from '../../compat/security/sasl/visitor.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { AlterUserScramCredentials } from '../../src/protocol/messages/alter-user-scram-credentials.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { DescribeUserScramCredentials } from '../../src/protocol/messages/describe-user-scram-credentials.ts';
import { brokerOn } from '../support/broker.ts';
import { eventually } from '../support/eventually.ts';

const CAROL = '\0carol\0carol-secret';

async function secured({ overrides = {}, ...options } = {}) {
  const started = await brokerOn({
    users: new Map([['carol', 'carol-secret']]),
    overrides: { 'connection.failed.authentication.delay.ms': 0, ...overrides },
    ...options,
  });
  started.client.socket.destroy();
  function visit() {
    const visitor = new Visitor(started.broker.addresses[0]);
    onTestFinished(() => visitor.wire.close());
    return visitor;
  }
  const refusals = () => started.lines.filter(({ message }) => message === 'Refused a login');
  return { ...started, visit, refusals };
}

test.each(['plain', 'scram-sha-256', 'scram-sha-512'])('kafkajs logs in by %s', async (mechanism) => {
  const { broker } = await secured({ topics: { orders: {} } });
  const admin = new Kafka({
    brokers: broker.addresses.map(({ host, port }) => `${host}:${port}`),
    logLevel: logLevel.NOTHING,
    sasl: { mechanism, username: 'carol', password: 'carol-secret' },
  }).admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  expect(await admin.listTopics()).toEqual(['orders']);
});

test('a refusal is one line with who, where from, how and why, and without the secret', async () => {
  const { visit, refusals, lines } = await secured();
  await visit().logIn('PLAIN', '\0carol\0hunter2');
  await visit().logIn('PLAIN', 'hunter2');
  await visit().scram({ name: 'x'.repeat(5000) });
  expect(refusals()).toMatchObject([
    { principal: 'User:carol', client: '127.0.0.1', mechanism: 'PLAIN', reason: 'wrong password' },
    { principal: undefined, reason: 'the message is not a valid PLAIN message' },
    { principal: undefined, mechanism: 'SCRAM-SHA-256' },
  ]);
  for (let count = 0; count < 12; count++) await visit().logIn('PLAIN', '\0carol\0hunter2');
  expect(refusals()).toHaveLength(10);
  expect(JSON.stringify(lines)).not.toMatch(/hunter2|carol-secret/);
});

test('a refusal is held back for connection.failed.authentication.delay.ms', async () => {
  const clock = new ManualClock();
  const overrides = { 'connection.failed.authentication.delay.ms': 300 };
  const { visit, refusals } = await secured({ clock, overrides });
  let told;
  const answer = visit()
    .logIn('PLAIN', '\0carol\0wrong')
    .then((text) => (told = text));
  await eventually(() => expect(refusals()).not.toEqual([]));
  clock.advance(299);
  expect(await visit().logIn('PLAIN', CAROL)).toBe('ok');
  expect(told).toBeUndefined();
  clock.advance(1);
  expect(await answer).toMatch(/^58 /);
});

test('a client has 10 s to log in, and one that did stays', async () => {
  const clock = new ManualClock();
  const { visit, refusals } = await secured({ clock });
  const [slow, done] = [visit(), visit()];
  await slow.handshake('PLAIN');
  clock.advance(9999);
  expect(await done.logIn('PLAIN', CAROL)).toBe('ok');
  clock.advance(1);
  expect(await slow.end()).toBe(CLOSED);
  expect(refusals()).toContainEqual(
    expect.objectContaining({ mechanism: 'PLAIN', reason: 'the client did not log in within 10 s' }),
  );
  clock.advance(20_000);
  expect(await done.work()).toBe('served');
});

test('a client gets eight requests to log in', async () => {
  const visitor = (await secured()).visit();
  const codes = [];
  for (let count = 0; count < 9; count++) codes.push(await visitor.code(ApiVersions, 3, {}));
  expect(codes).toEqual([...Array(8).fill('42'), CLOSED]);
});

test('a stop leaves no timer of a login behind', async () => {
  const clock = new ManualClock();
  const overrides = { 'connection.failed.authentication.delay.ms': 300 };
  const { broker, visit, refusals } = await secured({ clock, overrides });
  await visit().handshake('PLAIN');
  const refused = visit().logIn('PLAIN', '\0carol\0wrong');
  await eventually(() => expect(refusals()).not.toEqual([]));
  await broker.close();
  expect(await refused).toBe(CLOSED);
  expect(clock.pendingTimers).toBe(0);
});

test('given users last for one run, and a stored credential outranks and outlives them', async () => {
  const { broker, disk, visit } = await secured();
  const admin = visit();
  expect(await admin.scram()).toBe('ok');
  expect((await admin.wire.call(DescribeUserScramCredentials, 0, { users: null })).results).toEqual([]);
  const salt = Buffer.from('salt');
  const saltedPassword = pbkdf2Sync('stored', salt, 4096, 32, 'sha256');
  const upsertions = [{ name: 'carol', mechanism: 1, iterations: 4096, salt, saltedPassword }];
  await admin.wire.call(AlterUserScramCredentials, 0, { upsertions });
  expect(await visit().scram()).toMatch(/^58 /);
  expect(await visit().scram({ mechanism: 'SCRAM-SHA-512' })).toBe('ok');
  await broker.close();

  const next = await secured({ disk, users: new Map([['erin', 'other']]) });
  expect(await next.visit().scram({ password: 'stored' })).toBe('ok');
  expect(await next.visit().scram({ mechanism: 'SCRAM-SHA-512' })).toMatch(/^58 /);
  expect(await next.visit().logIn('PLAIN', CAROL)).toMatch(/^58 /);
});

test('a request for more than 10,000 credentials changes none', async () => {
  const { client } = await brokerOn();
  const saltedPassword = Buffer.alloc(32);
  const upsertions = Array.from({ length: 10_001 }, (_, index) => ({
    name: `${index}`,
    mechanism: 1,
    iterations: 4096,
    saltedPassword,
  }));
  const { results } = await client.call(AlterUserScramCredentials, 0, { upsertions });
  expect(new Set(results.map(({ errorCode }) => errorCode))).toEqual(new Set([44]));
  expect((await client.call(DescribeUserScramCredentials, 0, { users: null })).results).toEqual([]);
});

describe('a JWKS over HTTP', () => {
  const [first, second] = [new SigningKey('first'), new SigningKey('second')];

  async function issuer(keys) {
    const state = { status: 200, body: JSON.stringify({ keys }), requestCount: 0, isSilent: false };
    const server = createServer((_, response) => {
      state.requestCount++;
      if (!state.isSilent) response.writeHead(state.status).end(state.body);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const overrides = {
      'sasl.enabled.mechanisms': 'OAUTHBEARER',
      'sasl.oauthbearer.jwks.endpoint.url': `http://user:hunter2@127.0.0.1:${server.address().port}/keys`,
      'sasl.oauthbearer.expected.issuer': ISSUER,
      'sasl.oauthbearer.expected.audience': AUDIENCE,
    };
    return { state, overrides };
  }

  const accepts = async ({ visit }, token) => (await visit().logIn('OAUTHBEARER', bearer(token))) === 'ok';

  test('is asked for a new key at once, and then at most every 10 s', async () => {
    const clock = new ManualClock();
    const { state, overrides } = await issuer([first.jwk]);
    const started = await secured({ clock, overrides });
    state.body = JSON.stringify({ keys: [second.jwk] });
    expect([await accepts(started, first.token()), state.requestCount]).toEqual([true, 1]);
    expect([await accepts(started, second.token()), state.requestCount]).toEqual([true, 2]);
    expect([await accepts(started, first.token()), state.requestCount]).toEqual([false, 2]);
    clock.advance(10_000);
    expect([await accepts(started, first.token()), state.requestCount]).toEqual([false, 3]);
  });

  test('is read again when it is old, and its last keys stay while that fails', async () => {
    const clock = new ManualClock();
    const { state, overrides } = await issuer([first.jwk]);
    const started = await secured({ clock, overrides });
    state.status = 503;
    clock.advance(3_600_000);
    expect([await accepts(started, first.token()), await accepts(started, first.token())]).toEqual([
      true,
      true,
    ]);
    expect(state.requestCount).toBe(2);
    expect(started.lines).toContainEqual(expect.objectContaining({ problem: 'HTTP status 503' }));
    Object.assign(state, { status: 200, body: JSON.stringify({ keys: [second.jwk] }) });
    clock.advance(10_000);
    expect(await accepts(started, first.token())).toBe(false);
  });

  test('may have several keys that fit, and another claim for the user', async () => {
    const { overrides } = await issuer([first.jwk, second.jwk]);
    const started = await secured({ overrides: { ...overrides, 'sasl.oauthbearer.sub.claim.name': 'azp' } });
    expect(await accepts(started, second.token({ azp: 'app' }, { kid: undefined }))).toBe(true);
    expect(await accepts(started, second.token())).toBe(false);
    const visitor = started.visit();
    const token = second.token({ azp: 'app', aud: 'other' });
    await visitor.logIn('OAUTHBEARER', bearer(token));
    expect(await visitor.send(bearer(second.token({ azp: 'app' })))).toMatch(/^58 /);
    expect(started.refusals()).toMatchObject([
      { reason: 'the token names no user in "azp"' },
      { principal: 'User:app', reason: expect.stringContaining('"aud"') },
    ]);
    expect(JSON.stringify(started.lines)).not.toContain(token.split('.')[2]);
  });

  test.each([
    [{ status: 404 }, 'HTTP status 404'],
    [{ body: 'hunter2' }, 'the content is not JSON with a list of "keys"'],
    [{ body: ' '.repeat(2 ** 20 + 1) }, 'the key set is larger than 1048576 bytes'],
    [{ isSilent: true }, 'the request timed out'],
  ])('stops the start if it cannot be read (%#)', async (fault, problem) => {
    const clock = new ManualClock();
    const { state, overrides } = await issuer([]);
    Object.assign(state, fault);
    const failure = secured({ clock, overrides }).catch((error) => error);
    while (state.requestCount === 0) await turn();
    if (state.isSilent) clock.advance(5000);
    expect((await failure).message).toBe(
      `Cannot read the keys at sasl.oauthbearer.jwks.endpoint.url (${problem}); start their issuer first, or correct the URL.`,
    );
    expect(clock.pendingTimers).toBe(0);
  });
});
