/**
 * The flags and argument parsers that the client commands share. This file is loaded
 * even to start a broker, so it must import little.
 */
import { Command, Option } from 'commander';
import type { Address } from '../../client/connection.ts';
import type { Position } from '../../admin/position.ts';
import { PASSWORD_MECHANISMS, type PasswordMechanism } from '../../client/security.ts';
import { badSetting } from '../../config/errors.ts';
import { closestName, quote } from '../../host/wording.ts';
import { topicNameProblem } from '../../protocol/topic-name.ts';
import type { Framing } from '../../schemas/framing.ts';
import { parseUser, PASSWORD_VARIABLE, type User } from '../user-flag.ts';

export const BOOTSTRAP_VARIABLE = 'OTTLA_BOOTSTRAP_SERVER';
export const URL_VARIABLE = 'OTTLA_URL';
export const TOKEN_VARIABLE = 'OTTLA_HTTP_TOKEN';
export const REGISTRY_VARIABLE = 'OTTLA_REGISTRY_URL';
export const REGISTRY_LOGIN_VARIABLE = 'OTTLA_REGISTRY_LOGIN';
const DEFAULT_PORT = 9092;
const MAX_NAME_BYTES = 32_767;
export const MAX_INT32 = 2 ** 31 - 1;
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const POSITIONS_HELP = `
Positions:
  earliest, latest      the start or the end of each partition
  42, -10               an offset, or that many before the end
  30s, 15m, 2h, 7d      that long ago
  2026-03-01T12:00:00Z  a time; local if it has no zone
  @1772366400000        a time in milliseconds since 1970`;

export interface ClientFlags {
  bootstrapServer: Address[];
  json?: true;
  tls?: true;
  caFile?: string;
  user?: User;
  mechanism?: PasswordMechanism;
  allowCleartext?: true;
  commandConfig?: string;
  registry?: string;
}

/** The flags of `produce` that choose schemas. They have the names of the test kit's options. */
export interface EncodeFlags {
  subject?: string;
  version?: number | 'latest';
  message?: string;
  keySubject?: string;
  keyVersion?: number | 'latest';
  keyMessage?: string;
  framing?: Framing;
}

/** An empty variable counts as not set. */
export const readVariable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

export function parseAddresses(what: string, text: string): Address[] {
  return text.split(',').map((entry) => {
    const [, v6, name, digits] =
      /^(?:plaintext:\/\/)?(?:\[([\w:.%]+)\]|([\w.-]+))(?::(\d+))?$/i.exec(entry.trim()) ?? [];
    const [host, port] = [v6 ?? name, Number(digits ?? DEFAULT_PORT)];
    // A host of only digits is refused: it is probably a port, and the OS would read it as an IP address.
    if (host !== undefined && !/^\d+$/.test(host) && port >= 1 && port <= 65_535) return { host, port };
    throw badSetting(
      `${what} cannot be ${quote(text)}; write host:port, as in localhost:9092, with commas between several.`,
    );
  });
}

function parseMechanism(text: string): PasswordMechanism {
  const mechanism = PASSWORD_MECHANISMS.find((each) => each === text.toUpperCase());
  if (mechanism) return mechanism;
  throw badSetting(
    `--mechanism cannot be ${quote(text)}; use one of ${PASSWORD_MECHANISMS.join(', ')}, or set OAUTHBEARER in --command-config.`,
  );
}

export function clientCommand(name: string, jsonHelp = 'print one JSON object per line'): Command {
  return new Command(name)
    .addOption(
      new Option('-b, --bootstrap-server <host:port>', 'address of a broker, or several separated by commas')
        .argParser((text) => parseAddresses('-b', text))
        .default(
          [{ host: '127.0.0.1', port: DEFAULT_PORT }],
          `$${BOOTSTRAP_VARIABLE}, or 127.0.0.1:${DEFAULT_PORT}`,
        ),
    )
    .option('--json', jsonHelp)
    .option('--tls', 'connect with TLS')
    .option('--ca-file <file>', 'connect with TLS, and trust the certificates in this PEM file')
    .option(
      '--user <name:password>',
      `log in with SASL; without :password, it is read from $${PASSWORD_VARIABLE}`,
      parseUser,
    )
    .option(
      '--mechanism <name>',
      `SASL mechanism: ${PASSWORD_MECHANISMS.join(', ')} (default: PLAIN)`,
      parseMechanism,
    )
    .option('--allow-cleartext', 'allow a password or a token to go to another machine without TLS')
    .option('--command-config <file>', "Kafka's client.properties, for TLS and SASL; flags override it");
}

