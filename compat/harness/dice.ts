import { createHash } from 'node:crypto';

/** Choices that follow from a seed alone. */
export class Dice {
  readonly #seed: number;
  #throws = 0;

  constructor(seed: number) {
    this.#seed = seed;
  }

  /** They do not compress. */
  bytes(count: number): Buffer {
    return createHash('shake256', { outputLength: count })
      .update(`${this.#seed} ${this.#throws++}`)
      .digest();
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + (this.bytes(6).readUIntBE(0, 6) % (most - least + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)]!;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.between(0, rest.length - 1), 1)[0]!);
  }
}
