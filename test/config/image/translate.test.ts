import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { Kafka, logLevel } from 'kafkajs';
import { expect, test } from 'vitest';
import { freePorts } from '../../../compat/harness/broker.ts';
import { throwawayCertificate } from '../../../src/host/throwaway-certificate.ts';
import { ottla } from '../../cli/support.ts';
import { inImage, inShell, layOut } from './container.ts';
import { windowsLacks } from '../../support/platform.ts';

const SASL = { KAFKA_CFG_LISTENERS: 'SASL_PLAINTEXT://:9092' };
const USERS = { KAFKA_CLIENT_USERS: 'ann,bob', KAFKA_CLIENT_PASSWORDS: 'one,two' };
const PLAIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required';

const loginsOf = ({ sasl }) =>
  Object.fromEntries(
    sasl.mechanisms.map(({ name, verifier }) => [name, Object.fromEntries(verifier.passwords)]),
  );

test.each([
  '/mnt/shared/config/server.properties',
  '/bitnami/kafka/config/server.properties',
  '/opt/bitnami/kafka/config/server.properties',
  '/opt/kafka/config/server.properties',
])('a mounted %s is read', (file) => {
  const { config } = inImage({ files: { [file]: 'listeners=PLAINTEXT://:24500' } });
  expect(config.listeners).toMatchObject([{ port: 24500 }]);
});

test("variables outrank a mounted file, except in Bitnami's directory", () => {
  const environment = { KAFKA_CFG_NUM_PARTITIONS: '2' };
  const withFile = (file: string) => inImage({ environment, files: { [file]: 'num.partitions=5' } });
  expect(withFile('/mnt/shared/config/server.properties').config.get('num.partitions')).toBe(2);
  const { config, warnings } = withFile('/bitnami/kafka/config/server.properties');
  expect(config.get('num.partitions')).toBe(5);
  expect(warnings).toContain('KAFKA_CFG_NUM_PARTITIONS');
});

test("the address of an old container in Debezium's file is not used", () => {
  const files = { '/kafka/config/server.properties': 'listeners=PLAINTEXT://172.18.0.9:1\nnum.partitions=4' };
  const { config } = inImage({ files });
  expect([config.listeners[0].port, config.get('num.partitions')]).toEqual([9092, 4]);
});

const DEBEZIUM = {
  NODE_ID: '7',
  NODE_ROLE: 'combined',
  PORT: '9095',
  ADVERTISED_HOST_NAME: 'kafka',
  ADVERTISED_PORT: '19095',
  CREATE_TOPICS: 'users:2:1:compact',
};

test("Debezium's variables count in the image, and not in a shell", () => {
  expect(inImage({ environment: DEBEZIUM }).config).toMatchObject({
    nodeId: 7,
    listeners: [{ port: 9095, advertisedHost: 'kafka', advertisedPort: 19095 }],
    topics: [{ name: 'users', partitions: 2 }],
    warnings: [],
  });
  const bitnami = { KAFKA_CFG_NUM_PARTITIONS: '2' };
  expect(inShell({ ...bitnami, ...DEBEZIUM })).toEqual(inShell(bitnami));
});

test('KAFKA_PORT is the port, unless Kubernetes has set it', () => {
  const portOf = (KAFKA_PORT: string) => inImage({ environment: { KAFKA_PORT } }).config.listeners[0].port;
  expect([portOf('9095'), portOf('tcp://10.0.0.1:9095')]).toEqual([9095, 9092]);
});

test('in the image, a name that clients use too counts by itself, with the escapes of a properties file', () => {
  const { config } = inImage({ environment: { KAFKA_COMPRESSION_TYPE: 'gz\\\n  i\\u0070' } });
  expect(config.get('compression.type')).toBe('gzip');
});

test('commands run in the image, where there is a bash', () => {
  windowsLacks('bash');
  const environment = {
    HOSTNAME_COMMAND: `echo "a b" | cut -d' ' -f2`,
    PORT_COMMAND: 'echo $((9000 + 94))',
    BROKER_ID_COMMAND: 'echo 3',
    RACK_COMMAND: 'exit 1',
    KAFKA_LISTENERS: 'PLAINTEXT://:9092',
    KAFKA_ADVERTISED_LISTENERS: 'PLAINTEXT://_{HOSTNAME_COMMAND}:_{PORT_COMMAND}',
  };
  expect(inImage({ environment }).config).toMatchObject({
    nodeId: 3,
    listeners: [{ advertisedHost: 'b', advertisedPort: 9094 }],
    warnings: [expect.stringMatching(/^RACK_COMMAND failed/)],
  });
});

