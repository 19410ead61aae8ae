/** Decides which broker settings may be changed while the broker runs (KIP-226). */
import { brokerDefinition, isSupportedSecuritySetting, stripListenerPrefix } from './broker-settings.ts';
import { SettingType } from './definition.ts';
import { listenerPrefixes } from './listener-settings.ts';
import { SECURITY_SETTINGS } from './tables/security.ts';
import { renderValue, splitList, unmetExpectation } from './values.ts';
import { quote } from '../host/wording.ts';

export const MIN_ISR = 'min.insync.replicas';

/** How a broker was started. That decides which of the settings that it reads only once matter to it. */
export interface StaticSetup {
  readonly staticTexts: ReadonlyMap<string, string>;
  readonly listeners: readonly { readonly name: string; readonly tls: unknown; readonly sasl: unknown }[];
  readonly hasAuthorizer: boolean;
  /** Whether the broker also connects to other nodes, perhaps with TLS or SASL. */
  readonly isUnderKafka: boolean;
}

/** Kafka changes these at run time only with a listener's prefix. */
const KEY_STORE_SETTING = /^ssl\.(keystore\..+|truststore\..+|key\.password)$/;
/** With a listener's prefix, only these may be a default of the cluster. */
const CLUSTER_WIDE_LISTENER_SETTING =
  /^(max\.connections|max\.connection\.creation\.rate|num\.network\.threads)$/;
/** These choose the Java code that decides who may connect over TLS. */
const TLS_PLUGIN_SETTING = /^ssl\.(provider|(key|trust)manager\.algorithm)$/;
const OUTBOUND_SETTING =
  /^(ssl\.endpoint\.identification\.algorithm|sasl\.mechanism\.inter\.broker\.protocol)$/;
const JMX_REPORTER = 'org.apache.kafka.common.metrics.JmxReporter';

const hasListenerPrefix = (name: string): boolean => /^listener\.name\.[^.]*\./.test(name);

/** Whether the value is the one that the broker started with, so that a change to it asks for nothing. */
function isStartValue(name: string, text: string, { staticTexts }: StaticSetup): boolean {
  const plain = stripListenerPrefix(name);
  const definition = brokerDefinition(plain);
  // Comparing a password would let a client test its guesses.
  if (!definition || definition.type === SettingType.PASSWORD) return false;
  // The options `port` and `users` replace the defaults of these two settings.
  const hasDefault = plain !== 'listeners' && plain !== 'sasl.enabled.mechanisms';
  const startText =
    staticTexts.get(name) ?? staticTexts.get(plain) ?? (hasDefault ? definition.defaultText : null);
  return startText !== null && renderValue(definition, startText) === renderValue(definition, text);
}

/** Whether a listener, the authorizer or a connection to another node reads this security setting. */
function isSecuritySettingInUse(
  name: string,
  { listeners, hasAuthorizer, isUnderKafka }: StaticSetup,
): boolean {
  const plain = stripListenerPrefix(name);
  if (OUTBOUND_SETTING.test(plain)) return isUnderKafka;
  if (!isSupportedSecuritySetting(plain) && !TLS_PLUGIN_SETTING.test(plain)) return false;
  if (!/^(ssl|sasl|connections?)\./.test(plain)) return hasAuthorizer;
  const readers = listeners.filter((listener) => name === plain || belongsTo(listener.name, name));
  return isUnderKafka || readers.some(({ tls, sasl }) => (plain.startsWith('ssl.') ? tls : sasl));
}

function belongsTo(listenerName: string, name: string): boolean {
  return listenerPrefixes(listenerName).some((prefix) => name.startsWith(prefix));
}

/**
 * Returns the reason for refusing a change that Kafka accepts. Ottla refuses it only if the user would then rely on an
 * effect that does not come. A change that cannot matter to this broker is stored, as any other ignored setting is.
 */
function misleadingReason(name: string, text: string, setup: StaticSetup): string | undefined {
  if (isStartValue(name, text, setup)) return undefined;
  const plain = stripListenerPrefix(name);
  if (isSecuritySettingInUse(name, setup))
    return 'Ottla reads its security settings only once; set them at the start';
  if (name === 'listeners' || name === 'listener.security.protocol.map')
    return 'Ottla cannot change a listener while it runs; set its listeners at the start';
  if (plain === 'max.connections' && setup.listeners.some((listener) => belongsTo(listener.name, name)))
    return 'Ottla has no connection limit for one listener; set max.connections';
  const namesJavaClass =
    name === 'metric.reporters'
      ? splitList(text).some((each) => each !== JMX_REPORTER)
      : brokerDefinition(plain)?.type === SettingType.CLASS;
  if (namesJavaClass) return 'Ottla cannot load Java classes; leave it unset';
  if (name === 'cordoned.log.dirs') return 'Ottla cannot cordon a directory; leave it unset';
  return undefined;
}

/** Returns a message with the cause and the fix if Kafka takes the setting only for a single broker. */
export function clusterDefaultProblem(name: string): string | undefined {
  const isPerBroker = hasListenerPrefix(name)
    ? !CLUSTER_WIDE_LISTENER_SETTING.test(stripListenerPrefix(name))
    : Object.hasOwn(SECURITY_SETTINGS, name) ||
      /^(listeners|listener\.security\.protocol\.map|cordoned\.log\.dirs)$/.test(name);
  return isPerBroker ? `${quote(name)} cannot be a default of the cluster; name a broker.` : undefined;
}

/**
 * Returns a message with the cause and the fix if the setting cannot be given this value at run time. As in Kafka, an
 * unknown name is accepted, because it may belong to a plugin. The message never contains a secret.
 */
export function dynamicSettingProblem(name: string, text: string, setup: StaticSetup): string | undefined {
  if (brokerDefinition(name) && !brokerDefinition(name)?.dynamic)
    return `${name} cannot change while the broker runs; set it at the start.`;
  if (brokerDefinition(name) && KEY_STORE_SETTING.test(name))
    return `${name} cannot change for all listeners while the broker runs; set it at the start.`;
  // A dynamic setting overrides the static one, and only a connected client can remove it again.
  if (name === 'max.connections' && Number(text) === 0)
    return 'max.connections of 0 would also block the client that could undo it; use at least 1.';
  const plain = stripListenerPrefix(name);
  const definition = brokerDefinition(plain);
  const expected = definition && unmetExpectation(definition, text);
  if (expected !== undefined) return `${plain} cannot be ${quote(text)}; use ${expected}.`;
  const reason = misleadingReason(name, text, setup);
  return reason && `${quote(name)} would have no effect, because ${reason}.`;
}
