import { readLibraryOptions } from './config/library-options.ts';
import type { Exploration, ExploredTest, SearchOptions } from './explore/types.ts';
import { silentLogger } from './host/logger.ts';
import type { ConnectOptions, RemoteBroker } from './http/remote/types.ts';
import { startWithKit } from './testing/kit.ts';
import { clusterKit } from './testing/nodes.ts';
import type { KitOptions, ServiceUnderTest } from './testing/service-under-test.ts';
import type { ClusterNode, Seed, Snapshot, TestKit, TopicOptions } from './testing/types.ts';

export type * from './explore/types.ts';
export type * from './http/remote/types.ts';
export type * from './testing/kafka-names.ts';
export type * from './testing/types.ts';

export interface BrokerOptions {
  /**
   * The directory to keep the data in, in Kafka's own layout. Without it, the data is in memory and is lost
   * at `close()`.
   */
  dataDir?: string | undefined;
  /**
   * A snapshot, or the path of a data directory of Kafka or Ottla, to start from. The source is never
   * changed: new writes stay in memory.
   */
  from?: Snapshot | string | undefined;
  /** The limit for record data in memory. Writes beyond it are refused. The default is 1 GiB. */
  maxMemoryBytes?: number | undefined;
  /** The port to listen on. By default a free port is chosen, which `brokers` then shows. */
  port?: number | undefined;
  /** The address to listen on. The default is `localhost`, which is both 127.0.0.1 and ::1. */
  host?: string | undefined;
  /**
   * Uses Kafka's exact defaults and timing. Without it, the broker uses the dev profile, which is tuned for
   * quick tests.
   */
  strict?: boolean | undefined;
  /**
   * Gives clients only the requests, versions and features of this release of Kafka, from 2.8 to 4.4, so that they
   * negotiate as they will with it: `'3.6'`.
   */
  kafkaVersion?: string | number | undefined;
  /**
   * Serves TLS. Unless `config` names a key store, a temporary certificate is generated, and clients must
   * trust `broker.ca`.
   */
  tls?: boolean | undefined;
  /**
   * Requires a SASL login as one of these users, with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. Each key is a
   * user's name, and its value is the password: `{ alice: 'secret' }`.
   */
  users?: Record<string, string> | undefined;
  /** Kafka's broker settings, by name: `{ 'num.partitions': 3 }`. */
  config?: Record<string, string | number | boolean | undefined> | undefined;
  /**
   * Topics to create at the start, unless they exist. Give each a number of partitions, as in `{ orders: 3
   * }`, or an object with `partitions`, `replicas` and `config`.
   */
  topics?: Record<string, number | TopicOptions> | undefined;
  /**
   * Topics with their records, to create at the start unless they exist. Give the path of a YAML or JSON seed file, or
   * the same as an object.
   */
  seed?: string | Seed | undefined;
  /**
   * Serves the HTTP API and the schema registry, whose addresses are then in `url` and `registryUrl`. It is off by
   * default. `true` picks a free port on 127.0.0.1.
   */
  http?:
    | boolean
    | {
        port?: number | undefined;
        /** The address to listen on. The default is 127.0.0.1, whatever the broker's own `host` is. */
        host?: string | undefined;
        /** Further names with a dot by which clients may reach the server, such as `kafka.test`. */
        allowHosts?: readonly string[] | undefined;
      }
    | undefined;
  /** Serves the schema registry at the root of this port on `host`, with or without `http`. 0 picks a free port. */
  registryPort?: number | undefined;
  /** A logger with pino's methods. By default nothing is logged. */
  logger?: Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void> | undefined;
}

