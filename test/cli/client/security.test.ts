import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Socket } from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ClusterClient } from '../../../src/client/cluster-client.ts';
import { loginFromSettings } from '../../../src/client/login-settings.ts';
import { scramExchange } from '../../../src/client/scram.ts';
import { Settings } from '../../../src/config/settings.ts';
import { brokerOn } from '../../support/broker.ts';
import { ROOT, temporaryDirectory } from '../support.ts';
import { failureOf, run, serve } from './support.ts';

const PACKAGE = 'org.apache.kafka.common.security';
const fixture = (name) => path.join(ROOT, 'test/fixtures/tls', name).replaceAll('\\', '/');
const users = { alice: 'secret', 'b=o,b': 'pä ss"' };
const topics = { orders: 1 };
const ALICE = ['--user', 'alice:secret'];
const STORE_PASSWORD = 'hunter2';

function saved(content) {
  const file = path.join(temporaryDirectory(), 'file');
  writeFileSync(file, content);
  return file;
}

const configFlags = (settings) => [
  '--command-config',
  saved(
    Object.entries(settings)
      .map((entry) => entry.join('='))
      .join('\n'),
  ),
];

test.each(['PLAIN', 'scram-sha-256', 'SCRAM-SHA-512'])(
  'the commands log in by %s over TLS',
  async (mechanism) => {
    const { broker, out, fails } = await serve({ tls: true, users, topics });
    const flags = ['--ca-file', saved(broker.ca), '--mechanism', mechanism, '--user'];
    await out(['produce', 'orders', ...flags, 'b=o,b:pä ss"'], 'paid');
    expect(await out(['consume', 'orders', ...flags, 'alice:secret'])).toBe('paid\n');
    const failure = await fails(['groups', ...flags, 'alice:hunter2']);
    expect(failure).toMatch(/Cannot log in to .* as "alice" by .*check the name and the password/);
    expect(failure).not.toContain('hunter2');
  },
);

