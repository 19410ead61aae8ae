import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrokerProcess } from '../compat/harness/broker-process.ts';
import { freePorts, LOOPBACK } from '../compat/harness/broker.ts';
import { kafkaFromJars } from '../compat/kafka/from-jars.ts';
import { BENCHMARK_JVM_FLAGS } from '../compat/kafka/node-files.ts';
import { ottlaFromDist } from '../compat/ottla/launch.ts';
import type { Side } from './rounds.ts';
import type { Scope } from './scope.ts';

export interface Contender extends Side {
  /** Prepares the broker on a new directory, without starting it. */
  readonly prepare: () => Promise<BrokerProcess>;
}

export interface Running extends Side {
  readonly broker: BrokerProcess;
  /** The other processes of this broker's cluster. */
  readonly peers?: readonly BrokerProcess[];
}

export const OTTLA: Contender = { name: 'Ottla', prepare: () => ottlaFromDist() };

const KAFKA_OPTIONS = {
  jvmFlags: BENCHMARK_JVM_FLAGS,
  // Kafka's default wait of 3 s before a first rebalance is only a setting, and says nothing about its speed.
  settings: { 'group.initial.rebalance.delay.ms': '0' },
};

export const KAFKA: Contender = { name: 'Kafka', prepare: () => kafkaFromJars(KAFKA_OPTIONS) };

const KFAKE_PROGRAM = fileURLToPath(new URL('../node_modules/.cache/kfake', import.meta.url));

export function buildKfake(): void {
  try {
    execFileSync('go', ['build', '-buildvcs=false', '-o', KFAKE_PROGRAM], {
      cwd: new URL('kfake', import.meta.url),
    });
  } catch (cause) {
    throw new Error('Could not build kfake: install Go 1.26 or later.', { cause });
  }
}

/** franz-go's fake broker, which keeps its records in memory. Call `buildKfake` before using it. */
export const KFAKE: Contender = {
  name: 'kfake',
  async prepare() {
    const [port] = (await freePorts(1)) as [number];
    const scratchDir = mkdtempSync(join(tmpdir(), 'kfake-'));
    const address = { host: LOOPBACK, port };
    return new BrokerProcess({
      command: KFAKE_PROGRAM,
      args: [`${port}`],
      address,
      dataDir: scratchDir,
      scratchDir,
      cleanExitCode: 0,
    });
  },
};

export async function start(scope: Scope, { name, prepare }: Contender): Promise<Running> {
  const broker = await scope.own(prepare);
  await broker.start();
  return { name, broker };
}

/** Starts a local cluster of Ottla, whose brokers share one process. */
export function startOttla(scope: Scope, brokers: number): Promise<Running> {
  return start(scope, { ...OTTLA, prepare: () => ottlaFromDist({ brokers }) });
}

/** Starts a Kafka cluster with one JVM for each broker. The first broker is also the controller. */
export async function startKafka(scope: Scope, brokers: number, name = KAFKA.name): Promise<Running> {
  const [controllerPort] = (await freePorts(1)) as [number];
  const cluster = { id: 'YmVuY2htYXJrLWNsdXN0ZQ', controllerPort };
  const nodes: BrokerProcess[] = [];
  for (let id = 1; id <= brokers; id++) {
    const options = {
      ...KAFKA_OPTIONS,
      cluster,
      settings: { ...KAFKA_OPTIONS.settings, 'node.id': `${id}` },
    };
    nodes.push((await start(scope, { name, prepare: () => kafkaFromJars(options) })).broker);
  }
  return { name, broker: nodes[0]!, peers: nodes.slice(1) };
}

export function serverOf({ address }: BrokerProcess): string {
  return `${address.host}:${address.port}`;
}
