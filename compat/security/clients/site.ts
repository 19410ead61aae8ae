/** One broker with a listener for each way to log in. Kafka and Ottla get the same settings. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { AlterUserScramCredentials } from '../../../src/protocol/messages/alter-user-scram-credentials.ts';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { MIN_ITERATIONS, saltPassword, SCRAM_MECHANISMS } from '../../../src/protocol/scram.ts';
import { type Broker, freePorts, LOOPBACK, started } from '../../harness/broker.ts';
import { withWire } from '../../harness/wire.ts';
import { prepareKafka } from '../../kafka/launch.ts';
import { QUICK_JVM_FLAGS } from '../../kafka/node-files.ts';
import { ottlaFromDist } from '../../ottla/launch.ts';
import { AUDIENCE, type Issuer, startIssuer } from './issuer.ts';

export const PACKAGE = 'org.apache.kafka.common.security';
export const PASSWORD = 'secret';
export const STORE_PASSWORD = 'hunter2';
export const SESSION_MS = 2000;

export const LISTENERS = {
  TLS: 'SSL',
  MUTUAL: 'SSL',
  LOGIN: 'SASL_PLAINTEXT',
  LOGINTLS: 'SASL_SSL',
  LOGINMUTUAL: 'SASL_SSL',
  UNSIGNED: 'SASL_PLAINTEXT',
  UNSIGNEDTLS: 'SASL_SSL',
  /** The SASL sessions of this listener last for SESSION_MS. */
  BRIEF: 'SASL_SSL',
};
export type Listener = keyof typeof LISTENERS;

export const fixture = (name: string): string =>
  fileURLToPath(new URL(`../../../test/fixtures/tls/${name}`, import.meta.url));

export const allowedUrls = ({ jwksUrl, tokenUrl }: Issuer): string =>
  `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${jwksUrl},${tokenUrl}`;

function loginSettings(name: string, issuer: Issuer): [string, string][] {
  const oauth = `${PACKAGE}.oauthbearer.OAuthBearerLoginModule required`;
  const own = name.startsWith('UNSIGNED')
    ? {
        'sasl.enabled.mechanisms': 'OAUTHBEARER',
        'oauthbearer.sasl.jaas.config': `${oauth} unsecuredLoginStringClaim_sub="broker";`,
      }
    : {
        'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
        'plain.sasl.jaas.config': `${PACKAGE}.plain.PlainLoginModule required user_alice="${PASSWORD}" user_bob="${PASSWORD}";`,
        'scram-sha-256.sasl.jaas.config': `${PACKAGE}.scram.ScramLoginModule required;`,
        'scram-sha-512.sasl.jaas.config': `${PACKAGE}.scram.ScramLoginModule required;`,
        'oauthbearer.sasl.jaas.config': `${oauth};`,
        'oauthbearer.sasl.server.callback.handler.class': `${PACKAGE}.oauthbearer.OAuthBearerValidatorCallbackHandler`,
        'sasl.oauthbearer.jwks.endpoint.url': issuer.jwksUrl,
        'sasl.oauthbearer.expected.issuer': issuer.url,
        'sasl.oauthbearer.expected.audience': AUDIENCE,
      };
  return Object.entries(own).map(([key, value]) => [`listener.name.${name.toLowerCase()}.${key}`, value]);
}

function settingsOf(addresses: Record<string, string>, issuer: Issuer): Record<string, string> {
  const listeners = Object.entries(addresses).map(([name, address]) => `${name}://${address}`);
  const protocols = Object.entries({ PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT', ...LISTENERS });
  return {
    listeners: listeners.join(),
    'advertised.listeners': listeners.filter((each) => !each.startsWith('CONTROLLER')).join(),
    'controller.listener.names': 'CONTROLLER',
    'listener.security.protocol.map': protocols.map((pair) => pair.join(':')).join(),
    'ssl.keystore.type': 'PKCS12',
    'ssl.keystore.location': fixture('openssl.p12'),
    'ssl.keystore.password': STORE_PASSWORD,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': fixture('ca.pem'),
    'listener.name.mutual.ssl.client.auth': 'required',
    'listener.name.loginmutual.ssl.client.auth': 'required',
    'listener.name.brief.connections.max.reauth.ms': String(SESSION_MS),
    ...Object.fromEntries(
      protocols.flatMap(([name, protocol]) =>
        protocol.startsWith('SASL') ? loginSettings(name, issuer) : [],
      ),
    ),
    // With this authorizer, a login succeeds in the test only if its principal is alice. bob may do nothing.
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS;User:alice;User:CN=alice,O=x',
    'offsets.topic.num.partitions': '1',
    'group.initial.rebalance.delay.ms': '0',
  };
}

async function addScramUser({ address }: Broker): Promise<void> {
  for (const mechanism of SCRAM_MECHANISMS) {
    const [salt, iterations] = [randomBytes(16), MIN_ITERATIONS];
    const saltedPassword = saltPassword(mechanism, PASSWORD, salt, iterations);
    const upsertions = [{ name: 'alice', mechanism: mechanism.type, iterations, salt, saltedPassword }];
    const { results } = await withWire(address, (wire) =>
      wire.call(AlterUserScramCredentials, 0, { upsertions }),
    );
    assert.equal(results[0]?.errorCode, 0);
  }
}

async function newTopic({ address }: Broker): Promise<string> {
  const name = `trip-${randomBytes(4).toString('hex')}`;
  const topics = [{ name, numPartitions: 1, replicationFactor: 1 }];
  const reply = await withWire(address, (wire) => wire.call(CreateTopics, 7, { topics, timeoutMs: 20_000 }));
  assert.equal(reply.topics[0]?.errorCode, 0);
  return name;
}

export interface Site {
  readonly issuer: Issuer;
  /** Each listener's address, as `host:port`. */
  readonly addresses: Record<Listener, string>;
  newTopic(): Promise<string>;
  close(): Promise<void>;
}

export async function openSite(kind: 'Kafka' | 'Ottla'): Promise<Site> {
  const issuer = await startIssuer(PASSWORD);
  const names = ['PLAINTEXT', 'CONTROLLER', ...Object.keys(LISTENERS)];
  const ports = await freePorts(names.length);
  const addresses = Object.fromEntries(names.map((name, index) => [name, `${LOOPBACK}:${ports[index]}`]));
  const settings = {
    ...settingsOf(addresses, issuer),
    'controller.quorum.voters': `1@${addresses.CONTROLLER}`,
  };
  const broker = await (kind === 'Kafka'
    ? prepareKafka({ settings, jvmFlags: [...QUICK_JVM_FLAGS, allowedUrls(issuer)] })
    : ottlaFromDist({ settings }));
  // Ottla's launcher has picked a port of its own, but the `listeners` setting overrides it.
  Object.assign(broker.address, { port: ports[0] });
  await addScramUser(await started(broker));
  const close = (): Promise<void> => broker.dispose().finally(() => issuer.close());
  return { issuer, addresses: addresses as Site['addresses'], newTopic: () => newTopic(broker), close };
}
