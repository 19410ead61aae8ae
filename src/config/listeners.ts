/**
 * Resolves the listeners to bind and the addresses to advertise, from `listeners`, `advertised.listeners` and the
 * flags.
 */
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import type { ListenerConfig } from './broker-config.ts';
import type { ConfigInput } from './input.ts';
import { ListenerSettings, PROTOCOLS, type SecurityProtocol } from './listener-settings.ts';
import { resolveSasl } from './security/sasl.ts';
import type { Settings } from './settings.ts';
import { resolveTls } from './security/tls.ts';
import { badSetting } from './errors.ts';
import { IPV4_LOOPBACK, LOCALHOST } from '../host/bind.ts';
import { quote } from '../host/wording.ts';

export const MAX_PORT = 65_535;

interface Endpoint {
  name: string;
  /** The host is empty if the setting leaves it out, as in `PLAINTEXT://:9092`. */
  host: string;
  port: number;
}

export function formatAddress(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

function isWildcard(host: string): boolean {
  return /^(0\.0\.0\.0|[0:]*:[0:]*)$/.test(host);
}

export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost|127\.[\d.]+|::1)$/i.test(host);
}

export function parseHost(label: string, text: string): string {
  const host = text.replace(/^\[(.*)\]$/, '$1');
  if (/^[\w.-]+$/.test(host) || isIP(host) !== 0) return host;
  throw badSetting(`${label} cannot be ${quote(text)}; use a host name or an IP address, without a port.`);
}

function parsePort(label: string, text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw badSetting(
    `${label} cannot be ${quote(text)}; use a number from 0 to ${MAX_PORT}, where 0 picks a free port.`,
  );
}

function readHost(settings: Settings, name: string): string | undefined {
  const text = settings.text(name);
  return text === undefined ? undefined : parseHost(settings.label(name), text);
}

function readPort(settings: Settings, name: string): number | undefined {
  const text = settings.text(name);
  return text === undefined ? undefined : parsePort(settings.label(name), text);
}

/**
 * Parses a list of listeners. It leaves out the controller listeners, because the embedded controller needs no port.
 */
function readEndpoints(settings: Settings, setting: string): Endpoint[] {
  const label = settings.label(setting);
  const endpoints: Endpoint[] = [];
  for (const item of settings.list(setting)) {
    const [, typedName, host, port] = /^([\w.-]+):\/\/(\[[\w:.%-]+\]|[\w:.%-]*):(\d+)$/.exec(item) ?? [];
    if (typedName === undefined || host === undefined || port === undefined) {
      throw badSetting(
        `${label} holds ${quote(item)}; write NAME://host:port, as in PLAINTEXT://localhost:9092.`,
      );
    }
    const name = typedName.toUpperCase();
    if (endpoints.some((other) => other.name === name)) {
      throw badSetting(`${label} names ${name} twice; give each listener a different name.`);
    }
    endpoints.push({
      name,
      host: host && parseHost(`The host of ${name} in ${label}`, host),
      port: parsePort(`The port of ${name} in ${label}`, port),
    });
  }
  const controllerNames = (settings.text('controller.listener.names') ?? 'CONTROLLER')
    .toUpperCase()
    .split(/\s*,\s*/);
  return endpoints.filter(({ name }) => !controllerNames.includes(name));
}

function readProtocols(settings: Settings): Map<string, SecurityProtocol> {
  const protocols = new Map<string, SecurityProtocol>(PROTOCOLS.map((protocol) => [protocol, protocol]));
  for (const item of settings.list('listener.security.protocol.map').filter(Boolean)) {
    const [name = '', typed, ...rest] = item.toUpperCase().split(/\s*:\s*/);
    const protocol = PROTOCOLS.find((each) => each === typed);
    if (!protocol || rest.length > 0) {
      throw badSetting(
        `${settings.label('listener.security.protocol.map')} holds ${quote(item)}; write NAME:PROTOCOL with one of ${PROTOCOLS.join(', ')}.`,
      );
    }
    protocols.set(name, protocol);
  }
  return protocols;
}

export function listenerSettings(name: string, settings: Settings): ListenerSettings {
  const protocol = readProtocols(settings).get(name);
  if (protocol !== undefined) return new ListenerSettings(name, protocol, settings);
  throw badSetting(
    `Listener ${name} has no security protocol; add ${name}:PLAINTEXT to ${settings.label('listener.security.protocol.map')}.`,
  );
}

/**
 * Whether `process.roles` is just `broker`, which means that this broker joins Kafka's controllers. Other brokers then
 * pass its address on to clients. So it must advertise one fixed address, and not the address that each connection
 * arrived on.
 */
export function isBrokerOnly(settings: Settings): boolean {
  const roles = settings.list('process.roles');
  return roles.length > 0 && roles.every((role) => role === 'broker');
}

function defaultProtocol({ tls, users }: ConfigInput): SecurityProtocol {
  if (users) return tls ? 'SASL_SSL' : 'SASL_PLAINTEXT';
  return tls ? 'SSL' : 'PLAINTEXT';
}

/** Returns the host names that a throwaway certificate must be valid for. */
function certificateHosts(...hosts: (string | undefined)[]): string[] {
  const named = hosts.flatMap((host) => (host && !isWildcard(host) ? [host] : []));
  return ['localhost', '127.0.0.1', '::1', hostname(), ...named];
}

