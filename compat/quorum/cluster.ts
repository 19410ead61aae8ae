/**
 * A quorum of three Kafka controllers, under which both Kafka and Ottla brokers can run. Nodes reach the controllers
 * with TLS and PLAIN, and each other with SCRAM, under an authorizer. Clients are anonymous super users unless they log
 * in.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrokerProcess } from '../harness/broker-process.ts';
import { freePorts, LOOPBACK } from '../harness/broker.ts';
import { pipeLines } from '../harness/command.ts';
import type { Address } from '../harness/wire.ts';
import { classPathArgs } from '../kafka/from-jars.ts';
import { JVM_SIGTERM_EXIT_CODE, writeLogConfig, writeProperties } from '../kafka/node-files.ts';

export type Kind = 'ottla' | 'java';
export type Settings = Readonly<Record<string, string>>;

export const CLUSTER_ID = 'EAAAAAAAAAAAAAAAAAAAAQ';
export const BROKER_IDS = [1, 2, 3];
export const CONTROLLER_IDS = [101, 102, 103];

export const directoryIdOf = (controllerId: number): string => `EAAAAAAAAAAAAAAAAA${controllerId}A`;

const pathOf = (relative: string): string => fileURLToPath(new URL(`../../${relative}`, import.meta.url));
const JVM_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx256M', '-XX:-UsePerfData'];
const MODULES = 'org.apache.kafka.common.security';
const PLAIN = `${MODULES}.plain.PlainLoginModule required username="node" password="n" user_node="n";`;

const TRUST = { 'ssl.truststore.type': 'PEM', 'ssl.truststore.location': pathOf('test/fixtures/tls/ca.pem') };

const SHARED = {
  ...TRUST,
  'controller.listener.names': 'CONTROLLER',
  'listener.security.protocol.map': 'CLIENT:PLAINTEXT,INNER:SASL_PLAINTEXT,CONTROLLER:SASL_SSL',
  'sasl.mechanism.controller.protocol': 'PLAIN',
  'sasl.mechanism.inter.broker.protocol': 'SCRAM-SHA-256',
  'listener.name.controller.plain.sasl.jaas.config': PLAIN,
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:node;User:ANONYMOUS',
  'broker.session.timeout.ms': '3000',
  'broker.heartbeat.interval.ms': '250',
};

const CONTROLLER = {
  'process.roles': 'controller',
  'sasl.enabled.mechanisms': 'PLAIN',
  'ssl.keystore.type': 'PKCS12',
  'ssl.keystore.location': pathOf('test/fixtures/tls/openssl.p12'),
  'ssl.keystore.password': 'hunter2',
  'auto.leader.rebalance.enable': 'false',
  'metadata.log.max.record.bytes.between.snapshots': '8192',
};

const BROKER = {
  'process.roles': 'broker',
  'inter.broker.listener.name': 'INNER',
  'super.users': 'User:node;User:ANONYMOUS;User:root',
  'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
  'listener.name.inner.scram-sha-256.sasl.jaas.config': `${MODULES}.scram.ScramLoginModule required username="node" password="n";`,
  'group.initial.rebalance.delay.ms': '0',
  'offsets.topic.num.partitions': '3',
  'transaction.state.log.num.partitions': '3',
  'replica.fetch.backoff.ms': '100',
  'log.cleaner.dedupe.buffer.size': '2097152',
};

export class QuorumCluster {
  readonly #root = mkdtempSync(join(tmpdir(), 'ottla-quorum-'));
  readonly #ports: Map<number, { outer: number; inner: number }>;
  readonly #nodes = new Map<number, BrokerProcess>();
  readonly #spawned: BrokerProcess[] = [];

  private constructor(ports: number[]) {
    const ids = [...BROKER_IDS, ...CONTROLLER_IDS];
    this.#ports = new Map(ids.map((id, at) => [id, { outer: ports[2 * at]!, inner: ports[2 * at + 1]! }]));
  }

  /**
   * Starts the controllers with a dynamic quorum (KIP-853), and with the features that `kafka-storage.sh` enables by
   * default.
   */
  static async start(): Promise<QuorumCluster> {
    const cluster = new QuorumCluster(await freePorts(12));
    try {
      await Promise.all(CONTROLLER_IDS.map((id) => cluster.#startController(id)));
      return cluster;
    } catch (error) {
      await cluster.dispose();
      throw error;
    }
  }

  /** The voters, in the format of `controller.quorum.voters`. */
  get voters(): string {
    return CONTROLLER_IDS.map((id) => `${id}@${this.hostPort(id)}`).join();
  }

  /** A file for the `--command-config` of a tool that asks a controller. */
  get controllerLogin(): string {
    const login = { 'security.protocol': 'SASL_SSL', 'sasl.mechanism': 'PLAIN', 'sasl.jaas.config': PLAIN };
    return writeProperties(join(this.#root, 'login.properties'), { ...TRUST, ...login });
  }

  address(id: number, listener: 'outer' | 'inner' = 'outer'): Address {
    return { host: LOOPBACK, port: this.#ports.get(id)![listener] };
  }

  hostPort(id: number, listener?: 'outer' | 'inner'): string {
    return `${LOOPBACK}:${this.address(id, listener).port}`;
  }

  dataDir(id: number | string): string {
    return join(this.#root, `data-${id}`);
  }

  /** Returns the process that most recently ran with this node id. */
  node(id: number): BrokerProcess {
    return this.#nodes.get(id)!;
  }

  /** The arguments of `ottla` for a broker. */
  ottlaArgs(id: number, settings: Settings = {}): string[] {
    return ['start', this.#brokerProperties(id, settings)];
  }

  /** A Java broker needs a formatted directory, such as an Ottla broker leaves behind. */
  async startBroker(id: number, kind: Kind, settings: Settings = {}): Promise<void> {
    const properties = this.#brokerProperties(id, settings);
    const args =
      kind === 'ottla' ? [pathOf('dist/cli.cjs'), 'start', properties] : this.#javaArgs(properties);
    await this.#process(id, kind, args).start();
  }

  async dispose(): Promise<void> {
    await Promise.all(this.#spawned.map((node) => node.kill()));
    rmSync(this.#root, { recursive: true, force: true });
  }

  #brokerProperties(id: number, settings: Settings): string {
    return this.#properties(id, {
      ...BROKER,
      listeners: `CLIENT://${this.hostPort(id)},INNER://${this.hostPort(id, 'inner')}`,
      ...settings,
    });
  }

  #properties(id: number, settings: Settings): string {
    return writeProperties(join(mkdtempSync(join(this.#root, 'settings-')), 'server.properties'), {
      ...SHARED,
      'node.id': String(id),
      'log.dirs': this.dataDir(id),
      'controller.quorum.bootstrap.servers': CONTROLLER_IDS.map((each) => this.hostPort(each)).join(),
      ...settings,
    });
  }

  #javaArgs(properties: string): string[] {
    return [
      ...classPathArgs(),
      ...JVM_FLAGS,
      ...writeLogConfig(join(properties, '..')),
      'kafka.Kafka',
      properties,
    ];
  }

  async #startController(id: number): Promise<void> {
    const properties = this.#properties(id, {
      ...CONTROLLER,
      listeners: `CONTROLLER://${this.hostPort(id)}`,
    });
    const voters = CONTROLLER_IDS.map((each) => `${each}@${this.hostPort(each)}:${directoryIdOf(each)}`);
    const format = ['kafka.tools.StorageTool', 'format', '-t', CLUSTER_ID, '-c', properties];
    const contents = [
      '--initial-controllers',
      voters.join(),
      '--add-scram',
      'SCRAM-SHA-256=[name=node,password=n]',
    ];
    await pipeLines('java', [...classPathArgs(), ...JVM_FLAGS, ...format, ...contents]);
    this.#process(id, 'java', this.#javaArgs(properties)).spawn();
  }

  #process(id: number, kind: Kind, args: string[]): BrokerProcess {
    const node = new BrokerProcess({
      command: kind === 'java' ? 'java' : process.execPath,
      args,
      address: this.address(id),
      dataDir: this.dataDir(id),
      scratchDir: this.#root,
      cleanExitCode: kind === 'java' ? JVM_SIGTERM_EXIT_CODE : 0,
    });
    this.#nodes.set(id, node);
    this.#spawned.push(node);
    return node;
  }
}
