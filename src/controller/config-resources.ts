/**
 * The types of config resource (topic, broker, group and client metrics), and how the configs of each type
 * are validated.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import { brokerDefinition } from '../config/broker-settings.ts';
import { validateClientMetrics } from '../config/client-metrics.ts';
import { type Definition, lookUp } from '../config/definition.ts';
import { clusterDefaultProblem, dynamicSettingProblem, MIN_ISR } from '../config/dynamic-settings.ts';
import { groupConfigProblem } from '../config/group-config.ts';
import { reconfigurationProblem } from '../config/reconfiguration.ts';
import { TOPIC_SETTINGS } from '../config/tables/topic.ts';
import { validateTopicConfig } from '../config/topic-config.ts';
import { type MetadataImage, ResourceType } from '../metadata/image.ts';
import { checkResourceName } from '../metadata/resources.ts';
import { KafkaError } from '../protocol/errors.ts';
import { topicNameProblem } from '../protocol/topic-name.ts';

/**
 * The most dynamic configs that one broker may have. A broker accepts unknown config names, so nothing else
 * limits their number. Kafka has about 400 broker configs.
 */
const MAX_BROKER_SETTINGS = 1000;

type ConfigValues = ReadonlyMap<string, string>;

export interface ConfigValidationContext {
  readonly config: BrokerConfig;
  readonly nodeId: number;
  /**
   * True for the controller of a local cluster, which accepts configs for every registered broker. Otherwise
   * only the configs of `nodeId` are accepted.
   */
  readonly acceptsAllBrokerConfigs?: boolean;
}

export interface ConfigResource {
  /** The resource's name as it is stored in the metadata log. */
  readonly name: string;
  /**
   * Looks up a config's definition for APPEND and SUBTRACT. Kafka allows these operations only for topics and
   * brokers.
   */
  readonly definitionOf?: (name: string) => Definition | undefined;
  /**
   * Validates the resource's configs, and throws KafkaError if they are invalid. `settings` holds all configs
   * after the request. `changes` holds the configs that the request changes, with null for a deletion.
   */
  readonly check: (settings: ConfigValues, changes: ReadonlyMap<string, string | null>) => void;
}

function topicResource(image: MetadataImage, name: string, config: BrokerConfig): ConfigResource {
  return {
    name,
    definitionOf: (key) => lookUp<Definition>(TOPIC_SETTINGS, key),
    check(settings, changes) {
      const problem = topicNameProblem(name);
      if (problem) throw new KafkaError('INVALID_TOPIC_EXCEPTION', problem);
      // Only changed configs are validated, because a value that an older Kafka stored may no longer be legal
      // and must not block other changes. The two compaction lags are always included, because they are
      // checked against each other.
      const isCompactionLag = (key: string): boolean => key.endsWith('.compaction.lag.ms');
      validateTopicConfig(
        config,
        new Map([...settings].filter(([key]) => changes.has(key) || isCompactionLag(key))),
      );
      if (!image.topic(name))
        throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', `The topic '${name}' does not exist.`);
    },
  };
}

/**
 * As in Kafka 4, `min.insync.replicas` cannot be set for a single broker, and its cluster-wide default cannot
 * be deleted.
 */
function checkMinIsr(isCluster: boolean, value: string | null | undefined): void {
  if (value === undefined || isCluster === (value !== null)) return;
  const detail = isCluster
    ? `The cluster's ${MIN_ISR} cannot be removed; give it a value.`
    : `${MIN_ISR} cannot be set for one broker; set it for the cluster or for a topic.`;
  throw new KafkaError('INVALID_CONFIG', detail);
}

/** The empty resource name means the cluster-wide defaults for all brokers. */
function brokerResource(
  image: MetadataImage,
  name: string,
  { config, nodeId }: ConfigValidationContext,
): ConfigResource {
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
      for (const [key, text] of changes) {
        if (text === null) continue;
        problem ??= dynamicSettingProblem(key, text, config.staticSetup);
        if (isCluster) problem ??= clusterDefaultProblem(key);
      }
      const stored = image.brokerSettings(nodeId);
      const wanted = isCluster ? { ...stored, cluster: settings } : { ...stored, own: settings };
      problem ??= reconfigurationProblem(
        config.withDynamicSettings(stored),
        config.withDynamicSettings(wanted),
      );
      if (problem !== undefined) throw new KafkaError('INVALID_REQUEST', problem);
      checkMinIsr(isCluster, changes.get(MIN_ISR));
    },
  };
}

/** Returns the resource with this type and name. Throws KafkaError if the type or the name is invalid. */
export function configResource(
  image: MetadataImage,
  type: number,
  name: string,
  context: ConfigValidationContext,
): ConfigResource {
  const isRegisteredBroker =
    context.acceptsAllBrokerConfigs && type === ResourceType.BROKER && image.brokers.has(Number(name));
  const nodeId = isRegisteredBroker ? Number(name) : context.nodeId;
  if (type !== ResourceType.BROKER || name !== '') checkResourceName(type, name, nodeId);
  switch (type) {
    case ResourceType.TOPIC:
      return topicResource(image, name, context.config);
    case ResourceType.BROKER:
      return brokerResource(image, name, { config: context.config, nodeId });
    case ResourceType.GROUP:
      return {
        name,
        check(settings) {
          const problem = groupConfigProblem(context.config, settings);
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
