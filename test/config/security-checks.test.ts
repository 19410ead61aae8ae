import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { fileOf, refusalOf } from './refusal.ts';

const PLAIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required';
const JAAS = 'listener.name.sasl_ssl.plain.sasl.jaas.config';
const AUTHORIZER = { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' };
const SECURED = {
  listeners: 'SASL_SSL://127.0.0.1:0',
  'ssl.keystore.location': 'test/fixtures/tls/broker.pem',
  'ssl.truststore.location': 'test/fixtures/tls/ca.pem',
  'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256',
  [JAAS]: `${PLAIN} user_alice="old";`,
};

const secured = (settings = {}, environment = {}) => ({
  file: fileOf({ ...SECURED, ...settings }),
  environment,
});

test.each([
  [JAAS, `${PLAIN} user_bob="hunter2" user_alice="\${vault:kafka:alice}";`],
  ['super.users', 'User:${vault:admin}'],
  ['ssl.keystore.password', '${vault:hunter2}'],
])("a provider's placeholder in %s stops the start, and is not taken for the value", (name, text) => {
  const message = refusalOf(secured({ 'config.providers': 'env, vault', [name]: text }));
  expect(message).toContain(`${name} in the properties file has a placeholder for the provider "vault"`);
  expect(message).not.toContain('hunter2');
});

test('a broker with nothing to guard starts with placeholders, and warns of those that it takes as text', () => {
  const open = (settings) => ({ file: fileOf({ 'config.providers': 'env', ...settings }) });
  const { warnings } = resolveConfig(
    open({ 'ssl.key.password': '${env:KEY}', 'super.users': '${env:ADMIN}', 'broker.rack': '${env:ZONE}' }),
  );
  expect(warnings.filter((each) => each.includes('placeholder'))).toEqual([
    expect.stringMatching(/^broker.rack /),
  ]);
  expect(refusalOf(open({ 'num.partitions': '${env:COUNT}' }))).toContain('has a placeholder');
  expect(refusalOf(open({ ...AUTHORIZER, 'super.users': 'User:${env:ADMIN}' }))).toContain(
    'has a placeholder',
  );
});

test('a placeholder is plain text without its provider, and harmless in a setting that is not read', () => {
  const settings = {
    'config.providers': 'env',
    'sasl.kerberos.service.name': '${env:NAME}',
    [JAAS]: `${PLAIN} user_alice="\${other:x}";`,
  };
  const [{ verifier }] = resolveConfig(secured(settings)).listeners[0].sasl.mechanisms;
  expect(verifier.passwords.get('alice')).toBe('${other:x}');
});

test("a variable outranks the file, though it spells the listener's and the mechanism's names with dots", () => {
  const file = {
    'listener.name.sasl_ssl.ssl.client.auth': 'none',
    'listener.name.sasl_ssl.scram-sha-256.connections.max.reauth.ms': '1000',
  };
  const { listeners, warnings } = resolveConfig(
    secured(file, {
      KAFKA_LISTENER_NAME_SASL_SSL_SSL_CLIENT_AUTH: 'required',
      KAFKA_LISTENER_NAME_SASL_SSL_PLAIN_SASL_JAAS_CONFIG: `${PLAIN} user_alice="new";`,
      KAFKA_LISTENER_NAME_SASL_SSL_SCRAM_SHA_256_CONNECTIONS_MAX_REAUTH_MS: '2000',
    }),
  );
  const [{ tls, sasl }] = listeners;
  expect(tls.clientAuth).toBe('required');
  expect(sasl.mechanisms[0].verifier.passwords.get('alice')).toBe('new');
  expect(sasl.mechanisms[1].maxSessionMs).toBe(2000);
  expect(warnings).toEqual([]);
});

test.each([
  ['listener.name.sasl.ssl.client.auth', 'required'],
  ['listener.name.sasl_ssl.plain.ssl.client.auth', 'required'],
  ['listener.name.sasl_ssl.scram-sha256.connections.max.reauth.ms', '1000'],
])("%s only begins as the listener's own do, and is named as without effect", (name, text) => {
  expect(resolveConfig(secured({ [name]: text })).warnings).toEqual([
    `These settings have no effect in Ottla: ${name}.`,
  ]);
});

test('asking for revocation checks stops the start where client certificates count', () => {
  const environment = { KAFKA_OPTS: '-Dcom.sun.net.ssl.checkRevocation=true' };
  const asking = { 'listener.name.sasl_ssl.ssl.client.auth': 'requested' };
  expect(refusalOf(secured(asking, environment))).toContain('would accept a revoked certificate');
  expect(resolveConfig(secured({}, environment)).warnings).toEqual([]);
});

test('an open listener beside the one that the given users guard gets a warning', () => {
  const overrides = { listeners: 'SASL_PLAINTEXT://127.0.0.1:0,PLAINTEXT://127.0.0.1:0' };
  expect(resolveConfig({ users: new Map([['alice', 'a']]), overrides }).warnings).toEqual([
    expect.stringContaining('listener PLAINTEXT asks for no login'),
  ]);
});

test("super users that are parted by a comma get a warning, and a certificate's subject gets none", () => {
  const warningsOf = (users) =>
    resolveConfig({ overrides: { ...AUTHORIZER, 'super.users': users } }).warnings;
  expect(warningsOf('User:a, User:b')).toEqual([expect.stringContaining('counts as one user')]);
  expect(warningsOf('User:CN=a,O=x;User:b')).toEqual([]);
});

test("a login's frames have no bound of their own at -1, as in Kafka", () => {
  const { listeners } = resolveConfig(secured({ 'sasl.server.max.receive.size': '-1' }));
  expect(listeners[0].sasl.maxFrameBytes).toBe(Infinity);
});

test('a password in a URL is not described', () => {
  const name = 'sasl.oauthbearer.jwks.endpoint.url';
  const config = resolveConfig({ overrides: { [name]: 'https://broker:hun@ter2@issuer.test/keys@1' } });
  const value = 'https://[hidden]@issuer.test/keys@1';
  expect(config.describe({}).find((each) => each.name === name)).toMatchObject({
    value,
    synonyms: [{ value }],
  });
});
