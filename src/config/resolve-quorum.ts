/** Resolves and validates the settings of a broker that joins a cluster under Kafka's own KRaft controllers. */
import type { ListenerConfig } from './broker-config.ts';
import type { ConfigInput } from './input.ts';
import { ListenerSettings } from './listener-settings.ts';
import { parseHost, isBrokerOnly, isLoopback, MAX_PORT, listenerSettings } from './listeners.ts';
import type { ControllerAddress, QuorumSettings } from './quorum.ts';
import { type OutboundSettings, resolveOutbound } from './security/outbound.ts';
import type { Settings } from './settings.ts';
import { badSetting, unsupportedSetting } from './errors.ts';
import { quote } from '../host/wording.ts';

const VOTERS = 'controller.quorum.voters';
const BOOTSTRAP = 'controller.quorum.bootstrap.servers';
const CONTROLLER_NAMES = 'controller.listener.names';
const INTER_BROKER_NAME = 'inter.broker.listener.name';
const INTER_BROKER_PROTOCOL = 'security.inter.broker.protocol';

function readControllers(settings: Settings, name: string): ControllerAddress[] {
  const label = settings.label(name);
  return settings.list(name).map((item) => {
    const [, id, host, port] =
      /^(?:(\d{1,10})@)?(?:\w+:\/\/)?(\[[\w:.%-]+\]|[\w.-]+):(\d+)$/.exec(item) ?? [];
    const isPort = Number(port) > 0 && Number(port) <= MAX_PORT;
    if (host === undefined || !isPort || (id === undefined) === (name === VOTERS)) {
      const form = name === VOTERS ? 'id@host:port, as in 1@' : 'host:port, as in ';
      throw badSetting(`${label} holds ${quote(item)}; write ${form}localhost:9093.`);
    }
    return {
      nodeId: id === undefined ? undefined : Number(id),
      host: parseHost(`A host in ${label}`, host),
      port: Number(port),
    };
  });
}

/** As in Kafka, the controller listener defaults to PLAINTEXT only if no other listener is secured. */
function controllerListener(settings: Settings, listeners: ListenerConfig[]): ListenerSettings {
  const name = (settings.list(CONTROLLER_NAMES)[0] ?? 'CONTROLLER').toUpperCase();
  const isPlain =
    !settings.get('listener.security.protocol.map') &&
    !/SSL|SASL/.test(name) &&
    listeners.every(({ protocol }) => protocol === 'PLAINTEXT');
  return isPlain ? new ListenerSettings(name, 'PLAINTEXT', settings) : listenerSettings(name, settings);
}

function interBrokerListener(settings: Settings, listeners: ListenerConfig[]): ListenerConfig {
  const [named, protocol] = [settings.text(INTER_BROKER_NAME), settings.text(INTER_BROKER_PROTOCOL)];
  if (named && protocol) {
    throw badSetting(
      `Both ${settings.label(INTER_BROKER_NAME)} and ${settings.label(INTER_BROKER_PROTOCOL)} are set; remove one.`,
    );
  }
  const name = (named ?? protocol ?? 'PLAINTEXT').toUpperCase();
  const listener = listeners.find((each) => each.name === name);
  if (listener) return listener;
  throw badSetting(
    `The inter-broker listener is ${quote(name)}, but this broker has no such listener; set ${settings.label(INTER_BROKER_NAME)} to one of ${listeners.map((each) => each.name).join(', ')}.`,
  );
}

/**
 * Refuses settings that make this node one voter of a KRaft quorum. Ottla's embedded controller works alone, so such
 * nodes would each form a separate cluster.
 */
function refuseOtherRoles(settings: Settings): void {
  const label = settings.label('process.roles');
  if (new Set(settings.list('process.roles')).size === 1) {
    throw unsupportedSetting(
      `${label} is controller, but Ottla cannot be a member of a KRaft quorum; run Kafka for that role, or set it to broker,controller for a single node.`,
    );
  }
  for (const name of [VOTERS, BOOTSTRAP]) {
    const count = settings.list(name).length;
    if (count <= 1) continue;
    throw unsupportedSetting(
      `${settings.label(name)} names ${count} controllers, but Ottla's own controller works alone; keep one, or set ${label} to broker to join Kafka's.`,
    );
  }
}

/** Returns undefined unless `process.roles` is `broker`. */
export function resolveQuorum(
  settings: Settings,
  input: ConfigInput,
  listeners: ListenerConfig[],
  warnings: string[],
): QuorumSettings | undefined {
  if (!isBrokerOnly(settings)) {
    refuseOtherRoles(settings);
    return undefined;
  }
  const role = `${settings.label('process.roles')} is broker`;
  if (input.brokers !== undefined)
    throw badSetting(`${role}, but a local cluster has a controller of its own; remove that setting.`);
  if (input.from)
    throw badSetting(`${role}, but a scratch copy must not join a cluster; set it to broker,controller.`);
  if (input.kafkaVersion)
    throw badSetting(
      `${role}, but the other nodes and the controllers decide which requests and features a cluster has; leave out the Kafka version.`,
    );
  if (input.seededNames)
    throw badSetting(
      `${role}, but a seed cannot fill partitions that other brokers lead; use --topic, and ottla produce.`,
    );
  const source = [VOTERS, BOOTSTRAP].find((name) => settings.text(name));
  if (source === undefined) {
    throw badSetting(
      `${role}, but no controller is named; set ${BOOTSTRAP}, or set it to broker,controller for a single node.`,
    );
  }
  const controllers = readControllers(settings, source);
  const interBroker = interBrokerListener(settings, listeners);
  if (
    isLoopback(interBroker.advertisedHost ?? interBroker.host) &&
    controllers.some(({ host }) => !isLoopback(host))
  ) {
    warnings.push(
      `Listener ${interBroker.name} is on loopback, where brokers of other machines cannot reach it; name this machine in listeners.`,
    );
  }
  const outbound = (listener: ListenerSettings, mechanism: string): OutboundSettings =>
    resolveOutbound(listener, `sasl.mechanism.${mechanism}.protocol`, settings, input, warnings);
  return {
    controllers,
    label: settings.label(source),
    toControllers: outbound(controllerListener(settings, listeners), 'controller'),
    toBrokers: outbound(listenerSettings(interBroker.name, settings), 'inter.broker'),
  };
}
