import { javaHashCode } from '../runtime/partition-for.ts';

/** Returns the bucket of a key in a Java `HashMap` that has grown to hold `count` keys. */
function javaBucket(key: string, count: number): number {
  let buckets = 16;
  while (count > buckets * 0.75) buckets *= 2;
  const hash = javaHashCode(key);
  return (hash ^ (hash >>> 16)) & (buckets - 1);
}

/**
 * Sorts items into the iteration order of a Java `HashMap`. Kafka breaks some ties by that order, and using it here
 * gives a group the same protocol and the same assignment as in Kafka.
 */
export function inJavaHashMapOrder<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, bucket: javaBucket(keyOf(item), items.length) }))
    .sort((a, b) => a.bucket - b.bucket)
    .map(({ item }) => item);
}
