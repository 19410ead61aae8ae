/**
 * Chooses the partition for a record that `consume --json` printed.
 *
 * The line says which partition the record was in, but that has a meaning only in the source topic. In any
 * other topic a key must go to the partition of its hash, or it would be separated from the records that
 * applications write with that key. A topic of the same name in another cluster counts as another topic, and
 * may have a different number of partitions.
 */
import type { ClusterClient } from '../../client/cluster-client.ts';
import { readTopics } from '../../admin/remote/consumer.ts';
import { ResponseError } from '../../client/errors.ts';
import { LATEST_TIMESTAMP, listOffsets } from '../../admin/remote/offsets.ts';
import { partitionForKey } from '../../protocol/partitioner.ts';
import type { RecordOrigin } from './record-json.ts';

export class PartitionChooser {
  readonly #cluster: ClusterClient;
  readonly #topic: string;
  readonly #partitionCount: number;
  /**
   * Whether the input lines that name the target topic really came from it, and not from another topic of the same
   * name. This is decided only once, so that the records of one key never go to two partitions.
   */
  #isSourceTopic: boolean | undefined;

  constructor(cluster: ClusterClient, topic: string, partitionCount: number) {
    this.#cluster = cluster;
    this.#topic = topic;
    this.#partitionCount = partitionCount;
  }

  async partitionFor(key: Buffer | null, { topic, partition, offset }: RecordOrigin): Promise<number> {
    // All records without a key from one source partition go to the same target partition, so they keep their order.
    if (key === null) return partition % this.#partitionCount;
    const hashed = partitionForKey(key, this.#partitionCount);
    if (topic !== this.#topic || partition === hashed) return hashed;
    if (offset === undefined) return partition;
    if (partition >= this.#partitionCount) return hashed;
    // The record was not in the partition of its key's hash. Either a custom partitioner placed it, or it
    // comes from a topic of the same name with another number of partitions.
    this.#isSourceTopic ??= await this.#mayHaveHeld(key, partition, offset);
    return this.#isSourceTopic ? partition : hashed;
  }

  /**
   * Returns whether the record may have come from the target topic. The result is false if the partition has never
   * reached the offset, or has a record with another key there.
   */
  async #mayHaveHeld(key: Buffer, partition: number, offset: number): Promise<boolean> {
    const topic = this.#topic;
    const ends = await listOffsets(this.#cluster, { topic, partitions: [partition] }, LATEST_TIMESTAMP);
    if (offset >= (ends.get(partition) ?? 0)) return false;
    try {
      for await (const [first] of readTopics(this.#cluster, [topic], { partition, from: { offset } }))
        if (first) return first.offset > offset || (first.key?.equals(key) ?? false);
      return true;
    } catch (error) {
      // The user may be allowed to write to the topic but not to read it. The matching topic name is then taken as
      // enough evidence that the record came from this topic.
      if (error instanceof ResponseError && !error.isRetriable) return true;
      throw error;
    }
  }
}