/** A broker that runs in this process, together with the test kit's methods. */
export interface RunningBroker extends TestKit {
  /** The addresses to give a client as its bootstrap servers: `['127.0.0.1:53124']`. */
  readonly brokers: string[];
  /**
   * The certificate that TLS clients must trust, as PEM: `ssl: { ca: broker.ca }`. It is empty unless the
   * broker generated its own certificate.
   */
  readonly ca: string;
  /**
   * The address of the HTTP API, for `connectBroker`: `http://127.0.0.1:53125`. It is empty without the `http` option.
   * If the broker has a login, client certificates or an authorizer, it ends with the API's secret: `/?token=...`.
   */
  readonly url: string;
  /**
   * The address to give a schema registry client: `http://127.0.0.1:53125/registry`. It is empty without the `http` or
   * the `registryPort` option. On a secured broker, the client must log in as one of the broker's users, by HTTP Basic.
   */
  readonly registryUrl: string;
  /**
   * Stops the broker: disconnects its clients, and releases the port and the data directory. It rejects if an
   * internal failure had already stopped the broker, or if the shutdown was not clean.
   */
  close(): Promise<void>;
  /** Does the same as `close()`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}

/** Starts the broker or the cluster with its test kit, and the HTTP server if the options ask for it. */
async function start(options: KitOptions): Promise<{ kit: RunningBroker; underTest: ServiceUnderTest }> {
  const { http, registryPort, logger = silentLogger } = options;
  if (!http && !registryPort) {
    const { kit, underTest } = await startWithKit(options);
    return { kit: { ...kit, registryUrl: '' }, underTest };
  }
  const { startWithHttp } = await import('./http/start.ts');
  return startWithHttp(http, logger, () => startWithKit(options), registryPort);
}

/** Starts a Kafka broker in this process. It is ready for clients when the promise resolves. */
export async function startBroker(options?: BrokerOptions): Promise<RunningBroker> {
  return (await start(readLibraryOptions(options))).kit;
}

export interface ClusterOptions extends BrokerOptions {
  /**
   * The number of brokers. The default is 3, or the size of the snapshot in `from`. Node ids start at 1. If
   * `port` is given, the brokers listen on consecutive ports from there.
   */
  size?: number | undefined;
}

/**
 * A cluster that runs in this process. Its `brokers` lists every node in the order of the ids, even one that
 * is down.
 */
export interface RunningCluster extends RunningBroker {
  /**
   * Returns the id of the partition's leader according to the controller, or -1 if the partition has no
   * leader.
   */
  leaderOf(topic: string, partition: number): number;
  /** Returns the controls of one broker, which can kill, stop, start and isolate it. Ids start at 1. */
  node(id: number): ClusterNode;
}

/**
 * Starts several brokers in this process, each with its own port and data. Their controller is separate from
 * them, so it keeps running when a test stops brokers.
 */
export async function startCluster(options?: ClusterOptions): Promise<RunningCluster> {
  const { kit, underTest } = await start(readLibraryOptions(options, 'startCluster'));
  return { ...kit, ...clusterKit(underTest) };
}

/**
 * Connects to a broker or a local cluster that runs elsewhere, and returns its test kit. `url` is the HTTP address from
 * the ready line of `ottla`, or `broker.url` of `startBroker({ http: true })`.
 */
export async function connectBroker(
  url: string | { href: string },
  options?: ConnectOptions,
): Promise<RemoteBroker> {
  return (await import('./http/remote/connect.ts')).connect(url, options);
}

/** The options of `explore`. Each run needs fresh data and new ports, so there is no `dataDir` and no `port`. */
export interface ExploreOptions extends Omit<BrokerOptions, 'dataDir' | 'port'>, SearchOptions {
  /** The number of brokers. The default is a lone broker. With more than one, leaders and coordinators also move. */
  size?: number | undefined;
}

/**
 * Runs a test once without faults, and then on a fresh broker under each fault that Kafka could produce at its requests.
 * It rejects with an `ExplorationError` if a run fails. The test must start and stop its own clients.
 */
export function explore(
  options: ExploreOptions & { size: number },
  test: ExploredTest<RunningCluster>,
): Promise<Exploration>;
export function explore(options: ExploreOptions, test: ExploredTest<RunningBroker>): Promise<Exploration>;
export async function explore(options: unknown, test: unknown): Promise<Exploration> {
  return (await import('./explore/explore.ts')).explore(options, test, start);
}
