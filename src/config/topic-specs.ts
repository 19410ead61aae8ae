import { isInternalTopic, METADATA_TOPIC, topicNameProblem } from '../protocol/topic-name.ts';
import type { BrokerConfig, TopicSpec } from './broker-config.ts';
import { type Environment, readVariable } from './environment.ts';
import { topicConfigProblem } from './topic-config.ts';
import { badSetting, escapeControls, quote } from './wording.ts';

/** KAFKA_CREATE_TOPICS, of wurstmeister's image. The count of replicas is checked, and then capped by the one node. */
function environmentTopics(environment: Environment): TopicSpec[] {
  const separator = environment.KAFKA_CREATE_TOPICS_SEPARATOR || ',';
  // That image's manual asks for line breaks in the shell's spelling, $'\n', so they always separate.
  const lines = (readVariable(environment, 'KAFKA_CREATE_TOPICS') ?? '').split('\n');
  const entries = lines.flatMap((line) => line.split(separator)).map((entry) => entry.trim());
  return entries.filter(Boolean).map((entry) => {
    const [, name, partitions, policy] = /^([^:]*)(?::(\d*)(?::\d*(?::([^:]*))?)?)?$/.exec(entry) ?? [];
    if (name === undefined) {
      throw badSetting(
        `KAFKA_CREATE_TOPICS holds ${quote(entry)}; write name:partitions:replicas[:policy], as in orders:3:1.`,
      );
    }
    const config: Record<string, string> = policy ? { 'cleanup.policy': policy } : {};
    return { name, partitions: partitions ? Number(partitions) : undefined, config };
  });
}

/** Of a name that comes twice, the last mention counts, and the given topics come after the environment's. */
export function mergeTopics(environment: Environment, given: readonly TopicSpec[]): TopicSpec[] {
  return [
    ...new Map([...environmentTopics(environment), ...given].map((topic) => [topic.name, topic])).values(),
  ];
}

/** As in Kafka. So no new topic has more. */
export const MAX_PARTITIONS_PER_REQUEST = 10_000;

export function checkTopic(broker: BrokerConfig, { name, partitions, config }: TopicSpec): void {
  const nameProblem = topicNameProblem(name);
  if (nameProblem !== undefined) throw badSetting(escapeControls(nameProblem));
  if (isInternalTopic(name) || name === METADATA_TOPIC) {
    throw badSetting(`The broker makes ${name} itself; leave it out of the topics to create.`);
  }
  if (
    partitions !== undefined &&
    !(Number.isInteger(partitions) && partitions >= 1 && partitions <= MAX_PARTITIONS_PER_REQUEST)
  ) {
    throw badSetting(
      `Topic ${name} cannot have ${partitions} partitions; use a whole number from 1 to ${MAX_PARTITIONS_PER_REQUEST}.`,
    );
  }
  const configProblem = topicConfigProblem(broker, new Map(Object.entries(config)));
  if (configProblem !== undefined) throw badSetting(`Topic ${name}: ${configProblem}`);
}
