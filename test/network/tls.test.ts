import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../src/broker/broker.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { HANDSHAKE_TIMEOUT_MS } from '../../src/network/handshakes.ts';
import { openListenerWarnings } from '../../src/network/socket-server.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { produceRequest, rawClient } from '../support/broker.ts';
import {
  PASSWORD,
  pemOf,
  SAME_SUBJECT,
  sameSubject,
  SSL,
  storePath,
  withoutItsKey,
} from '../../compat/security/certificates.ts';
import { batchOf, keptLog, tempDir } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';

const as = (name) => ({ key: pemOf(name), cert: pemOf(name) });
const REQUIRED = { ...SSL, 'ssl.client.auth': 'required' };

async function start(overrides, { clock = realClock, disk = new MemoryDisk(clock), ...input } = {}) {
  const topics = [{ name: 't', partitions: 1, config: {} }];
  const config = resolveConfig({ dataDir: '/data', topics, overrides, ...input });
  const { lines, logger } = keptLog();
  let principal;
  const notePrincipal = ({ context }) => void (principal = context.peer.principal);
  const broker = await Broker.start({
    config,
    host: { clock, disk, random: realRandom },
    logger,
    requestHooks: { observers: [notePrincipal] },
  });
  onTestFinished(() => broker.close());
  const [address] = broker.addresses;
  const dial = (tls) =>
    rawClient({ ...address, tls: { ca: config.listeners[0].tls?.ca ?? pemOf('ca'), ...tls } });
  /**
   * Returns the principal that the broker gives this client, or undefined if the broker refuses the
   * connection.
   */
  async function whoIs(tls) {
    const client = await dial(tls).catch(() => undefined);
    return (
      client &&
      Promise.race([client.call(ApiVersions, 0, {}).then(() => principal), client.closed.then(() => {})])
    );
  }
  const logged = (...patterns) =>
    eventually(() =>
      expect(lines).toMatchObject(
        patterns.map((each) => ({ client: '127.0.0.1', problem: expect.stringMatching(each) })),
      ),
    );
  return { broker, address, dial, whoIs, logged };
}

test('a throwaway certificate is good for every name of the broker, and its issuer stays the same', async () => {
  const overrides = {
    'advertised.listeners': 'SSL://kafka.test:0,B://[fd00::1:2]:0',
    'listener.security.protocol.map': 'B:SSL',
  };
  const { dial } = await start({ 'advertised.listeners': 'SSL://kafka.test:0' }, { tls: true });
  const certificate = (await dial()).socket.getPeerX509Certificate();
  expect(certificate.subjectAltName.split(', ')).toEqual(
    expect.arrayContaining([
      'DNS:localhost',
      'IP Address:127.0.0.1',
      'IP Address:0:0:0:0:0:0:0:1',
      `DNS:${hostname()}`,
      'DNS:kafka.test',
    ]),
  );
  await expect(dial({ servername: 'other.test' })).rejects.toThrow(/altnames/);
  const issuers = resolveConfig({ tls: true, overrides }).listeners.map(
    ({ tls }) => new X509Certificate(tls.ca),
  );
  expect(issuers.map(({ publicKey }) => certificate.verify(publicKey))).toEqual([true, true]);
});

test('large fetches from disk reach a client that stops reading, encrypted and whole', async () => {
  const { dial } = await start(SSL, { disk: realDisk, dataDir: tempDir() });
  const [client, slow] = [await dial(), await dial()];
  const values = Array.from({ length: 8 }, (_, index) => String(index).padEnd(900_000, `<${index}>`));
  await Promise.all(values.map((value) => client.produce('t', batchOf([value]))));
  slow.socket.pause();
  const fetches = [slow.fetch('t'), slow.fetch('t')];
  const { records } = await client.fetch('t');
  slow.socket.resume();
  expect(values.every((value) => records.includes(value))).toBe(true);
  expect((await Promise.all(fetches)).map((reply) => reply.records.equals(records))).toEqual([true, true]);
});

test('requests under acks=0 are stored although the client leaves at once', async () => {
  const { dial } = await start(SSL);
  const leaving = await dial();
  const values = Array.from({ length: 50 }, (_, index) => String(index).padEnd(2000));
  leaving.socket.end(
    Buffer.concat(values.map((value) => leaving.frame(Produce, 9, produceRequest('t', batchOf([value]), 0)))),
  );
  await leaving.closed;
  expect(await (await dial()).values('t')).toEqual(values);
});

