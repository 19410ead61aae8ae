import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkFeatures } from '../../src/broker/quorum/join-checks.ts';
import { startBroker } from '../../src/index.ts';
import { MetadataImage } from '../../src/metadata/image.ts';
import { MetadataVersion, metadataRecord } from '../../src/metadata/records.ts';
import { ottla, ROOT, temporaryDirectory } from '../cli/support.ts';
import { SIGNALS, windowsLacks } from '../support/platform.ts';

const joining = (address: string) => ({
  'process.roles': 'broker',
  'controller.quorum.bootstrap.servers': address,
});

async function listening(onConnection) {
  const server = createServer(onConnection).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { server, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test('controllers that do not answer fail the start with their address, and nothing is written', async () => {
  const { address } = await listening((socket) => socket.destroy());
  const dataDir = temporaryDirectory();
  const config = {
    ...joining(address),
    'initial.broker.registration.timeout.ms': 50,
    'controller.quorum.request.timeout.ms': 25_000,
  };
  await expect(startBroker({ dataDir, config })).rejects.toMatchObject({
    code: 'OTTLA_NO_CONTROLLER',
    message: expect.stringContaining(
      `(Cannot reach ${address}: it closed the connection); check controller.quorum.bootstrap.servers`,
    ),
  });
  expect(readdirSync(dataDir)).toEqual([]);
});

test("a broker's port in place of a controller's is named as that", async () => {
  await using other = await startBroker();
  await expect(startBroker({ config: joining(other.brokers[0]!) })).rejects.toThrow("is a broker's listener");
});

const PEM = (name: string) => join(ROOT, 'test/fixtures/tls', `${name}.pem`);
const TOKEN =
  'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="node";';

// The error "is a broker's listener" proves that the login succeeded, because only then does the other node answer a
// Fetch.
test.for([
  ['alice', 'ca', "is a broker's listener"],
  ['stranger', 'ca', 'could not join'],
  ['alice', 'stranger', 'Cannot trust the certificate'],
] as const)(
  'with the key of %s, trust in %s and a token, a secured node gives "%s"',
  async ([key, trusted, outcome]) => {
    const shared = {
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SAFE:SASL_SSL',
      'listener.name.safe.oauthbearer.sasl.jaas.config': TOKEN,
    };
    await using other = await startBroker({
      config: {
        ...shared,
        listeners: 'SAFE://127.0.0.1:0',
        'sasl.enabled.mechanisms': 'OAUTHBEARER',
        'listener.name.safe.ssl.client.auth': 'required',
        'ssl.keystore.location': PEM('broker'),
        'ssl.truststore.location': PEM('ca'),
      },
    });
    const config = {
      ...shared,
      ...joining(other.brokers[0]!),
      'controller.listener.names': 'SAFE',
      'sasl.mechanism.controller.protocol': 'OAUTHBEARER',
      'listener.name.safe.ssl.keystore.location': PEM(key),
      'ssl.truststore.location': PEM(trusted),
      'initial.broker.registration.timeout.ms': 0,
      'controller.quorum.request.timeout.ms': 25_000,
    };
    await expect(startBroker({ config })).rejects.toThrow(outcome);
  },
);

test('Ctrl-C ends the wait for a silent controller', async () => {
  windowsLacks(SIGNALS);
  const { server, address } = await listening((socket) => socket.on('error', () => {}));
  const dataDir = temporaryDirectory();
  const overrides = Object.entries(joining(address)).flatMap((pair) => ['--override', pair.join('=')]);
  const { child, ended } = ottla(['--port', '0', '--data-dir', dataDir, ...overrides]);
  await once(server, 'connection');
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(dataDir)).toEqual([]);
});

test.for([
  ['metadata.version', MetadataVersion.NEWEST + 1, 'use a newer Ottla'],
  ['transaction.version', 3, '--bootstrap-controller c:1 downgrade --feature transaction.version=2'],
  ['later.version', 1, '--feature later.version=0'],
] as const)('a cluster with %s=%d is refused with the fix', ([name, featureLevel, fix]) => {
  const image = new MetadataImage();
  const check = () => checkFeatures(image, [{ nodeId: undefined, host: 'c', port: 1 }]);
  expect(check).toThrow('have not written their first records');
  image.apply(metadataRecord('FeatureLevelRecord', { name: 'metadata.version', featureLevel: 25 }));
  image.apply(metadataRecord('FeatureLevelRecord', { name, featureLevel }));
  expect(check).toThrow(fix);
});
