/** Turns the HTTP flags of `ottla start`, and the variables that a container uses in their place, into settings. */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Environment } from '../config/environment.ts';
import { badSetting } from '../config/errors.ts';
import { DEFAULT_HTTP_PORT, type HttpSettings, registryPortSettings } from '../config/http.ts';
import { parseHost } from '../config/listeners.ts';
import { IPV4_LOOPBACK } from '../host/bind.ts';
import { quote } from '../host/wording.ts';

export interface HttpFlags {
  /** This is false with `--no-http`. */
  http: boolean;
  httpPort?: number;
  httpHost?: string;
  httpAllowHost?: string[];
  registryPort?: number;
}

const MIN_TOKEN_LENGTH = 16;

export function parsePort(flag: string, text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw badSetting(
    `${flag} cannot be ${quote(text)}; use a number from 0 to 65535, where 0 picks a free port.`,
  );
}

/** Throws if a Kafka listener is going to bind the port that `flag` names. */
export function checkPortIsSpare({ listeners, brokerCount }: BrokerConfig, port: number, flag: string): void {
  if (listeners.some(({ port: first }) => first !== 0 && port >= first && port < first + brokerCount))
    throw badSetting(`Port ${port} is already used for Kafka clients; choose another ${flag}.`);
}

function readToken(token: string | undefined): string | undefined {
  if (token === undefined || (token.length >= MIN_TOKEN_LENGTH && /^[\w.~-]+$/.test(token))) return token;
  throw badSetting(
    `OTTLA_HTTP_TOKEN must have at least ${MIN_TOKEN_LENGTH} characters, and only letters, digits and . _ ~ -; "openssl rand -hex 16" makes one.`,
  );
}

/** An empty variable counts as not set. */
const readVariable = (environment: Environment, name: string): string | undefined =>
  environment[name]?.trim() || undefined;

function readAllowHosts(flag: string[] | undefined, environment: Environment): string[] {
  const names = (flag ?? [readVariable(environment, 'OTTLA_HTTP_ALLOW_HOST') ?? '']).join().match(/[^\s,]+/g);
  return (names ?? []).map((name) => parseHost(flag ? '--http-allow-host' : 'OTTLA_HTTP_ALLOW_HOST', name));
}

/** Returns undefined if HTTP is off. A flag outranks its variable. */
export function readHttpSettings(
  { http, httpPort, httpHost, httpAllowHost }: HttpFlags,
  environment: Environment,
  config: BrokerConfig,
): HttpSettings | undefined {
  if (!http) return undefined;
  const host = httpHost ?? readVariable(environment, 'OTTLA_HTTP_HOST');
  const isRequested = httpPort !== undefined || host !== undefined;
  // A broker under Kafka's controllers holds other people's data, so it serves HTTP only if it is asked to.
  if (config.form === 'quorum' && !isRequested) return undefined;
  if (httpPort !== undefined) checkPortIsSpare(config, httpPort, '--http-port');
  const hostOption = httpHost === undefined ? 'OTTLA_HTTP_HOST' : '--http-host';
  return {
    host: parseHost(hostOption, host ?? IPV4_LOOPBACK),
    port: httpPort ?? (config.listeners[0]!.port === 0 ? 0 : DEFAULT_HTTP_PORT),
    isPortRequired: httpPort !== undefined && httpPort !== 0,
    isRequested,
    allowHosts: readAllowHosts(httpAllowHost, environment),
    token: readToken(readVariable(environment, 'OTTLA_HTTP_TOKEN')),
    optionNames: { port: '--http-port', host: hostOption },
  };
}

/** Returns undefined unless the registry is to have a port of its own. */
export function readRegistryPort(
  { registryPort, httpAllowHost }: HttpFlags,
  environment: Environment,
  config: BrokerConfig,
): HttpSettings | undefined {
  const option = registryPort === undefined ? 'OTTLA_REGISTRY_PORT' : '--registry-port';
  const text = registryPort?.toString() ?? readVariable(environment, option);
  if (text === undefined) return undefined;
  const port = parsePort(option, text);
  checkPortIsSpare(config, port, option);
  const allowHosts = readAllowHosts(httpAllowHost, environment);
  return registryPortSettings(config.listeners[0]!.fallbackHost, port, allowHosts, {
    port: option,
    host: '--host',
  });
}

/** Throws if two options name the same port. */
export function checkPortsDiffer(
  servers: readonly (HttpSettings | undefined)[],
  metricsPort: number | undefined,
): void {
  const named = servers.flatMap((each) =>
    each?.isPortRequired ? [[each.optionNames.port, each.port] as const] : [],
  );
  const options = new Map<number, string>();
  for (const [option, port] of metricsPort ? [...named, ['--metrics-port', metricsPort] as const] : named) {
    if (options.has(port))
      throw badSetting(`${options.get(port)} and ${option} are both ${port}; give each its own port.`);
    options.set(port, option);
  }
}
