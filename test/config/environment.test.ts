import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { refusalOf } from './refusal.ts';

const resolve = (environment: Record<string, string>) => resolveConfig({ environment });
const onlyIgnoredSettings = [expect.stringMatching(/^These settings have no effect/)];

test("the environment of Apache's image works", () => {
  const config = resolve({
    KAFKA_NODE_ID: '1',
    KAFKA_PROCESS_ROLES: 'broker,controller',
    KAFKA_LISTENERS: 'CONTROLLER://:29093,PLAINTEXT://:19092,PLAINTEXT_HOST://:9092',
    KAFKA_ADVERTISED_LISTENERS: 'PLAINTEXT_HOST://localhost:9092,PLAINTEXT://broker:19092',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT',
    KAFKA_CONTROLLER_LISTENER_NAMES: 'CONTROLLER',
    KAFKA_CONTROLLER_QUORUM_VOTERS: '1@broker:29093',
    KAFKA_INTER_BROKER_LISTENER_NAME: 'PLAINTEXT',
    KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: '1',
    KAFKA_NUM_IO_THREADS: '4',
    KAFKA_NUM_PARTITIONS: '3',
    CLUSTER_ID: 'q1Sh-9_ISia_zwGINzRvyQ',
  });
  expect(config).toMatchObject({
    nodeId: 1,
    clusterId: 'q1Sh-9_ISia_zwGINzRvyQ',
    listeners: [
      { name: 'PLAINTEXT_HOST', host: 'localhost', port: 9092, advertisedHost: 'localhost' },
      { name: 'PLAINTEXT', host: 'localhost', port: 19092, advertisedHost: 'broker' },
    ],
    warnings: onlyIgnoredSettings,
  });
  expect(config.get('num.partitions')).toBe(3);
});

test("the environment of Confluent's images works", () => {
  const config = resolve({
    KAFKA_BROKER_ID: '0',
    KAFKA_ZOOKEEPER_CONNECT: 'zookeeper:2181',
    KAFKA_ADVERTISED_LISTENERS: 'PLAINTEXT://broker:29092, PLAINTEXT_HOST://localhost:9092',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT',
    KAFKA_METRIC_REPORTERS: 'io.confluent.metrics.reporter.ConfluentMetricsReporter',
    KAFKA_CONFLUENT_LICENSE_TOPIC_REPLICATION_FACTOR: '1',
    KAFKA_JMX_PORT: '9101',
    KAFKA_JMX_HOSTNAME: 'localhost',
    KAFKA_LOG4J_LOGGERS: 'kafka.controller=INFO',
  });
  expect(config).toMatchObject({
    nodeId: 0,
    listeners: [{ port: 9092 }, { port: 29092 }],
    warnings: onlyIgnoredSettings,
  });
});

test("the environment of Bitnami's image works", () => {
  const config = resolve({
    ALLOW_PLAINTEXT_LISTENER: 'yes',
    KAFKA_ENABLE_KRAFT: 'yes',
    KAFKA_BROKER_ID: '1',
    KAFKA_CFG_NODE_ID: '0',
    KAFKA_CFG_PROCESS_ROLES: 'controller,broker',
    KAFKA_CFG_LISTENERS: 'PLAINTEXT://:9092,CONTROLLER://:9093,EXTERNAL://0.0.0.0:9094',
    KAFKA_CFG_ADVERTISED_LISTENERS: 'PLAINTEXT://kafka:9092,EXTERNAL://127.0.0.1:9094',
    KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP: 'CONTROLLER:PLAINTEXT,EXTERNAL:PLAINTEXT,PLAINTEXT:PLAINTEXT',
    KAFKA_CFG_AUTO_CREATE_TOPICS_ENABLE: '"false"',
    KAFKA_KRAFT_CLUSTER_ID: 'abcdefghijklmnopqrstuv',
  });
  expect(config).toMatchObject({
    nodeId: 0,
    clusterId: 'abcdefghijklmnopqrstuv',
    listeners: [{ name: 'EXTERNAL', host: '0.0.0.0' }, { name: 'PLAINTEXT' }],
    warnings: [],
  });
  expect(config.get('auto.create.topics.enable')).toBe(false);
});

