import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseJaasEntry } from '../../src/config/security/jaas.ts';
import { resolveConfig } from '../../src/config/resolve.ts';

const PACKAGE = 'org.apache.kafka.common.security';
const PLAIN = `${PACKAGE}.plain.PlainLoginModule required`;
const OAUTH = `${PACKAGE}.oauthbearer.OAuthBearerLoginModule required`;
const UNSIGNED = `${PACKAGE}.oauthbearer.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler`;
const SERVER_HANDLER_CLASS = 'sasl.server.callback.handler.class';
const URL_SETTING = 'sasl.oauthbearer.jwks.endpoint.url';
const JWKS = {
  [URL_SETTING]: 'https://issuer.test/keys',
  'sasl.oauthbearer.expected.issuer': 'issuer',
  'sasl.oauthbearer.expected.audience': 'kafka',
};

/** A setting name that starts with a dot gets the prefix of the listener and the mechanism. */
function resolve(mechanism, settings = {}, environment = {}) {
  const own = Object.entries(settings).map(([name, value]) => [
    name.replace(/^\./, `listener.name.out.${mechanism.toLowerCase()}.`),
    value,
  ]);
  const overrides = {
    listeners: 'OUT://127.0.0.1:0',
    'listener.security.protocol.map': 'OUT:SASL_PLAINTEXT',
    ...(mechanism && { 'sasl.enabled.mechanisms': mechanism }),
    ...Object.fromEntries(own),
  };
  const { listeners, warnings } = resolveConfig({ overrides, environment });
  return { ...listeners[0].sasl.mechanisms[0], warnings };
}

