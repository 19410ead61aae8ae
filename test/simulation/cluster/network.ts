import { unreachable } from '../../../src/network/channel.ts';
import { Switchboard } from '../../../src/cluster/switchboard.ts';
import type { Process } from './process.ts';
import type { World } from './world.ts';

/** How long a message waits behind a split before its caller gives up. */
const PATIENCE_MS = 1200;
const RESEND_MS = 100;

const wayOf = (from: number, to: number): number => from * 1000 + to;

/** A network that delays every message, loses some, and splits in either direction or both. */
export class Network extends Switchboard {
  /** The latest life of each node. Clients have none. */
  readonly processes = new Map<number, Process>();
  lossOneIn = Infinity;
  readonly #world: World;
  readonly #blocked = new Set<number>();
  readonly #slowMs = new Map<number, number>();

  constructor(world: World) {
    super();
    this.#world = world;
  }

  /** Messages wait, and arrive late if the split heals soon. Nobody is told, unless the connections are `reset` too. */
  block(from: number, to: number): void {
    this.#blocked.add(wayOf(from, to));
  }

  unblock(from: number, to: number): void {
    this.#blocked.delete(wayOf(from, to));
  }

  reset(one: number, other: number): void {
    this.cut((from, to) => (from === one && to === other) || (from === other && to === one));
  }

  slow(from: number, to: number, longestMs: number): void {
    this.#slowMs.set(wayOf(from, to), longestMs);
  }

  heal(): void {
    this.#blocked.clear();
    this.#slowMs.clear();
    this.lossOneIn = Infinity;
  }

  protected override transit(from: number, to: number): Promise<void> {
    const { clock, dice, tally } = this.#world;
    const [way, sender, sentMs] = [wayOf(from, to), this.processes.get(from), clock.monotonicMs()];
    return new Promise((resolve, reject) => {
      const lose = (): void => {
        tally.add('lost messages');
        reject(unreachable('The message was lost.'));
      };
      const arrive = (): void => {
        if (!this.#blocked.has(way) && !this.processes.get(to)?.isDead) resolve();
        else if (clock.monotonicMs() - sentMs >= PATIENCE_MS) lose();
        else clock.after(RESEND_MS, arrive);
      };
      const isLost = this.lossOneIn < Infinity && dice.oneIn(this.lossOneIn);
      const delayMs = dice.between(1, this.#slowMs.get(way) ?? 4);
      // What a process says in the step in which it dies never leaves it.
      clock.after(delayMs, () => (isLost || sender?.isDead ? lose() : arrive()));
    });
  }
}