/**
 * Adds `list` as the default subcommand. Commander passes a mistyped subcommand to `list` as an argument, and would
 * only report too many arguments. The hook here suggests the right name instead.
 */
export function listCommand(parent: Command): Command {
  return parent
    .command('list', { isDefault: true })
    .allowExcessArguments()
    .hook('preAction', ({ args: [word] }) => {
      if (word === undefined) return;
      const names = parent.commands.map((command) => command.name());
      const closest = closestName(word, names);
      const fix =
        closest && closest !== word ? `did you mean ${closest}?` : `use one of ${names.join(', ')}.`;
      throw badSetting(`ottla ${parent.name()} cannot take ${quote(word)} there; ${fix}`);
    });
}

export function wholeNumberParser(flag: string, min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw badSetting(`${flag} cannot be ${quote(text)}; use a whole number from ${min} to ${max}.`);
  };
}

export const parsePartition = wholeNumberParser('--partition', 0, MAX_INT32);

export function versionParser(flag: string): (text: string) => number | 'latest' {
  return (text) => (text === 'latest' ? text : wholeNumberParser(flag, 1, MAX_INT32)(text));
}

/** The option has no parser, because Commander would repeat a refused URL with its password. */
export const registryOption = (): Option =>
  new Option(
    '--registry <url>',
    `the URL of a schema registry (default: $${REGISTRY_VARIABLE}, or the cluster's own registry)`,
  );

export function parseTopic(name: string): string {
  const problem = topicNameProblem(name);
  if (problem) throw badSetting(problem);
  return name;
}

/**
 * Refuses an argument that contains U+FFFD. Node puts that character in place of bytes that are not UTF-8, so
 * the original bytes are lost.
 */
export function requireUtf8Argument(what: string, text: string): string {
  if (!text.includes('\ufffd')) return text;
  throw badSetting(
    `${what} has U+FFFD, or bytes that are not UTF-8; use UTF-8, or put such a record in the input of --json.`,
  );
}

/** Refuses text that is too long for a string in Kafka's protocol, whose length is an int16. */
export function requireProtocolString(what: string, text: string): string {
  if (Buffer.byteLength(text) <= MAX_NAME_BYTES) return text;
  throw badSetting(`${what} is too long; shorten it to ${MAX_NAME_BYTES} bytes or fewer.`);
}

export type NameValuePair = [name: string, value: string];

/** Returns a parser for a flag that takes `name=value` and may be repeated. */
export function nameValueParser(
  flag: string,
  example: string,
): (text: string, earlier?: NameValuePair[]) => NameValuePair[] {
  return (text, earlier = []) => {
    const equals = requireProtocolString(flag, text).indexOf('=');
    if (equals < 1) throw badSetting(`${flag} takes name=value, as in ${flag} ${example}.`);
    return [...earlier, [text.slice(0, equals), text.slice(equals + 1)]];
  };
}

/**
 * Parses an ISO 8601 date or time, and returns NaN for anything else. `Date.parse` alone would guess at other
 * formats, and would read 30 February as a day in March.
 */
function parseIsoTimeMs(text: string): number {
  const [, day, time = '00:00', zone = ''] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i.exec(text) ?? [];
  if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(-2))) return NaN;
  return Date.parse(`${day}T${time}${zone.toUpperCase()}`);
}

function parseTimeMs(text: string): number {
  if (/^@\d{1,15}$/.test(text)) return Number(text.slice(1));
  const [, amount, unit] = /^(\d{1,9})([smhd])$/.exec(text) ?? [];
  return unit ? Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS] : parseIsoTimeMs(text);
}

export function positionParser(flag: string): (text: string) => Position {
  return (text) => {
    if (text === 'earliest' || text === 'latest') return text;
    if (/^(\d{1,15}|-[1-9]\d{0,14})$/.test(text)) return { offset: Number(text) };
    const timeMs = parseTimeMs(text);
    // In a ListOffsets request, negative timestamps have special meanings.
    if (!Number.isNaN(timeMs)) return { timeMs: Math.max(0, timeMs) };
    throw badSetting(
      `${flag} cannot be ${quote(text)}; use earliest, latest, an offset, an age such as 15m, or a time such as 2026-03-01T12:00:00Z.`,
    );
  };
}

export const addSettingName = (name: string, names: string[] = []): string[] => [
  ...names,
  requireProtocolString('--delete-config', name),
];
