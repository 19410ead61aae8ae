import { createHash } from 'node:crypto';

/** Seeded choices, by the sfc32 generator. One seed gives the same choices on every platform. */
export class Dice {
  readonly #state: Uint32Array;

  constructor(seed: string) {
    const digest = createHash('sha256').update(seed).digest();
    this.#state = Uint32Array.from([0, 4, 8, 12], (at) => digest.readUInt32BE(at));
  }

  /** From 0 up to, and not including, `bound`. */
  below(bound: number): number {
    const state = this.#state;
    const word = (state[0] + state[1] + state[3]++) >>> 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + word;
    return Math.floor((word / 2 ** 32) * bound);
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  /** From 1 to `most` results. */
  some<T>(most: number, make: (index: number) => T): T[] {
    return Array.from({ length: 1 + this.below(most) }, (_, index) => make(index));
  }

  bytes(count: number): Buffer {
    return Buffer.alloc(count).map(() => this.below(256)) as Buffer;
  }
}
