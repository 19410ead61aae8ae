import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { expect, test } from 'vitest';
import { readKeyStore, readTrustStore } from '../../src/config/security/key-stores.ts';
import { tlsFromSettings } from '../../src/client/tls-settings.ts';
import { parsePrincipalRules } from '../../src/config/security/principal-rules.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { dynamicSecurityWarnings } from '../../src/config/security/security-checks.ts';
import { readJks } from '../../src/host/jks.ts';
import {
  KEY_PASSWORD,
  PASSWORD,
  pemOf,
  SSL,
  storePath,
  UNICODE_PASSWORD,
} from '../../compat/security/certificates.ts';
import { tempDir } from '../support/fixtures.ts';
import { refusalOf } from './refusal.ts';

const given = (texts) => (name) => texts[name] && { text: texts[name], label: name };
const subjects = (pems) => pems.map((pem) => new X509Certificate(pem).subject);
const store = (kind, name, password = PASSWORD) => ({
  [`ssl.${kind}.location`]: storePath(name),
  [`ssl.${kind}.password`]: password,
});
const inline = (key, chain) => ({
  'ssl.keystore.location': '',
  'ssl.keystore.key': key,
  'ssl.keystore.certificate.chain': chain,
});
const encrypted = (type) =>
  createPrivateKey(pemOf('alice')).export({
    type,
    format: 'pem',
    cipher: 'aes-128-cbc',
    passphrase: PASSWORD,
  });
const REQUIRED = { 'ssl.client.auth': 'required' };

test.each([
  ['broker.pem', ['CN=broker', 'CN=Test Intermediate']],
  ['openssl.p12', ['CN=broker', 'CN=Test Intermediate', 'CN=Test CA']],
  ['legacy.p12', ['CN=broker', 'CN=Test Intermediate', 'CN=Test CA']],
  ['keytool.p12', ['CN=keytool']],
])('the key store %s gives its key and its chain, and no other certificate', (name, expected) => {
  const [{ key, chain }] = readKeyStore(given(store('keystore', name)));
  expect(subjects(chain)).toEqual(expected);
  expect(new X509Certificate(chain[0]).checkPrivateKey(createPrivateKey(key))).toBe(true);
});

test.each([
  ['openssl-trust.p12', ['CN=Test CA']],
  ['keytool.p12', ['CN=keytool', 'CN=Test CA']],
  ['openssl.p12', ['CN=broker']],
  ['broker.jks', ['CN=Test CA', 'CN=broker']],
])('the trust store %s gives its entries, and not the issuers of a key', (name, expected) => {
  expect(subjects(readTrustStore(given(store('truststore', name))))).toEqual(expected);
});

test.each(['\n', '\r\n', ' ', '', '\\n', ' \\\n  '])('PEM is read with %j between its lines', (gap) => {
  const joined = (pem) => pem.replaceAll('\n', gap);
  const expected = readKeyStore(given({ 'ssl.keystore.location': storePath('alice.pem') }));
  for (const key of [pemOf('alice'), encrypted('pkcs8'), encrypted('sec1')]) {
    const texts = { ...inline(joined(key), joined(pemOf('alice'))), 'ssl.key.password': PASSWORD };
    expect(readKeyStore(given(texts))).toEqual(expected);
  }
  const trusted = readTrustStore(
    given({ 'ssl.truststore.certificates': joined(pemOf('ca') + pemOf('intermediate')) }),
  );
  expect(trusted).toEqual([pemOf('ca'), pemOf('intermediate')]);
});

test('a PEM file may be UTF-16, and may have Latin-1 outside its blocks', () => {
  const file = join(tempDir(), 'ca.pem');
  const text = `Société\n${pemOf('ca')}`;
  for (const bytes of [Buffer.from(`\ufeff${text}`, 'utf16le'), Buffer.from(text, 'latin1')]) {
    writeFileSync(file, bytes);
    expect(readTrustStore(given({ 'ssl.truststore.location': file }))).toEqual([pemOf('ca')]);
  }
});

test.each([
  ['broker.jks', { 'ssl.key.password': KEY_PASSWORD, 'ssl.keystore.type': 'PKCS12' }],
  ['broker.jceks', { 'ssl.keystore.type': 'JCEKS' }],
  ['key-password.p12', { 'ssl.key.password': KEY_PASSWORD, 'ssl.keystore.type': 'JKS' }],
])('%s gives the key and the chain that were put into it', (name, settings) => {
  expect(readKeyStore(given({ ...store('keystore', name), ...settings }))).toEqual(
    readKeyStore(given(store('keystore', 'openssl.p12'))),
  );
});

