// The published types are made from this file alone, so nothing that it exports may name an imported type.
import { Broker } from './broker/broker.ts';
import { realHost } from './broker/real-host.ts';
import { readLibraryOptions } from './config/library-options.ts';
import { formatAddress } from './config/listeners.ts';
import { resolveConfig } from './config/resolve.ts';
import { silentLogger } from './host/logger.ts';

export interface BrokerOptions {
  /** Where to keep the data, in Kafka's own layout. Without it the data is in memory, and gone after `close()`. */
  dataDir?: string | undefined;
  /** A data directory of Kafka's or Ottla's to start from. It is left untouched: writes stay in memory. */
  from?: string | undefined;
  /** By default, a free one. */
  port?: number | undefined;
  /** The address to listen on. By default, 127.0.0.1. */
  host?: string | undefined;
  /** Kafka's exact defaults and timing, in place of the dev profile. */
  strict?: boolean | undefined;
  /** Kafka's broker settings: `{ 'num.partitions': 3 }`. */
  config?: Record<string, string | number | boolean | undefined> | undefined;
  /** Topics to create unless they exist, each with its number of partitions or with more: `{ orders: 3 }`. */
  topics?:
    | Record<
        string,
        | number
        | {
            partitions?: number | undefined;
            /** Kafka's topic settings: `{ 'cleanup.policy': 'compact' }`. */
            config?: Record<string, string | number | boolean | undefined> | undefined;
          }
      >
    | undefined;
  /** A pino logger. By default nothing is logged. */
  logger?: Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void> | undefined;
}

export interface RunningBroker {
  /** What to give a client as its bootstrap servers: `['127.0.0.1:53124']`. */
  readonly brokers: string[];
  /** Disconnects clients, and frees the port and the directory. It rejects if a fault had already stopped the broker. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** Starts a Kafka broker in this process. It is ready for clients when the promise resolves. */
export async function startBroker(options?: BrokerOptions): Promise<RunningBroker> {
  const { input, logger = silentLogger } = readLibraryOptions(options);
  const config = resolveConfig({ ...input, defaultPort: 0 });
  const isOnDisk =
    (input.dataDir ?? input.overrides?.['log.dirs'] ?? input.overrides?.['log.dir']) !== undefined;
  const broker = await Broker.start({ config, host: realHost(config, !isOnDisk), logger });

  async function close(): Promise<void> {
    await broker.close();
    // With no logger, this is the only place where the reason can reach the user.
    const failure = await broker.stopped;
    if (failure) throw failure;
  }
  return {
    brokers: broker.addresses.slice(0, 1).map(({ host, port }) => formatAddress(host, port)),
    close,
    [Symbol.asyncDispose]: close,
  };
}
