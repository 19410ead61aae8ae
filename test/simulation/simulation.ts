/**
 * The simulation of a lone broker. Each seed runs a series of broker processes on one data directory, and most of them
 * crash.
 */
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { loadEverything } from '../../src/host/lazy.ts';
import type { Disk } from '../../src/host/disk.ts';
import { OFFSETS_TOPIC } from '../../src/protocol/topic-name.ts';
import { audit, PartitionReader } from './audit.ts';
import { Dice } from '../../compat/harness/dice.ts';
import { auditFiles, countStrays } from './files-audit.ts';
import { LoneGroups } from './groups/lone.ts';
import { Directory } from './inodes.ts';
import { DIED, BrokerProcess, type Machine } from './broker-process.ts';
import { Model } from './model.ts';
import { brokerConfig, FLUSH_MS } from './settings.ts';
import { TransactionalClients } from './transactions/clients.ts';
import { Workload } from './workload.ts';

/** More crashes for each seed would only make each audit longer. */
export const CRASHES_PER_SEED = 25;

/** Each multiple of this is a seed that runs a share group and a Streams group, and syncs each write. */
export const GROUP_SEED_STEP = 6;

export interface Options {
  readonly trace?: (line: string) => void;
  readonly onSeed?: (tally: Tally) => void;
  readonly tamper?: (disk: Disk) => Disk;
}

export class Tally {
  kills = 0;
  powerCuts = 0;
  /** How many of the kills and power cuts came during a start. */
  duringStart = 0;
  cleanStops = 0;
  failedOperations = 0;
  audits = 0;
  transactions = 0;
  /** What happened in share groups and Streams groups, by kind. */
  readonly groupEvents = new Map<string, number>();

  get crashes(): number {
    return this.kills + this.powerCuts;
  }
}

/** Runs consecutive seeds from `firstSeed` until there have been `crashCount` crashes. */
export async function simulate(crashCount: number, firstSeed: number, options: Options = {}): Promise<Tally> {
  await loadEverything();
  const tally = new Tally();
  for (let seed = firstSeed; tally.crashes < crashCount; seed++) {
    try {
      await new Simulation(seed, tally, options).run();
      options.onSeed?.(tally);
    } catch (error) {
      const replay = `npm run simulate -- ${CRASHES_PER_SEED} ${seed} --trace`;
      const problem = error instanceof Error ? error.message : inspect(error);
      throw new Error(`Seed ${seed}: ${problem}\nReplay it with: ${replay}`, { cause: error });
    }
  }
  return tally;
}

class Simulation {
  readonly #machine: Machine;
  readonly #dice: Dice;
  readonly #tally: Tally;
  readonly #model: Model;
  /** Only odd seeds have transactional clients. Every second odd seed also syncs each write. */
  readonly #transactional: TransactionalClients | undefined;
  readonly #groups: LoneGroups | undefined;
  #strayCount = 0;
  /**
   * Whether the disk has failed since the last audit. A failed deletion and then a crash may leave a stray directory.
   */
  #hasDiskFailed = false;
  #nowMs = 1_700_000_000_000;

  constructor(seed: number, tally: Tally, { trace, tamper }: Options) {
    const dice = (this.#dice = new Dice(seed));
    this.#tally = tally;
    const hasGroups = seed % GROUP_SEED_STEP === 0;
    const isSynced = seed % 4 === 1 || hasGroups;
    this.#machine = {
      root: new Directory(),
      config: brokerConfig(dice, isSynced, hasGroups),
      dice,
      trace,
      tamper,
    };
    this.#model = new Model(isSynced, hasGroups);
    if (seed % 2 === 1) this.#transactional = new TransactionalClients(this.#model, isSynced, dice, trace);
    const { groupEvents } = tally;
    const count = (kind: string, times = 1): void =>
      void groupEvents.set(kind, (groupEvents.get(kind) ?? 0) + times);
    if (hasGroups) this.#groups = new LoneGroups(this.#model, dice, trace, count);
  }

  async run(): Promise<void> {
    const [dice, tally] = [this.#dice, this.#tally];
    for (const goal = tally.crashes + CRASHES_PER_SEED; tally.crashes < goal;) {
      const broker = this.#newProcess();
      try {
        await this.#runProcess(broker);
        if (dice.oneIn(2)) this.#cutPower();
      } catch (error) {
        if (error !== DIED) throw error;
        if (dice.oneIn(2)) {
          tally.kills++;
        } else {
          tally.powerCuts++;
          this.#cutPower();
        }
      }
      broker.disk.isDead = true;
      this.#hasDiskFailed ||= broker.disk.failureCount > 0;
      tally.failedOperations += broker.disk.failureCount;
      this.#nowMs = broker.clock.nowMs() + dice.between(1, 300);
    }
    const last = this.#newProcess();
    await last.start();
    await this.#audit(last);
    await this.#transactional?.abandon(last);
    tally.transactions += this.#transactional?.model.all.length ?? 0;
    await this.#groups?.drain(last);
    await this.#stop(last);
  }

  #newProcess(): BrokerProcess {
    this.#machine.trace?.('START');
    return new BrokerProcess(this.#machine, this.#nowMs);
  }

  #cutPower(): void {
    this.#machine.trace?.('POWER CUT');
    this.#machine.root.cutPower(this.#dice);
    this.#model.wasPowerCut = true;
    this.#transactional?.cutPower();
  }

