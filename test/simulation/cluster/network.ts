import { unreachableError } from '../../../src/network/channel.ts';
import { Switchboard } from '../../../src/cluster/switchboard.ts';
import type { Process } from './process.ts';
import type { World } from './world.ts';

/** How long a message waits behind a network partition before it is lost. */
const BLOCKED_TIMEOUT_MS = 1200;
const RESEND_MS = 100;

const directionKey = (from: number, to: number): number => from * 1000 + to;

/** A network that delays every message, loses some, and splits in either direction or both. */
export class Network extends Switchboard {
  /** The latest process of each node. Clients have none. */
  readonly processes = new Map<number, Process>();
  lossOneIn = Infinity;
  readonly #world: World;
  readonly #blocked = new Set<number>();
  readonly #slowMs = new Map<number, number>();

  constructor(world: World) {
    super();
    this.#world = world;
  }

  /**
   * Blocks one direction. Messages wait, and arrive late if the block ends soon. Neither side notices, unless `reset`
   * is called too.
   */
  block(from: number, to: number): void {
    this.#blocked.add(directionKey(from, to));
  }

  unblock(from: number, to: number): void {
    this.#blocked.delete(directionKey(from, to));
  }

  reset(one: number, other: number): void {
    this.closeConnections((from, to) => (from === one && to === other) || (from === other && to === one));
  }

  slow(from: number, to: number, longestMs: number): void {
    this.#slowMs.set(directionKey(from, to), longestMs);
  }

  heal(): void {
    this.#blocked.clear();
    this.#slowMs.clear();
    this.lossOneIn = Infinity;
  }

  protected override beforeDelivery(from: number, to: number): Promise<void> {
    const { clock, dice, tally } = this.#world;
    const [direction, sender, sentMs] = [
      directionKey(from, to),
      this.processes.get(from),
      clock.monotonicMs(),
    ];
    return new Promise((resolve, reject) => {
      const lose = (): void => {
        tally.add('lost messages');
        reject(unreachableError('The message was lost.'));
      };
      const arrive = (): void => {
        if (!this.#blocked.has(direction) && !this.processes.get(to)?.isDead) resolve();
        else if (clock.monotonicMs() - sentMs >= BLOCKED_TIMEOUT_MS) lose();
        else clock.after(RESEND_MS, arrive);
      };
      const isLost = this.lossOneIn < Infinity && dice.oneIn(this.lossOneIn);
      const delayMs = dice.between(1, this.#slowMs.get(direction) ?? 4);
      // A message is lost if its sender dies before it is delivered.
      clock.after(delayMs, () => (isLost || sender?.isDead ? lose() : arrive()));
    });
  }
}
