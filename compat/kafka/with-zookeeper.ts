/** A Kafka release before 4.0 and a ZooKeeper of its own, from jars. */
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BrokerProcess, type ProcessPlan } from '../harness/broker-process.ts';
import { freePorts, type LaunchOptions, LOOPBACK } from '../harness/broker.ts';
import { classPathArgs } from './from-jars.ts';
import type { Release } from './jars.ts';
import { JVM_SIGTERM_EXIT_CODE, QUICK_JVM_FLAGS, writeLogConfig, writeProperties } from './node-files.ts';
import { ONE_REPLICA } from './node-plan.ts';

/** ZooKeeper runs from the broker's first start until `dispose`. */
class ZooKeeperBroker extends BrokerProcess {
  readonly #zooKeeper: BrokerProcess;

  constructor(plan: ProcessPlan, zooKeeper: BrokerProcess) {
    super(plan);
    this.#zooKeeper = zooKeeper;
  }

  override spawn(): void {
    // The broker keeps trying to connect to ZooKeeper, so it can be spawned without waiting for it.
    if (!this.#zooKeeper.isRunning) this.#zooKeeper.spawn();
    super.spawn();
  }

  override async dispose(): Promise<void> {
    await this.#zooKeeper.kill();
    await super.dispose();
  }
}

/** Prepares Kafka and its ZooKeeper, without starting them. */
export async function kafkaWithZooKeeper(
  options: LaunchOptions = {},
  release: Release = '2.8.2',
): Promise<BrokerProcess> {
  const classPath = classPathArgs(release);
  const [port, zooKeeperPort] = (await freePorts(2)) as [number, number];
  const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-kafka-'));
  const { dataDir = join(scratchDir, 'data') } = options;
  const jvm = [...classPath, ...QUICK_JVM_FLAGS, ...writeLogConfig(scratchDir)];
  const common = { command: 'java', dataDir, scratchDir, cleanExitCode: JVM_SIGTERM_EXIT_CODE };

  const zooKeeperSettings = writeProperties(join(scratchDir, 'zookeeper.properties'), {
    dataDir: join(scratchDir, 'zookeeper'),
    clientPortAddress: LOOPBACK,
    clientPort: `${zooKeeperPort}`,
    'admin.enableServer': 'false',
    forceSync: 'no',
  });
  const zooKeeper = new BrokerProcess({
    ...common,
    args: [...jvm, 'org.apache.zookeeper.server.ZooKeeperServerMain', zooKeeperSettings],
    address: { host: LOOPBACK, port: zooKeeperPort },
  });

  const settings = writeProperties(join(scratchDir, 'server.properties'), {
    'broker.id': '1',
    'log.dirs': dataDir,
    listeners: `PLAINTEXT://${LOOPBACK}:${port}`,
    'zookeeper.connect': `${LOOPBACK}:${zooKeeperPort}`,
    ...ONE_REPLICA,
    ...options.settings,
  });
  const args = [...jvm, 'kafka.Kafka', settings];
  return new ZooKeeperBroker({ ...common, args, address: { host: LOOPBACK, port } }, zooKeeper);
}
