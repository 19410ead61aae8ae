/** Runs Confluent Schema Registry, or Ottla with its registry, as a child process. */
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { BrokerProcess } from '../harness/broker-process.ts';
import { freePorts, LOOPBACK } from '../harness/broker.ts';
import { ottlaFromDist, type OttlaOptions } from '../ottla/launch.ts';
import { call } from './http.ts';

/** The path of Confluent's `schema-registry-start`. Its jars are not on Maven Central, so the suite cannot fetch them. */
export const CONFLUENT_START = process.env.OTTLA_CONFLUENT_START;

/** The interval is short, because the benchmark times the first answer. */
const POLL_MS = 2;

export interface RegistryProcess {
  readonly url: string;
  readonly process: BrokerProcess;
}

/** Prepares Ottla on a new directory, without starting it. */
export async function prepareOttla(options: OttlaOptions = {}): Promise<RegistryProcess> {
  const [port] = (await freePorts(1)) as [number];
  const process = await ottlaFromDist({ ...options, flags: ['--http-port', `${port}`] });
  return { url: `http://${LOOPBACK}:${port}/registry`, process };
}

/** Prepares Confluent's registry, which keeps `_schemas` on the Kafka at `server`, without starting it. */
export async function prepareConfluent(server: string): Promise<RegistryProcess> {
  const [port] = (await freePorts(1)) as [number];
  const url = `http://${LOOPBACK}:${port}`;
  const scratchDir = mkdtempSync(join(tmpdir(), 'schema-registry-'));
  const properties = join(scratchDir, 'schema-registry.properties');
  const settings = [
    `listeners=${url}`,
    `host.name=${LOOPBACK}`,
    `kafkastore.bootstrap.servers=PLAINTEXT://${server}`,
    // The default of 500 ms fails writes on a busy machine.
    'kafkastore.timeout.ms=20000',
  ];
  writeFileSync(properties, settings.join('\n'));
  return {
    url,
    process: new BrokerProcess({
      command: CONFLUENT_START!,
      args: [properties],
      address: { host: LOOPBACK, port },
      dataDir: scratchDir,
      scratchDir,
      cleanExitCode: 143,
    }),
  };
}

/** Spawns a registry, Confluent's or Ottla's, and resolves once it has listed its subjects. */
export async function spawnUntilAnswer({ url, process }: RegistryProcess): Promise<void> {
  process.spawn();
  while (process.isRunning) {
    const answer = await call(url, 'GET', '/subjects').catch(() => undefined);
    if (answer?.status === 200) return;
    await pause(POLL_MS);
  }
  throw new Error(`The registry ended before it answered:\n${process.log().slice(-4000)}`);
}
