/** One seed: a data directory, and a row of brokers on it that mostly end badly. */
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import type { Disk } from '../../src/host/disk.ts';
import { OFFSETS_TOPIC } from '../../src/protocol/topic-name.ts';
import { audit, PartitionReader } from './audit.ts';
import { Dice } from '../../compat/harness/dice.ts';
import { auditFiles, countStrays } from './files-audit.ts';
import { Directory } from './inodes.ts';
import { DIED, Life, type Machine } from './life.ts';
import { Model } from './model.ts';
import { brokerConfig, FLUSH_MS } from './settings.ts';
import { TransactionalClients } from './transactions/clients.ts';
import { Workload } from './workload.ts';

/** More would only make each audit longer. */
export const CRASHES_PER_SEED = 25;

export interface Options {
  readonly trace?: (line: string) => void;
  readonly onSeed?: (tally: Tally) => void;
  readonly tamper?: (disk: Disk) => Disk;
}

export class Tally {
  kills = 0;
  powerCuts = 0;
  /** Of the kills and power cuts. */
  duringStart = 0;
  cleanStops = 0;
  failedOperations = 0;
  audits = 0;
  transactions = 0;

  get crashes(): number {
    return this.kills + this.powerCuts;
  }
}

/** Runs seeds from that one up, until there have been that many crashes. */
export async function simulate(crashCount: number, firstSeed: number, options: Options = {}): Promise<Tally> {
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
  /** In odd seeds. Every other one of those syncs each write. */
  readonly #transactional: TransactionalClients | undefined;
  #strayCount = 0;
  /** Since the last audit. A deletion that the disk refused, and then a crash, may leave a stray directory. */
  #hasDiskFailed = false;
  #nowMs = 1_700_000_000_000;

  constructor(seed: number, tally: Tally, { trace, tamper }: Options) {
    const dice = (this.#dice = new Dice(seed));
    this.#tally = tally;
    const isSynced = seed % 4 === 1;
    this.#machine = { root: new Directory(), config: brokerConfig(dice, isSynced), dice, trace, tamper };
    this.#model = new Model(isSynced);
    if (seed % 2 === 1) this.#transactional = new TransactionalClients(this.#model, isSynced, dice, trace);
  }

  async run(): Promise<void> {
    const [dice, tally] = [this.#dice, this.#tally];
    for (const goal = tally.crashes + CRASHES_PER_SEED; tally.crashes < goal;) {
      const life = this.#newLife();
      try {
        await this.#live(life);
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
      life.disk.isDead = true;
      this.#hasDiskFailed ||= life.disk.failureCount > 0;
      tally.failedOperations += life.disk.failureCount;
      this.#nowMs = life.clock.nowMs() + dice.between(1, 300);
    }
    const last = this.#newLife();
    await last.start();
    await this.#audit(last);
    await this.#transactional?.abandon(last);
    tally.transactions += this.#transactional?.model.all.length ?? 0;
    await this.#stop(last);
  }

  #newLife(): Life {
    this.#machine.trace?.('START');
    return new Life(this.#machine, this.#nowMs);
  }

  #cutPower(): void {
    this.#machine.trace?.('POWER CUT');
    this.#machine.root.cutPower(this.#dice);
    this.#model.wasPowerCut = true;
    this.#transactional?.cutPower();
  }

  /** Returns if the broker stopped or did not start, and throws DIED if it crashed. */
  async #live(life: Life): Promise<void> {
    const [dice, { disk }] = [this.#dice, life];
    if (dice.oneIn(2)) disk.diesIn = dice.between(1, dice.pick([30, 90]));
    if (dice.oneIn(12)) this.#planFailure(life, 300);
    try {
      if (!(await life.start())) return;
    } catch (error) {
      if (error === DIED) this.#tally.duringStart++;
      throw error;
    }
    await life.heal();
    if (disk.hasFailedSync) return life.stop();
    await this.#audit(life);

    disk.diesIn = dice.between(1, dice.pick([20, 100, 300]));
    const workload = new Workload(life, this.#model, dice, this.#machine.trace);
    while (!disk.hasFailedSync && !dice.oneIn(30)) {
      if (dice.oneIn(15)) await this.#comeThroughFailure(life, workload);
      else await this.#work(life, workload);
    }
    if (dice.oneIn(6)) this.#planFailure(life, 60);
    if (dice.oneIn(2)) disk.diesIn = Infinity;
    await this.#stop(life);
  }

  async #work(life: Life, workload: Workload): Promise<void> {
    const dice = this.#dice;
    // Beside transactions the others work less, so that most crashes fall on those.
    const hasTurn = !this.#transactional || dice.oneIn(3);
    await life.until(Promise.all([hasTurn ? workload.round() : undefined, this.#transactional?.round(life)]));
    if (dice.oneIn(8) && !life.isTroubled) await this.#awaitFlushes(life);
    else if (dice.oneIn(2)) await life.pass(dice.between(0, 500), dice.between(0, 20));
  }

  /** What `flush.ms` promises holds once that time has passed and the disk has done its work. */
  async #awaitFlushes(life: Life): Promise<void> {
    await life.pass(FLUSH_MS);
    if (life.isTroubled) return;
    for (const { name, settings, partitions, commits } of this.#model.topics.values()) {
      if (settings['flush.ms'] && name !== OFFSETS_TOPIC)
        for (const partition of partitions) partition.durableOffset = partition.endOffset;
      if (this.#model.topics.get(OFFSETS_TOPIC)?.settings['flush.ms'])
        for (const commit of commits.values()) commit.markDurable();
    }
  }

  #planFailure({ disk }: Life, withinOperations: number): void {
    disk.failsWith = this.#dice.pick(['EIO', 'ENOSPC'] as const);
    disk.failsIn = this.#dice.between(1, withinOperations);
  }

  async #comeThroughFailure(life: Life, workload: Workload): Promise<void> {
    const { topics } = this.#model;
    const readable = [...topics.values()].filter(({ isInDoubt }) => !isInDoubt);
    this.#planFailure(life, 40);
    for (let rounds = this.#dice.between(1, 4); rounds > 0; rounds--) await this.#work(life, workload);
    for (const topic of life.disk.isFull ? readable : []) {
      if (topic.name === OFFSETS_TOPIC || topics.get(topic.name) !== topic || topic.isInDoubt) continue;
      for (const [index, partition] of topic.partitions.entries()) {
        const observed = await life.until(new PartitionReader(life, topic.name, index).readAll());
        partition.reconcile(observed, false, life.clock.nowMs());
      }
    }
    await life.heal();
    if (life.disk.hasFailedSync) return;
    await this.#audit(life);
    await life.until(workload.touchAll());
  }

  async #audit(life: Life): Promise<void> {
    const { diesIn } = life.disk;
    life.disk.diesIn = Infinity;
    await life.until(audit(life, this.#model, this.#dice));
    await this.#transactional?.audit(life);
    const strayCount = countStrays(life.disk, this.#machine.config.logDirs[0]!);
    assert(
      strayCount <= this.#strayCount || this.#hasDiskFailed,
      'a deleted topic is kept for ever as a stray',
    );
    [this.#strayCount, this.#hasDiskFailed] = [strayCount, false];
    life.disk.diesIn = diesIn;
    this.#tally.audits++;
  }

  async #stop(life: Life): Promise<void> {
    this.#machine.trace?.('STOP');
    await life.stop();
    life.disk.failsIn = Infinity;
    if (life.isTroubled) return;
    this.#tally.cleanStops++;
    this.#model.markDurable();
    this.#transactional?.model.markDurable();
    auditFiles(life.disk, this.#machine.config.logDirs[0]!);
  }
}