test('variables without an effect are named, and their values are not', () => {
  const unused = {
    CONFLUENT_METRICS_ENABLE: 'hush',
    HEAP_OPTS: 'hush',
    KAFKA_JMX_PORT: 'hush',
    KAFKA_TLS_TYPE: 'hush',
  };
  const { config } = inImage({
    environment: { ...unused, KAFKA_HOME: '/opt/kafka', KAFKA_SERVICE_HOST: 'x', HOME: '/' },
  });
  expect(config.warnings).toEqual([
    `These variables have no effect in Ottla: ${Object.keys(unused).join(', ')}.`,
  ]);
});

test("Bitnami's advertised port is served on 9092 too, in the image and in a shell", () => {
  const environment = { KAFKA_CFG_ADVERTISED_LISTENERS: 'PLAINTEXT://localhost:29092' };
  const advertised = { advertisedHost: 'localhost', advertisedPort: 29092 };
  for (const { listeners } of [inImage({ environment }).config, inShell(environment)])
    expect(listeners).toMatchObject([
      { port: 29092, ...advertised },
      { port: 9092, ...advertised },
    ]);
  expect(inShell(environment, { port: 1234 }).listeners).toMatchObject([{ port: 1234 }]);
});

test('a secured listener gets no open one beside it', () => {
  const environment = {
    ...USERS,
    KAFKA_CFG_ADVERTISED_LISTENERS: 'PLAINTEXT://localhost:29092',
    KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP: 'PLAINTEXT:SASL_PLAINTEXT',
  };
  expect(inImage({ environment }).config.listeners).toMatchObject([
    { port: 9092, protocol: 'SASL_PLAINTEXT' },
  ]);
});

test("confluent-local's listeners need not be declared", () => {
  const environment = {
    KAFKA_ADVERTISED_LISTENERS: 'PLAINTEXT://kafka:29092,PLAINTEXT_HOST://localhost:19092',
  };
  expect(inImage({ environment }).config.listeners).toMatchObject([
    { name: 'PLAINTEXT_HOST', port: 9092, advertisedPort: 19092 },
    { name: 'PLAINTEXT', port: 29092 },
  ]);
});