test("the environment of wurstmeister's image works", () => {
  const config = resolve({
    KAFKA_BROKER_ID: '-1',
    KAFKA_ADVERTISED_HOST_NAME: '192.0.2.1',
    KAFKA_ADVERTISED_PORT: '9094',
    KAFKA_CREATE_TOPICS: 'orders:3:3, users:1:1:compact,',
  });
  expect(config).toMatchObject({
    nodeId: undefined,
    listeners: [{ port: 9092, advertisedHost: '192.0.2.1', advertisedPort: 9094 }],
    topics: [
      { name: 'orders', partitions: 3, config: {} },
      { name: 'users', partitions: 1, config: { 'cleanup.policy': 'compact' } },
    ],
  });
});

test.each([
  [';', 'a:1:1:compact,delete;b:2:1'],
  ["$'\\n'", 'a:1:1:compact,delete\r\nb:2:1\n'],
])('%s can separate the topics to create', (separator, topics) => {
  expect(
    resolve({ KAFKA_CREATE_TOPICS_SEPARATOR: separator, KAFKA_CREATE_TOPICS: topics }).topics,
  ).toMatchObject([
    { name: 'a', config: { 'cleanup.policy': 'compact,delete' } },
    { name: 'b', partitions: 2 },
  ]);
});

test("a command's place is taken by the listener's own address, with a warning", () => {
  const config = resolve({
    HOSTNAME_COMMAND: 'echo from-a-shell',
    KAFKA_LISTENERS: 'PLAINTEXT://:9094',
    KAFKA_ADVERTISED_LISTENERS: 'PLAINTEXT://_{HOSTNAME_COMMAND}:_{PORT_COMMAND}',
  });
  expect(config.listeners).toMatchObject([
    { port: 9094, advertisedHost: undefined, advertisedPort: undefined },
  ]);
  expect(config.warnings).toEqual([expect.stringMatching(/^KAFKA_ADVERTISED_LISTENERS .* never runs/)]);
  expect(resolve({ HOSTNAME_COMMAND: 'echo from-a-shell' }).warnings).toEqual([
    expect.stringContaining('never runs HOSTNAME_COMMAND'),
  ]);
});

test('blank variables, and those of apps, scripts and Kubernetes, change nothing', () => {
  const config = resolve({
    KAFKA_BROKERS: 'kafka:9092',
    KAFKA_BROKER: 'kafka:9092',
    KAFKA_BROKER_URL: 'kafka:9092',
    KAFKA_BOOTSTRAP_SERVERS: 'kafka:9092',
    KAFKA_CLIENT_ID: 'app',
    KAFKA_GROUP_ID: 'app',
    KAFKA_SASL_MECHANISM: 'plain',
    KAFKA_PORT: 'tcp://192.0.2.1:9092',
    KAFKA_SERVICE_HOST: '192.0.2.1',
    KAFKA_OPTS: '-Dx=y',
    KAFKA_HEAP_OPTS: '-Xmx1G',
    KAFKA_HOME: '/opt/kafka',
    KAFKA_NUM_PARTITIONS: '',
    KAFKA_AUTHORIZER_CLASS_NAME: ' ',
    CLUSTER_ID: '',
  });
  expect(config).toEqual(resolve({}));
});

test('one, two and three underscores stand for a dot, an underscore and a dash', () => {
  const { warnings } = resolve({ KAFKA_LISTENER_NAME_MY__HOST_SCRAM___SHA___256_SASL_JAAS_CONFIG: 'x' });
  expect(warnings).toEqual([expect.stringContaining('listener.name.my_host.scram-sha-256.sasl.jaas.config')]);
});

test('a mistyped variable is named', () => {
  expect(resolve({ KAFKA_NUM_PARTITION: '3' }).warnings).toEqual([
    expect.stringContaining('did you mean KAFKA_NUM_PARTITIONS?'),
  ]);
});

test.each([
  ['KAFKA_NUM_PARTITIONS', 'three'],
  ['KAFKA_CFG_LISTENERS', 'localhost:9092'],
  ['KAFKA_ADVERTISED_PORT', 'x'],
  ['KAFKA_CREATE_TOPICS', 'orders:three:1'],
  ['CLUSTER_ID', 'two\nlines'],
])('a bad %s is refused under that name', (variable, value) => {
  expect(refusalOf({ environment: { [variable]: value } })).toMatch(new RegExp(`^${variable} `));
});

