import { javaHashCode } from '../runtime/partition-for.ts';

/** Returns the number of buckets of a Java `HashMap` that has grown to hold `count` keys. */
export function javaBucketCount(count: number, initialCapacity = 16): number {
  let buckets = 1;
  while (buckets < initialCapacity || count > buckets * 0.75) buckets *= 2;
  return buckets;
}

function javaBucket(key: string, buckets: number): number {
  const hash = javaHashCode(key);
  return (hash ^ (hash >>> 16)) & (buckets - 1);
}

/**
 * Sorts items into the iteration order of a Java `HashMap`. Kafka breaks some ties by that order, and using it here
 * gives a group the same protocol and the same assignment as in Kafka.
 */
export function inJavaHashMapOrder<T>(
  items: readonly T[],
  keyOf: (item: T) => string,
  buckets: number = javaBucketCount(items.length),
): T[] {
  return items
    .map((item) => ({ item, bucket: javaBucket(keyOf(item), buckets) }))
    .sort((a, b) => a.bucket - b.bucket)
    .map(({ item }) => item);
}
