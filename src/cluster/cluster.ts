import type { Node } from '../api/handler.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { CONTROLLER_ID, nodeConfig, localBrokerIds } from '../config/cluster.ts';
import type { Disk } from '../host/disk.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import { type Logger, withFields } from '../host/logger.ts';
import type { Net } from '../host/net.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { SocketServer } from '../network/socket-server.ts';
import { Switchboard } from './switchboard.ts';
import { Pacer } from '../host/pacer.ts';
import { SerialQueue } from '../host/serial-queue.ts';
import { Broker } from '../broker/broker.ts';
import { checkClusterDirectory, checkNodeDirectories, logReliability } from '../broker/cluster-layout.ts';
import { HeldPorts } from './held-ports.ts';
import { HostedController } from './hosted-controller.ts';
import { createTopics } from '../broker/initial-topics.ts';
import type { Address } from '../broker/addresses.ts';
import type { BrokerHooks } from '../broker/startup.ts';
import { isAnyCoordinatorLoading } from '../coordinator/table.ts';
import { deployInLocalCluster } from './local-deployment.ts';
import { isFullyReplicated, pendingChanges } from './settling.ts';
import { startError } from '../broker/start-error.ts';

const POLL_MS = 2;
/** Timeouts are counted in polls and not in time, so a breakpoint or a busy machine cannot make them expire early. */
const MAX_SETTLE_POLLS = 15_000;
const MAX_DRAIN_POLLS = 1000;

export interface ClusterOptions extends Omit<BrokerHooks, 'prepare'> {
  /** The configuration of the whole cluster, from which each node's is derived. */
  readonly config: BrokerConfig;
  readonly host: Host;
  /**
   * Gives each node its own clock and disk. It is called before each start of a node. The controller runs on `host`.
   */
  readonly hostOf?: (nodeId: number) => Host;
  readonly logger: Logger;
  readonly net?: Net;
  /**
   * The nodes' ports, ordered by node id. A caller passes these to keep the ports from one cluster to the next, and
   * must then release them itself.
   */
  readonly ports?: readonly HeldPorts[];
  readonly switchboard?: Switchboard;
  /** Runs once, when all nodes are up and before any client is served. If it throws, the start fails. */
  readonly prepare?: (cluster: Cluster) => Promise<void>;
}

interface Member {
  readonly id: number;
  readonly ports: HeldPorts;
  /** Runs this node's starts and stops one after another. */
  readonly queue: SerialQueue;
  /** The running broker. This is undefined from the moment that the node begins to stop. */
  broker: Broker | undefined;
  /** The running broker, or the last one that ran if the node is down. */
  latest: Broker | undefined;
}

/** A local cluster: several brokers and their controller in this process. A bug in any of them stops them all. */
export class Cluster {
  /** Resolves once the cluster has stopped. Its value is the error, if a failure stopped it. */
  readonly stopped: Promise<Error | undefined>;
  /** The network between the nodes, through which a node can be isolated and reconnected. */
  readonly switchboard: Switchboard;
  readonly #options: ClusterOptions;
  readonly #members: readonly Member[];
  #hostedController: HostedController | undefined;
  #markStopped!: (failure: Error | undefined) => void;
  #failure: Error | undefined;
  #uncleanStop: Error | undefined;
  #hasStarted = false;
  #closing: Promise<void> | undefined;

