/**
 * Looks up broker settings by name: their definitions, whether any Kafka knows them, and whether Ottla acts on them.
 */
import { type Definition, lookUp } from './definition.ts';
import { SUPPORTED_SETTINGS, NODE_SETTINGS } from './tables/supported.ts';
import { IGNORED_SETTINGS } from './tables/ignored.ts';
import { SUPPORTED_SECURITY_SETTINGS, SECURITY_SETTINGS } from './tables/security.ts';
import { BROKER_SYNONYMS } from './tables/topic.ts';
import { closestName } from '../host/wording.ts';

type Table = Readonly<Record<string, Definition>>;

const TABLES: readonly Table[] = [SUPPORTED_SETTINGS, NODE_SETTINGS, IGNORED_SETTINGS, SECURITY_SETTINGS];

/**
 * The predecessors of `listeners` and `advertised.listeners`. Kafka 3 removed them, but Docker Compose files still use
 * them.
 */
const OLD_ADDRESS_SETTINGS: readonly string[] = [
  'advertised.host.name',
  'advertised.port',
  'host.name',
  'port',
];

/** The prefixes of settings that belong to ZooKeeper, to a vendor, to a plugin or to a single listener. */
const OTHER_KNOWN_PREFIX =
  /^(zookeeper|confluent|ldap|listener\.name|config\.providers|rsm\.config|rlmm\.config|remote\.log\.metadata|password\.encoder|cruise\.control|strimzi|controlled\.shutdown|kafka\.csv\.metrics|metrics\.(context|jmx))\./;

/**
 * Settings that have no definition in the tables, because they belong to earlier Kafka releases or to Kafka's plugins.
 */
const OTHER_KNOWN_SETTINGS: readonly string[] = [
  'allow.everyone.if.no.acl.found',
  'auto.include.jmx.reporter',
  'broker.id.generation.enable',
  'cluster.id',
  'control.plane.listener.name',
  'controller.message.queue.size',
  'delegation.token.master.key',
  'eligible.leader.replicas.enable',
  'group.coordinator.new.enable',
  'group.share.enable',
  'inter.broker.protocol.version',
  'leader.imbalance.per.broker.percentage',
  'log.cleanup.interval.mins',
  'log.message.downconversion.enable',
  'log.message.format.version',
  'log.message.timestamp.difference.max.ms',
  'offsets.commit.required.acks',
  'quota.consumer.default',
  'quota.producer.default',
  'replica.lag.max.messages',
  'reserved.broker.max.id',
  'super.users',
];

export function brokerDefinition(name: string): Definition | undefined {
  for (const table of TABLES) {
    const definition = lookUp(table, name);
    if (definition) return definition;
  }
  return undefined;
}

export function brokerDefinitions(): [string, Definition][] {
  return TABLES.flatMap((table) => Object.entries(table));
}

/** Whether some release or distribution of Kafka knows the name. Such a name is never reported as a typing mistake. */
export function isBrokerSetting(name: string): boolean {
  return (
    brokerDefinition(name) !== undefined ||
    OLD_ADDRESS_SETTINGS.includes(name) ||
    OTHER_KNOWN_SETTINGS.includes(name) ||
    OTHER_KNOWN_PREFIX.test(name)
  );
}

/**
 * Returns `x` for `listener.name.<listener>.x` and `listener.name.<listener>.<mechanism>.x`. Any other name is returned
 * unchanged.
 */
export function stripListenerPrefix(name: string): string {
  if (!name.startsWith('listener.name.')) return name;
  // A listener's name can contain dots, so try each suffix. No setting's name has more than eight parts.
  const parts = name.split('.').slice(3).slice(-8);
  const endings = parts.map((_, index) => parts.slice(index).join('.'));
  return endings.find((ending) => brokerDefinition(ending)) ?? name;
}

export function isSupportedSecuritySetting(name: string): boolean {
  const plain = stripListenerPrefix(name);
  return SUPPORTED_SECURITY_SETTINGS.some((pattern) => pattern.test(plain));
}

/** Whether Ottla acts on the setting, and does not just validate and describe it. */
export function hasEffect(name: string): boolean {
  return (
    Object.hasOwn(SUPPORTED_SETTINGS, name) ||
    Object.hasOwn(NODE_SETTINGS, name) ||
    OLD_ADDRESS_SETTINGS.includes(name) ||
    isSupportedSecuritySetting(name)
  );
}

/**
 * Suggests the broker setting that an unknown name was meant to be. Topic setting names are tried first, because
 * writing `retention.ms` for `log.retention.ms` is as common as a typing mistake.
 */
export function suggestBrokerSetting(name: string): string | undefined {
  return (
    lookUp(BROKER_SYNONYMS, name)?.[0] ??
    closestName(
      name,
      TABLES.flatMap((table) => Object.keys(table)),
    )
  );
}
