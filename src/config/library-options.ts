/** Reads the options of `startBroker` and `startCluster`. */
import type { Logger } from '../host/logger.ts';
import type { TopicSpec } from './broker-config.ts';
import { MAX_BROKERS } from './cluster.ts';
import { type HttpSettings, readHttpOption, readRegistryPortOption } from './http.ts';
import type { ConfigInput } from './input.ts';
import { parseKafkaVersion } from './kafka-version.ts';
import {
  badOption,
  objectEntries,
  type Fields,
  knownFields,
  optional,
  required,
  wholeNumber,
  wrongType,
} from './argument-checks.ts';
import { quote } from '../host/wording.ts';

export const OPTION_NAMES = [
  'dataDir',
  'from',
  'port',
  'host',
  'strict',
  'tls',
  'users',
  'config',
  'topics',
  'seed',
  'maxMemoryBytes',
  'kafkaVersion',
  'logger',
  'http',
  'registryPort',
];

function readSettings(what: string, settings: unknown): Record<string, string> {
  const entries = objectEntries(what, settings, "an object of Kafka's settings by name").map(
    ([name, value]) => {
      if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
        return [name, String(value)] as const;
      throw wrongType(
        `The setting ${quote(name)}`,
        value,
        'a string, a number or a boolean; a list is a string with commas',
      );
    },
  );
  return Object.fromEntries(entries);
}

export function readTopic([name, topic]: [string, unknown]): TopicSpec {
  if (typeof topic === 'number') return { name, partitions: topic, config: {} };
  const subject = `Topic ${quote(name)}`;
  const entries = objectEntries(
    subject,
    topic,
    'a number of partitions, or { partitions, replicas, config }',
  );
  const { partitions, replicas, config } = knownFields(subject, entries, [
    'partitions',
    'replicas',
    'config',
  ]);
  return {
    name,
    partitions: optional(`The partitions option of topic ${quote(name)}`, partitions, 'number'),
    replicas: optional(`The replicas option of topic ${quote(name)}`, replicas, 'number'),
    config: readSettings(`The config of topic ${quote(name)}`, config),
  };
}

function readUsers(users: unknown): Map<string, string> | undefined {
  if (users === undefined) return undefined;
  objectEntries('The users option', users, "an object of passwords by name, such as { alice: 'secret' }");
  // Undefined passwords are checked too, because one may come from an environment variable that is not set.
  const entries = Object.entries(users as Fields).map(([name, given]) => {
    const password = required(`The password of user ${quote(name)}`, given);
    // SASL/PLAIN separates the name from the password with a NUL character.
    if (name && password && !`${name}${password}`.includes('\0')) return [name, password] as const;
    throw badOption(
      `User ${quote(name)} could never log in; give a name and a password that are not empty and have no NUL.`,
    );
  });
  return new Map(entries);
}

function readSize(given: unknown): number | undefined {
  const size = optional('The size option', given, 'number');
  if (size === undefined || (Number.isInteger(size) && size >= 1 && size <= MAX_BROKERS)) return size;
  throw badOption(`The size option is ${size}; pass a whole number from 1 to ${MAX_BROKERS}.`);
}

function readLogger(logger: unknown): Logger | undefined {
  const has = (method: string): boolean => typeof (logger as Fields | null)?.[method] === 'function';
  if (logger === undefined || ['debug', 'info', 'warn', 'error'].every(has))
    return logger as Logger | undefined;
  throw wrongType(
    'The logger option',
    logger,
    'a pino logger, or any object with debug, info, warn and error methods',
  );
}

export interface LibraryOptions {
  readonly input: ConfigInput;
  /** Whether `startCluster` was called. `input.brokers` is defined only if the `size` option was also given. */
  readonly isCluster: boolean;
  readonly logger: Logger | undefined;
  readonly http?: HttpSettings | undefined;
  readonly registryPort?: HttpSettings | undefined;
  /** The value of the `from` option, if it is not a path. The caller must check whether it is a snapshot. */
  readonly snapshot: unknown;
  /** The value of the `seed` option. It is checked by the code that reads seeds, which loads only then. */
  readonly seed?: unknown;
}

/** Checks the names and types of the options, for callers without a type checker. `resolveConfig` checks the values. */
export function readLibraryOptions(
  options: unknown,
  caller: 'startBroker' | 'startCluster' = 'startBroker',
): LibraryOptions {
  const entries = objectEntries(
    `${caller}'s argument`,
    options,
    'an object of options, such as { port: 9092 }',
  );
  const isCluster = caller === 'startCluster';
  const fields = knownFields(caller, entries, isCluster ? ['size', ...OPTION_NAMES] : OPTION_NAMES);
  const { from, kafkaVersion } = fields;
  if (from !== undefined && fields.dataDir !== undefined)
    throw badOption(
      'With from, writes stay in memory; leave out dataDir, or copy the directory there yourself.',
    );
  const host = optional('The host option', fields.host, 'string');
  const http = readHttpOption(fields.http);
  return {
    input: {
      brokers: readSize(fields.size),
      from: typeof from === 'string' ? [from] : undefined,
      dataDir: optional('The dataDir option', fields.dataDir, 'string'),
      maxMemoryBytes: wholeNumber('The maxMemoryBytes option', fields.maxMemoryBytes, 1),
      kafkaVersion:
        kafkaVersion === undefined ? undefined : parseKafkaVersion('The kafkaVersion option', kafkaVersion),
      port: optional('The port option', fields.port, 'number'),
      host,
      strict: optional('The strict option', fields.strict, 'boolean'),
      tls: optional('The tls option', fields.tls, 'boolean'),
      users: readUsers(fields.users),
      overrides: readSettings('The config option', fields.config),
      topics: objectEntries('The topics option', fields.topics, 'an object such as { orders: 3 }').map(
        readTopic,
      ),
    },
    isCluster,
    logger: readLogger(fields.logger),
    http,
    registryPort: readRegistryPortOption(fields.registryPort, host, http),
    snapshot: typeof from === 'string' ? undefined : from,
    seed: fields.seed,
  };
}
