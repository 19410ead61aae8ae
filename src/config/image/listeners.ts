/** Gives the listeners the defaults that Kafka's images have. */
import { existsSync, readFileSync } from 'node:fs';
import type { ListenerSettings } from '../listener-settings.ts';
import { isBrokerOnly, listenerSettings } from '../listeners.ts';
import { Rank, type Settings } from '../settings.ts';
import type { Draft } from './draft.ts';

const PROTOCOL_MAP = 'listener.security.protocol.map';
const DEFAULT_PORT = 9092;
const FIRST_UNPRIVILEGED_PORT = 1024;

/** The name of the listener that `listenOnDefaultPort` adds. */
const EXTRA_LISTENER = 'DEFAULT_PORT';

/** Returns the listeners that the settings name, without the controller's. */
export function clientListeners(settings: Settings): ListenerSettings[] {
  const controllers = (settings.text('controller.listener.names') ?? 'CONTROLLER')
    .toUpperCase()
    .split(/\s*,\s*/);
  return settings
    .list(settings.get('listeners') ? 'listeners' : 'advertised.listeners')
    .flatMap((item) => /^([\w.-]+):\/\//.exec(item)?.[1]?.toUpperCase() ?? [])
    .filter((name) => !controllers.includes(name))
    .map((name) => listenerSettings(name, settings));
}

/**
 * If `listeners` is unset, the Apache and Confluent images listen on the advertised port. Bitnami's and Debezium's listen
 * on 9092, and leave the rest to the port map. A compose file often does not show which image it was written for, so a
 * lone broker listens on both ports. A health check inside the container can then also reach the advertised address.
 */
export function listenOnDefaultPort(draft: Draft, isWrittenForPort9092: boolean): void {
  const settings = draft.settings();
  const advertised = settings.get('advertised.listeners');
  const [, host, port] = /^PLAINTEXT:\/\/([^,]*):(\d+)$/i.exec(advertised?.text.trim() ?? '') ?? [];
  if (!advertised || port === undefined || Number(port) === DEFAULT_PORT) return;
  if (settings.get('listeners') || draft.input.port !== undefined || draft.input.brokers !== undefined)
    return;
  const ownPort = settings.text('port') ?? String(DEFAULT_PORT);
  if (ownPort === port) return;

  const { label, rank } = advertised;
  // Other brokers would lack a second listener, and it would not have the first one's security settings.
  const canListenOnBoth =
    !isBrokerOnly(settings) &&
    Number(port) >= FIRST_UNPRIVILEGED_PORT &&
    listenerSettings('PLAINTEXT', settings).protocol === 'PLAINTEXT';
  if (!canListenOnBoth) {
    if (isWrittenForPort9092) draft.set('listeners', `PLAINTEXT://:${ownPort}`, Rank.IMAGE_DEFAULT, label);
    return;
  }
  const protocols = [...settings.list(PROTOCOL_MAP), `${EXTRA_LISTENER}:PLAINTEXT`].join(',');
  draft.set('listeners', `PLAINTEXT://:${port},${EXTRA_LISTENER}://:${ownPort}`, rank, label);
  draft.set(
    'advertised.listeners',
    `PLAINTEXT://${host}:${port},${EXTRA_LISTENER}://${host}:${port}`,
    rank,
    label,
  );
  draft.set(PROTOCOL_MAP, protocols, settings.get(PROTOCOL_MAP)?.rank ?? rank, settings.label(PROTOCOL_MAP));
}

/** The confluent-local image is the only one that knows the listener PLAINTEXT_HOST without a protocol map. */
export function applyConfluentLocalDefaults(draft: Draft): void {
  const settings = draft.settings();
  const names = ['listeners', 'advertised.listeners'].flatMap((name) => settings.list(name));
  if (settings.get(PROTOCOL_MAP) || !names.some((item) => item.startsWith('PLAINTEXT_HOST://'))) return;
  const label = 'the default of confluent-local';
  draft.set(PROTOCOL_MAP, 'CONTROLLER:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT', Rank.IMAGE_DEFAULT, label);
  draft.set('listeners', 'PLAINTEXT://:29092,PLAINTEXT_HOST://:9092', Rank.IMAGE_DEFAULT, label);
  draft.set('advertised.listeners', 'PLAINTEXT_HOST://localhost:9092', Rank.IMAGE_DEFAULT, label);
}

/** Returns the IPv4 address of the default gateway. Linux lists it in hex, with the lowest byte first. */
function defaultGateway(draft: Draft): string | undefined {
  const file = draft.path('/proc/net/route');
  const [, hex] = (existsSync(file) && /^\S+\t0{8}\t([\dA-F]{8})\t/m.exec(readFileSync(file, 'utf8'))) || [];
  return hex && Buffer.from(hex, 'hex').reverse().join('.');
}

/**
 * Without any setting, Apache's image advertises `localhost:9092`, which serves the host, and the other images advertise
 * the container, which serves other containers. Ottla tells the two kinds of client apart, and so serves both.
 */
export function advertiseLocalhostToHost(draft: Draft): void {
  const settings = draft.settings();
  if (['advertised.listeners', 'advertised.host.name'].some((name) => settings.text(name))) return;
  draft.input.gateway = defaultGateway(draft);
}

/** The wurstmeister image asks Docker, through its socket, which port of the host it has been given. */
export function warnOfDockerSocket(draft: Draft): void {
  const settings = draft.settings();
  const hasPort = ['listeners', 'advertised.listeners', 'advertised.port'].some((name) =>
    settings.text(name),
  );
  if (hasPort || !existsSync(draft.path('/var/run/docker.sock'))) return;
  draft.warn(
    'Ottla does not use /var/run/docker.sock, and advertises the port that it listens on; publish that port under the same number, or set KAFKA_ADVERTISED_PORT.',
  );
}
