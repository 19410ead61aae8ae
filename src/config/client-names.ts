/** The broker settings whose names clients use too: those of Kafka's Java clients and of librdkafka. */

const SHARED_NAMES: readonly string[] = [
  // Apps name the cluster that they use by these two.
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

const SHARED_FAMILY =
  /^(compression|config\.providers|confluent|metrics|sasl|socket\.connection\.setup|ssl)(\.|$)/;

/** Within those families, these say whom a broker lets in. Passing one over could leave the broker open. */
const BROKERS_OWN =
  /^(ssl\.(allow|client\.auth|principal)|sasl\.(enabled|kerberos\.principal|mechanism|server|oauthbearer\.(allow|clock|expected|jwks|jwt\.validator)))(\.|$)/;

export function isClientSettingToo(name: string): boolean {
  return SHARED_NAMES.includes(name) || (SHARED_FAMILY.test(name) && !BROKERS_OWN.test(name));
}
