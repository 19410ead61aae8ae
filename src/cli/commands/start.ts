/** The flags and help text of `ottla start`. */
import { Command, Option } from 'commander';
import type { TopicSpec } from '../../config/broker-config.ts';
import { MOST_BROKERS } from '../../config/cluster.ts';
import { badSetting } from '../../config/errors.ts';
import { parseMemorySize } from '../../config/memory-size.ts';
import { quote } from '../../host/wording.ts';
import { runBroker } from '../run-broker.ts';
import { parseUser, PASSWORD_VARIABLE } from '../user-flag.ts';

function parsePort(flag: string, text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw badSetting(
    `${flag} cannot be ${quote(text)}; use a number from 0 to 65535, where 0 picks a free port.`,
  );
}

function parseBrokers(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_BROKERS) return Number(text);
  throw badSetting(
    `--brokers cannot be ${quote(text)}; use the number of brokers to run, from 1 to ${MOST_BROKERS}.`,
  );
}

function addTopic(text: string, topics: TopicSpec[] = []): TopicSpec[] {
  const [, name, partitions] = /^([^:]*)(?::(\d+))?$/.exec(text) ?? [];
  if (name === undefined) {
    throw badSetting(
      `--topic cannot be ${quote(text)}; write name or name:partitions, as in --topic orders:3, once for each topic.`,
    );
  }
  return [
    ...topics,
    { name, partitions: partitions === undefined ? undefined : Number(partitions), config: {} },
  ];
}

function onlySeed(path: string, earlier: string | undefined): string {
  if (earlier === undefined) return path;
  throw badSetting('--seed takes one file; put all the topics in it.');
}

function addOverride(text: string, overrides: [string, string][] = []): [string, string][] {
  const equals = text.indexOf('=');
  // The text is not repeated, since it may hold a password.
  if (equals < 1) throw badSetting('--override takes key=value, as in --override num.partitions=3.');
  return [...overrides, [text.slice(0, equals).trim(), text.slice(equals + 1)]];
}

function addUser(text: string, users = new Map<string, string>()): Map<string, string> {
  const [name, password] = parseUser(text);
  if (!users.has(name)) return users.set(name, password);
  throw badSetting(`--user names ${quote(name)} twice; give each user one password.`);
}

export function startCommand(): Command {
  // The defaults are only words here: a flag that was not typed must not outrank a setting.
  return new Command('start')
    .description('run a broker until SIGINT, SIGTERM or SIGHUP (the default command)')
    .argument('[server.properties]', "a file of Kafka's broker settings")
    .option('--port <number>', 'the port to listen on; 0 picks a free one (default: 9092)', (text) =>
      parsePort('--port', text),
    )
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--data-dir <directory>', 'where to keep the data (default: ottla-data)')
    .addOption(
      new Option('--memory', 'keep the data in memory, and lose it at the stop').conflicts('dataDir'),
    )
    .addOption(
      new Option(
        '--from <directory>',
        'serve a data directory and leave it untouched; repeat it for several log.dirs',
      )
        .argParser((path, paths: string[] | undefined) => [...(paths ?? []), path])
        .conflicts('dataDir'),
    )
    .option(
      '--max-memory <size>',
      'the most record data that --memory and --from hold (default: 1GiB)',
      parseMemorySize,
    )
    .option('--topic <name[:partitions]>', 'create a topic unless it exists; repeatable', addTopic)
    .option(
      '--seed <file>',
      'create the topics of a JSON or YAML file, with their records, unless they exist',
      onlySeed,
    )
    .option('--override <key=value>', "set one of Kafka's broker settings; repeatable", addOverride)
    .option('--brokers <number>', 'run a local cluster of so many, on consecutive ports', parseBrokers)
    .option('--strict', "use Kafka's exact defaults and timing")
    .option('--tls', 'serve TLS, with a throwaway certificate unless a key store is set')
    .option(
      '--ca-out <file>',
      'where to write the certificate for clients to trust (default: a temporary file)',
    )
    .option(
      '--user <name:password>',
      `let in only these users; repeatable. A bare name takes $${PASSWORD_VARIABLE}`,
      addUser,
    )
    .option(
      '--metrics-port <number>',
      "serve /health and Prometheus' /metrics on this port; 0 picks a free one",
      (text) => parsePort('--metrics-port', text),
    )
    .addOption(
      new Option('--log-level <level>', 'how much to log')
        .choices(['debug', 'info', 'warn', 'error', 'silent'])
        .default('info'),
    )
    .addOption(
      new Option('--log-format <format>', 'pretty on a terminal and json elsewhere, unless set').choices([
        'pretty',
        'json',
      ]),
    )
    .action(runBroker);
}
