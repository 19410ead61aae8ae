/**
 * Chooses the partition of a record that `consume --json` printed.
 *
 * Its partition says where it was, and means something only in that topic. In any other, a key must go where its hash
 * says, or it would be parted from the records that applications write for it. A topic of the same name in another
 * cluster is another topic too, and may have more or fewer partitions.
 */
import type { Cluster } from '../../client/cluster.ts';
import { readTopic } from '../../admin/remote/consumer.ts';
import { ResponseError } from '../../client/errors.ts';
import { LATEST, listOffsets } from '../../admin/remote/offsets.ts';
import { partitionForKey } from '../../protocol/partitioner.ts';
import type { Origin } from './record-json.ts';

export class Placement {
  readonly #cluster: Cluster;
  readonly #topic: string;
  readonly #partitionCount: number;
  /** Whether the lines that name this topic came from it. It is decided once, so that no key is split. */
  #isOwnTopic: boolean | undefined;

  constructor(cluster: Cluster, topic: string, partitionCount: number) {
    this.#cluster = cluster;
    this.#topic = topic;
    this.#partitionCount = partitionCount;
  }

  async partitionFor(key: Buffer | null, { topic, partition, offset }: Origin): Promise<number> {
    // Records without a key stay in order if those of one partition stay together.
    if (key === null) return partition % this.#partitionCount;
    const hashed = partitionForKey(key, this.#partitionCount);
    if (topic !== this.#topic || partition === hashed) return hashed;
    if (offset === undefined) return partition;
    if (partition >= this.#partitionCount) return hashed;
    // The key is not where its hash says. Either another partitioner put it there, or its topic has another size.
    this.#isOwnTopic ??= await this.#mayHaveHeld(key, partition, offset);
    return this.#isOwnTopic ? partition : hashed;
  }

  /** False if the partition has never reached the offset, or has another key there. */
  async #mayHaveHeld(key: Buffer, partition: number, offset: number): Promise<boolean> {
    const topic = this.#topic;
    const ends = await listOffsets(this.#cluster, { topic, partitions: [partition] }, LATEST);
    if (offset >= (ends.get(partition) ?? 0)) return false;
    try {
      for await (const [first] of readTopic(this.#cluster, { topic, partition, from: { offset } }))
        if (first) return first.offset > offset || (first.key?.equals(key) ?? false);
      return true;
    } catch (error) {
      // This user may write to the topic and not read it, so the name is all that there is to go by.
      if (error instanceof ResponseError && !error.isRetriable) return true;
      throw error;
    }
  }
}
