import type { Difference } from '../harness/compare.ts';

/** Whether the difference is one of these pairs, each Kafka's value and then ours. */
export function isOneOf({ kafka, other }: Difference, ...pairs: [unknown, unknown][]): boolean {
  return pairs.some((pair) => pair[0] === kafka && pair[1] === other);
}
