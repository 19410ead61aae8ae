/** The settings of the HTTP server, from the library's `http` option or from the command line. */
import { IPV4_LOOPBACK, LOCALHOST } from '../host/bind.ts';
import { badOption, knownFields, objectEntries, optional, required, wrongType } from './argument-checks.ts';
import { parseHost } from './listeners.ts';

export const DEFAULT_HTTP_PORT = 7092;

export interface HttpSettings {
  readonly host: string;
  readonly port: number;
  /** Whether the user has named the port. Otherwise a free port replaces one that is in use. */
  readonly isPortRequired: boolean;
  /** Whether the user has asked for HTTP. Otherwise it is on by default, and must not make a start fail. */
  readonly isRequested: boolean;
  /** The further names that a Host header may have. */
  readonly allowHosts: readonly string[];
  /** A token that the user has chosen. Without it, a secured broker gets a random token, and any other has none. */
  readonly token?: string | undefined;
  /** How errors name the options for the port and the host. */
  readonly optionNames: { readonly port: string; readonly host: string };
  /** Whether this port serves only the schema registry, at its root. */
  readonly isRegistryOnly?: boolean;
}

function readPort(what: string, given: unknown): number {
  const port = optional(what, given, 'number') ?? 0;
  if (Number.isInteger(port) && port >= 0 && port <= 65_535) return port;
  throw badOption(`${what} is ${port}; pass a number from 0 to 65535, where 0 picks a free port.`);
}

/** Returns the settings of the registry's own port. `host` is the one on which the broker listens for Kafka's clients. */
export function registryPortSettings(
  host: string,
  port: number,
  allowHosts: readonly string[],
  optionNames: HttpSettings['optionNames'],
): HttpSettings {
  const isPortRequired = port !== 0;
  return { host, port, isPortRequired, isRequested: true, allowHosts, optionNames, isRegistryOnly: true };
}

/** Reads the `registryPort` option of `startBroker` and `startCluster`. Returns undefined if it is not given. */
export function readRegistryPortOption(
  given: unknown,
  host: string | undefined,
  http: HttpSettings | undefined,
): HttpSettings | undefined {
  if (given === undefined) return undefined;
  return registryPortSettings(
    parseHost('The host option', host ?? LOCALHOST),
    readPort('The registryPort option', given),
    http?.allowHosts ?? [],
    { port: 'registryPort', host: 'host' },
  );
}

/** Reads the `http` option of `startBroker` and `startCluster`. Returns undefined if HTTP is off. */
export function readHttpOption(given: unknown): HttpSettings | undefined {
  if (given === undefined || given === false) return undefined;
  const entries =
    given === true
      ? []
      : objectEntries('The http option', given, 'true, or an object such as { port: 7092 }');
  const { allowHosts = [], ...fields } = knownFields('The http option', entries, [
    'port',
    'host',
    'allowHosts',
  ]);
  const port = readPort('The http.port option', fields.port);
  if (!Array.isArray(allowHosts))
    throw wrongType('The http.allowHosts option', allowHosts, 'an array of host names');
  const readHost = (what: string, host: unknown): string => parseHost(what, required(what, host));
  return {
    host: readHost('The http.host option', fields.host ?? IPV4_LOOPBACK),
    port,
    isPortRequired: port !== 0,
    isRequested: true,
    allowHosts: allowHosts.map((host) => readHost('A name in http.allowHosts', host)),
    optionNames: { port: 'http.port', host: 'http.host' },
  };
}