/** Makes the sockets to this port report a remote address. They really stay on loopback. */
function seemRemote(address) {
  const port = Number(address.split(':')[1]);
  const emit = Reflect.get(Socket.prototype, 'emit');
  const spy = vi.spyOn(Socket.prototype, 'emit').mockImplementation(function (event, ...rest) {
    if (event === 'connect' && this.remotePort === port)
      Object.defineProperty(this, 'remoteAddress', { value: '192.0.2.7' });
    return emit.call(this, event, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
}

test('PLAIN goes beyond loopback without TLS only if that is asked for', async () => {
  const { address, out, fails } = await serve({ users, topics });
  seemRemote(address);
  const cleartext = { 'security.protocol': 'SASL_PLAINTEXT' };
  const jaas = { 'sasl.jaas.config': 'M required username="alice" password="secret";' };
  const plain = { 'sasl.mechanism': 'PLAIN' };
  for (const flags of [
    ALICE,
    [...ALICE, '--mechanism', 'PLAIN'],
    [...ALICE, ...configFlags(plain)],
    configFlags({ ...cleartext, ...jaas }),
  ])
    expect(await fails(['topics', ...flags])).toMatch(/Not logging in .* by PLAIN.*--tls.*--allow-cleartext/);
  for (const flags of [
    [...ALICE, '--allow-cleartext'],
    [...ALICE, '--mechanism', 'SCRAM-SHA-256'],
    configFlags({ ...cleartext, ...plain, ...jaas }),
  ])
    expect(await out(['topics', ...flags])).toMatch('orders');
});

test('PLAIN goes beyond loopback by TLS', async () => {
  const { address, broker, out } = await serve({ tls: true, users, topics });
  seemRemote(address);
  expect(await out(['topics', ...ALICE, '--ca-file', saved(broker.ca)])).toMatch('orders');
});

test('a bearer token is held back as a password is', async () => {
  const { address } = await serve({ users });
  const port = Number(address.split(':')[1]);
  seemRemote(address);
  const login = tokenLogin('unsecuredLoginStringClaim_sub=alice');
  await expect(ClusterClient.connect([{ host: '127.0.0.1', port }], { login })).rejects.toThrow(
    'could read the token',
  );
});

test('a broker on loopback cannot send the password on to an address that it advertises', async () => {
  const remote = await serve({ users, topics });
  const config = {
    listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
    'advertised.listeners': `SASL_PLAINTEXT://${remote.address}`,
  };
  const { broker } = await brokerOn({
    users: new Map(Object.entries(users)),
    topics: { orders: {} },
    overrides: config,
  });
  seemRemote(remote.address);
  const consuming = run(['consume', 'orders', ...ALICE, '-b', `127.0.0.1:${broker.addresses[0].port}`]);
  expect(await failureOf(consuming)).toContain(`Not logging in to ${remote.address}`);
});

test('a bare name takes its password from the environment', async () => {
  vi.stubEnv('OTTLA_PASSWORD', 'secret');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await (await serve({ users, topics })).out('topics list --user alice')).toMatch('orders');
});

test('each thing that is missing, or too much, is named with its flag', async () => {
  const secured = await serve({ tls: true, users, config: { 'sasl.enabled.mechanisms': 'SCRAM-SHA-512' } });
  const trust = ['--ca-file', saved(secured.broker.ca)];
  expect(await secured.fails('topics')).toMatch('if it has TLS, add --tls');
  expect(await secured.fails('topics --tls')).toMatch(/Cannot trust .* no public authority .*--ca-file/);
  expect(await secured.fails(['topics', '--ca-file', fixture('ca.pem')])).toMatch(
    'none of the given authorities',
  );
  expect(await secured.fails(['topics', ...trust])).toMatch('if it asks for a login, add --user');
  expect(await secured.fails(['topics', ...trust, ...ALICE])).toMatch(/offers "SCRAM-SHA-512".*--mechanism/);

  expect(await secured.fails('topics --ca-file none.pem')).toMatch(/--ca-file names .*none.pem.*ENOENT/);
  const damaged = saved('-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----');
  expect(await secured.fails(['topics', '--ca-file', damaged])).toMatch(
    '(--ca-file) holds a damaged certificate',
  );

  const open = await serve();
  expect(await open.fails('topics --tls')).toMatch('with TLS, or connect without');
  expect(await open.fails(['topics', ...ALICE])).toMatch('takes no login; leave out the user');
});

test('client.properties gives the address, the trust and the login, and flags outrank it', async () => {
  const { broker, address } = await serve({ tls: true, users, topics });
  const settings = {
    'bootstrap.servers': `SASL_SSL://${address}`,
    'security.protocol': 'sasl_ssl',
    'ssl.truststore.certificates': broker.ca.replaceAll('\n', ' \\\n'),
    'sasl.mechanism': 'SCRAM-SHA-256',
    'sasl.jaas.config': `${PACKAGE}.scram.ScramLoginModule required username="alice" password="secret";`,
  };
  expect((await run(['topics', ...configFlags(settings)]).ended).stdout).toMatch('orders');
  expect(
    await failureOf(run(['topics', ...configFlags(settings), '--user', 'eve:x', '--mechanism', 'PLAIN'])),
  ).toMatch('as "eve" by PLAIN');
  const other = await serve({ tls: true, users, topics: { others: 1 } });
  expect(await other.out(['topics', ...configFlags(settings)])).toMatch('others');
});

test.each([
  [{ 'security.protocol': 'TLS' }, 'security.protocol cannot be "TLS"'],
  [{ 'sasl.mechanism': 'GSSAPI' }, 'sasl.mechanism cannot be "GSSAPI"'],
  [{}, 'PLAIN needs a name and a password'],
  [{ 'sasl.jaas.config': 'M required username="a" password="hunter2"' }, 'sasl.jaas.config lacks'],
  [{ 'sasl.mechanism': 'OAUTHBEARER' }, 'OAUTHBEARER needs a token'],
  [{ 'sasl.mechanism': 'OAUTHBEARER', 'sasl.login.callback.handler.class': 'a.B' }, 'cannot run'],
  [
    {
      'security.protocol': 'SSL',
      'ssl.truststore.location': fixture('trust.jks'),
      'ssl.truststore.password': 'hunter2!',
    },
    'does not open with ssl.truststore.password',
  ],
])('client.properties with %j is refused', async (settings, message) => {
  const { fails } = await serve();
  const failure = await fails([
    'topics',
    ...configFlags({ 'security.protocol': 'SASL_PLAINTEXT', ...settings }),
  ]);
  expect(failure).toContain(message);
  expect(failure).not.toContain('hunter2');
});

test("a provider's placeholder is not sent as a password", async () => {
  const flags = configFlags({
    'config.providers': 'env',
    'security.protocol': 'SASL_PLAINTEXT',
    'sasl.jaas.config': 'M required username="alice" password="${env:PASSWORD}";',
  });
  const { out, fails } = await serve({ users, topics });
  expect(await fails(['topics', ...flags])).toContain('sasl.jaas.config has a placeholder');
  expect(await out(['topics', ...flags, ...ALICE])).toContain('orders');
});

test('a client certificate comes from a store in PEM, PKCS12 or JKS', async () => {
  const config = {
    'ssl.keystore.location': fixture('broker.pem'),
    'ssl.truststore.location': fixture('ca.pem'),
    'ssl.client.auth': 'required',
  };
  const { out, fails } = await serve({ tls: true, config, topics });
  const trust = {
    'security.protocol': 'SSL',
    'ssl.truststore.location': fixture('keytool-trust.p12'),
    'ssl.truststore.password': STORE_PASSWORD,
  };
  const as = (store) => [
    'topics',
    ...configFlags({
      ...trust,
      'ssl.keystore.location': fixture(store),
      'ssl.keystore.password': STORE_PASSWORD,
    }),
  ];
  expect(await out(as('alice.pem'))).toMatch('orders');
  expect(await out(as('openssl.p12'))).toMatch('orders');
  expect(await out(as('several.jks'))).toMatch('orders');
  expect(await fails(as('stranger.pem'))).toMatch("the issuer of the client's certificate");
  expect(await fails(['topics', ...configFlags(trust)])).toMatch('give a client certificate');
});

test('a certificate for another host is refused, unless the check is turned off', async () => {
  const { out, fails } = await serve({
    tls: true,
    config: { 'ssl.keystore.location': fixture('alice.pem') },
    topics,
  });
  const line = ['topics', '--ca-file', fixture('ca.pem')];
  expect(await fails(line)).toMatch('it is for another host');
  expect(await out([...line, ...configFlags({ 'ssl.endpoint.identification.algorithm': '' })])).toMatch(
    'orders',
  );
});

test('--follow logs in again on its connection before the session ends', async () => {
  const { broker, start } = await serve({ users, topics, config: { 'connections.max.reauth.ms': 60_000 } });
  const logins = vi.spyOn(await import('../../../src/client/login.ts'), 'logIn');
  await broker.produce('orders', [{ value: 'before' }]);
  const greetings = broker.inject({ api: 'ApiVersions', delayMs: 0 });
  const following = start(['consume', 'orders', '--follow', '--max', '3', ...ALICE]);
  await following.printed('before');
  expect(logins).toHaveBeenCalledTimes(1);

  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + 50_000);
  onTestFinished(() => void vi.restoreAllMocks());
  for (const value of ['during', 'after']) {
    await broker.produce('orders', [{ value }]);
    await following.printed(value);
  }
  expect(await following.ended).toMatchObject({ code: 0, stderr: '' });
  expect(logins).toHaveBeenCalledTimes(2);
  expect(greetings.hits).toBe(1);
});

test.each([
  ['a wrong signature', (nonce) => `r=${nonce}x,s=AAAA,i=4096`, 'did not show that it knows the password'],
  ["another login's nonce", () => 'r=other,s=AAAA,i=4096', 'not for this login'],
  ['a weak hash', (nonce) => `r=${nonce}x,s=AAAA,i=1`, 'asks for 1 iterations'],
  ['endless hashing', (nonce) => `r=${nonce}x,s=AAAA,i=2000000000`, 'asks for 2000000000 iterations'],
])('SCRAM does not trust a broker with %s', async (_, challenge, problem) => {
  const say = async (message) =>
    message.startsWith('n,,')
      ? challenge(message.split('r=')[1])
      : `v=${Buffer.alloc(32).toString('base64')}`;
  expect(await scramExchange({ mechanism: 'SCRAM-SHA-256', user: 'a', password: 'b' }, say)).toMatchObject({
    why: expect.stringContaining(problem),
  });
});

function tokenLogin(options, more = {}) {
  const settings = new Settings();
  const all = { 'sasl.mechanism': 'OAUTHBEARER', 'sasl.jaas.config': `M required ${options};`, ...more };
  for (const [name, value] of Object.entries(all)) settings.add({ name, text: value, rank: 1, label: name });
  return loginFromSettings(settings);
}

test('an unsigned token has the claims of the JAAS options', async () => {
  const login = tokenLogin(
    'unsecuredLoginStringClaim_sub=alice unsecuredLoginNumberClaim_n="2" unsecuredLoginListClaim_scope="|a|b" unsecuredLoginLifetimeSeconds="60" unsecuredLoginExtension_trace=t',
  );
  const claims = JSON.parse(Buffer.from((await login.token()).split('.')[1], 'base64url').toString());
  expect(claims).toEqual({ sub: 'alice', n: 2, scope: ['a', 'b'], iat: claims.iat, exp: claims.iat + 60 });
  expect([...login.extensions]).toEqual([['trace', 't']]);
});

test('a token comes from a file, or from an endpoint for client credentials', async () => {
  const from = (url, options = '') =>
    tokenLogin(options, { 'sasl.oauthbearer.token.endpoint.url': url }).token();
  expect(await from(pathToFileURL(saved('a.b.c\n')).href)).toBe('a.b.c');
  await expect(from(pathToFileURL(saved('{"a": 1}')).href)).rejects.toMatchObject({
    kind: 'token-file-malformed',
  });

  const server = createServer((request, response) => void answer(request, response));
  async function answer(request, response) {
    const isKnown =
      request.headers.authorization === `Basic ${btoa('app:secret')}` &&
      (await text(request)) === 'grant_type=client_credentials&scope=kafka';
    response
      .writeHead(isKnown ? 200 : 401)
      .end(isKnown ? '{"access_token":"d.e.f"}' : '{"error":"invalid_client"}');
  }
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/token`;
  expect(await from(url, 'clientId=app clientSecret=secret scope=kafka')).toBe('d.e.f');
  await expect(from(url, 'clientId=app clientSecret=wrong')).rejects.toThrow('401 with "invalid_client"');
});
