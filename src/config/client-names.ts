/** Recognizes the broker settings that have the same name as a setting of Kafka's Java clients or of librdkafka. */

const SHARED_NAMES: readonly string[] = [
  // Applications use these two to name the cluster that they connect to.
  'cluster.id',
  'zookeeper.connect',
  'auto.include.jmx.reporter',
  'connections.max.idle.ms',
  'fetch.max.bytes',
  'message.max.bytes',
  'metric.reporters',
  'request.timeout.ms',
  'security.providers',
  'socket.receive.buffer.bytes',
  'socket.send.buffer.bytes',
  'transaction.two.phase.commit.enable',
];

const SHARED_PREFIX =
  /^(compression|config\.providers|confluent|metrics|sasl|socket\.connection\.setup|ssl)(\.|$)/;

/**
 * Matches the settings that match `SHARED_PREFIX` but that only brokers use. They control who may connect, so ignoring
 * one could leave the broker open.
 */
const BROKER_ONLY =
  /^(ssl\.(allow|client\.auth|principal)|sasl\.(enabled|kerberos\.principal|mechanism|server|oauthbearer\.(allow|clock|expected|jwks|jwt\.validator)))(\.|$)/;

export function isClientSettingToo(name: string): boolean {
  return SHARED_NAMES.includes(name) || (SHARED_PREFIX.test(name) && !BROKER_ONLY.test(name));
}
