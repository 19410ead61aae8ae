import type { Node } from '../api/handler.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { CONTROLLER_ID, nodeConfig, nodeIdsOf } from '../config/cluster.ts';
import type { Disk } from '../host/disk.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import { type Logger, withFields } from '../host/logger.ts';
import type { Net } from '../host/net.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { Listeners } from '../network/listeners.ts';
import { Switchboard } from './switchboard.ts';
import { Pacer } from '../host/pacer.ts';
import { Turns } from '../host/turns.ts';
import { Broker } from '../broker/broker.ts';
import { checkClusterDirectory, checkNodeDirectories, trustIn } from '../broker/cluster-layout.ts';
import { HeldPorts } from './held-ports.ts';
import { HostedController } from './hosted-controller.ts';
import { createTopics } from '../broker/initial-topics.ts';
import type { Address } from '../broker/parts.ts';
import type { Hooks } from '../broker/startup.ts';
import { isAnyCoordinatorLoading } from '../coordinator/table.ts';
import { deployInLocalCluster } from './local-deployment.ts';
import { isAllCopied, underWay } from './settling.ts';
import { startError } from '../broker/start-error.ts';

const LOOK_MS = 2;
/** Counted in looks, so that a breakpoint or a busy machine only makes it longer. */
const MOST_LOOKS = 15_000;
const MOST_LOOKS_AT_STOP = 1000;

export interface ClusterOptions extends Omit<Hooks, 'prepare'> {
  /** That of the whole cluster. */
  readonly config: BrokerConfig;
  readonly host: Host;
  /** Gives a node a host of its own, and is asked before each of its starts. The controller runs on `host`. */
  readonly hostOf?: (nodeId: number) => Host;
  readonly logger: Logger;
  readonly net?: Net;
  /** In the order of the nodes, for a caller that keeps them from one cluster to the next, and releases them. */
  readonly ports?: readonly HeldPorts[];
  readonly switchboard?: Switchboard;
  /** Runs once, when all nodes are up and before any client is served. If it throws, the start fails. */
  readonly prepare?: (cluster: Cluster) => Promise<void>;
}

interface Member {
  readonly id: number;
  readonly ports: HeldPorts;
  /** Of its starts and stops. */
  readonly turns: Turns;
  /** Undefined from the moment that it begins to stop. */
  broker: Broker | undefined;
  /** That of its present life, or of its last. */
  latest: Broker | undefined;
}

/** Several brokers and their controller in this process. A bug in any of them stops them all. */
export class Cluster {
  /** Settles once all has stopped, with the error if a broken invariant stopped it. */
  readonly stopped: Promise<Error | undefined>;
  /** It isolates nodes, and lets them rejoin. */
  readonly switchboard: Switchboard;
  readonly #options: ClusterOptions;
  readonly #members: readonly Member[];
  #hosted: HostedController | undefined;
  #markStopped!: (failure: Error | undefined) => void;
  #failure: Error | undefined;
  #uncleanStop: Error | undefined;
  #hasStarted = false;
  #closing: Promise<void> | undefined;

