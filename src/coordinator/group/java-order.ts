import { javaHashCode } from '../runtime/partition-for.ts';

/** The bucket of a key in a Java HashMap that has grown to hold `count` keys. */
function javaBucket(key: string, count: number): number {
  let buckets = 16;
  while (count > buckets * 0.75) buckets *= 2;
  const hash = javaHashCode(key);
  return (hash ^ (hash >>> 16)) & (buckets - 1);
}

/** Where Kafka leaves a choice to the order of a HashMap, we follow it, so that a group comes out the same. */
export function inJavaOrder<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, bucket: javaBucket(keyOf(item), items.length) }))
    .sort((a, b) => a.bucket - b.bucket)
    .map(({ item }) => item);
}