test.each(['unicode.jks', 'unicode.p12'])('%s opens with a password that is not ASCII', (name) => {
  const [{ key }] = readKeyStore(given(store('keystore', name, UNICODE_PASSWORD)));
  expect(createPrivateKey(key).asymmetricKeyType).toBe('ed25519');
});

test.each(['pss', 'pss-key'])('the RSA-PSS certificate in %s.p12 keeps its bytes', (name) => {
  expect(readKeyStore(given(store('keystore', `${name}.p12`)))[0].chain).toEqual([pemOf(name)]);
  expect(readTrustStore(given(store('truststore', `${name}.p12`)))).toEqual([pemOf(name)]);
});

test('of several keys, each type gives the one that Kafka would choose', () => {
  const identities = readKeyStore(given(store('keystore', 'several.jks')));
  expect(identities.map(({ chain }) => subjects(chain)[0])).toEqual(['O=x\nCN=alice', 'CN=broker']);
});

test('a JKS trust store opens without its password', () => {
  expect(readTrustStore(given(store('truststore', 'trust.jks', '')))).toEqual([pemOf('ca')]);
});

test.each(['trust.jks', 'unicode.jks'])('%s is refused if it is cut or changed at any byte', (name) => {
  const bytes = readFileSync(storePath(name));
  const password = name === 'trust.jks' ? PASSWORD : UNICODE_PASSWORD;
  for (let at = 4; at < bytes.length; at++) {
    expect(() => readJks(bytes.subarray(0, at), undefined)).toThrow('the file ends too early');
    expect(() => readJks(Buffer.from(bytes).fill(bytes[at] ^ 0x80, at, at + 1), password)).toThrow(Error);
  }
});

test.each([
  ['broker.jks', /cannot be read as JKS \(the file ends too early\); copy/],
  ['openssl.p12', /cannot be read as PKCS12 .*; copy/],
])('half of %s stops the start', (name, problem) => {
  const file = join(tempDir(), name);
  writeFileSync(file, readFileSync(storePath(name)).subarray(0, 1500));
  expect(refusalOf({ overrides: { ...SSL, 'ssl.keystore.location': file } })).toMatch(problem);
});