function jaasFile(text, more = '') {
  const directory = mkdtempSync(join(tmpdir(), 'ottla-jaas-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'jaas.conf'), text);
  return { KAFKA_OPTS: `-Xmx1G -Djava.security.auth.login.config=${join(directory, 'jaas.conf')} ${more}` };
}

const passwords = ({ verifier }) => Object.fromEntries(verifier.passwords);

test('a JAAS entry has comments, both quotes, escapes and bare words', () => {
  const text = String.raw`a.B REQUIRED /* x */ one="a\"; //\\" // y
    two = 'b\n\101' three=bare-word_1 "user_a@b"="";`;
  expect(Object.fromEntries(parseJaasEntry(text, 'It').options)).toEqual({
    one: 'a"; //\\',
    two: 'b\nA',
    three: 'bare-word_1',
    'user_a@b': '',
  });
});

test("PLAIN's users are the user_ options, also from a variable", () => {
  const jaas = `${PLAIN} username="broker" password="own" user_alice="a" user_bob="b";`;
  const environment = { KAFKA_LISTENER_NAME_OUT_PLAIN_SASL_JAAS_CONFIG: jaas };
  expect(passwords(resolve('PLAIN', {}, environment))).toEqual({ alice: 'a', bob: 'b' });
});

test("the setting outranks the JAAS file, and a listener's section the common one", () => {
  const common = `Client { org.apache.zookeeper.server.auth.DigestLoginModule required; };
    KafkaServer { ${PACKAGE}.scram.ScramLoginModule required user_no="x"; ${PLAIN} user_all="\${secret}"; };`;
  const both = jaasFile(`${common} out.KafkaServer { ${PLAIN} user_own="o"; };`);
  expect(passwords(resolve('PLAIN', {}, jaasFile(common, '-Dsecret=s')))).toEqual({ all: 's' });
  expect(passwords(resolve('PLAIN', {}, both))).toEqual({ own: 'o' });
  expect(passwords(resolve('PLAIN', { '.sasl.jaas.config': `${PLAIN} user_set="x";` }, both))).toEqual({
    set: 'x',
  });
  expect(() => resolve('PLAIN', {}, jaasFile(common))).toThrow('that no -D in KAFKA_OPTS defines');
});

test('a JAAS file that is missing or broken stops the start, and is not quoted', () => {
  const missing = { KAFKA_OPTS: '-Dpassword=hunter2 -Djava.security.auth.login.config=/no/such.conf' };
  expect(() => resolve('PLAIN', {}, missing)).toThrow(
    /^The JAAS file "\/no\/such.conf" of KAFKA_OPTS cannot be read \(ENOENT\)/,
  );
  const broken = jaasFile(`KafkaServer {\n${PLAIN}\n  user_a="hunter2"\n};`);
  expect(() => resolve('PLAIN', {}, broken)).toThrow(
    /^(?!.*hunter2).* lacks an option or a ";" at line 4, column 1;/,
  );
});

test('unsigned tokens are taken when asked for, with a warning, and not beside a JWKS', () => {
  const options = { '.sasl.jaas.config': `${OAUTH} unsecuredLoginStringClaim_sub="broker";` };
  for (const settings of [options, { [`.${SERVER_HANDLER_CLASS}`]: UNSIGNED }]) {
    const { verifier, warnings } = resolve('OAUTHBEARER', settings);
    expect(verifier.kind).toBe('unsigned');
    expect(warnings).toContainEqual(expect.stringContaining('anyone can log in as any user'));
  }
  expect(resolve('OAUTHBEARER', { ...options, ...JWKS }).verifier.kind).toBe('signed');
});

test('the issuer and the audience can be waived', () => {
  const waivers = {
    'sasl.oauthbearer.allow.unverified.issuer': true,
    '.sasl.oauthbearer.allow.unverified.audience': true,
  };
  const { verifier } = resolve('OAUTHBEARER', { [URL_SETTING]: 'file:///keys.json', ...waivers });
  expect(verifier).toMatchObject({ issuer: undefined, audiences: undefined, skewMs: 30_000 });
});

test.each([
  ['', {}, "Kafka's default mechanism, GSSAPI"],
  ['GSSAPI', {}, 'names "GSSAPI", which Ottla does not support; choose from PLAIN,'],
  ['PLAIN', {}, 'set listener.name.out.plain.sasl.jaas.config to:'],
  ['PLAIN', { 'sasl.jaas.config': `${PLAIN} user_a="hunter2";` }, 'has no users'],
  ['PLAIN', { '.sasl.jaas.config': `${PLAIN} user_a="hunter2"` }, 'lacks an option or a ";"'],
  ['PLAIN', { '.sasl.jaas.config': `${PLAIN} user_a="hunter2;` }, 'lacks a value in quotes'],
  ['PLAIN', { '.sasl.jaas.config': `${PLAIN}; user_a="hunter2";` }, 'has more text after its first ";"'],
  ['PLAIN', { '.sasl.jaas.config': 'hunter2 required;' }, 'names a login module, which Ottla cannot run'],
  ['PLAIN', { '.sasl.jaas.config': 'com.x.LdapLoginModule required;' }, 'names "com.x.LdapLoginModule"'],
  ['PLAIN', { [`.${SERVER_HANDLER_CLASS}`]: 'com.x.Handler' }, 'cannot run Java classes'],
  ['PLAIN', { [`.${SERVER_HANDLER_CLASS}`]: UNSIGNED }, 'names a handler for OAUTHBEARER'],
  ['SCRAM-SHA-256', { '.sasl.login.class': 'com.x.Login' }, 'cannot run Java classes'],
  ['SCRAM-SHA-256', { '.connections.max.reauth.ms': 'soon' }, 'cannot be "soon"'],
  ['OAUTHBEARER', { '.sasl.jaas.config': `${OAUTH};` }, 'no way to check a token'],
  [
    'OAUTHBEARER',
    { [`.${SERVER_HANDLER_CLASS}`]: `${PACKAGE}.oauthbearer.OAuthBearerValidatorCallbackHandler` },
    'has no keys',
  ],
  ['OAUTHBEARER', { ...JWKS, 'sasl.oauthbearer.expected.issuer': '' }, 'tokens of any issuer'],
  ['OAUTHBEARER', { ...JWKS, 'sasl.oauthbearer.expected.audience': '' }, 'tokens of any audience'],
  [
    'OAUTHBEARER',
    { ...JWKS, [URL_SETTING]: 'ftp://a:hunter2@issuer.test' },
    'is not a URL that Ottla can read',
  ],
  ['OAUTHBEARER', { ...JWKS, 'sasl.oauthbearer.jwt.validator.class': 'com.x.V' }, 'cannot run'],
  [
    'OAUTHBEARER',
    { ...JWKS, '.sasl.jaas.config': `${OAUTH} ssl.truststore.password="hunter2";` },
    'NODE_EXTRA_CA_CERTS',
  ],
])('what cannot be honoured stops the start, and no secret is told: %s %#', (mechanism, settings, words) => {
  expect(() => resolve(mechanism, settings)).toThrow(words);
  expect(() => resolve(mechanism, settings)).not.toThrow('hunter2');
});

test('users that no enabled mechanism lets in get a warning', () => {
  const overrides = { 'sasl.enabled.mechanisms': 'OAUTHBEARER', ...JWKS };
  expect(resolveConfig({ users: new Map([['alice', 'a']]), overrides }).warnings).toContainEqual(
    expect.stringContaining('The given users cannot log in'),
  );
});

test('a JAAS file may be UTF-16, and only its comments may be in another encoding', () => {
  const text = (password) => `// café\nKafkaServer { /* é */\n${PLAIN} user_a="${password}"; }; // é`;
  const read = (bytes) => passwords(resolve('PLAIN', {}, jaasFile(bytes)));
  expect(read(Buffer.from(`\ufeff${text('é')}`, 'utf16le'))).toEqual({ a: 'é' });
  expect(read(Buffer.from(text('e'), 'latin1'))).toEqual({ a: 'e' });
  expect(() => read(Buffer.from(text('é'), 'latin1'))).toThrow(/line 3 .*save the file as UTF-8/);
  expect(() => read(Buffer.from(text('e'), 'utf16le'))).toThrow(/line 1 .*save the file as UTF-8/);
});

test('a # comment in a JAAS file is refused with its line and the fix', () => {
  const environment = jaasFile('\n# users\nKafkaServer { };');
  expect(() => resolve('PLAIN', {}, environment)).toThrow(/line 2, .*start a comment with \/\//);
});
