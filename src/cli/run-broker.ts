/** Runs `ottla start`: reads the settings, starts the broker or the local cluster, and stops it at a signal. */
import { readFileSync } from 'node:fs';
import type { Logger } from 'pino';
import type { ParsedSeed } from '../admin/seed/read.ts';
import type { ServiceOptions } from '../cluster/service.ts';
import type { BrokerConfig, TopicSpec } from '../config/broker-config.ts';
import { classifyVariables, type Environment, needsTranslation } from '../config/environment.ts';
import { badSetting } from '../config/errors.ts';
import type { Translation } from '../config/image/translate.ts';
import type { ConfigInput } from '../config/input.ts';
import type { KafkaVersion } from '../config/kafka-version.ts';
import { parseProperties } from '../config/properties.ts';
import { resolveConfig } from '../config/resolve.ts';
import { certificatesToTrust } from '../config/security/trust.ts';
import { mergeTopics } from '../config/topic-specs.ts';
import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';
import { quote } from '../host/wording.ts';
import type { MetricsServer } from '../http/metrics/server.ts';
import type { Served } from '../http/start.ts';
import { writeCaFile } from './ca-file.ts';
import {
  checkPortIsSpare,
  checkPortsDiffer,
  type HttpFlags,
  readHttpSettings,
  readRegistryPort,
} from './http-flags.ts';
import type { LogFormat } from './logging.ts';
import { stopRequest } from './process.ts';
import { atInfoLevel, logReadyLine } from './ready-line.ts';

interface StartFlags extends HttpFlags {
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
  kafkaVersion?: KafkaVersion;
  tls?: true;
  caOut?: string;
  user?: Map<string, string>;
  seed?: string;
  metricsPort?: number;
  trace?: true;
  logLevel: string;
  logFormat?: LogFormat;
}

function readPropertiesFile(path: string): Map<string, string> {
  try {
    return parseProperties(readFileSync(path));
  } catch (error) {
    switch (systemErrorCode(error)) {
      case 'ENOENT':
        throw badSetting(
          `No properties file is named ${quote(path)}. Check the path, or if you meant a command, put it directly after "ottla"; see ottla --help.`,
        );
      case 'EISDIR':
        throw badSetting(
          `${quote(path)} is a directory; name a properties file, or put --data-dir before it.`,
        );
      default:
        throw badSetting(`Cannot read ${quote(path)}: ${messageOf(error)}`);
    }
  }
}

interface Running extends Served {
  readonly logger: Logger;
}

async function loadSeed(
  { seed, topic = [] }: StartFlags,
  environment: Environment,
): Promise<ParsedSeed | undefined> {
  if (seed === undefined) return undefined;
  const { readSeed } = await import('../admin/seed/read.ts');
  return readSeed(seed, mergeTopics(environment, topic));
}

async function serveMetrics(config: BrokerConfig, port: number, logger: Logger): Promise<MetricsServer> {
  checkPortIsSpare(config, port, '--metrics-port');
  const { MetricsServer } = await import('../http/metrics/server.ts');
  return MetricsServer.listen(config, port, logger);
}

/** Logs which environment variables are applied. Only their names are logged, because a value may be a password. */
function logVariables(logger: Logger, translation: Translation | undefined): void {
  const { applied, ignored } = classifyVariables(translation?.input.environment ?? process.env);
  applied.push(...(translation?.applied ?? []));
  for (const note of translation?.notes ?? []) logger.info(note);
  if (applied.length > 0) logger.info(`Applying these variables: ${applied.join(', ')}.`);
  if (ignored.length > 0)
    logger.info(
      `Ignoring ${ignored.join(', ')}, which clients use too; to apply them to the broker, write KAFKA_CFG_ in place of KAFKA_.`,
    );
}

