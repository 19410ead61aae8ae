import { readFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import type { Logger } from 'pino';
import type { Service, ServiceOptions } from '../../cluster/service.ts';
import type { BrokerConfig, TopicSpec } from '../../config/broker-config.ts';
import { MOST_BROKERS } from '../../config/cluster.ts';
import { parseMemorySize } from '../../config/memory-size.ts';
import { sortVariables } from '../../config/environment.ts';
import { parseProperties } from '../../config/properties.ts';
import { resolveConfig } from '../../config/resolve.ts';
import { mergeTopics } from '../../config/topic-specs.ts';
import { certificatesToTrust } from '../../config/security/trust.ts';
import { badSetting } from '../../config/errors.ts';
import { quote } from '../../host/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../../host/errors.ts';
import { writeCaFile } from '../ca-file.ts';
import type { LogFormat } from '../logging.ts';
import type { MetricsServer } from '../../http/metrics/server.ts';
import { stopRequest } from '../process.ts';
import { announce } from '../ready-line.ts';
import type { SeedTopic } from '../../admin/seed/read.ts';
import { parseUser, PASSWORD_VARIABLE } from '../user-flag.ts';

interface StartFlags {
  brokers?: number;
  port?: number;
  host?: string;
  dataDir?: string;
  memory?: true;
  maxMemory?: number;
  from?: string[];
  topic?: TopicSpec[];
  override?: [string, string][];
  strict?: true;
  tls?: true;
  caOut?: string;
  user?: Map<string, string>;
  seed?: string;
  metricsPort?: number;
  logLevel: string;
  logFormat?: LogFormat;
}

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

interface Running {
  readonly service: Service;
  readonly logger: Logger;
  readonly metrics: MetricsServer | undefined;
}

async function loadSeed({ seed, topic = [] }: StartFlags): Promise<SeedTopic[] | undefined> {
  if (seed === undefined) return undefined;
  const { readSeed } = await import('../../admin/seed/read.ts');
  return readSeed(seed, mergeTopics(process.env, topic));
}

async function seeding(
  seed: SeedTopic[],
  config: BrokerConfig,
  logger: Logger,
): Promise<ServiceOptions['prepare']> {
  const { checkDefinition } = await import('../../admin/seed/check.ts');
  const { applySeed } = await import('../../admin/seed/apply.ts');
  for (const topic of seed) checkDefinition(config, topic);
  return (view) => applySeed(view, seed, logger);
}

async function serveMetrics(config: BrokerConfig, port: number, logger: Logger): Promise<MetricsServer> {
  const { MetricsServer } = await import('../../http/metrics/server.ts');
  return MetricsServer.listen(config, port, logger);
}

/** Only the names, since a value may be a password. */
function logVariables(logger: Logger): void {
  const { applied, passedOver } = sortVariables(process.env);
  if (applied.length > 0) logger.info(`Applying these variables: ${applied.join(', ')}.`);
  if (passedOver.length > 0)
    logger.info(
      `Ignoring ${passedOver.join(', ')}, which clients use too; to set the broker's, write KAFKA_CFG_ in place of KAFKA_.`,
    );
}

async function startLoggedBroker(
  config: BrokerConfig,
  seed: SeedTopic[] | undefined,
  flags: StartFlags,
  asked: Promise<string>,
): Promise<Running> {
  // Loaded here, so that --help, a mistake and other commands do not pay for the broker.
  const { createLogger } = await import('../logging.ts');
  const { addressesOf, brokersOf, startService, viewOf } = await import('../../cluster/service.ts');
  const { realHost } = await import('../../broker/real-host.ts');
  const format = flags.logFormat ?? (process.stdout.isTTY ? 'pretty' : 'json');
  const logger = createLogger(flags.logLevel, format);
  logVariables(logger);
  const plant = seed && (await seeding(seed, config, logger));
  const ca = certificatesToTrust(config);
  if (flags.caOut !== undefined && !ca)
    throw badSetting(
      '--ca-out is for a throwaway certificate; add --tls without a key store, or leave it out.',
    );
  let caFile: string | undefined;
  const prepare: ServiceOptions['prepare'] = async (view) => {
    // With the port and the directory in hand, so that a second start cannot replace a running broker's file.
    if (ca) caFile = writeCaFile(ca, flags.caOut);
    await plant?.(view);
  };
  // Before the broker, so that a taken port fails before anything is written.
  const metrics =
    flags.metricsPort === undefined ? undefined : await serveMetrics(config, flags.metricsPort, logger);
  const isInMemory = flags.memory ?? false;
  const service = await startService({
    config,
    host: realHost(config, isInMemory),
    logger,
    prepare,
    stopRequest: asked,
    requestHooks: metrics?.traffic.hooks,
  });
  if (metrics) metrics.view = viewOf(service);
  const { nodeId, clusterId } = brokersOf(service)[0]!;
  const addresses = addressesOf(service);
  announce(logger, format, { config, isInMemory, addresses, nodeId, clusterId, metrics, caFile });
  return { service, logger, metrics };
}

async function start(file: string | undefined, flags: StartFlags): Promise<void> {
  // A signal during the start takes effect after it, so that nothing is left half made. Only a wait for a cluster ends at once.
  const asked = stopRequest();
  const seed = await loadSeed(flags);
  const config = resolveConfig({
    strict: flags.strict,
    brokers: flags.brokers,
    port: flags.port,
    host: flags.host,
    dataDir: flags.dataDir,
    from: flags.from,
    maxMemoryBytes: flags.maxMemory,
    tls: flags.tls,
    users: flags.user,
    topics: flags.topic,
    seededNames: seed?.map(({ name }) => name),
    overrides: Object.fromEntries(flags.override ?? []),
    environment: process.env,
    file: file === undefined ? undefined : readPropertiesFile(file),
  });
  const running = await startLoggedBroker(config, seed, flags, asked).catch((error: unknown) => {
    if (!(error instanceof UserError && error.code === 'OTTLA_INTERRUPTED')) throw error;
  });
  if (!running) return;
  const { service, logger, metrics } = running;

  const reason = await Promise.race([asked, service.stopped.then(() => undefined)]);
  if (reason !== undefined) logger.info({ reason }, 'Stopping');
  if (metrics) metrics.view = undefined;
  await service.close();
  const failure = (await service.stopped) ?? service.uncleanStop;
  if (failure) throw failure;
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
    .action(start);
}
