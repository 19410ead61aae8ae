import { createHash } from 'node:crypto';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';
import type { RandomGenerator } from 'pure-rand/types/RandomGenerator';

/** Random choices that follow from a seed alone, and are the same on every platform. */
export class Dice {
  readonly #generator: RandomGenerator;

  constructor(seed: number | string) {
    // The seed is hashed, so that neighbouring seeds do not begin with similar choices.
    const digest = createHash('sha256').update(String(seed)).digest();
    this.#generator = xoroshiro128plusFromState([0, 4, 8, 12].map((at) => digest.readInt32BE(at)));
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return uniformInt(this.#generator, least, most);
  }

  /** From 0 up to, and not including, `bound`. A bound of 0 gives 0. */
  below(bound: number): number {
    return this.between(0, Math.max(0, bound - 1));
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  /** From 1 to `most` results. */
  some<T>(most: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.between(1, most) }, (_, index) => make(index));
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]!);
  }

  /** The bytes do not compress. */
  bytes(count: number): Buffer {
    const bytes = Buffer.alloc(count);
    for (let at = 0; at < count; at++) bytes[at] = this.#generator.next() >>> 24;
    return bytes;
  }
}
