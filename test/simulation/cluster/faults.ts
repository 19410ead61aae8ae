import { basename, dirname } from 'node:path';
import { CONTROLLER_ID } from '../../../src/config/cluster.ts';
import { parsePartitionName } from '../../../src/storage/names.ts';
import type { Machine, Place, SimulatedCluster } from './cluster.ts';
import type { Hazard } from './settings.ts';

/** Injects the faults that the seed's `Hazard` allows. Each fault ends by itself, and several may overlap. */
export class Faults {
  /** Once this is set, no machine is restarted. */
  isClosing = false;
  readonly #cluster: SimulatedCluster;
  readonly #hazard: Hazard;
  readonly #places: readonly Place[];
  /** Under `one power cut`: the machine that has crashed, and is not back in every ISR yet. */
  #recovering: Machine | undefined;
  /** The machines whose restart is already scheduled. */
  readonly #restarting = new Set<Machine>();
  #isOver = false;

  constructor(cluster: SimulatedCluster, hazard: Hazard, places: readonly Place[]) {
    this.#cluster = cluster;
    this.#hazard = hazard;
    this.#places = places;
    cluster.world.observers.push(() => this.#restartLater());
  }

  /**
   * Waits for the time of the next fault. That is often just after a leader or an ISR has changed, while the nodes
   * still disagree.
   */
  async awaitMoment(): Promise<void> {
    const cluster = this.#cluster;
    const { world } = cluster;
    const { dice, clock } = world;
    await world.pass(dice.between(0, dice.pick([30, 400, 1000])));
    if (dice.oneIn(2)) return;
    const place = dice.pick(this.#places);
    const [before, untilMs] = [cluster.stateOf(place), clock.monotonicMs() + 600];
    await world.until(() =>
      cluster.stateOf(place) === before && clock.monotonicMs() < untilMs ? 'time stands still' : undefined,
    );
    await world.pass(dice.between(0, 20));
  }

  async injectOne(): Promise<void> {
    const { world, network } = this.#cluster;
    const { dice } = world;
    const victim = this.#victim();
    if (dice.oneIn(4)) this.#failReads();
    const kind = dice.between(1, 20);
    if (kind <= 7) this.#crash(victim);
    else if (kind <= 9 && victim.state === 'up') this.#stop(victim).catch(world.fail);
    else if (kind <= 16) this.#split(victim.id);
    else if (kind === 17) network.lossOneIn = dice.pick([8, 30, Infinity]);
    else if (kind <= 19) this.#slowDown(victim);
    else if (this.#hazard !== 'one power cut') await this.#crashAll();
  }

  end(): void {
    const { network, machines, controllerMachine, world } = this.#cluster;
    world.trace?.('HEAL');
    this.#isOver = true;
    network.heal();
    for (const { process } of [controllerMachine, ...machines]) {
      process!.disk.diesIn = Infinity;
      process!.disk.failsRead = undefined;
      process!.syncMs = 0;
    }
  }

  async #stop({ id, process }: Machine): Promise<void> {
    await this.#cluster.stop(id);
    if (!process!.isDead) this.#cluster.world.tally.add('clean stops');
  }

  /** Picks the machine for the next fault, which is usually a leader. */
  #victim(): Machine {
    const cluster = this.#cluster;
    const { dice } = cluster.world;
    const { leader } = cluster.stateOf(dice.pick(this.#places));
    return leader > 0 && !dice.oneIn(3) ? cluster.machine(leader) : dice.pick(cluster.machines);
  }

  #crash(wanted: Machine): void {
    const { dice } = this.#cluster.world;
    if (this.#recovering && this.#hasRecovered(this.#recovering)) this.#recovering = undefined;
    const machine = this.#recovering ?? wanted;
    if (machine.state === 'down') return;
    if (this.#hazard === 'one power cut') this.#recovering = machine;
    this.#cluster.crash(machine, this.#fate(), dice.oneIn(2) ? 0 : dice.between(1, dice.pick([5, 40])));
  }

  #fate(): Machine['fate'] {
    return this.#hazard === 'kills' || this.#cluster.world.dice.oneIn(4) ? 'kill' : 'power cut';
  }

  #hasRecovered({ id, state, process }: Machine): boolean {
    const states = this.#places.map((place) => this.#cluster.stateOf(place));
    return (
      state === 'up' &&
      process!.disk.diesIn === Infinity &&
      states.every(({ replicas, isr }) => isr.includes(id) || !replicas.includes(id))
    );
  }

  /** Crashes all nodes together, as when the single process of a local cluster dies. */
  async #crashAll(): Promise<void> {
    const cluster = this.#cluster;
    const fate = this.#fate();
    for (const machine of [cluster.controllerMachine, ...cluster.machines])
      if (machine.state !== 'down') cluster.crash(machine, fate);
    cluster.world.tally.add('crashes of the whole cluster');
    await cluster.startController();
  }

  /**
   * Cuts a node off from all nodes, from the controller, from the other brokers or from one of them, in one direction
   * or both.
   */
  #split(id: number): void {
    const { world, network, machines } = this.#cluster;
    const { dice, clock } = world;
    const brokers = machines.map((machine) => machine.id).filter((other) => other !== id);
    const others = dice.pick([[CONTROLLER_ID, ...brokers], [CONTROLLER_ID], brokers, [dice.pick(brokers)]]);
    const direction = dice.pick(['both ways', 'both ways', 'outward', 'inward']);
    const ways = others.flatMap((other) => [
      ...(direction === 'inward' ? [] : [[id, other] as const]),
      ...(direction === 'outward' ? [] : [[other, id] as const]),
    ]);
    const [durationMs, isNoticed] = [dice.between(100, 2000), dice.oneIn(2)];
    world.trace?.(`SPLIT ${id} from [${others.join()}], ${direction}, for ${durationMs} ms`);
    world.tally.add('splits');
    for (const way of ways) network.block(...way);
    if (isNoticed) for (const other of others) network.reset(id, other);
    clock.after(durationMs, () => ways.forEach((way) => network.unblock(...way)));
  }