test.each([
  [/has no certificate; set ssl.keystore.location/, { 'ssl.keystore.location': '' }],
  [/ssl.keystore.location names .*nothing.*ENOENT/, store('keystore', 'nothing')],
  [/holds a store's content/, { 'ssl.keystore.location': pemOf('alice') }],
  [/cannot be read as PKCS12/, store('keystore', 'README.md')],
  [/does not open with ssl.keystore.password/, store('keystore', 'openssl.p12', 'hunter3')],
  [
    /needs a password; set ssl.truststore.password/,
    { ...REQUIRED, ...store('truststore', 'openssl-trust.p12', '') },
  ],
  [/does not open with ssl.keystore.password; correct/, store('keystore', 'broker.jks', 'hunter3')],
  [
    /does not open with ssl.truststore.password/,
    { ...REQUIRED, ...store('truststore', 'trust.jks', 'hunter3') },
  ],
  [/key "broker" in .* set ssl.key.password/, store('keystore', 'broker.jks')],
  [/needs a password; set ssl.keystore.password/, store('keystore', 'broker.jks', '')],
  [/open with ssl.key.password/, { ...store('keystore', 'broker.jceks'), 'ssl.key.password': 'hunter3' }],
  [/no complete private key/, store('keystore', 'trust.jks')],
  [
    /open with ssl.key.password; correct/,
    { ...store('keystore', 'openssl.p12'), 'ssl.key.password': 'hunter3' },
  ],
  [/no complete private key/, store('keystore', 'openssl-trust.p12')],
  [/2 private keys/, inline(pemOf('alice') + pemOf('bob'), pemOf('alice'))],
  [/does not match its certificate/, inline(pemOf('alice'), pemOf('bob'))],
  [/damaged certificate/, inline(pemOf('alice'), pemOf('ca').replace('MII', 'AAA'))],
  [/needs its certificate/, inline(pemOf('alice'), '')],
  [/is encrypted; set ssl.key.password/, inline(encrypted('pkcs8'), pemOf('alice'))],
  [
    /does not open with ssl.key.password/,
    { ...inline(encrypted('pkcs8'), pemOf('alice')), 'ssl.key.password': 'hunter3' },
  ],
  [/Both .* remove one/, { ...REQUIRED, 'ssl.truststore.certificates': pemOf('ca') }],
  [/trusts no issuer/, { ...REQUIRED, 'ssl.truststore.location': '' }],
  [/"PKCS11"; use a store in JKS, PKCS12 or PEM/, { 'ssl.keystore.type': 'PKCS11' }],
  [/listener.name.ssl.ssl.client.auth cannot be "true"/, { 'listener.name.ssl.ssl.client.auth': 'true' }],
  [/use TLSv1.2, TLSv1.3 or both/, { 'ssl.enabled.protocols': 'TLSv1.1' }],
  [
    /no suite for TLSv1.2;/,
    { 'ssl.enabled.protocols': 'TLSv1.2', 'ssl.cipher.suites': 'TLS_AES_256_GCM_SHA384,ALL' },
  ],
  [/write DEFAULT or RULE/, { 'ssl.principal.mapping.rules': 'RULE:a/b/X' }],
  [/without lookarounds/, { 'ssl.principal.mapping.rules': 'RULE:(?!a).*/b/' }],
  [/a nested character class/, { 'ssl.principal.mapping.rules': 'RULE:[a-z&&[^b]]/b/' }],
  [/follow \$ with a group/, { 'ssl.principal.mapping.rules': 'RULE:(.*)/$x/' }],
  [/^principal.builder.class .* cannot load Java/, { 'principal.builder.class': 'a.B' }],
  [/^listener.name.ssl.ssl.engine.factory.class/, { 'listener.name.ssl.ssl.engine.factory.class': 'a.B' }],
  [/^security.providers/, { 'security.providers': 'a.B' }],
  [/^ssl.trustmanager.algorithm/, { 'ssl.trustmanager.algorithm': 'spiffe' }],
])('the start stops, and shows no secret: %s', (problem, settings) => {
  const refusal = refusalOf({ overrides: { ...SSL, ...settings } });
  expect(refusal).toMatch(problem);
  expect(refusal).not.toMatch(/hunter|BEGIN/);
});

test('the security level is not lowered for a SHA-1 certificate if clients must show theirs', ({ skip }) => {
  let isRefused = false;
  try {
    createSecureContext({ cert: pemOf('sha1') });
  } catch {
    isRefused = true;
  }
  skip(!isRefused, "This Node's OpenSSL serves a SHA-1 certificate at its default security level.");
  expect(refusalOf({ overrides: { ...SSL, ...REQUIRED, ...store('keystore', 'sha1.pem') } })).toMatch(
    /md too weak.* signed with SHA-256/,
  );
});

test('tls and users are refused beside listeners that they would not secure', () => {
  expect(refusalOf({ tls: true, overrides: { listeners: 'PLAINTEXT://:1' } })).toMatch(
    /listeners has no listener with TLS; add a listener with SSL/,
  );
  expect(refusalOf({ users: new Map([['a', 'b']]), overrides: SSL })).toMatch(/no listener with a login/);
});

test("a compose file's variables name the stores and their passwords, which are never described", () => {
  const credentials = join(tempDir(), 'credentials');
  writeFileSync(credentials, `${PASSWORD}\n`);
  const environment = {
    KAFKA_ADVERTISED_LISTENERS: 'SSL://localhost:1,MY_HOST://localhost:2',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'SSL:SSL,MY_HOST:SSL',
    KAFKA_SECURITY_INTER_BROKER_PROTOCOL: 'SSL',
    KAFKA_SSL_KEYSTORE_LOCATION: '/outranked',
    KAFKA_SSL_KEYSTORE_FILENAME: storePath('openssl.p12'),
    KAFKA_SSL_KEYSTORE_CREDENTIALS: credentials,
    KAFKA_SSL_KEY_CREDENTIALS: credentials,
    KAFKA_SSL_TRUSTSTORE_FILENAME: storePath('openssl-trust.p12'),
    KAFKA_SSL_TRUSTSTORE_CREDENTIALS: credentials,
    KAFKA_LISTENER_NAME_MY_HOST_SSL_CLIENT_AUTH: 'required',
    KAFKA_LISTENER_NAME_MY_HOST_SSL_KEY_PASSWORD: PASSWORD,
    KAFKA_LISTENER_NAME_MY_HOST_SSL_PRINCIPAL_MAPPING_RULES: 'RULE:CN=(.*)/$1/',
  };
  const config = resolveConfig({ environment });
  expect(config.listeners.map(({ tls }) => [tls.clientAuth, tls.principalName('CN=a'), tls.ca])).toEqual([
    ['none', 'CN=a', undefined],
    ['required', 'a', undefined],
  ]);
  expect(config.warnings).toEqual([]);
  expect(JSON.stringify([config.listeners, config.describe({})])).not.toMatch(/hunter|PRIVATE/);

  const refusal = (changes) => refusalOf({ environment: { ...environment, ...changes } });
  expect(refusal({ KAFKA_SSL_KEYSTORE_FILENAME: 'ottla-none.jks' })).toMatch(
    /^KAFKA_SSL_KEYSTORE_FILENAME names .*etc.+kafka.+secrets.+ottla-none/,
  );
  expect(refusal({ KAFKA_SSL_KEYSTORE_CREDENTIALS: PASSWORD })).toMatch(
    /^KAFKA_SSL_KEYSTORE_CREDENTIALS names a file(?!.*hunter)/,
  );
  writeFileSync(credentials, 'é', 'latin1');
  expect(refusal({})).toMatch(/KAFKA_SSL_KEYSTORE_CREDENTIALS .*save the file as UTF-8/);
});

test.each([
  [{}, [true, true]],
  [{ 'ssl.endpoint.identification.algorithm': '' }, [false, false]],
  [{ 'listener.name.controller.ssl.endpoint.identification.algorithm': ' ' }, [false, true]],
  [
    {
      'ssl.endpoint.identification.algorithm': '',
      'listener.name.ssl.ssl.endpoint.identification.algorithm': 'HTTPS',
    },
    [false, true],
  ],
])('with %j, the host names of controllers and brokers are checked: %j', (settings, expected) => {
  const overrides = {
    ...SSL,
    'process.roles': 'broker',
    'node.id': 1,
    'controller.quorum.voters': '9@127.0.0.1:1',
    'controller.listener.names': 'CONTROLLER',
    'listener.security.protocol.map': 'SSL:SSL,CONTROLLER:SSL',
    'inter.broker.listener.name': 'SSL',
    ...settings,
  };
  const { toControllers, toBrokers } = resolveConfig({ dataDir: tempDir(), overrides }).quorum;
  expect([toControllers, toBrokers].map((each) => tlsFromSettings(each.settings).checksHost)).toEqual(
    expected,
  );
});

test("on SASL_SSL only the listener's own ssl.client.auth counts", () => {
  const resolve = (name) =>
    resolveConfig({
      users: new Map([['a', 'b']]),
      overrides: { ...SSL, listeners: 'SASL_SSL://:1', [name]: 'required' },
    });
  expect(resolve('ssl.client.auth')).toMatchObject({
    listeners: [{ tls: { clientAuth: 'none' } }],
    warnings: [expect.stringContaining('set listener.name.sasl_ssl.ssl.client.auth')],
  });
  expect(resolve('listener.name.sasl_ssl.ssl.client.auth')).toMatchObject({
    listeners: [{ tls: { clientAuth: 'required' } }],
    warnings: [],
  });
});

test('settings with nothing to act on, unknown suites and an expired certificate get a warning', () => {
  const warnings = (overrides) => resolveConfig({ overrides }).warnings.join('\n');
  expect(warnings(REQUIRED)).toBe('These settings have no effect in Ottla: ssl.client.auth.');
  expect(warnings({ ...SSL, 'listener.name.sls.ssl.client.auth': 'required' })).toMatch(
    /no effect .*name.sls/,
  );
  expect(warnings({ ...SSL, 'ssl.cipher.suites': 'TLS_AES_256_GCM_SHA384,ALL' })).toMatch(
    /"ALL", which Ottla does not offer/,
  );
  expect(warnings({ ...SSL, ...store('keystore', 'expired.pem') })).toMatch(
    /valid only from .* to Jan +1 .* 2021/,
  );
});

test.each([
  ['RULE:^CN=(.*?),OU=ServiceUsers.*$/$1/L, DEFAULT', 'CN=Duke,OU=ServiceUsers,O=Org', 'duke'],
  ['RULE:^CN=(.*?),OU=ServiceUsers.*$/$1/L, DEFAULT', 'CN=Duke,O=Org', 'CN=Duke,O=Org'],
  ['RULE:CN=a/b/', 'CN=a,O=x', undefined],
  ['RULE:(?i)cn=(?<n>\\w+),o=(.*)/${n}\\/$2\\$$3$21/', 'CN=a,O=x', 'a/x$$3x1'],
  ['RULE:.*/x/', 'CN=a', 'xx'],
  ['RULE:CN=(.*?)/$1!/', 'CN=ab', '!ab'],
])('the rules %s make of %s what Kafka does', (rules, subject, name) => {
  expect(parsePrincipalRules('rules', rules)(subject)).toBe(name);
});

test('security settings that Kafka stored at run time are named, without their values', () => {
  const own = new Map([
    ['listener.name.ssl.ssl.key.password', PASSWORD],
    ['num.io.threads', '4'],
  ]);
  expect(dynamicSecurityWarnings({ cluster: new Map(), own })).toEqual([
    expect.stringMatching(/there: listener.name.ssl.ssl.key.password; set them at the start.$/),
  ]);
});
