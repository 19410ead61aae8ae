/**
 * The default partitioner of Kafka's Java producer and of kafkajs, which hash a record's key with 32-bit MurmurHash2.
 */

const SEED = 0x9747b28c;
const MULTIPLIER = 0x5bd1e995;

const scramble = (value: number, shift: number): number => Math.imul(value ^ (value >>> shift), MULTIPLIER);

function murmur2(bytes: Buffer): number {
  const tailBytes = bytes.length % 4;
  const tailAt = bytes.length - tailBytes;
  let hash = SEED ^ bytes.length;
  for (let at = 0; at < tailAt; at += 4)
    hash = Math.imul(hash, MULTIPLIER) ^ scramble(Math.imul(bytes.readInt32LE(at), MULTIPLIER), 24);
  if (tailBytes > 0) hash = Math.imul(hash ^ bytes.readUIntLE(tailAt, tailBytes), MULTIPLIER);
  hash = scramble(hash, 13);
  return hash ^ (hash >>> 15);
}

export function partitionForKey(key: Buffer, partitionCount: number): number {
  return (murmur2(key) & 0x7fffffff) % partitionCount;
}
