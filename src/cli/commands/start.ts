import { readFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import type { Logger } from 'pino';
import type { Broker } from '../../broker/broker.ts';
import type { BrokerConfig, TopicSpec } from '../../config/broker-config.ts';
import { formatAddress } from '../../config/listeners.ts';
import { parseProperties } from '../../config/properties.ts';
import { resolveConfig } from '../../config/resolve.ts';
import { badSetting, quote } from '../../config/wording.ts';
import { messageOf, systemErrorCode } from '../../host/errors.ts';
import type { LogFormat } from '../logging.ts';
import { stopRequest } from '../process.ts';

interface StartFlags {
  port?: number;
  host?: string;
  dataDir?: string;
  memory?: true;
  from?: string[];
  topic?: TopicSpec[];
  override?: [string, string][];
  strict?: true;
  logLevel: string;
  logFormat?: LogFormat;
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw badSetting(
    `--port cannot be ${quote(text)}; use a number from 0 to 65535, where 0 picks a free port.`,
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

function addOverride(text: string, overrides: [string, string][] = []): [string, string][] {
  const equals = text.indexOf('=');
  // The text is not repeated, since it may hold a password.
  if (equals < 1) throw badSetting('--override takes key=value, as in --override num.partitions=3.');
  return [...overrides, [text.slice(0, equals).trim(), text.slice(equals + 1)]];
}

function readPropertiesFile(path: string): Map<string, string> {
  try {
    return parseProperties(readFileSync(path));
  } catch (error) {
    switch (systemErrorCode(error)) {
      case 'ENOENT':
        throw badSetting(`No file or command is named ${quote(path)}; check the path, or see ottla --help.`);
      case 'EISDIR':
        throw badSetting(
          `${quote(path)} is a directory; name a properties file, or put --data-dir before it.`,
        );
      default:
        throw badSetting(`Cannot read ${quote(path)}: ${messageOf(error)}`);
    }
  }
}

function announce(
  logger: Logger,
  format: LogFormat,
  broker: Broker,
  config: BrokerConfig,
  flags: StartFlags,
): void {
  const directories = config.logDirs.join(',');
  const dataDir = flags.memory || config.isBorrowed ? null : directories;
  const data = config.isBorrowed ? `from ${directories}, which stays untouched` : `in ${dataDir ?? 'memory'}`;
  const { addresses, nodeId, clusterId } = broker;
  const { host, port } = addresses[0]!;
  const startMs = Math.round(process.uptime() * 1000);
  const where = addresses
    .map((each) => formatAddress(each.host, each.port) + (addresses.length > 1 ? ` (${each.name})` : ''))
    .join(', ');
  const fields = {
    address: formatAddress(host, port),
    host,
    port,
    listeners: addresses,
    dataDir,
    startMs,
    nodeId,
    clusterId,
  };
  // Scripts wait for this line, so only `silent` hides it.
  logger
    .child({}, { level: logger.level === 'silent' ? 'silent' : 'info' })
    .info(
      format === 'json' ? fields : {},
      `Ottla is ready on ${where} after ${startMs} ms, with data ${data}`,
    );
}

async function startLoggedBroker(config: BrokerConfig, flags: StartFlags): Promise<[Broker, Logger]> {
  // Loaded here, so that --help, a mistake and other commands do not pay for the broker.
  const { createLogger } = await import('../logging.ts');
  const { Broker } = await import('../../broker/broker.ts');
  const { realHost } = await import('../../broker/real-host.ts');
  const format = flags.logFormat ?? (process.stdout.isTTY ? 'pretty' : 'json');
  const logger = createLogger(flags.logLevel, format);
  const broker = await Broker.start({ config, host: realHost(config, flags.memory ?? false), logger });
  announce(logger, format, broker, config, flags);
  return [broker, logger];
}

async function start(file: string | undefined, flags: StartFlags): Promise<void> {
  // A signal during the start takes effect after it, so that nothing is left half made.
  const asked = stopRequest();
  const config = resolveConfig({
    strict: flags.strict,
    port: flags.port,
    host: flags.host,
    dataDir: flags.dataDir,
    from: flags.from,
    topics: flags.topic,
    overrides: Object.fromEntries(flags.override ?? []),
    environment: process.env,
    file: file === undefined ? undefined : readPropertiesFile(file),
  });
  const [broker, logger] = await startLoggedBroker(config, flags);

  const reason = await Promise.race([asked, broker.stopped.then(() => undefined)]);
  if (reason !== undefined) logger.info({ reason }, 'Stopping');
  await broker.close();
  const failure = await broker.stopped;
  if (failure) throw failure;
}

export function startCommand(): Command {
  // The defaults are only words here: a flag that was not typed must not outrank a setting.
  return new Command('start')
    .description('run a broker until SIGINT or SIGTERM (the default command)')
    .argument('[server.properties]', "a file of Kafka's broker settings")
    .option('--port <number>', 'the port to listen on; 0 picks a free one (default: 9092)', parsePort)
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
    .option('--topic <name[:partitions]>', 'create a topic unless it exists; repeatable', addTopic)
    .option('--override <key=value>', "set one of Kafka's broker settings; repeatable", addOverride)
    .option('--strict', "use Kafka's exact defaults and timing")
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
    .action(start);
}