  /**
   * Makes some reads of each leader's segments fail for a while, so that a coordinator which moves meanwhile loads a
   * failing log. Followers are left out, because a failure during a truncation takes the log offline until the next
   * start.
   */
  #failReads(): void {
    const { world, machines } = this.#cluster;
    const { dice, clock, tally } = world;
    const [oneIn, untilMs] = [dice.pick([2, 5]), clock.monotonicMs() + dice.between(100, 2000)];
    world.trace?.('FAILING READS');
    for (const { id, state, process, node } of machines) {
      if (state !== 'up') continue;
      process!.disk.failsRead = (path) => {
        if (world.isObserving || clock.monotonicMs() >= untilMs || !path.endsWith('.log')) return false;
        const { topic, index } = parsePartitionName(basename(dirname(path)))!;
        if (node!.image.topic(topic)?.partitions[index]?.leader !== id || !dice.oneIn(oneIn)) return false;
        tally.add('failed reads');
        return true;
      };
    }
  }

  #slowDown({ id, process }: Machine): void {
    const { world, network, machines, controllerMachine } = this.#cluster;
    const { dice } = world;
    const other = dice.between(CONTROLLER_ID, machines.length);
    world.trace?.(`SLOW ${id}`);
    if (other === id) dice.pick([process, process, controllerMachine.process])!.syncMs = 60;
    else if (dice.oneIn(2)) network.slow(id, other, 250);
    else network.slow(other, id, 250);
  }

  #restartLater(): void {
    const cluster = this.#cluster;
    const { clock, dice } = cluster.world;
    for (const machine of cluster.machines) {
      if (machine.state !== 'down' || this.#restarting.has(machine)) continue;
      this.#restarting.add(machine);
      clock.after(dice.between(1, dice.pick([30, 400, 1500])), () => {
        this.#restarting.delete(machine);
        if (cluster.controllerMachine.state !== 'up' || this.isClosing) return;
        void cluster.start(machine.id);
        if (
          this.#isOver ||
          !dice.oneIn(8) ||
          (this.#hazard === 'one power cut' && machine !== this.#recovering)
        )
          return;
        cluster.crash(machine, this.#fate(), dice.between(1, 80));
      });
    }
  }
}
