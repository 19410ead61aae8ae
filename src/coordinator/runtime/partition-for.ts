/** Java's `String.hashCode`, which runs over UTF-16 code units. */
export function javaHashCode(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return hash;
}

/**
 * Returns the partition of an internal topic that holds a group id or a transactional id, like Kafka's `partitionFor`.
 */
export function coordinatorPartitionFor(key: string, partitionCount: number): number {
  const hash = javaHashCode(key);
  // The lowest int32 has no absolute value in Java, and Kafka's `Utils.abs` returns 0 for it.
  return hash === -(2 ** 31) ? 0 : Math.abs(hash) % partitionCount;
}
