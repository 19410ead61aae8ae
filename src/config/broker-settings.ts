import { type Definition, lookUp } from './definition.ts';
import { HONOURED_SETTINGS, NODE_SETTINGS } from './tables/honoured.ts';
import { INERT_SETTINGS } from './tables/inert.ts';
import { HONOURED_SECURITY, SECURITY_SETTINGS } from './tables/security.ts';
import { BROKER_SYNONYMS } from './tables/topic.ts';
import { closestName } from '../host/wording.ts';

type Table = Readonly<Record<string, Definition>>;

const TABLES: readonly Table[] = [HONOURED_SETTINGS, NODE_SETTINGS, INERT_SETTINGS, SECURITY_SETTINGS];

/** What came before `listeners` and `advertised.listeners`. Kafka 3 dropped these; compose files did not. */
const OLD_ADDRESS_SETTINGS: readonly string[] = [
  'advertised.host.name',
  'advertised.port',
  'host.name',
  'port',
];

/** Families that belong to ZooKeeper, to a vendor, to a plugin or to one listener. */
const FOREIGN_FAMILY =
  /^(zookeeper|confluent|ldap|listener\.name|config\.providers|rsm\.config|rlmm\.config|remote\.log\.metadata|password\.encoder|cruise\.control|strimzi|controlled\.shutdown|kafka\.csv\.metrics|metrics\.(context|jmx))\./;

/** Settings of earlier releases and of Kafka's own plugins. */
const FOREIGN_SETTINGS: readonly string[] = [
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

/** True for any name that means something to some Kafka, so that it is no typing mistake. */
export function isBrokerSetting(name: string): boolean {
  return (
    brokerDefinition(name) !== undefined ||
    OLD_ADDRESS_SETTINGS.includes(name) ||
    FOREIGN_SETTINGS.includes(name) ||
    FOREIGN_FAMILY.test(name)
  );
}

/** `x` for `listener.name.<listener>.x` and `listener.name.<listener>.<mechanism>.x`. Any other name stays. */
export function withoutListener(name: string): string {
  if (!name.startsWith('listener.name.')) return name;
  // A listener's name can have dots in it. No setting's name has more than eight parts.
  const parts = name.split('.').slice(3).slice(-8);
  const endings = parts.map((_, index) => parts.slice(index).join('.'));
  return endings.find((ending) => brokerDefinition(ending)) ?? name;
}

export function isHonouredSecurity(name: string): boolean {
  const plain = withoutListener(name);
  return HONOURED_SECURITY.some((pattern) => pattern.test(plain));
}

export function hasEffect(name: string): boolean {
  return (
    Object.hasOwn(HONOURED_SETTINGS, name) ||
    Object.hasOwn(NODE_SETTINGS, name) ||
    OLD_ADDRESS_SETTINGS.includes(name) ||
    isHonouredSecurity(name)
  );
}

/** A topic's `retention.ms` in place of the broker's `log.retention.ms` is as common as a slip of the finger. */
export function probablyMeant(name: string): string | undefined {
  return (
    lookUp(BROKER_SYNONYMS, name)?.[0] ??
    closestName(
      name,
      TABLES.flatMap((table) => Object.keys(table)),
    )
  );
}
