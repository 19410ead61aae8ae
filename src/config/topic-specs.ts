/** Collects and validates the topics that the broker creates at start-up. */
import { isInternalTopic, METADATA_TOPIC, topicNameProblem } from '../protocol/topic-name.ts';
import type { BrokerConfig, TopicSpec } from './broker-config.ts';
import { type Environment, readVariable } from './environment.ts';
import { topicConfigProblem } from './topic-config.ts';
import { badSetting } from './errors.ts';
import { escapeControls, quote } from '../host/wording.ts';

/**
 * Parses `name:partitions:replicas[:policy]`. The wurstmeister/kafka image pastes these fields into a kafka-topics
 * command, so people add further topic settings by writing `--config` flags after them.
 */
function parseTopicEntry(entry: string): TopicSpec {
  const [fields = '', ...flags] = entry
    .replace(/["']/g, '')
    .split(/\s(?=--)/)
    .map((part) => part.trim());
  const [, name, partitions, replicas, policy] =
    /^([^:]*)(?::(\d*)(?::(\d*)(?::([^:]*))?)?)?$/.exec(fields) ?? [];
  const refusal = (): Error =>
    badSetting(
      `KAFKA_CREATE_TOPICS holds ${quote(entry)}; write name:partitions:replicas[:policy] and any --config=key=value after it, as in orders:3:1.`,
    );
  if (name === undefined) throw refusal();
  const config = new Map(policy ? [['cleanup.policy', policy]] : []);
  for (const flag of flags.filter((each) => each !== '--if-not-exists')) {
    const [, key, value = ''] = /^--config(?:=|\s+)([^=\s]+)=(\S*)$/.exec(flag) ?? [];
    if (key === undefined) throw refusal();
    config.set(key, value);
  }
  return {
    name,
    partitions: partitions ? Number(partitions) : undefined,
    maxReplicas: Number(replicas) || undefined,
    config: Object.fromEntries(config),
  };
}

/**
 * Parses KAFKA_CREATE_TOPICS, a variable of the wurstmeister/kafka Docker image. The replication factor is capped at
 * the broker count.
 */
function environmentTopics(environment: Environment): TopicSpec[] {
  const separator = environment.KAFKA_CREATE_TOPICS_SEPARATOR || ',';
  // The manual of the wurstmeister/kafka image sets the separator to $'\n', which is shell syntax for a line break. So
  // a line break always separates topics, whatever the separator is.
  const lines = (readVariable(environment, 'KAFKA_CREATE_TOPICS') ?? '').replace(/\\\s+/g, ' ').split('\n');
  const entries = lines.flatMap((line) => line.split(separator)).map((entry) => entry.trim());
  return entries.filter(Boolean).map(parseTopicEntry);
}

/**
 * Merges the topics of KAFKA_CREATE_TOPICS with the given ones, which come after them. For a repeated name, the last
 * wins.
 */
export function mergeTopics(environment: Environment, given: readonly TopicSpec[]): TopicSpec[] {
  return [
    ...new Map([...environmentTopics(environment), ...given].map((topic) => [topic.name, topic])).values(),
  ];
}

/** Kafka's limit on the partitions that one CreateTopics request may create, and so also on those of one new topic. */
export const MAX_PARTITIONS_PER_REQUEST = 10_000;

const DEFAULT_MAX_REPLICAS = 3;
/** The replication factor is an int16 on the wire. */
const MAX_REPLICATION_FACTOR = 32_767;

export function resolveReplicationFactor(
  { replicas, maxReplicas = DEFAULT_MAX_REPLICAS }: TopicSpec,
  brokerCount: number,
): number {
  return replicas ?? Math.min(brokerCount, maxReplicas);
}

/**
 * Checks a replication factor. If the broker joins Kafka's controllers, the number of brokers is not known here, so the
 * controllers compare the factor with it.
 */
function checkReplicas({ form, brokerCount }: BrokerConfig, name: string, replicas: number): void {
  const problem = `Topic ${name} cannot have ${replicas} replicas`;
  if (!Number.isInteger(replicas) || replicas < 1 || replicas > MAX_REPLICATION_FACTOR)
    throw badSetting(`${problem}; use a whole number from 1 to the number of brokers.`);
  if (form === 'quorum' || replicas <= brokerCount) return;
  throw badSetting(
    form === 'lone'
      ? `${problem} on one broker; leave replicas out, or run a cluster with startCluster() or --brokers.`
      : `${problem} in a cluster of ${brokerCount}; ask for fewer, or run more brokers.`,
  );
}

export function checkTopic(broker: BrokerConfig, { name, partitions, replicas, config }: TopicSpec): void {
  const nameProblem = topicNameProblem(name);
  if (nameProblem !== undefined) throw badSetting(escapeControls(nameProblem));
  if (isInternalTopic(name) || name === METADATA_TOPIC) {
    throw badSetting(`The broker creates ${name} itself; leave it out of the topics to create.`);
  }
  if (
    partitions !== undefined &&
    !(Number.isInteger(partitions) && partitions >= 1 && partitions <= MAX_PARTITIONS_PER_REQUEST)
  ) {
    throw badSetting(
      `Topic ${name} cannot have ${partitions} partitions; use a whole number from 1 to ${MAX_PARTITIONS_PER_REQUEST}.`,
    );
  }
  if (replicas !== undefined) checkReplicas(broker, name, replicas);
  const configProblem = topicConfigProblem(broker, new Map(Object.entries(config)));
  if (configProblem !== undefined) throw badSetting(`Topic ${name}: ${configProblem}`);
}
