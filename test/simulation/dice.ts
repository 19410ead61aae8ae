/** Choices that follow from a seed alone. A counter goes through MurmurHash3's finalizer, since speed matters here. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
    this.#state = this.#next();
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + (this.#next() % (most - least + 1));
  }

  oneIn(count: number): boolean {
    return this.#next() % count === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.#next() % items.length]!;
  }

  bytes(count: number): Buffer {
    return Buffer.from(Array.from({ length: count }, () => this.#next() & 0xff));
  }

  #next(): number {
    let mixed = (this.#state = (this.#state + 0x9e3779b9) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return (mixed ^ (mixed >>> 16)) >>> 0;
  }
}