test('the reply before a closing request still arrives', async () => {
  const client = await (await start(SSL)).dial();
  const answered = client.reply(ApiVersions, 0);
  client.socket.write(
    Buffer.concat([client.frame(ApiVersions, 0, {}), Buffer.from('GET / HTTP/1.1\r\n\r\n')]),
  );
  expect((await answered).errorCode).toBe(0);
  await client.closed;
});

test.each(['TLSv1.2', 'TLSv1.3'])(
  'a required certificate lets in only those of a trusted issuer, in %s',
  async (maxVersion) => {
    const { whoIs, logged } = await start(REQUIRED);
    expect(await whoIs({ ...as('alice'), maxVersion })).toBe('User:CN=alice,O=x');
    for (const tls of [{}, as('stranger'), as('expired')])
      expect(await whoIs({ ...tls, maxVersion })).toBeUndefined();
    await logged(
      /showed no certificate/,
      /"CN=alice,O=x" is refused \(self.signed.*trust store/,
      /"CN=expired" .*expired/,
    );
  },
);

test.each(['TLSv1.2', 'TLSv1.3'])(
  "a certificate with its authority's subject gets in only if it is valid, in %s",
  async (maxVersion) => {
    const { whoIs } = await start({
      ...REQUIRED,
      'ssl.truststore.location': storePath('same-subject/ca.pem'),
    });
    expect(await whoIs({ ...withoutItsKey(), maxVersion })).toBeUndefined();
    for (const name of SAME_SUBJECT.valid)
      expect(await whoIs({ ...sameSubject(name), maxVersion })).toBe('User:CN=same');
    for (const name of SAME_SUBJECT.invalid)
      expect(
        await whoIs({ ...sameSubject(name), maxVersion, ciphers: 'DEFAULT@SECLEVEL=0' }),
        name,
      ).toBeUndefined();
  },
);

test('a key store with an EC key and an RSA key serves clients of either', async () => {
  const { dial } = await start({
    ...SSL,
    'ssl.keystore.location': storePath('several.jks'),
    'ssl.keystore.password': PASSWORD,
  });
  const subjectFor = async (sigalgs) =>
    (await dial({ sigalgs, checkServerIdentity: () => undefined })).socket.getPeerCertificate().subject.CN;
  expect([await subjectFor('ecdsa_secp256r1_sha256'), await subjectFor('rsa_pss_rsae_sha256')]).toEqual([
    'alice',
    'broker',
  ]);
});

test.each([{}, { 'ssl.cipher.suites': 'TLS_AES_256_GCM_SHA384' }])(
  'a certificate that is signed with SHA-1 is served, with %j',
  async (settings) => {
    const { whoIs } = await start({ ...SSL, ...settings, 'ssl.keystore.location': storePath('sha1.pem') });
    expect(await whoIs({ ca: pemOf('same-subject/ca'), ciphers: 'DEFAULT@SECLEVEL=0' })).toBe(
      'User:ANONYMOUS',
    );
  },
);

test('a requested certificate may be missing but not false, and one that is not requested names nobody', async () => {
  const { whoIs } = await start({ ...SSL, 'listener.name.ssl.ssl.client.auth': 'REQUESTED' });
  expect([await whoIs(as('alice')), await whoIs(), await whoIs(as('stranger'))]).toEqual([
    'User:CN=alice,O=x',
    'User:ANONYMOUS',
    undefined,
  ]);
  expect(await (await start(SSL)).whoIs(as('alice'))).toBe('User:ANONYMOUS');
});

test('a client that offers its earlier session is still named by its certificate', async () => {
  const { dial, whoIs } = await start(REQUIRED);
  const [session] = await once((await dial(as('alice'))).socket, 'session');
  expect([await whoIs({ session, ...as('alice') }), await whoIs({ session })]).toEqual([
    'User:CN=alice,O=x',
    undefined,
  ]);
});

test('an intermediate issuer can be trusted without its root', async () => {
  const { whoIs } = await start({ ...REQUIRED, 'ssl.truststore.location': storePath('intermediate.pem') });
  expect([await whoIs(as('bob')), await whoIs(as('alice'))]).toEqual(['User:CN=bob,O=x', undefined]);
});

test('PKCS12 stores serve under the default type, and a subject that no rule fits stays out', async () => {
  const { whoIs, logged } = await start({
    ...REQUIRED,
    'ssl.keystore.location': storePath('openssl.p12'),
    'ssl.keystore.password': PASSWORD,
    'ssl.truststore.location': storePath('keytool-trust.p12'),
    'ssl.truststore.password': PASSWORD,
    'ssl.principal.mapping.rules': 'RULE:^CN=(a.*),O=x$/$1/U',
  });
  const bob = { key: pemOf('bob'), cert: pemOf('bob') + pemOf('intermediate') };
  expect([await whoIs(as('alice')), await whoIs(bob)]).toEqual(['User:ALICE', undefined]);
  await logged(/no rule .* fits "CN=bob,O=x"/);
});

test.each([
  [{ 'ssl.enabled.protocols': 'TLSv1.2,TLSv1.1,TLSv1' }, { version: 'TLSv1.2' }, { minVersion: 'TLSv1.3' }],
  [{ 'ssl.enabled.protocols': 'TLSv1.3' }, { version: 'TLSv1.3' }, { maxVersion: 'TLSv1.2' }],
  ...[
    ['TLS_CHACHA20_POLY1305_SHA256', { maxVersion: 'TLSv1.2' }],
    ['TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256', { minVersion: 'TLSv1.3' }],
    ['TLS_DHE_RSA_WITH_AES_256_GCM_SHA384', { ciphers: 'ECDHE-RSA-AES256-GCM-SHA384' }],
  ].map(([standardName, refused]) => [{ 'ssl.cipher.suites': standardName }, { standardName }, refused]),
])('%j is all that is offered', async (settings, cipher, refused) => {
  const { dial, whoIs, logged } = await start({ ...SSL, ...settings });
  expect((await dial({ ciphers: 'HIGH' })).socket.getCipher()).toMatchObject(cipher);
  expect(await whoIs(refused)).toBeUndefined();
  await logged(/compare the client's ssl.enabled.protocols/);
});

test('a client with the wrong protocol or no trust gets one helpful line, and a check of the port gets none', async () => {
  const { address, whoIs, logged } = await start(SSL);
  const [check, plain] = [await rawClient(address), await rawClient(address)];
  check.socket.end();
  await check.closed;
  void plain.call(ApiVersions, 0, {});
  await plain.closed;
  expect(await whoIs({ ca: pemOf('stranger') })).toBeUndefined();
  await logged(/does not speak TLS; set its security.protocol to SSL$/, /trusts? the/);

  const open = await start({ listeners: 'PLAINTEXT://127.0.0.1:0' });
  expect(await open.whoIs()).toBeUndefined();
  await open.logged(/without TLS/);
});

test('a handshake counts as a connection until its time is up, and close() ends it', async () => {
  const clock = new ManualClock();
  const { broker, address, whoIs, logged } = await start({ ...SSL, 'max.connections': 1 }, { clock });
  const silent = await rawClient(address);
  expect(await whoIs()).toBeUndefined();
  clock.advance(HANDSHAKE_TIMEOUT_MS);
  await silent.closed;
  const next = await rawClient(address);
  expect(await whoIs()).toBeUndefined();
  await broker.close();
  await next.closed;
  await logged(/max.connections/, /did not finish it within 10000 ms/, /max.connections/);
  expect(clock.pendingTimers).toBe(0);
});

test.each([
  [{}, '0.0.0.0', true],
  [{ overrides: { ...SSL, 'ssl.client.auth': 'requested' } }, '::', true],
  [{}, '127.0.0.2', false],
  [{}, '::1', false],
  [{ overrides: REQUIRED }, '0.0.0.0', false],
  [{ users: new Map([['a', 'b']]) }, '0.0.0.0', false],
])('only an open listener beyond loopback gets a warning (%#)', (input, address, isWarned) => {
  const [config] = resolveConfig(input).listeners;
  expect(openListenerWarnings({ config, address, port: 1 })).toEqual(
    isWarned ? [expect.stringContaining('anyone who can reach it')] : [],
  );
});