function checkAdvertised(settings: Settings, advertised: Endpoint[], bound: Endpoint[]): void {
  const label = settings.label('advertised.listeners');
  for (const { name } of advertised) {
    if (!bound.some((listener) => listener.name === name)) {
      throw badSetting(
        `${label} names ${name}, which ${settings.label('listeners')} lacks; add it there, or remove it.`,
      );
    }
  }
}

/**
 * Two listeners may use the same port if one binds an IPv4 address and the other an IPv6 address (KIP-797). A wildcard
 * binds both families, so it leaves no address for another listener.
 */
export function mayShareAPort(host: string, other: string): boolean {
  return isIP(host) + isIP(other) === 4 + 6 && !isWildcard(host) && !isWildcard(other);
}

function requireDistinctPorts(label: string, listeners: ListenerConfig[]): void {
  for (const [index, { name, host, port }] of listeners.entries()) {
    const conflicting = listeners
      .slice(0, index)
      .find((other) => other.port === port && !mayShareAPort(host, other.host));
    if (conflicting && port !== 0) {
      throw badSetting(
        `Listeners ${conflicting.name} and ${name} both have port ${port}; give each its own port in ${label}.`,
      );
    }
  }
}

/**
 * Sorts the listeners so that the best one for clients on this machine comes first. Compose files have one listener for
 * other containers and one for the host, in either order.
 */
function sortLocalFirst(settings: Settings, bound: Endpoint[], advertised: Endpoint[]): Endpoint[] {
  const interBroker = settings.text('inter.broker.listener.name')?.toUpperCase();
  const distance = ({ name, host }: Endpoint): number => {
    const target = advertised.find((each) => each.name === name)?.host || host;
    const reach = isLoopback(target) ? 0 : target === '' || isWildcard(target) ? 2 : 4;
    return reach + (name === interBroker ? 1 : 0);
  };
  return bound.toSorted((one, other) => distance(one) - distance(other));
}

export function resolveListeners(
  settings: Settings,
  options: ConfigInput,
  warnings: string[],
): ListenerConfig[] {
  const givenPort = options.port === undefined ? undefined : parsePort('The port', String(options.port));
  const givenHost = options.host === undefined ? undefined : parseHost('The host', options.host);
  const fallbackHost = givenHost ?? LOCALHOST;
  const isExplicit = settings.get('listeners') !== undefined;
  const advertised = readEndpoints(settings, 'advertised.listeners');

  let bound: Endpoint[];
  if (isExplicit) {
    const label = settings.label('listeners');
    bound = sortLocalFirst(settings, readEndpoints(settings, 'listeners'), advertised);
    if (bound.length === 0) {
      throw badSetting(
        `${label} has only the controller's listener; add one for clients, such as PLAINTEXT://:9092.`,
      );
    }
    checkAdvertised(settings, advertised, bound);
    if (givenPort !== undefined && !bound.some(({ port }) => port === givenPort)) {
      warnings.push(`Not using port ${givenPort}, because ${label} takes precedence; change the port there.`);
    }
    if (givenHost !== undefined && bound.every(({ host }) => host !== '' && host !== givenHost)) {
      warnings.push(
        `${label} takes precedence over the host ${givenHost}, which is used only if a listener's host does not resolve; change the host there.`,
      );
    }
  } else if (advertised.length > 0) {
    bound = sortLocalFirst(settings, advertised, advertised).map(({ name, port }, index) => ({
      name,
      host: '',
      port: index === 0 ? (givenPort ?? port) : port,
    }));
  } else {
    const host = givenHost ?? readHost(settings, 'host.name') ?? '';
    bound = [
      {
        name: defaultProtocol(options),
        host,
        port: givenPort ?? readPort(settings, 'port') ?? options.defaultPort ?? 9092,
      },
    ];
  }

  const listeners = bound.map(({ name, host, port }, index): ListenerConfig => {
    const published =
      advertised.length === 0 && index === 0
        ? { host: readHost(settings, 'advertised.host.name'), port: readPort(settings, 'advertised.port') }
        : advertised.find((each) => each.name === name);
    if (published?.host && isWildcard(published.host)) {
      const label = settings.label(advertised.length > 0 ? 'advertised.listeners' : 'advertised.host.name');
      throw badSetting(
        `${label} tells clients to connect to ${published.host}, which is a wildcard and not an address; use localhost, or a name of this machine.`,
      );
    }
    const boundHost = host || fallbackHost;
    // The default host is advertised as 127.0.0.1, which is also the address in `brokers` and in the ready line.
    const namedHost = host || (givenHost ?? IPV4_LOOPBACK);
    const strictHost = (): string => (isWildcard(namedHost) ? hostname() : namedHost);
    const scoped = listenerSettings(name, settings);
    return {
      name,
      protocol: scoped.protocol,
      tls: scoped.hasTls
        ? resolveTls(scoped, options, certificateHosts(boundHost, fallbackHost, published?.host), warnings)
        : undefined,
      sasl: scoped.hasSasl ? resolveSasl(scoped, options, warnings) : undefined,
      host: boundHost,
      port,
      fallbackHost,
      advertisedHost:
        published?.host || (options.strict || isBrokerOnly(settings) ? strictHost() : undefined),
      advertisedPort: published?.port || undefined,
    };
  });
  requireDistinctPorts(settings.label(isExplicit ? 'listeners' : 'advertised.listeners'), listeners);
  return listeners;
}

/** Returns an address to connect to from this machine, given the address that a listener is bound to. */
export function dialableHost(bound: string): string {
  return { '0.0.0.0': '127.0.0.1', '::': '::1' }[bound] ?? bound;
}
