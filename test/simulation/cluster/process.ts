import assert from 'node:assert/strict';
import type { Clock } from '../../../src/host/clock.ts';
import type { Host } from '../../../src/host/host.ts';
import type { Logger } from '../../../src/host/logger.ts';
import { SimulatedDisk } from '../disk.ts';
import type { Directory } from '../inodes.ts';
import type { Kind } from './tally.ts';
import type { World } from './world.ts';

const COUNTED_LINES: [RegExp, Kind][] = [
  [/^(Dropping committed|Truncating uncommitted) records/, 'truncations'],
  [/^Dropping committed/, 'truncations below the high watermark'],
  [/^Starting a replica anew/, "replicas begun anew at their leader's start"],
  [/^Compacted a log/, 'compactions'],
];

/**
 * One process of a node. It is dead once its disk is: then none of its timers runs, and none of its messages is
 * delivered.
 */
export class Process {
  readonly name: string;
  readonly disk: SimulatedDisk;
  readonly host: Host;
  readonly logger: Logger;

  /** The longest time that a sync takes. */
  syncMs: number;
  readonly #world: World;
  #isDiskWorking = false;
  #pendingTimers = 0;

  constructor(name: string, root: Directory, world: World) {
    const { clock, dice, trace, tally } = world;
    this.name = name;
    this.syncMs = dice.pick([2, 2, 15]);
    this.#world = world;
    this.disk = new SimulatedDisk(root, clock, dice, trace && ((line) => trace(`${name} ${line}`)));
    this.host = { clock: this.#ownClock(clock), disk: this.disk, random: (count) => dice.bytes(count) };
    const log = (fields: object, message: string): void => {
      if (this.isDead) return;
      trace?.(`${name} logs: ${message} ${JSON.stringify(fields)}`);
      for (const [pattern, kind] of COUNTED_LINES) if (pattern.test(message)) tally.add(kind);
    };
    // Only reads fail in this simulation, so any other logged error is a bug.
    const error = (fields: { err?: Error; problem?: string }, message: string): void => {
      if (!fields.err && fields.problem?.startsWith('EIO: read')) return log(fields, message);
      const detail = fields.err?.stack ?? JSON.stringify(fields);
      if (!this.isDead) world.fail(new Error(`${name} logs an error: ${message} ${detail}`));
    };
    this.logger = { debug: log, info: log, warn: log, error };
  }

  get isDead(): boolean {
    return this.disk.isDead;
  }

  /** Checks that a clean stop has left no timer and no open file. */
  checkLeaks(): void {
    assert(this.#pendingTimers === 0, `${this.name} has stopped, and leaves ${this.#pendingTimers} timers`);
    assert(
      this.disk.openCount === 0,
      `${this.name} has stopped, and leaves ${this.disk.openCount} files open`,
    );
  }

  /** Schedules the completion of one of the disk's pending syncs. */
  scheduleDiskWork(): void {
    if (this.#isDiskWorking || !this.disk.isBusy) return;
    const { clock, dice } = this.#world;
    this.#isDiskWorking = true;
    clock.after(dice.oneIn(3) ? dice.between(0, this.syncMs) : 0, () => {
      this.#isDiskWorking = false;
      if (!this.isDead) this.disk.finishOne();
    });
  }

  #ownClock(clock: Clock): Clock {
    return {
      nowMs: () => clock.nowMs(),
      monotonicMs: () => clock.monotonicMs(),
      after: (delayMs, task) => {
        let isPending = true;
        const end = (): void => {
          if (isPending) this.#pendingTimers--;
          isPending = false;
        };
        this.#pendingTimers++;
        const timer = clock.after(delayMs, () => (end(), this.isDead || task()));
        return { cancel: () => (end(), timer.cancel()) };
      },
    };
  }
}
