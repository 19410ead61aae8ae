import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { until } from './wait.ts';
import { type Address, ConnectionClosedError, withWire } from './wire.ts';

export const LOOPBACK = '127.0.0.1';

/** A broker outside this process. It keeps its address and its data from one start to the next. */
export interface Broker {
  readonly address: Address;
  readonly dataDir: string;
  readonly isRunning: boolean;
  /** Starts the broker without waiting for it to answer. */
  spawn(): Promise<void> | void;
  /** Starts the broker, and resolves once it answers. */
  start(): Promise<void>;
  /** Stops the broker with SIGTERM, and rejects unless it exits cleanly. */
  stop(): Promise<void>;
  /** Ends the broker with SIGKILL. */
  kill(): Promise<void>;
  /** Returns everything that the broker has printed since its last start. */
  log(): string;
  /** Kills the broker, and removes its files. A data directory that the caller supplied is kept. */
  dispose(): Promise<void>;
}

export interface LaunchOptions {
  readonly settings?: Readonly<Record<string, string>>;
  /** An existing directory to boot on. The default is a new one. */
  readonly dataDir?: string;
  /** The port of a second listener, for SCRAM logins. */
  readonly scramPort?: number;
}

/** The settings that add the listener of `scramPort` to a broker's own. */
export function scramSettings(
  { scramPort }: LaunchOptions,
  own: { listeners: string; 'advertised.listeners'?: string },
): Record<string, string> {
  if (scramPort === undefined) return {};
  const jaas = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  return {
    ...Object.fromEntries(
      Object.entries(own).map(([key, value]) => [key, `${value},SCRAM://${LOOPBACK}:${scramPort}`]),
    ),
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SCRAM:SASL_PLAINTEXT',
    'sasl.enabled.mechanisms': 'SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.scram.scram-sha-256.sasl.jaas.config': jaas,
    'listener.name.scram.scram-sha-512.sasl.jaas.config': jaas,
  };
}

/** Returns ports that were free a moment ago. All are bound at the same time, so that they differ. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Returns the first of `count` consecutive ports that were free a moment ago. */
export async function freeRange(count: number): Promise<number> {
  for (;;) {
    const [first] = (await freePorts(1)) as [number];
    if (first + count > 0x10000) continue;
    const servers = Array.from({ length: count }, (_, index) =>
      createServer().listen(first + index, LOOPBACK),
    );
    const bound = await Promise.allSettled(servers.map((server) => once(server, 'listening')));
    await Promise.all(servers.map((server) => once(server.close(), 'close')));
    if (bound.every(({ status }) => status === 'fulfilled')) return first;
  }
}

/** Waits until the broker answers Metadata. `checkAlive` must throw if its process has ended. */
export async function awaitAnswer(address: Address, checkAlive: () => void): Promise<void> {
  const brokerCount = async (): Promise<number> => {
    checkAlive();
    try {
      return (await withWire(address, (wire) => wire.call(Metadata, 1, { topics: [] }))).brokers.length;
    } catch (error) {
      if (error instanceof ConnectionClosedError) return 0;
      throw error;
    }
  };
  await until(`a broker on port ${address.port}`, brokerCount, (count) => count > 0);
}

/** Starts a broker, and leaves nothing behind if that fails. */
export async function started<T extends Broker>(broker: T): Promise<T> {
  try {
    await broker.start();
    return broker;
  } catch (error) {
    await broker.dispose();
    throw error;
  }
}
