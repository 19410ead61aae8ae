/** The kinds of resource that have settings, and what each accepts. */
import type { BrokerConfig } from '../config/broker-config.ts';
import { brokerDefinition } from '../config/broker-settings.ts';
import { validateClientMetrics } from '../config/client-metrics.ts';
import { type Definition, lookUp } from '../config/definition.ts';
import { dynamicSettingProblem, MIN_ISR } from '../config/dynamic-settings.ts';
import { groupConfigProblem } from '../config/group-config.ts';
import { reconfigurationProblem } from '../config/reconfiguration.ts';
import { TOPIC_SETTINGS } from '../config/tables/topic.ts';
import { validateTopicConfig } from '../config/topic-config.ts';
import { type MetadataImage, ResourceType } from '../metadata/image.ts';
import { checkResourceName } from '../metadata/resources.ts';
import { KafkaError } from '../protocol/errors.ts';
import { topicNameProblem } from '../protocol/topic-name.ts';

/** A broker takes names that it does not know, so its table is no bound. Kafka has about 400. */
const MAX_BROKER_SETTINGS = 1000;

type Texts = ReadonlyMap<string, string>;

export interface ConfigRules {
  readonly config: BrokerConfig;
  readonly nodeId: number;
  /** A controller of several brokers takes the settings of each. A broker takes only its own. */
  readonly servesAll?: boolean;
}

export interface ConfigResource {
  /** As the metadata spells it. */
  readonly name: string;
  /** For appending and subtracting, which Kafka allows only for topics and brokers. */
  readonly definitionOf?: (name: string) => Definition | undefined;
  /** Checks the settings that it would have, of which `changes` are new. Null stands for a removal. Throws KafkaError. */
  readonly check: (settings: Texts, changes: ReadonlyMap<string, string | null>) => void;
}

function topicResource(image: MetadataImage, name: string, config: BrokerConfig): ConfigResource {
  return {
    name,
    definitionOf: (key) => lookUp<Definition>(TOPIC_SETTINGS, key),
    check(settings, changes) {
      const problem = topicNameProblem(name);
      if (problem) throw new KafkaError('INVALID_TOPIC_EXCEPTION', problem);
      // An older Kafka may have stored what is no longer legal, and that must not stand in the way of other changes.
      const isLag = (key: string): boolean => key.endsWith('.compaction.lag.ms');
      validateTopicConfig(config, new Map([...settings].filter(([key]) => changes.has(key) || isLag(key))));
      if (!image.topic(name))
        throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', `The topic '${name}' does not exist.`);
    },
  };
}

/** Kafka 4 keeps `min.insync.replicas` as a default of the cluster, and of no single broker. */
function checkMinIsr(isCluster: boolean, value: string | null | undefined): void {
  if (value === undefined || isCluster === (value !== null)) return;
  const detail = isCluster
    ? `The cluster's ${MIN_ISR} cannot be removed; give it a value.`
    : `${MIN_ISR} cannot be set for one broker; set it for the cluster or for a topic.`;
  throw new KafkaError('INVALID_CONFIG', detail);
}

/** The empty name stands for the defaults of all brokers. */
function brokerResource(image: MetadataImage, name: string, { config, nodeId }: ConfigRules): ConfigResource {
  const isCluster = name === '';
  return {
    name: isCluster ? name : String(nodeId),
    definitionOf: brokerDefinition,
    check(settings, changes) {
      if (settings.size > MAX_BROKER_SETTINGS) {
        const detail = `A broker keeps at most ${MAX_BROKER_SETTINGS} settings; delete some.`;
        throw new KafkaError('POLICY_VIOLATION', detail);
      }
      let problem;
      for (const [key, text] of changes) if (text !== null) problem ??= dynamicSettingProblem(key, text);
      const stored = image.brokerSettings(nodeId);
      const wanted = isCluster ? { ...stored, cluster: settings } : { ...stored, own: settings };
      problem ??= reconfigurationProblem(config.under(stored), config.under(wanted));
      if (problem !== undefined) throw new KafkaError('INVALID_REQUEST', problem);
      checkMinIsr(isCluster, changes.get(MIN_ISR));
    },
  };
}

/** Throws KafkaError for a type or a name that no such resource has. */
export function configResource(
  image: MetadataImage,
  type: number,
  name: string,
  rules: ConfigRules,
): ConfigResource {
  const isOfOther = rules.servesAll && type === ResourceType.BROKER && image.brokers.has(Number(name));
  const nodeId = isOfOther ? Number(name) : rules.nodeId;
  if (type !== ResourceType.BROKER || name !== '') checkResourceName(type, name, nodeId);
  switch (type) {
    case ResourceType.TOPIC:
      return topicResource(image, name, rules.config);
    case ResourceType.BROKER:
      return brokerResource(image, name, { config: rules.config, nodeId });
    case ResourceType.GROUP:
      return {
        name,
        check(settings) {
          const problem = groupConfigProblem(rules.config, settings);
          if (problem !== undefined) throw new KafkaError('INVALID_CONFIG', problem);
        },
      };
    case ResourceType.CLIENT_METRICS:
      return {
        name,

        check: validateClientMetrics,
      };
    default:
      throw new KafkaError(
        'INVALID_REQUEST',
        `This request cannot alter a resource of type ${type}; name a topic, a broker or a group.`,
      );
  }
}