  private constructor(options: ClusterOptions) {
    this.#options = options;
    this.switchboard = options.switchboard ?? new Switchboard();
    this.#members = localBrokerIds(options.config).map((id) => ({
      id,
      ports: options.ports?.[id - 1] ?? new HeldPorts(options.net),
      queue: new SerialQueue(),
      broker: undefined,
      latest: undefined,
    }));
    this.stopped = new Promise((resolve) => (this.#markStopped = resolve));
  }

  /**
   * Starts a cluster, and resolves once every replica is in the ISR. A start that fails leaves nothing open, and a
   * user's mistake is thrown as a UserError.
   */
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
    return this.#hostedController!.clusterId;
  }

  /** The controller's metadata image, which is never behind a node's. */
  get image(): MetadataImage {
    return this.#hostedController!.controller.image;
  }

  /** The error that kept the stop from being clean, if there was one. */
  get uncleanStop(): Error | undefined {
    return this.#uncleanStop;
  }

  get nodeIds(): number[] {
    return this.#members.map(({ id }) => id);
  }

  /** The brokers that are running, whether they are isolated or not. */
  get brokers(): Broker[] {
    return this.#members.flatMap(({ broker }) => broker ?? []);
  }

  /** The brokers that are running and not isolated. */
  get connected(): Broker[] {
    return this.brokers.filter(({ nodeId }) => !this.switchboard.isIsolated(nodeId));
  }

  /** All nodes, including those that are down. Of a node that is down, only the state in memory may be read. */
  get latestNodes(): Node[] {
    return this.#members.flatMap(({ latest }) => latest?.node ?? []);
  }

  /** Returns a node's running broker, or undefined while the node is down. */
  broker(nodeId: number): Broker | undefined {
    return this.#members[nodeId - 1]?.broker;
  }

  /** Returns the addresses of a node's listeners, which stay the same through its restarts. */
  nodeAddresses(nodeId: number): readonly Address[] {
    return this.#member(nodeId).latest?.addresses ?? [];
  }

  /** Starts a node that is down, and resolves once it is unfenced. If the start fails, the node stays down. */
  startNode(nodeId: number): Promise<void> {
    const member = this.#member(nodeId);
    return member.queue.run(async () => {
      if (member.broker || this.#closing) return;
      try {
        await this.#startMember(member);
      } catch (error) {
        await member.ports.release();
        throw error;
      }
    });
  }

  /** Stops a node with a controlled shutdown: its leaderships move to other nodes, and it closes its logs. */
  stopNode(nodeId: number): Promise<void> {
    return this.#stopMember(this.#member(nodeId), true, true);
  }

  /** Stops a node without telling the controller, and leaves its logs as a killed process would. */
  killNode(nodeId: number): Promise<void> {
    return this.#stopMember(this.#member(nodeId), false, true);
  }

  /**
   * Resolves once the connected nodes agree with the controller on which brokers are fenced and who leads, every
   * coordinator is loaded, and each connected node is in every ISR that it can join. Throws UserError if that takes too
   * long.
   */
  async settled(): Promise<void> {
    const { config, host } = this.#options;
    const pacer = new Pacer(host.clock);
    for (let polls = 0; !this.#closing && !this.#failure;) {
      const [pending] = pendingChanges(
        this.image,
        this.#connectedNodes,
        config.policies.fencesBrokersOnDisconnect,
      );
      if (pending === undefined) return;
      if (polls === MAX_SETTLE_POLLS)
        throw new UserError('OTTLA_TIMEOUT', `The cluster did not settle: ${pending}; its log may say why.`);
      // The time that a coordinator spends loading does not count towards the timeout. A long log takes long to load,
      // but the load always ends.
      if (!this.#connectedNodes.some(isAnyCoordinatorLoading)) polls++;
      await pacer.sleep(POLL_MS);
    }
  }

  /** Stops the cluster cleanly. There is no controlled shutdown, because no node would be left to take over. */
  close(): Promise<void> {
    return (this.#closing ??= this.#stop(true));
  }

  /** Stops the cluster, and leaves all logs as a killed process would. */
  kill(): Promise<void> {
    return (this.#closing ??= this.#stop(false));
  }

  async #start(): Promise<void> {
    const { config, host, logger, prepare } = this.#options;
    checkClusterDirectory(host.disk, config);
    checkNodeDirectories((id) => this.#diskOf(id), config);
    for (const member of this.#members) await this.#reservePorts(member);
    this.#hostedController = await HostedController.start({
      config,
      host,
      logger: withFields(logger, { node: CONTROLLER_ID }),
      switchboard: this.switchboard,
      fail: (error) => this.#fail(error),
    });
    const { controller } = this.#hostedController;
    controller.suspendUncleanElections(true);
    for (const member of this.#inStartOrder()) await this.#startMember(member);
    controller.suspendUncleanElections(false);
    await this.settled();
    // Without this election of preferred leaders, the node that started last would keep all leaderships.
    await controller.rebalance();
    await createTopics(this.brokers[0]!.node, config.topics);
    await this.settled();
    await prepare?.(this);
    for (const { ports } of this.#members) ports.resume();
  }

  /**
   * Orders the nodes so that the one with the most reliable logs starts last. A node that registers is removed from its
   * ISRs, and the last node to be removed from an ISR becomes that partition's leader.
   */
  #inStartOrder(): Member[] {
    const { config } = this.#options;
    const reliability = this.#members.map(({ id }) =>
      logReliability(this.#diskOf(id), nodeConfig(config, id)),
    );
    return this.#members.toSorted((one, other) => reliability[one.id - 1]! - reliability[other.id - 1]!);
  }

  #diskOf(id: number): Disk {
    const { host, hostOf } = this.#options;
    return ((id === CONTROLLER_ID ? undefined : hostOf?.(id)) ?? host).disk;
  }

  /**
   * Waits until the followers in each ISR have all of their leader's records. Any of them may lead after the next
   * start, and then even a write with acks=1 must not be lost.
   */
  async #drain(): Promise<void> {
    const pacer = new Pacer(this.#options.host.clock);
    for (
      let polls = 0;
      polls < MAX_DRAIN_POLLS && !isFullyReplicated(this.image, this.#connectedNodes);
      polls++
    )
      await pacer.sleep(POLL_MS);
  }

  get #connectedNodes(): Node[] {
    return this.connected.map(({ node }) => node);
  }

  /**
   * Binds a node's ports and keeps them bound. The cluster does this first, so that a port in use fails the start
   * before anything is written.
   */
  async #reservePorts({ id, ports }: Member): Promise<void> {
    const { config, host, logger } = this.#options;
    ports.pause();
    const fail = (error: unknown): void => this.#fail(error);
    const socketServer = new SocketServer(ports, nodeConfig(config, id), { clock: host.clock, logger, fail });
    await socketServer.bind().finally(() => socketServer.close());
  }

  async #startMember(member: Member): Promise<void> {
    const { config, host, hostOf, logger, requestHooks, createEvents } = this.#options;
    const broker = await Broker.start({
      config: nodeConfig(config, member.id, this.clusterId),
      host: hostOf?.(member.id) ?? host,
      logger: withFields(logger, { node: member.id }),
      net: member.ports,
      deploy: deployInLocalCluster(this.#hostedController!.createLinks(member.id)),
      requestHooks,
      createEvents,
    });
    member.broker = member.latest = broker;
    void broker.stopped.then((failure) => failure && this.#fail(failure));
  }

  #stopMember(member: Member, isOrderly: boolean, freesPorts: boolean): Promise<void> {
    return member.queue.run(async () => {
      const { broker, ports } = member;
      member.broker = undefined;
      await (isOrderly ? broker?.close() : broker?.kill());
      if (freesPorts) await ports.release();
    });
  }

  async #stop(isOrderly: boolean): Promise<void> {
    if (isOrderly && this.#hasStarted && !this.#failure) await this.#drain();
    this.#hostedController?.beginClusterStop();
    const freesPorts = !this.#options.ports;
    const { brokers } = this;
    await Promise.all(this.#members.map((member) => this.#stopMember(member, isOrderly, freesPorts)));
    const controllerProblem = await this.#hostedController?.close();
    this.#uncleanStop = brokers.find(({ uncleanStop }) => uncleanStop)?.uncleanStop ?? controllerProblem;
    this.#markStopped(this.#failure);
  }

  #fail(error: unknown): void {
    if (this.#closing || this.#failure) return;
    this.#failure = error instanceof Error ? error : new Error(messageOf(error), { cause: error });
    // If the cluster is still starting, `Cluster.start` reports the failure and closes the cluster.
    if (this.#hasStarted) void this.close();
  }

  #member(nodeId: number): Member {
    const member = this.#members[nodeId - 1];
    if (member) return member;
    throw new RangeError(`There is no node ${nodeId}.`);
  }
}
