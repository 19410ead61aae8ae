/**
 * The table of a broker's coordinators, each with its internal topic.
 *
 * To add a coordinator, write a class that implements `Coordinator`, from runtime/runtime.ts, in a folder of its own,
 * and add a row to `COORDINATORS`. The broker then creates it, exposes it to handlers as `node.<row name>`, loads and
 * unloads its partitions as leadership moves, and waits for it at the start. FindCoordinator routes its keys and
 * creates its topic.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import { CLUSTER_NAME } from '../metadata/acls.ts';
import { OFFSETS_TOPIC, SHARE_STATE_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import type { ResourceKind } from '../security/authorizer.ts';
import type { OperationName } from '../security/operations.ts';
import { GroupCoordinator, type GroupCoordinatorOptions } from './group/coordinator.ts';
import type { Coordinator } from './runtime/runtime.ts';
import { ShareCoordinator } from './share/coordinator.ts';
import { parseShareKey, SHARE_KEY_TYPE, shareKeyText } from './share/key.ts';
import type { ShareCoordinatorOptions } from './share/service.ts';
import { TransactionCoordinator, type TransactionCoordinatorOptions } from './transaction/coordinator.ts';

/**
 * The options that the broker passes to every coordinator. Each coordinator declares the options that it needs in its
 * own file, because importing this table would create an import cycle.
 */
export type CoordinatorOptions = GroupCoordinatorOptions &
  TransactionCoordinatorOptions &
  ShareCoordinatorOptions;

/** The union of all prefixes for which the broker supports the setting `<prefix>.num.partitions`. */
type InternalTopicPrefix<Name = Parameters<BrokerConfig['get']>[0]> =
  Name extends `${infer Prefix}.num.partitions` ? Prefix : never;

export interface CoordinatorDefinition {
  /** The internal topic that holds the coordinator's state. */
  readonly topic: string;
  /** The key type by which FindCoordinator asks for this coordinator. */
  readonly keyType: number;
  /** The first version of FindCoordinator that has the key type. The default is 0. */
  readonly minVersion?: number;
  /** Returns the text whose hash chooses the key's partition, or undefined for a malformed key. The default is the key. */
  readonly canonicalKey?: (key: string) => string | undefined;
  /** The permission that a client needs to find the coordinator of a key. */
  readonly requiredAccess: (
    key: string,
  ) => [OperationName, Exclude<ResourceKind, 'USER'>, resourceName: string];
  /** The prefix of the broker settings `<prefix>.num.partitions` and `<prefix>.replication.factor` for the topic. */
  readonly settingsPrefix: InternalTopicPrefix;
  /** The settings with which the topic is created. */
  readonly topicSettings: (
    config: BrokerConfig,
    replicationFactor: number,
  ) => Record<string, string | number | boolean>;
  readonly create: (options: CoordinatorOptions) => Coordinator;
}

const COORDINATORS = {
  groups: {
    topic: OFFSETS_TOPIC,
    keyType: 0,
    requiredAccess: (groupId) => ['DESCRIBE', 'GROUP', groupId],
    settingsPrefix: 'offsets.topic',
    topicSettings: (config) => ({
      'cleanup.policy': 'compact',
      'compression.type': 'producer',
      'segment.bytes': config.get('offsets.topic.segment.bytes'),
    }),
    create: (options) => new GroupCoordinator(options),
  },
  transactions: {
    topic: TRANSACTIONS_TOPIC,
    keyType: 1,
    requiredAccess: (transactionalId) => ['DESCRIBE', 'TRANSACTIONAL_ID', transactionalId],
    settingsPrefix: 'transaction.state.log',
    topicSettings: (config, replicationFactor) => ({
      'cleanup.policy': 'compact',
      'compression.type': 'uncompressed',
      'segment.bytes': config.get('transaction.state.log.segment.bytes'),
      'min.insync.replicas': Math.min(config.get('transaction.state.log.min.isr'), replicationFactor),
      'unclean.leader.election.enable': false,
    }),
    create: (options) => new TransactionCoordinator(options),
  },
  shares: {
    topic: SHARE_STATE_TOPIC,
    keyType: SHARE_KEY_TYPE,
    minVersion: 6,
    canonicalKey: (text) => {
      const key = parseShareKey(text);
      return key && shareKeyText(key);
    },
    requiredAccess: () => ['CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME],
    settingsPrefix: 'share.coordinator.state.topic',
    topicSettings: (config, replicationFactor) => ({
      'cleanup.policy': 'delete',
      'compression.type': 'producer',
      'segment.bytes': config.get('share.coordinator.state.topic.segment.bytes'),
      'min.insync.replicas': Math.min(config.get('share.coordinator.state.topic.min.isr'), replicationFactor),
      'retention.ms': -1,
    }),
    create: (options) => new ShareCoordinator(options),
  },
} satisfies Record<string, CoordinatorDefinition>;

type CoordinatorName = keyof typeof COORDINATORS;

/** The coordinators of one broker, by their names in `COORDINATORS`. */
export type Coordinators = {
  readonly [Name in CoordinatorName]: ReturnType<(typeof COORDINATORS)[Name]['create']>;
};

export const COORDINATOR_DEFINITIONS: readonly CoordinatorDefinition[] = Object.values(COORDINATORS);

const NAMES = Object.keys(COORDINATORS) as CoordinatorName[];

export function createCoordinators(options: CoordinatorOptions): Coordinators {
  return Object.fromEntries(NAMES.map((name) => [name, COORDINATORS[name].create(options)])) as Coordinators;
}

export function listCoordinators(node: Coordinators): { topic: string; coordinator: Coordinator }[] {
  return NAMES.map((name) => ({ topic: COORDINATORS[name].topic, coordinator: node[name] }));
}

export function isAnyCoordinatorLoading(node: Coordinators): boolean {
  return NAMES.some((name) => node[name].runtime.isLoading);
}