  private constructor(options: ClusterOptions) {
    this.#options = options;
    this.switchboard = options.switchboard ?? new Switchboard();
    this.#members = nodeIdsOf(options.config).map((id) => ({
      id,
      ports: options.ports?.[id - 1] ?? new HeldPorts(options.net),
      turns: new Turns(),
      broker: undefined,
      latest: undefined,
    }));
    this.stopped = new Promise((resolve) => (this.#markStopped = resolve));
  }

  /** Ends once every replica is in sync. A start that fails leaves nothing open. A user's mistake is a UserError. */
  static async start(options: ClusterOptions): Promise<Cluster> {
    const cluster = new Cluster(options);
    try {
      await cluster.#start();
      if (cluster.#failure) throw cluster.#failure;
    } catch (error) {
      await cluster.close();
      throw startError(cluster.#failure ?? error);
    }
    cluster.#hasStarted = true;
    return cluster;
  }

  get clusterId(): string {
    return this.#hosted!.clusterId;
  }

  /** The controller's, which is ahead of any node's. */
  get image(): MetadataImage {
    return this.#hosted!.controller.image;
  }

  /** What went wrong while the cluster stopped, if anything did. */
  get uncleanStop(): Error | undefined {
    return this.#uncleanStop;
  }

  get nodeIds(): number[] {
    return this.#members.map(({ id }) => id);
  }

  /** Those that are up, isolated or not. */
  get brokers(): Broker[] {
    return this.#members.flatMap(({ broker }) => broker ?? []);
  }

  /** Those that are up and not isolated. */
  get connected(): Broker[] {
    return this.brokers.filter(({ nodeId }) => !this.switchboard.isIsolated(nodeId));
  }

  /** Of every node. One that is down is as it was left, and only its state in memory may be read. */
  get latestNodes(): Node[] {
    return this.#members.flatMap(({ latest }) => latest?.node ?? []);
  }

  /** Undefined while it is down. */
  broker(nodeId: number): Broker | undefined {
    return this.#members[nodeId - 1]?.broker;
  }

  /** They stay the same for the cluster's life. */
  addressesOf(nodeId: number): readonly Address[] {
    return this.#member(nodeId).latest?.addresses ?? [];
  }

  /** Ends once the node is unfenced. If it fails, the node stays down. A node that is up is left alone. */
  startNode(nodeId: number): Promise<void> {
    const member = this.#member(nodeId);
    return member.turns.take(async () => {
      if (member.broker || this.#closing) return;
      try {
        await this.#launch(member);
      } catch (error) {
        await member.ports.release();
        throw error;
      }
    });
  }

  /** The node hands over what it leads, and closes its logs. */
  stopNode(nodeId: number): Promise<void> {
    return this.#takeDown(this.#member(nodeId), true, true);
  }

  /** The node says nothing, and leaves its logs as a killed process would. */
  killNode(nodeId: number): Promise<void> {
    return this.#takeDown(this.#member(nodeId), false, true);
  }

  /**
   * Ends once the connected nodes agree with the controller on who is up and who leads, and each is in every ISR that
   * it can join. Throws UserError if that does not come about.
   */
  async settled(): Promise<void> {
    const { config, host } = this.#options;
    const pacer = new Pacer(host.clock);
    for (let looks = 0; !this.#closing && !this.#failure;) {
      const [pending] = underWay(this.image, this.#connectedNodes, config.policies.fencesBrokersOnDisconnect);
      if (pending === undefined) return;
      if (looks === MOST_LOOKS)
        throw new UserError('OTTLA_TIMEOUT', `The cluster did not settle: ${pending}; its log may say why.`);
      // A coordinator's load always ends, however long its log is, so that time does not count.
      if (!this.#connectedNodes.some(isAnyCoordinatorLoading)) looks++;
      await pacer.sleep(LOOK_MS);
    }
  }

  /** No node hands over, since all are going. */
  close(): Promise<void> {
    return (this.#closing ??= this.#stop(true));
  }

  /** Stops, and leaves all as a killed process would. */
  kill(): Promise<void> {
    return (this.#closing ??= this.#stop(false));
  }

  async #start(): Promise<void> {
    const { config, host, logger, prepare } = this.#options;
    checkClusterDirectory(host.disk, config);
    checkNodeDirectories((id) => this.#diskOf(id), config);
    for (const member of this.#members) await this.#bind(member);
    this.#hosted = await HostedController.start({
      config,
      host,
      logger: withFields(logger, { node: CONTROLLER_ID }),
      switchboard: this.switchboard,
      fail: (error) => this.#fail(error),
    });
    const { controller } = this.#hosted;
    controller.holdUncleanElections(true);
    for (const member of this.#inStartOrder()) await this.#launch(member);
    controller.holdUncleanElections(false);
    await this.settled();
    // Or all would stay with the node that came last.
    await controller.rebalance();
    await createTopics(this.brokers[0]!.node, config.topics);
    await this.settled();
    await prepare?.(this);
    for (const { ports } of this.#members) ports.resume();
  }

  /** A node leaves its ISRs as it registers, and the last to leave one becomes its leader. So the soundest comes last. */
  #inStartOrder(): Member[] {
    const { config } = this.#options;
    const trust = this.#members.map(({ id }) => trustIn(this.#diskOf(id), nodeConfig(config, id)));
    return this.#members.toSorted((one, other) => trust[one.id - 1]! - trust[other.id - 1]!);
  }

  #diskOf(id: number): Disk {
    const { host, hostOf } = this.#options;
    return ((id === CONTROLLER_ID ? undefined : hostOf?.(id)) ?? host).disk;
  }

  /** Any replica that is in sync may lead after the next start, so even a write with acks=1 must have reached them all. */
  async #drain(): Promise<void> {
    const pacer = new Pacer(this.#options.host.clock);
    for (let looks = 0; looks < MOST_LOOKS_AT_STOP && !isAllCopied(this.image, this.#connectedNodes); looks++)
      await pacer.sleep(LOOK_MS);
  }

  get #connectedNodes(): Node[] {
    return this.connected.map(({ node }) => node);
  }

  /** First of all, so that a taken port fails the start before anything is written. */
  async #bind({ id, ports }: Member): Promise<void> {
    const { config, host, logger } = this.#options;
    ports.pause();
    const fail = (error: unknown): void => this.#fail(error);
    const listeners = new Listeners(ports, nodeConfig(config, id), { clock: host.clock, logger, fail });
    await listeners.bind().finally(() => listeners.close());
  }

  async #launch(member: Member): Promise<void> {
    const { config, host, hostOf, logger, requestHooks } = this.#options;
    const broker = await Broker.start({
      config: nodeConfig(config, member.id, this.clusterId),
      host: hostOf?.(member.id) ?? host,
      logger: withFields(logger, { node: member.id }),
      net: member.ports,
      deploy: deployInLocalCluster(this.#hosted!.linksOf(member.id)),
      requestHooks,
    });
    member.broker = member.latest = broker;
    void broker.stopped.then((failure) => failure && this.#fail(failure));
  }

  #takeDown(member: Member, isOrderly: boolean, freesPorts: boolean): Promise<void> {
    return member.turns.take(async () => {
      const { broker, ports } = member;
      member.broker = undefined;
      await (isOrderly ? broker?.close() : broker?.kill());
      if (freesPorts) await ports.release();
    });
  }

  async #stop(isOrderly: boolean): Promise<void> {
    if (isOrderly && this.#hasStarted && !this.#failure) await this.#drain();
    this.#hosted?.disband();
    const freesPorts = !this.#options.ports;
    const { brokers } = this;
    await Promise.all(this.#members.map((member) => this.#takeDown(member, isOrderly, freesPorts)));
    const controllerProblem = await this.#hosted?.close();
    this.#uncleanStop = brokers.find(({ uncleanStop }) => uncleanStop)?.uncleanStop ?? controllerProblem;
    this.#markStopped(this.#failure);
  }

  #fail(error: unknown): void {
    if (this.#closing || this.#failure) return;
    this.#failure = error instanceof Error ? error : new Error(messageOf(error), { cause: error });
    // During the start, that reports it.
    if (this.#hasStarted) void this.close();
  }

  #member(nodeId: number): Member {
    const member = this.#members[nodeId - 1];
    if (member) return member;
    throw new RangeError(`There is no node ${nodeId}.`);
  }
}
