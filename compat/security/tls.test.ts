/**
 * Checks which principal a certificate gives, on Kafka and on Ottla. Each expected principal has an ACL on a topic name
 * of its own.
 */
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { CreateAcls } from '../../src/protocol/messages/create-acls.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import {
  KEY_PASSWORD,
  PASSWORD,
  pemOf,
  SAME_SUBJECT,
  sameSubject,
  storePath,
  withoutItsKey,
} from './certificates.ts';
import { freePorts, LOOPBACK, started } from '../harness/broker.ts';
import { until } from '../harness/wait.ts';
import { ConnectionClosedError, withWire } from '../harness/wire.ts';
import { prepareKafka } from '../kafka/launch.ts';
import { ottlaFromDist } from '../ottla/launch.ts';

/**
 * Each entry has a subject in openssl's form, the same subject as Java spells it, and optionally openssl's mask of
 * string types.
 */
const SUBJECTS = [
  ['/C=DE/ST=B/L=C/street=D/O=E/OU=F/OU=G/CN=a', 'CN=a,OU=G,OU=F,O=E,STREET=D,L=C,ST=B,C=DE'],
  ['/DC=com/DC=example/UID=u', 'UID=u,DC=example,DC=com'],
  ['/CN=a/emailAddress=a@b.c', '1.2.840.113549.1.9.1=#16056140622e63,CN=a'],
  ['/serialNumber=7/SN=s/title=t', '2.5.4.12=#0c0174,2.5.4.4=#0c0173,2.5.4.5=#130137'],
  ['/CN=#a, b\\+c="d" <e>;f\\\\g#\\/', 'CN=\\#a\\, b\\+c\\=\\"d\\" \\<e\\>\\;f\\\\g\\#/'],
  ['/CN=  two  blanks  ', 'CN=\\ \\ two  blanks\\ \\ '],
  ['/O=x/OU=long+CN=b+UID=c', 'CN=b+OU=long+UID=c,O=x'],
  ['/CN=Zoë 日本 🙂', 'CN=Zoë 日本 🙂'],
  ['/CN=a\tb\nc', 'CN=a\tb\nc'],
  // Java 17 reads these two old string types as UTF-8.
  ['/CN=t_ë', 'CN=t_\ufffd', 'MASK:0x4'],
  ['/CN=bmp', 'CN=\\00b\\00m\\00p', 'MASK:0x800'],
];

const RULES = [
  'RULE:^CN=(.*?),OU=Service.*$/$1/L',
  'RULE:(?i)cn=(?<n>[a-z]+),ou=(up)(per)?/${n}@$2$3$4$21/U',
  'RULE:CN=lazy(.*?)/$1!/',
  'RULE:.*OU=twice|^$/x/',
].join(', ');
const MAPPED = [
  ['/O=x/OU=ServiceUsers/CN=Duke', 'duke'],
  ['/OU=up/CN=Bob', 'BOB@UP$4UP1'],
  ['/CN=lazybones', '!bones'],
  ['/OU=twice/CN=c', 'x'],
];

const [ALICE, BOB, ANONYMOUS] = ['CN=alice,O=x', 'CN=bob,O=x', 'ANONYMOUS'];
const NAMES = [...[...SUBJECTS, ...MAPPED].map(([, name]) => name), ALICE, BOB, 'CN=same'];
const TOPICS = NAMES.map((_, index) => ({ name: `t${index}` }));

