import type { Node } from '../../../src/api/handler.ts';
import { Broker } from '../../../src/broker/broker.ts';
import { HostedController } from '../../../src/cluster/hosted-controller.ts';
import { createTopics } from '../../../src/broker/initial-topics.ts';
import { type ClusterLinks, deployInLocalCluster } from '../../../src/cluster/local-deployment.ts';
import type { BrokerConfig, TopicSpec } from '../../../src/config/broker-config.ts';
import { CONTROLLER_ID, nodeConfig } from '../../../src/config/cluster.ts';
import type { MetadataImage, PartitionState } from '../../../src/metadata/image.ts';
import type { Partition } from '../../../src/replica/partition.ts';
import { auditFiles } from '../files-audit.ts';
import { Directory } from '../inodes.ts';
import { SimulatedNet } from '../net.ts';
import { Network } from './network.ts';
import { Process } from './process.ts';
import type { World } from './world.ts';

export interface Place {
  readonly topic: string;
  readonly index: number;
}

/** A simulated machine, whose files outlast the processes that run on it. */
export class Machine {
  readonly id: number;
  readonly root = new Directory();
  readonly data = new Directory();
  state: 'down' | 'starting' | 'up' | 'stopping' = 'down';
  process: Process | undefined;
  links: ClusterLinks | undefined;
  broker: Broker | undefined;
  node: Node | undefined;
  /** How the machine's process dies at its next crash. */
  fate: 'kill' | 'power cut' = 'kill';

  constructor(id: number) {
    this.id = id;
    this.root.change({ to: 'data', inode: this.data });
    this.root.beginSync()();
  }
}

/** Real brokers and their real controller, each on a simulated machine. */
export class SimulatedCluster {
  readonly world: World;
  readonly network: Network;
  readonly machines: Machine[];
  readonly controllerMachine = new Machine(CONTROLLER_ID);
  readonly #config: BrokerConfig;
  #hosted!: HostedController;

  constructor(world: World, config: BrokerConfig, size: number) {
    this.world = world;
    this.#config = config;
    this.network = new Network(world);
    this.machines = Array.from({ length: size }, (_, index) => new Machine(index + 1));
    const all = [this.controllerMachine, ...this.machines];
    world.observers.push(() => {
      for (const machine of all) {
        if (machine.state !== 'down' && machine.process!.isDead) this.#onProcessDeath(machine);
        if (machine.state !== 'down') machine.process!.scheduleDiskWork();
      }
    });
  }

  /** The controller's metadata image, which is never behind a broker's. */
  get image(): MetadataImage {
    return this.#hosted.controller.image;
  }

  machine(id: number): Machine {
    return this.machines[id - 1]!;
  }

  stateOf({ topic, index }: Place): PartitionState {
    return this.image.topic(topic)!.partitions[index]!;
  }

  replicaOn(id: number, place: Place): Partition | undefined {
    return this.machine(id).node?.replicas.hosted(this.stateOf(place).topicId, place.index);
  }

  async open(topics: readonly TopicSpec[]): Promise<void> {
    await this.startController();
    await this.world.finish('the first start', Promise.all(this.machines.map(({ id }) => this.start(id))));
    await this.world.finish('making the topics', createTopics(this.machine(1).node!, topics));
  }

  async startController(): Promise<void> {
    const { host, logger, disk } = this.#newProcess(this.controllerMachine);
    const fail = (error: unknown): void => (disk.isDead ? undefined : this.world.fail(error));
    const options = { config: this.#config, host, logger, switchboard: this.network, fail };
    this.#hosted = await this.world.finish("the controller's start", HostedController.start(options));
    this.controllerMachine.state = 'up';
  }

  /** The promise never settles if the process dies first. */
  async start(id: number): Promise<void> {
    const machine = this.machine(id);
    machine.links?.close();
    const process = this.#newProcess(machine);
    const links = (machine.links = this.#hosted.createLinks(id));
    try {
      const broker = await Broker.start({
        config: nodeConfig(this.#config, id, this.#hosted.clusterId),
        host: process.host,
        logger: process.logger,
        net: new SimulatedNet(),
        deploy: deployInLocalCluster({
          ...links,
          serve: (dispatch) => (process.isDead ? undefined : links.serve(dispatch)),
        }),
      });
      if (!process.isDead) Object.assign(machine, { state: 'up', broker, node: broker.node });
    } catch (error) {
      if (!process.isDead) this.world.fail(error);
    }
  }

  /** The promise never settles if the process dies first. */
  async stop(id: number): Promise<void> {
    const machine = this.machine(id);
    const process = machine.process!;
    this.world.trace?.(`STOP ${id}`);
    machine.state = 'stopping';
    await machine.broker!.close();
    if (process.isDead) return;
    Object.assign(machine, { state: 'down', broker: undefined, node: undefined });

    process.checkLeaks();
  }

  /** Crashes a machine now, or after `inOperations` more changes to its files. */
  crash(machine: Machine, fate: Machine['fate'], inOperations = 0): void {
    machine.fate = fate;
    if (inOperations > 0) {
      machine.process!.disk.diesIn = inOperations;
    } else {
      machine.process!.disk.isDead = true;
      this.#onProcessDeath(machine);
    }
  }

  /** Stops every node, and has `ottla verify` compare one broker's directory with the controller's. */
  async close(verifiedId: number): Promise<void> {
    const running = this.machines.filter(({ state }) => state === 'up');
    await this.world.finish('the last stop', Promise.all(running.map(({ id }) => this.stop(id))));
    await this.world.finish("the controller's stop", this.#hosted.close());
    this.controllerMachine.process!.checkLeaks();
    const { data, process } = this.controllerMachine;
    for (const machine of this.machines)
      for (const [to, inode] of machine.data.current) data.change({ to, inode });
    auditFiles(process!.disk, nodeConfig(this.#config, verifiedId, '').logDirs[0]!);
  }

  #newProcess(machine: Machine): Process {
    this.world.trace?.(`START ${machine.id}`);
    machine.state = 'starting';
    machine.process = new Process(`node ${machine.id}`, machine.root, this.world);
    this.network.processes.set(machine.id, machine.process);
    return machine.process;
  }

  /** The OS closes a killed process's connections. After a power cut, the others may not notice for a while. */
  #onProcessDeath(machine: Machine): void {
    const { clock, dice, tally, trace } = this.world;
    const { id, fate, links } = machine;
    trace?.(`${fate.toUpperCase()} ${id}`);
    Object.assign(machine, { state: 'down', broker: undefined, node: undefined });
    if (fate === 'power cut') machine.root.cutPower(dice);
    if (!links) return this.network.removeNode(id);
    tally.add(fate === 'kill' ? 'kills' : 'power cuts');
    clock.after(fate === 'kill' ? 0 : dice.pick([0, 1000]), () => links.close());
  }
}