const APP_VARIABLES = {
  KAFKA_COMPRESSION_TYPE: 'snappy',
  KAFKA_COMPRESSION_GZIP_LEVEL: '9',
  KAFKA_MESSAGE_MAX_BYTES: '1000',
  KAFKA_FETCH_MAX_BYTES: '2000',
  KAFKA_CONNECTIONS_MAX_IDLE_MS: '5',
  KAFKA_REQUEST_TIMEOUT_MS: '1000',
  KAFKA_CLUSTER_ID: 'lkc-1',
  KAFKA_ZOOKEEPER_CONNECT: 'zookeeper:2181',
  KAFKA_SSL_TRUSTSTORE_LOCATION: '/app/trust.jks',
  KAFKA_SASL_JAAS_CONFIG: 'M required;',
};
const settingsIn = (config) =>
  ['compression.type', 'message.max.bytes', 'connections.max.idle.ms'].map((name) => config.get(name));

test.each([
  {},
  { KAFKA_COMPRESSION_TYPE: 'none' },
  { KAFKA_PORT: '9092', KAFKA_LISTENERS: '', CLUSTER_ID: 'x' },
])("names that clients use too are the app's, also beside %j", (more) => {
  const config = resolve({ ...APP_VARIABLES, ...more });
  expect(settingsIn(config)).toEqual(settingsIn(resolve({})));
  expect(config.warnings).toEqual([]);
});

test.each([
  { KAFKA_NODE_ID: '1' },
  { KAFKA_CREATE_TOPICS: 'a' },
  { KAFKA_SSL_CLIENT_AUTH: 'required' },
  { KAFKA_SASL_ENABLED_MECHANISMS: 'PLAIN' },
  { KAFKA_CFG_COMPRESSION_TYPE: 'snappy' },
])('they count beside %j, which only a broker has', (more) => {
  expect(settingsIn(resolve({ ...APP_VARIABLES, ...more }))).toEqual(['snappy', 1000, 5]);
});

test("an app's key store does not replace the throwaway certificate", () => {
  const environment = { KAFKA_SSL_KEYSTORE_LOCATION: '/app/client.p12' };
  expect(resolveConfig({ environment, tls: true }).listeners).toMatchObject([{ protocol: 'SSL' }]);
});

test.each([
  `\\\n  user_ann="one" \\\r\n  user_bob="t\\\\o";`,
  `\\ user_ann="one" \\ user_bob="t\\\\\\\\o";`,
  `user_ann=\\"one\\" \\ \n user_bob=\\"t\\\\\\\\o\\";`,
  `\n user_ann="one"\n user_bob="t\\\\o";\n`,
])('a JAAS variable may go on as %j', (options) => {
  const { listeners } = resolve({
    KAFKA_LISTENERS: 'SASL_PLAINTEXT://:9092, \\ PLAINTEXT://:9093',
    KAFKA_SASL_ENABLED_MECHANISMS: 'PLAIN',
    KAFKA_LISTENER_NAME_SASL_PLAINTEXT_PLAIN_SASL_JAAS_CONFIG: `org.apache.kafka.common.security.plain.PlainLoginModule required ${options}`,
  });
  expect(Object.fromEntries(listeners[0].sasl.mechanisms[0].verifier.passwords)).toEqual({
    ann: 'one',
    bob: 't\\o',
  });
});

test('outside the image, a backslash in another value stays', () => {
  expect(resolve({ KAFKA_BROKER_RACK: 'C:\\temp\\new' }).get('broker.rack')).toBe('C:\\temp\\new');
});

test.each([
  'clicks:1:1:delete --config=retention.ms=45000',
  'clicks:1:1:delete  --config retention.ms=45000 --if-not-exists',
  "clicks:1:1 --config 'cleanup.policy=delete' \\\n  --config=retention.ms=45000",
])('a topic to create takes settings, as in %j', (KAFKA_CREATE_TOPICS) => {
  expect(resolve({ KAFKA_CREATE_TOPICS }).topics).toMatchObject([
    { name: 'clicks', partitions: 1, config: { 'cleanup.policy': 'delete', 'retention.ms': '45000' } },
  ]);
});

test.each(['', ' ', '""'])('%j turns the check of host names off', (blank) => {
  const { quorum } = resolve({
    KAFKA_PROCESS_ROLES: 'broker',
    KAFKA_CONTROLLER_QUORUM_VOTERS: '1@localhost:9093',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'CONTROLLER:SSL',
    KAFKA_SSL_ENDPOINT_IDENTIFICATION_ALGORITHM: blank,
  });
  expect(quorum.toControllers.settings.get('ssl.endpoint.identification.algorithm')).toMatchObject({
    text: '',
  });
});

test('the authorizer of compose files from before Kafka 2.4 turns ACLs on', () => {
  expect(
    resolve({ KAFKA_AUTHORIZER_CLASS_NAME: 'kafka.security.auth.SimpleAclAuthorizer' }).authorizer,
  ).toBeDefined();
});
