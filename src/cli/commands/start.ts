/** The flags and help text of `ottla start`. */
import { Command, Option } from 'commander';
import type { TopicSpec } from '../../config/broker-config.ts';
import { MAX_BROKERS } from '../../config/cluster.ts';
import { badSetting } from '../../config/errors.ts';
import { DEFAULT_HTTP_PORT } from '../../config/http.ts';
import { parseKafkaVersion } from '../../config/kafka-version.ts';
import { parseMemorySize } from '../../config/memory-size.ts';
import { quote } from '../../host/wording.ts';
import { parsePort } from '../http-flags.ts';
import { runBroker } from '../run-broker.ts';
import { parseUser, PASSWORD_VARIABLE } from '../user-flag.ts';

function parseBrokers(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_BROKERS) return Number(text);
  throw badSetting(
    `--brokers cannot be ${quote(text)}; use the number of brokers to run, from 1 to ${MAX_BROKERS}.`,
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

function parseSeedPath(path: string, earlier: string | undefined): string {
  if (earlier === undefined) return path;
  throw badSetting('--seed takes one file; put all the topics in it.');
}

function addOverride(text: string, overrides: [string, string][] = []): [string, string][] {
  const equals = text.indexOf('=');
  // The error does not repeat the text, because it may hold a password.
  if (equals < 1) throw badSetting('--override takes key=value, as in --override num.partitions=3.');
  return [...overrides, [text.slice(0, equals).trim(), text.slice(equals + 1)]];
}

function addUser(text: string, users = new Map<string, string>()): Map<string, string> {
  const [name, password] = parseUser(text);
  if (!users.has(name)) return users.set(name, password);
  throw badSetting(`--user names ${quote(name)} twice; give each user one password.`);
}

export function startCommand(): Command {
  // The defaults appear only in the help text, and are not given to Commander. A default in Commander would look like a
  // flag that the user typed, and would override the settings.
  return new Command('start')
    .description('run a broker until Ctrl-C, SIGTERM or SIGHUP (the default command)')
    .argument('[server.properties]', 'a properties file with Kafka broker settings')
    .option('--port <number>', 'the port to listen on; 0 picks a free one (default: 9092)', (text) =>
      parsePort('--port', text),
    )
    .option('--host <address>', 'the address to listen on (default: localhost, which is 127.0.0.1 and ::1)')
    .option('--data-dir <directory>', 'the directory to keep the data in (default: ottla-data)')
    .addOption(
      new Option('--memory', 'keep the data in memory only; it is lost when the broker stops').conflicts(
        'dataDir',
      ),
    )
    .addOption(
      new Option(
        '--from <directory>',
        'serve an existing data directory, and keep all changes in memory; repeat for several log.dirs',
      )
        .argParser((path, paths: string[] | undefined) => [...(paths ?? []), path])
        .conflicts('dataDir'),
    )
    .option(
      '--max-memory <size>',
      'the limit on record data in memory, with --memory or --from (default: 1GiB)',
      parseMemorySize,
    )
    .option('--topic <name[:partitions]>', 'create a topic unless it exists; repeatable', addTopic)
    .option(
      '--seed <file>',
      'create topics and records from a JSON or YAML file; existing topics are skipped',
      parseSeedPath,
    )
    .option('--override <key=value>', "set one of Kafka's broker settings; repeatable", addOverride)
    .option(
      '--brokers <number>',
      'the number of brokers to run as a local cluster, on consecutive ports',
      parseBrokers,
    )
    .option('--strict', "use Kafka's exact defaults and timing, not the faster ones for development")
    .option(
      '--kafka-version <release>',
      'give clients only the requests and features of this release of Kafka, from 2.8 to 4.4',
      (text) => parseKafkaVersion('--kafka-version', text),
    )
    .option('--tls', 'require TLS; a throwaway certificate is generated unless a key store is set')
    .option(
      '--ca-out <file>',
      'the file to write the CA certificate to, for clients to trust (default: a temporary file)',
    )
    .option(
      '--user <name:password>',
      `require a SASL login, and add this user; repeatable. Without a password, $${PASSWORD_VARIABLE} is used`,
      addUser,
    )
    .option(
      '--http-port <number>',
      `the port of the console and the HTTP API, and of the schema registry at /registry; 0 picks a free one (default: ${DEFAULT_HTTP_PORT}, or a free one if that is in use)`,
      (text) => parsePort('--http-port', text),
    )
    .option(
      '--http-host <address>',
      'the address of the console and the HTTP API, whatever --host is (default: 127.0.0.1)',
    )
    .option(
      '--http-allow-host <name>',
      'let clients reach the HTTP API and the registry by this name, if it has a dot; repeatable',
      (name, names: string[] | undefined) => [...(names ?? []), name],
    )
    .addOption(
      new Option('--no-http', 'do not serve the console and the HTTP API').conflicts([
        'httpPort',
        'httpHost',
      ]),
    )
    .option(
      '--registry-port <number>',
      'also serve the schema registry at the root of this port, on --host; 0 picks a free one',
      (text) => parsePort('--registry-port', text),
    )
    .option(
      '--metrics-port <number>',
      'serve /health and Prometheus metrics at /metrics on this port; 0 picks a free one',
      (text) => parsePort('--metrics-port', text),
    )
    .option('--trace', 'log each client request in one line')
    .addOption(
      new Option('--log-level <level>', 'the lowest level to log')
        .choices(['debug', 'info', 'warn', 'error', 'silent'])
        .default('info'),
    )
    .addOption(
      new Option(
        '--log-format <format>',
        'the log format; the default is pretty on a terminal, and json elsewhere',
      ).choices(['pretty', 'json']),
    )
    .action(runBroker);
}