test.each([
  ['0100007F', 'localhost'],
  ['010011AC', '127.0.0.1'],
])('with the gateway %s, a client on 127.0.0.1 is sent to %s', async (gateway, host) => {
  const { environment: env } = layOut({
    files: { '/proc/net/route': `Iface\tDestination\neth0\t00000000\t${gateway}\t0003\n` },
  });
  const { address } = JSON.parse(await ottla(['--memory', '--port', '0'], { env }).line('is ready'));
  const admin = new Kafka({ brokers: [address], logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  expect((await admin.describeCluster()).brokers).toMatchObject([{ host }]);
  await admin.disconnect();
});

test("Bitnami's users log in by PLAIN and SCRAM, also outside the image", async () => {
  const [port] = await freePorts(1);
  const run = ottla(['--memory'], { env: { ...USERS, KAFKA_CFG_LISTENERS: `SASL_PLAINTEXT://:${port}` } });
  await run.line('is ready');
  const logIn = async (mechanism, password) => {
    const sasl = { mechanism, username: 'bob', password };
    const admin = new Kafka({
      brokers: [`127.0.0.1:${port}`],
      sasl,
      retry: { retries: 0 },
      logLevel: logLevel.NOTHING,
    }).admin();
    await admin.connect().finally(() => admin.disconnect());
  };
  for (const mechanism of ['plain', 'scram-sha-256', 'scram-sha-512']) await logIn(mechanism, 'two');
  await expect(logIn('plain', 'one')).rejects.toThrow(/authentication failed/i);
});

test('secrets come from the files that *_FILE variables name', () => {
  const { config } = inImage({
    environment: {
      ...SASL,
      KAFKA_CLIENT_USERS: 'ann; bob',
      KAFKA_CLIENT_PASSWORDS_FILE: '{root}/passwords',
      KAFKA_CFG_SASL_ENABLED_MECHANISMS_FILE: '{root}/mechanisms',
    },
    files: { '/passwords': '\ufeffone,two\r\n', '/mechanisms': 'PLAIN\n' },
  });
  expect(loginsOf(config.listeners[0])).toEqual({ PLAIN: { ann: 'one', bob: 'two' } });
  expect(config.warnings).toEqual([]);
});

test('the inter-broker user gets in only on its own listener', () => {
  const { listeners } = inShell({
    ...USERS,
    KAFKA_CFG_LISTENERS: 'CLIENT://:9092,INTERNAL://:9093',
    KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP: 'CLIENT:SASL_PLAINTEXT,INTERNAL:SASL_PLAINTEXT',
    KAFKA_INTER_BROKER_USER: 'peer',
    KAFKA_INTER_BROKER_PASSWORD: 'three',
  });
  expect(listeners.map((each) => loginsOf(each).PLAIN.peer)).toEqual([undefined, 'three']);
});

test("a broker logs in to Kafka's controllers as Bitnami's controller user", () => {
  const { quorum } = inShell({
    KAFKA_CFG_PROCESS_ROLES: 'broker',
    KAFKA_CFG_CONTROLLER_QUORUM_VOTERS: '1@localhost:9093',
    KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP: 'CONTROLLER:SASL_PLAINTEXT',
    KAFKA_CFG_SASL_MECHANISM_CONTROLLER_PROTOCOL: 'PLAIN',
    KAFKA_CONTROLLER_PASSWORD: 'a"b',
  });
  expect(Object.fromEntries(quorum.toControllers.jaasOptions)).toEqual({
    username: 'controller_user',
    password: 'a"b',
  });
});

test.each([
  [{}, "does not have Bitnami's default password"],
  [{ ...USERS, KAFKA_CLIENT_PASSWORDS: 'one' }, 'give each user one password'],
  [
    { KAFKA_CLIENT_PASSWORDS_FILE: 'hush' },
    /^KAFKA_CLIENT_PASSWORDS_FILE names a file that cannot be read \(ENOENT\)/,
  ],
])('a SASL listener with %j is refused', (more, message) => {
  expect(() => inShell({ ...SASL, ...more })).toThrow(message);
});

test('users without a SASL listener get a warning', () => {
  expect(inShell(USERS).warnings).toEqual([expect.stringContaining('no listener asks for a login')]);
});

test("a mounted kafka_jaas.conf is read, and one that Bitnami's image would generate may be absent", () => {
  const environment = {
    ...SASL,
    KAFKA_OPTS: '-Djava.security.auth.login.config=/opt/bitnami/kafka/config/kafka_jaas.conf',
  };
  const files = { '/bitnami/kafka/config/kafka_jaas.conf': `KafkaServer { ${PLAIN} user_cy="three"; };` };
  expect(loginsOf(inImage({ environment, files }).config.listeners[0]).PLAIN).toEqual({ cy: 'three' });
  expect(loginsOf(inImage({ environment: { ...environment, ...USERS } }).config.listeners[0]).PLAIN.bob).toBe(
    'two',
  );
});

test('kafka-storage format gives the cluster id, and users for their own mechanism', () => {
  const args = [
    '-t',
    'abc',
    '-c',
    'x',
    '--ignore-formatted',
    '--add-scram',
    'SCRAM-SHA-512=[name=cy,password="three"]',
    '',
  ];
  const { config } = inImage({
    environment: {
      KAFKA_LISTENERS: 'SASL_PLAINTEXT://:9092',
      KAFKA_SASL_ENABLED_MECHANISMS: 'SCRAM-SHA-256,SCRAM-SHA-512',
    },
    files: { [`/dev/shm/ottla-format-${hostname()}`]: args.join('\0') },
  });
  expect(config.clusterId).toBe('abc');
  expect(loginsOf(config.listeners[0])).toEqual({ 'SCRAM-SHA-256': {}, 'SCRAM-SHA-512': { cy: 'three' } });
});

test("Bitnami's PEM files are used, and client certificates are required unless a variable says otherwise", () => {
  const { key, chain, ca } = throwawayCertificate(['localhost']);
  const files = {
    '/opt/bitnami/kafka/config/certs/kafka.keystore.key': key,
    '/opt/bitnami/kafka/config/certs/kafka.keystore.pem': chain.join(''),
    '/opt/bitnami/kafka/config/certs/kafka.truststore.pem': ca,
  };
  const clientAuth = (more) =>
    inImage({ files, environment: { KAFKA_CFG_LISTENERS: 'SSL://:9092', KAFKA_TLS_TYPE: 'PEM', ...more } })
      .config.listeners[0].tls.clientAuth;
  expect(clientAuth({})).toBe('required');
  expect(clientAuth({ KAFKA_TLS_CLIENT_AUTH: 'none' })).toBe('none');
  expect(clientAuth({ KAFKA_TLS_CLIENT_AUTH: 'none', KAFKA_TLS_SSL_CLIENT_AUTH: 'requested' })).toBe(
    'requested',
  );
});

test("Bitnami's JKS stores open with KAFKA_CERTIFICATE_PASSWORD", () => {
  const fixture = (name: string) => readFileSync(new URL(`../../fixtures/tls/${name}`, import.meta.url));
  const files = {
    '/bitnami/kafka/config/certs/kafka.keystore.jks': fixture('broker.jks'),
    '/bitnami/kafka/config/certs/kafka.truststore.jks': fixture('trust.jks'),
  };
  const withPassword = (KAFKA_CERTIFICATE_PASSWORD: string) =>
    inImage({
      files,
      environment: {
        KAFKA_CFG_LISTENERS: 'SSL://:9092',
        KAFKA_CFG_SSL_KEY_PASSWORD: 'hunter2-key',
        KAFKA_CERTIFICATE_PASSWORD,
      },
    });
  expect(withPassword('hunter2').config.listeners[0].tls.clientAuth).toBe('required');
  expect(() => withPassword('wrong')).toThrow('KAFKA_CERTIFICATE_PASSWORD');
});
