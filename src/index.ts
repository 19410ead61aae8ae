// The published types are made from this file and testing/types.ts, so nothing that it exports may name another's type.
import { readLibraryOptions } from './config/library-options.ts';
import { startWithKit } from './testing/kit.ts';
import { clusterKit } from './testing/nodes.ts';
import type { ClusterNode, Snapshot, TestKit } from './testing/types.ts';

export type * from './testing/types.ts';

export interface BrokerOptions {
  /** Where to keep the data, in Kafka's own layout. Without it the data is in memory, and gone after `close()`. */
  dataDir?: string | undefined;
  /** A snapshot, or a data directory of Kafka's or Ottla's, to start from. It is left untouched: writes stay in memory. */
  from?: Snapshot | string | undefined;
  /** The most record data to hold in memory, past which writes are refused. By default, 1 GiB. */
  maxMemoryBytes?: number | undefined;
  /** By default, a free one. */
  port?: number | undefined;
  /** The address to listen on. By default, 127.0.0.1. */
  host?: string | undefined;
  /** Kafka's exact defaults and timing, in place of the dev profile. */
  strict?: boolean | undefined;
  /** Serves TLS, with a throwaway certificate unless `config` names a key store. Clients must trust `broker.ca`. */
  tls?: boolean | undefined;
  /** Lets in only these users, by PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512: `{ alice: 'secret' }`. */
  users?: Record<string, string> | undefined;
  /** Kafka's broker settings: `{ 'num.partitions': 3 }`. */
  config?: Record<string, string | number | boolean | undefined> | undefined;
  /** Topics to create unless they exist, each with its number of partitions or with more: `{ orders: 3 }`. */
  topics?:
    | Record<
        string,
        | number
        | {
            partitions?: number | undefined;
            /** By default, one on each broker, up to 3. */
            replicas?: number | undefined;
            /** Kafka's topic settings: `{ 'cleanup.policy': 'compact' }`. */
            config?: Record<string, string | number | boolean | undefined> | undefined;
          }
      >
    | undefined;
  /** A pino logger. By default nothing is logged. */
  logger?: Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void> | undefined;
}

export interface RunningBroker extends TestKit {
  /** What to give a client as its bootstrap servers: `['127.0.0.1:53124']`. */
  readonly brokers: string[];
  /** What clients must trust, as PEM: `ssl: { ca: broker.ca }`. It is empty unless the certificate is a throwaway one. */
  readonly ca: string;
  /** Disconnects clients, and frees the port and the directory. It rejects if a fault had stopped the broker, or the stop was not clean. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** Starts a Kafka broker in this process. It is ready for clients when the promise resolves. */
export async function startBroker(options?: BrokerOptions): Promise<RunningBroker> {
  return (await startWithKit(readLibraryOptions(options))).kit;
}

export interface ClusterOptions extends BrokerOptions {
  /** The number of brokers. By default 3, or a snapshot's. Their ids run from 1, and their ports from `port` if that is given. */
  size?: number | undefined;
}

/** Its `brokers` lists every node, up or down, in the order of their ids. */
export interface RunningCluster extends RunningBroker {
  /** The id of the node that leads the partition, as the controller has it, or -1 if none does. */
  leaderOf(topic: string, partition: number): number;
  node(id: number): ClusterNode;
}

/** Starts several brokers in this process, each with its own port and directory, under a controller that outlives them. */
export async function startCluster(options?: ClusterOptions): Promise<RunningCluster> {
  const { kit, subject } = await startWithKit(readLibraryOptions(options, 'startCluster'));
  return { ...kit, ...clusterKit(subject) };
}