async function startLoggedBroker(
  input: ConfigInput,
  config: BrokerConfig,
  seed: ParsedSeed | undefined,
  flags: StartFlags,
  translation: Translation | undefined,
  stopRequested: Promise<string>,
): Promise<Running> {
  // These modules are loaded late, so that --help, usage errors and other commands do not wait for the broker's code.
  const { createLogger } = await import('./logging.ts');
  const { allNodeAddresses, runningBrokers } = await import('../cluster/service.ts');
  const { startWithKit } = await import('../testing/kit.ts');
  const { startWithHttp } = await import('../http/start.ts');
  const http = readHttpSettings(flags, process.env, config);
  const registryPort = readRegistryPort(flags, input.environment ?? {}, config);
  checkPortsDiffer([http, registryPort], flags.metricsPort);
  const format = flags.logFormat ?? (process.stdout.isTTY ? 'pretty' : 'json');
  const logger = createLogger(flags.logLevel, format);
  logVariables(logger, translation);
  translation?.enterContainer(config, (message) => logger.warn(message));
  const seedTopics = seed && (await import('../testing/seeds.ts')).prepareSeed(seed, config, logger);
  const ca = certificatesToTrust(config);
  if (flags.caOut !== undefined && !ca)
    throw badSetting(
      '--ca-out needs a throwaway certificate to write; add --tls without a key store, or remove --ca-out.',
    );
  let caFile: string | undefined;
  const prepare: ServiceOptions['prepare'] = async (view) => {
    // By now this process has bound its port and locked its directory. So starting Ottla a second time by mistake fails
    // before this point, and cannot replace the CA file of the running broker.
    if (ca) caFile = writeCaFile(ca, flags.caOut);
    await seedTopics?.(view);
  };
  // The metrics server starts before the broker, so that a port in use causes a failure before anything is written.
  const metrics =
    flags.metricsPort === undefined ? undefined : await serveMetrics(config, flags.metricsPort, logger);
  const isInMemory = flags.memory ?? false;
  const observers = metrics ? [metrics.requestMetrics.observer] : [];
  const commandLine = { config, isInMemory, prepare, stopRequest: stopRequested, observers };
  async function start(): ReturnType<typeof startWithKit> {
    const context = await startWithKit({
      input,
      isCluster: config.form === 'local',
      logger,
      snapshot: undefined,
      commandLine,
    });
    if (flags.trace)
      (await import('../activity/logging.ts')).traceRequests(context.underTest.activity, atInfoLevel(logger));
    return context;
  }
  const served = await startWithHttp(http, logger, start, registryPort);
  const { underTest, server, registryServer } = served;
  if (metrics) metrics.view = () => underTest.view;
  await underTest.use((service) => {
    const { nodeId, clusterId } = runningBrokers(service)[0]!;
    const addresses = allNodeAddresses(service);
    logReadyLine(logger, format, {
      config,
      isInMemory,
      addresses,
      nodeId,
      clusterId,
      metrics,
      server,
      registryServer,
      caFile,
    });
  });
  return { ...served, logger };
}

/** Whether a stop signal has ended a start, or a restart, that was waiting for Kafka's controllers. */
const isInterruption = (error: unknown): boolean =>
  error instanceof UserError && error.code === 'OTTLA_INTERRUPTED';

export async function runBroker(file: string | undefined, flags: StartFlags): Promise<void> {
  // A signal during start-up takes effect after it, so that nothing is left half written. The exception is a wait for
  // Kafka's controllers, which the signal ends at once.
  const stopRequested = stopRequest();
  const given: ConfigInput = {
    strict: flags.strict,
    kafkaVersion: flags.kafkaVersion,
    brokers: flags.brokers,
    port: flags.port,
    host: flags.host,
    dataDir: flags.dataDir,
    from: flags.from,
    maxMemoryBytes: flags.maxMemory,
    tls: flags.tls,
    users: flags.user,
    topics: flags.topic,
    overrides: Object.fromEntries(flags.override ?? []),
    environment: process.env,
    file: file === undefined ? undefined : readPropertiesFile(file),
  };
  const translation = needsTranslation(process.env)
    ? (await import('../config/image/translate.ts')).translate(given, { isInMemory: flags.memory ?? false })
    : undefined;
  const input = translation?.input ?? given;
  const seed = await loadSeed(flags, input.environment ?? {});
  const config = resolveConfig({ ...input, seededNames: seed?.topics.map(({ name }) => name) });
  const running = await startLoggedBroker(input, config, seed, flags, translation, stopRequested).catch(
    (error: unknown) => {
      if (!isInterruption(error)) throw error;
    },
  );
  if (!running) return;
  const { kit, underTest, logger } = running;

  // The broker also ends by a failure, or by a restart over HTTP that has failed.
  const reason = await Promise.race([stopRequested, underTest.ended]);
  if (typeof reason === 'string') logger.info({ reason }, 'Stopping');
  await kit.close();
  if (typeof reason !== 'string' && !isInterruption(reason)) throw reason;
}
