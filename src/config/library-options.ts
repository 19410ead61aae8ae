import { UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import type { TopicSpec } from './broker-config.ts';
import type { ConfigInput } from './resolve.ts';
import { closestName, quote } from './wording.ts';

type Fields = Record<string, unknown>;

const OPTION_NAMES = ['dataDir', 'from', 'port', 'host', 'strict', 'config', 'topics', 'logger'];

/** Never the value itself, which may be a secret. */
function kindOf(value: unknown): string {
  if (value === null) return 'null';
  // By tag, because Jest runs tests in another realm, where instanceof fails.
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1).toLowerCase();
  return `${/^[aeiou]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

function wrongType(what: string, value: unknown, expected: string): UserError {
  return new UserError('OTTLA_BAD_OPTION', `${what} is ${kindOf(value)}; pass ${expected}.`);
}

/** Its entries, without those that are undefined. */
function entriesOf(what: string, value: unknown, expected: string): [string, unknown][] {
  if (value === undefined) return [];
  if (kindOf(value) !== 'an object') throw wrongType(what, value, expected);
  return Object.entries(value as Fields).filter(([, each]) => each !== undefined);
}

function knownFields(owner: string, entries: [string, unknown][], names: string[]): Fields {
  for (const [name] of entries) {
    if (names.includes(name)) continue;
    const meant = closestName(name, names);
    const fix = meant === undefined ? `its options are ${names.join(', ')}.` : `did you mean ${meant}?`;
    throw new UserError('OTTLA_BAD_OPTION', `${owner} has no option ${quote(name)}; ${fix}`);
  }
  return Object.fromEntries(entries);
}

function optional<Type extends 'string' | 'number' | 'boolean'>(
  what: string,
  value: unknown,
  type: Type,
): { string: string; number: number; boolean: boolean }[Type] | undefined {
  if (value !== undefined && typeof value !== type) throw wrongType(what, value, `a ${type}`);
  return value as ReturnType<typeof optional<Type>>;
}

function readSettings(what: string, settings: unknown): Record<string, string> {
  const entries = entriesOf(what, settings, "an object of Kafka's settings by name").map(([name, value]) => {
    if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
      return [name, String(value)] as const;
    throw wrongType(
      `The setting ${quote(name)}`,
      value,
      'a string, a number or a boolean; a list is a string with commas',
    );
  });
  return Object.fromEntries(entries);
}

function readTopic([name, topic]: [string, unknown]): TopicSpec {
  if (typeof topic === 'number') return { name, partitions: topic, config: {} };
  const owner = `Topic ${quote(name)}`;
  const entries = entriesOf(owner, topic, 'a number of partitions, or { partitions, config }');
  const { partitions, config } = knownFields(owner, entries, ['partitions', 'config']);
  return {
    name,
    partitions: optional(`The partitions option of topic ${quote(name)}`, partitions, 'number'),
    config: readSettings(`The config of topic ${quote(name)}`, config),
  };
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

/** Checks the shape of `startBroker`'s argument, for callers without a type checker. `resolveConfig` checks the values. */
export function readLibraryOptions(options: unknown): { input: ConfigInput; logger: Logger | undefined } {
  const entries = entriesOf(
    "startBroker's argument",
    options,
    'an object of options, such as { port: 9092 }',
  );
  const fields = knownFields('startBroker', entries, OPTION_NAMES);
  const from = optional('The from option', fields.from, 'string');
  if (from !== undefined && fields.dataDir !== undefined) {
    throw new UserError(
      'OTTLA_BAD_OPTION',
      'With from, writes stay in memory; leave out dataDir, or copy the directory there yourself.',
    );
  }
  return {
    input: {
      from: from === undefined ? undefined : [from],
      dataDir: optional('The dataDir option', fields.dataDir, 'string'),
      port: optional('The port option', fields.port, 'number'),
      host: optional('The host option', fields.host, 'string'),
      strict: optional('The strict option', fields.strict, 'boolean'),
      overrides: readSettings('The config option', fields.config),
      topics: entriesOf('The topics option', fields.topics, 'an object such as { orders: 3 }').map(readTopic),
    },
    logger: readLogger(fields.logger),
  };
}
