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
import { type Broker, freePorts, LOOPBACK } from '../harness/broker.ts';
import type { Address } from '../harness/wire.ts';
import { prepareNode } from '../kafka/launch.ts';
import { writeProperties } from '../kafka/node-files.ts';
import type { Settings } from '../kafka/node-plan.ts';

export type Kind = 'ottla' | 'java';

export const CLUSTER_ID = 'EAAAAAAAAAAAAAAAAAAAAQ';
export const BROKER_IDS = [1, 2, 3];
export const CONTROLLER_IDS = [101, 102, 103];

export const directoryIdOf = (controllerId: number): string => `EAAAAAAAAAAAAAAAAA${controllerId}A`;

export const rackOf = (brokerId: number): string => `rack-${brokerId}`;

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
  'share.coordinator.state.topic.num.partitions': '3',
  'replica.selector.class': 'org.apache.kafka.common.replica.RackAwareReplicaSelector',
  'replica.fetch.backoff.ms': '100',
  'log.cleaner.dedupe.buffer.size': '2097152',
};

export class QuorumCluster {
  readonly #root = mkdtempSync(join(tmpdir(), 'ottla-quorum-'));
  readonly #ports: Map<number, { outer: number; inner: number }>;
  readonly #nodes = new Map<number, Broker>();
  readonly #spawned: Broker[] = [];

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

  /** Returns the node that most recently ran with this id. */
  node(id: number): Broker {
    return this.#nodes.get(id)!;
  }

  /** The arguments of `ottla` for a broker. */
  ottlaArgs(id: number, settings: Settings = {}): string[] {
    const file = join(this.#newScratchDir(), 'server.properties');
    return ['start', writeProperties(file, this.#brokerSettings(id, settings))];
  }

  async startBroker(id: number, kind: Kind, settings: Settings = {}): Promise<void> {
    const node =
      kind === 'ottla' ? this.#ottla(id, settings) : await this.#java(id, this.#brokerSettings(id, settings));
    await this.#track(id, node).start();
  }

  async dispose(): Promise<void> {
    await Promise.all(this.#spawned.map((node) => node.kill()));
    rmSync(this.#root, { recursive: true, force: true });
  }

  #brokerSettings(id: number, settings: Settings): Settings {
    return this.#settings(id, {
      ...BROKER,
      'broker.rack': rackOf(id),
      listeners: `CLIENT://${this.hostPort(id)},INNER://${this.hostPort(id, 'inner')}`,
      ...settings,
    });
  }

  #settings(id: number, settings: Settings): Settings {
    return {
      ...SHARED,
      'node.id': String(id),
      'log.dirs': this.dataDir(id),
      'controller.quorum.bootstrap.servers': CONTROLLER_IDS.map((each) => this.hostPort(each)).join(),
      ...settings,
    };
  }

  async #startController(id: number): Promise<void> {
    const settings = this.#settings(id, { ...CONTROLLER, listeners: `CONTROLLER://${this.hostPort(id)}` });
    const voters = CONTROLLER_IDS.map((each) => `${each}@${this.hostPort(each)}:${directoryIdOf(each)}`);
    const contents = [
      '--initial-controllers',
      voters.join(),
      '--add-scram',
      'SCRAM-SHA-256=[name=node,password=n]',
    ];
    await this.#track(id, await this.#java(id, settings, contents)).spawn();
  }

  #java(id: number, settings: Settings, formatFlags: string[] = []): Promise<Broker> {
    return prepareNode({
      address: this.address(id),
      scratchDir: this.#newScratchDir(),
      dataDir: this.dataDir(id),
      settings,
      peerPorts: BROKER_IDS.map((each) => this.address(each, 'inner').port),
      formatFlags: ['-t', CLUSTER_ID, ...formatFlags],
      jvmFlags: JVM_FLAGS,
    });
  }

  #ottla(id: number, settings: Settings): Broker {
    return new BrokerProcess({
      command: process.execPath,
      args: [pathOf('dist/cli.cjs'), ...this.ottlaArgs(id, settings)],
      address: this.address(id),
      dataDir: this.dataDir(id),
      scratchDir: this.#root,
      cleanExitCode: 0,
    });
  }

  #track(id: number, node: Broker): Broker {
    this.#nodes.set(id, node);
    this.#spawned.push(node);
    return node;
  }

  #newScratchDir(): string {
    return mkdtempSync(join(this.#root, 'settings-'));
  }
}
