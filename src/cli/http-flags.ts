/** Turns the HTTP flags of `ottla start`, and the variables that a container uses in their place, into settings. */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Environment } from '../config/environment.ts';
import { badSetting } from '../config/errors.ts';
import { DEFAULT_HTTP_PORT, type HttpSettings } from '../config/http.ts';
import { parseHost } from '../config/listeners.ts';
import { IPV4_LOOPBACK } from '../host/bind.ts';

export interface HttpFlags {
  /** This is false with `--no-http`. */
  http: boolean;
  httpPort?: number;
  httpHost?: string;
  httpAllowHost?: string[];
}

const MIN_TOKEN_LENGTH = 16;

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

/** Returns undefined if HTTP is off. A flag outranks its variable, and an empty variable counts as not set. */
export function readHttpSettings(
  { http, httpPort, httpHost, httpAllowHost }: HttpFlags,
  environment: Environment,
  config: BrokerConfig,
): HttpSettings | undefined {
  if (!http) return undefined;
  const variable = (name: string): string | undefined => environment[name]?.trim() || undefined;
  const host = httpHost ?? variable('OTTLA_HTTP_HOST');
  const isRequested = httpPort !== undefined || host !== undefined;
  // A broker under Kafka's controllers holds other people's data, so it serves HTTP only if it is asked to.
  if (config.form === 'quorum' && !isRequested) return undefined;
  if (httpPort !== undefined) checkPortIsSpare(config, httpPort, '--http-port');
  const allowHosts =
    (httpAllowHost ?? [variable('OTTLA_HTTP_ALLOW_HOST') ?? '']).join().match(/[^\s,]+/g) ?? [];
  const hostOption = httpHost === undefined ? 'OTTLA_HTTP_HOST' : '--http-host';
  return {
    host: parseHost(hostOption, host ?? IPV4_LOOPBACK),
    port: httpPort ?? (config.listeners[0]!.port === 0 ? 0 : DEFAULT_HTTP_PORT),
    isPortRequired: httpPort !== undefined && httpPort !== 0,
    isRequested,
    allowHosts: allowHosts.map((name) =>
      parseHost(httpAllowHost ? '--http-allow-host' : 'OTTLA_HTTP_ALLOW_HOST', name),
    ),
    token: readToken(variable('OTTLA_HTTP_TOKEN')),
    optionNames: { port: '--http-port', host: hostOption },
  };
}
