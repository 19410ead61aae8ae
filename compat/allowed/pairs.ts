import type { Difference } from '../harness/compare.ts';

/** Returns whether the difference is one of these pairs, each of which has Kafka's value and then Ottla's. */
export function isOneOf({ kafka, other }: Difference, ...pairs: [unknown, unknown][]): boolean {
  return pairs.some((pair) => pair[0] === kafka && pair[1] === other);
}