  /** Returns if the broker stopped or did not start, and throws DIED if it crashed. */
  async #runProcess(broker: BrokerProcess): Promise<void> {
    const [dice, { disk }] = [this.#dice, broker];
    if (dice.oneIn(2)) disk.diesIn = dice.between(1, dice.pick([30, 90]));
    if (dice.oneIn(12)) this.#planFailure(broker, 300);
    try {
      if (!(await broker.start())) return;
    } catch (error) {
      if (error === DIED) this.#tally.duringStart++;
      throw error;
    }
    await broker.heal();
    if (disk.hasFailedSync) return broker.stop();
    await this.#audit(broker);

    disk.diesIn = dice.between(1, dice.pick([20, 100, 300]));
    const workload = new Workload(broker, this.#model, dice, this.#machine.trace);
    while (!disk.hasFailedSync && !dice.oneIn(30)) {
      if (dice.oneIn(15)) await this.#workThroughDiskFailure(broker, workload);
      else await this.#work(broker, workload);
    }
    if (dice.oneIn(6)) this.#planFailure(broker, 60);
    if (dice.oneIn(2)) disk.diesIn = Infinity;
    await this.#stop(broker);
  }

  async #work(broker: BrokerProcess, workload: Workload): Promise<void> {
    const dice = this.#dice;
    // Beside transactional clients or groups the others work less, so that most crashes interrupt those.
    const hasTurn = !(this.#transactional ?? this.#groups) || dice.oneIn(3);
    await broker.until(
      Promise.all([
        hasTurn ? workload.round() : undefined,
        this.#transactional?.round(broker),
        this.#groups?.round(broker),
      ]),
    );
    if (dice.oneIn(8) && !broker.mayRefuse) await this.#awaitFlushes(broker);
    else if (dice.oneIn(2)) await broker.pass(dice.between(0, 500), dice.between(0, 20));
  }

  /** Waits for `flush.ms` and for the disk. The records of topics with that setting must be durable afterwards. */
  async #awaitFlushes(broker: BrokerProcess): Promise<void> {
    await broker.pass(FLUSH_MS);
    if (broker.mayRefuse) return;
    for (const { name, settings, partitions, commits } of this.#model.topics.values()) {
      if (settings['flush.ms'] && name !== OFFSETS_TOPIC)
        for (const partition of partitions) partition.durableOffset = partition.endOffset;
      if (this.#model.topics.get(OFFSETS_TOPIC)?.settings['flush.ms'])
        for (const commit of commits.values()) commit.markDurable();
    }
  }

  #planFailure({ disk }: BrokerProcess, withinOperations: number): void {
    disk.failsWith = this.#dice.pick(['EIO', 'ENOSPC'] as const);
    disk.failsIn = this.#dice.between(1, withinOperations);
  }

  async #workThroughDiskFailure(broker: BrokerProcess, workload: Workload): Promise<void> {
    const { topics } = this.#model;
    const readable = [...topics.values()].filter(({ isInDoubt }) => !isInDoubt);
    this.#planFailure(broker, 40);
    for (let rounds = this.#dice.between(1, 4); rounds > 0; rounds--) await this.#work(broker, workload);
    for (const topic of broker.disk.isFull ? readable : []) {
      if (topic.name === OFFSETS_TOPIC || topics.get(topic.name) !== topic || topic.isInDoubt) continue;
      for (const [index, partition] of topic.partitions.entries()) {
        const observed = await broker.until(new PartitionReader(broker, topic.name, index).readAll());
        partition.reconcile(observed, false, broker.clock.nowMs());
      }
    }
    await broker.heal();
    if (broker.disk.hasFailedSync) return;
    await this.#audit(broker);
    await broker.until(workload.touchAll());
  }

  async #audit(broker: BrokerProcess): Promise<void> {
    const { diesIn } = broker.disk;
    broker.disk.diesIn = Infinity;
    await broker.until(audit(broker, this.#model, this.#dice));
    await this.#transactional?.audit(broker);
    const strayCount = countStrays(broker.disk, this.#machine.config.logDirs[0]!);
    assert(
      strayCount <= this.#strayCount || this.#hasDiskFailed,
      'a deleted topic is kept for ever as a stray',
    );
    [this.#strayCount, this.#hasDiskFailed] = [strayCount, false];
    broker.disk.diesIn = diesIn;
    this.#tally.audits++;
  }

  async #stop(broker: BrokerProcess): Promise<void> {
    this.#machine.trace?.('STOP');
    await broker.stop();
    broker.disk.failsIn = Infinity;
    if (broker.mayRefuse) return;
    this.#tally.cleanStops++;
    this.#model.markDurable();
    this.#transactional?.model.markDurable();
    auditFiles(broker.disk, this.#machine.config.logDirs[0]!);
  }
}