const scratch = mkdtempSync(join(tmpdir(), 'ottla-tls-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function selfSigned([subject, , mask = 'utf8only']) {
  const config = join(scratch, 'openssl.cnf');
  writeFileSync(config, `[req]\ndistinguished_name=dn\nstring_mask=${mask}\n[dn]\n`);
  const flags = ['-x509', '-utf8', '-multivalue-rdn', '-config', config, '-key', storePath('alice.pem')];
  return {
    key: pemOf('alice'),
    cert: execFileSync('openssl', ['req', ...flags, '-subj', subject]).toString(),
  };
}

const [awkward, mapped] = [SUBJECTS.map(selfSigned), MAPPED.map(selfSigned)];
const everyone = join(scratch, 'everyone.pem');
writeFileSync(everyone, [...awkward, ...mapped].map(({ cert }) => cert).join(''));

const as = (name, ...issuers) => ({ key: pemOf(name), cert: [name, ...issuers].map(pemOf).join('') });
const pemTrust = (location) => ({ 'ssl.truststore.type': 'PEM', 'ssl.truststore.location': location });
const pkcs12Trust = (name) => ({
  'ssl.truststore.location': storePath(name),
  'ssl.truststore.password': PASSWORD,
});

const keyStore = (name, type, more) => ({
  'ssl.client.auth': 'none',
  'ssl.keystore.location': storePath(name),
  'ssl.keystore.type': type,
  ...more,
});

/** Each listener's own settings. Those with SASL in their names are SASL_SSL, and the others SSL. */
const LISTENERS = {
  AWKWARD: pemTrust(everyone),
  MAPPED: { ...pemTrust(everyone), 'ssl.principal.mapping.rules': RULES },
  REQUIRED: pkcs12Trust('keytool-trust.p12'),
  REQUESTED: { ...pkcs12Trust('keytool.p12'), 'ssl.client.auth': 'requested' },
  NONE: {
    'ssl.client.auth': 'none',
    'ssl.keystore.location': storePath('legacy.p12'),
    'ssl.protocol': 'TLSv1.2',
  },
  INTERMEDIATE: pemTrust(storePath('intermediate.pem')),
  CHAIN: pkcs12Trust('openssl.p12'),
  SASL: pemTrust(storePath('ca.pem')),
  OWNSASL: { ...pemTrust(storePath('ca.pem')), 'ssl.client.auth': 'required' },
  JKS: {
    ...keyStore('broker.jks', 'JKS', { 'ssl.key.password': KEY_PASSWORD, 'ssl.client.auth': 'required' }),
    'ssl.truststore.location': storePath('trust.jks'),
  },
  MISTYPED: keyStore('broker.jks', 'PKCS12', { 'ssl.key.password': KEY_PASSWORD }),
  KEYPASSWORD: keyStore('key-password.p12', 'JKS', { 'ssl.key.password': KEY_PASSWORD }),
  JCEKS: keyStore('broker.jceks', 'JCEKS'),
  SEVERAL: keyStore('several.jks', 'JKS'),
  PSS: keyStore('pss.p12', 'PKCS12'),
  PSSKEY: keyStore('pss-key.p12', 'PKCS12'),
  SHA: keyStore('sha1.p12', 'PKCS12'),
  SAME: pemTrust(storePath('same-subject/ca.pem')),
};

describe.each([
  ['Kafka', prepareKafka],
  ['Ottla', ottlaFromDist],
])('%s', (_, prepare) => {
  let ports;

  beforeAll(async () => {
    const names = ['PLAINTEXT', 'CONTROLLER', ...Object.keys(LISTENERS)];
    const free = await freePorts(names.length);
    ports = Object.fromEntries(names.map((name, index) => [name, free[index]]));
    const listeners = names.map((name) => `${name}://${LOOPBACK}:${ports[name]}`).join();
    const protocolOf = (name) =>
      name in LISTENERS ? (name.includes('SASL') ? 'SASL_SSL' : 'SSL') : 'PLAINTEXT';
    const overrides = Object.entries(LISTENERS).flatMap(([name, own]) =>
      Object.entries(own).map(([key, value]) => [`listener.name.${name.toLowerCase()}.${key}`, value]),
    );
    const settings = {
      listeners,
      'advertised.listeners': listeners,
      'controller.quorum.voters': `1@${LOOPBACK}:${ports.CONTROLLER}`,
      'listener.security.protocol.map': names.map((name) => `${name}:${protocolOf(name)}`).join(),
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': `User:${ANONYMOUS}`,
      'ssl.keystore.location': storePath('openssl.p12'),
      'ssl.keystore.password': PASSWORD,
      'ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN',
      ...Object.fromEntries(
        ['sasl', 'ownsasl'].map((name) => [
          `listener.name.${name}.plain.sasl.jaas.config`,
          'org.apache.kafka.common.security.plain.PlainLoginModule required user_a="b";',
        ]),
      ),
      ...Object.fromEntries(overrides),
    };
    const broker = await prepare({ settings });
    // The launchers wait for an answer at a port of their own choice.
    Object.assign(broker.address, { port: ports.PLAINTEXT });
    await started(broker);
    const allowDescribe = {
      resourceType: 2,
      resourcePatternType: 3,
      host: '*',
      operation: 8,
      permissionType: 3,
    };
    const creations = NAMES.map((name, index) => ({
      ...allowDescribe,
      resourceName: `t${index}`,
      principal: `User:${name}`,
    }));
    await withWire(broker.address, (wire) => wire.call(CreateAcls, 3, { creations }));
    await until(
      'the last rule',
      () => whoIs('REQUIRED', as('bob', 'intermediate')),
      (name) => name === BOB,
    );
    return () => broker.dispose();
  });

  /** Sends one request, and returns undefined if the client is refused. */
  const ask = (listener, tls, api, version, request) =>
    withWire({ host: LOOPBACK, port: ports[listener], tls: { ca: pemOf('ca'), ...tls } }, (wire) =>
      wire.call(api, version, request),
    ).catch((error) => (error instanceof ConnectionClosedError ? undefined : Promise.reject(error)));

  async function whoIs(listener, tls) {
    const reply = await ask(listener, tls, Metadata, 4, { topics: TOPICS, allowAutoTopicCreation: false });
    const seen = reply?.topics.filter(({ errorCode }) => errorCode !== ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    return seen?.length === NAMES.length
      ? ANONYMOUS
      : seen?.map(({ name }) => NAMES[name.slice(1)]).join(' and ');
  }
  const whoAre = (listener, clients) => Promise.all(clients.map((tls) => whoIs(listener, tls)));

  test('spells awkward subjects as Java does', async () => {
    expect(await whoAre('AWKWARD', awkward)).toEqual(SUBJECTS.map(([, name]) => name));
  });

  test('maps subjects by the first rule that fits, and keeps out one that none fits', async () => {
    expect(await whoAre('MAPPED', [...mapped, awkward[0]])).toEqual([
      ...MAPPED.map(([, name]) => name),
      undefined,
    ]);
  });

  test.each([
    ['REQUIRED', [ALICE, BOB, undefined, undefined, undefined]],
    ['REQUESTED', [ALICE, BOB, ANONYMOUS, undefined, undefined]],
    ['JKS', [ALICE, BOB, undefined, undefined, undefined]],
    ['NONE', Array(5).fill(ANONYMOUS)],
    ['INTERMEDIATE', [undefined, BOB, undefined, undefined, undefined]],
    ['CHAIN', Array(5).fill(undefined)],
  ])('on %s, tells trusted, missing, false and expired certificates apart', async (listener, expected) => {
    expect(
      await whoAre(listener, [as('alice'), as('bob', 'intermediate'), {}, as('stranger'), as('expired')]),
    ).toEqual(expected);
  });

  async function certificateOf(listener, tls) {
    const socket = connect({ host: LOOPBACK, port: ports[listener], rejectUnauthorized: false, ...tls });
    await once(socket, 'secureConnect');
    const { raw } = socket.getPeerCertificate();
    socket.destroy();
    return new X509Certificate(raw);
  }

  test.each([
    ['MISTYPED', 'broker'],
    ['KEYPASSWORD', 'broker'],
    ['JCEKS', 'broker'],
    ['PSS', 'pss'],
    ['PSSKEY', 'pss-key'],
    ['SHA', 'sha1'],
    ['SEVERAL', 'alice'],
    ['SEVERAL', 'broker', { maxVersion: 'TLSv1.2', ciphers: 'aRSA' }],
  ])('on %s, shows the very certificate of %s.pem', async (listener, name, tls) => {
    expect(String(await certificateOf(listener, tls))).toBe(String(new X509Certificate(pemOf(name))));
  });

  test("accepts a certificate with its authority's subject only if it is valid", async () => {
    const { valid, invalid } = SAME_SUBJECT;
    expect(await whoAre('SAME', valid.map(sameSubject))).toEqual(valid.map(() => 'CN=same'));
    const refused = [...invalid.map(sameSubject), withoutItsKey()];
    expect(await whoAre('SAME', refused)).toEqual(refused.map(() => undefined));
  });

  test('lets ssl.protocol rule out no version', async () => {
    expect(await whoIs('NONE', { minVersion: 'TLSv1.3' })).toBe(ANONYMOUS);
  });

  test("on SASL_SSL, asks for a certificate only by the listener's own setting", async () => {
    const getsIn = async (listener, tls) => (await ask(listener, tls, ApiVersions, 0, {})) !== undefined;
    expect([await getsIn('SASL'), await getsIn('OWNSASL'), await getsIn('OWNSASL', as('alice'))]).toEqual([
      true,
      false,
      true,
    ]);
  });
});
