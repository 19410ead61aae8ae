/**
 * Tells consumer groups when their topics have changed. A group stores a hash of them, and it must be Kafka's own,
 * or the group would rebalance whenever its directory changed hands.
 *
 *   topic:  u8 0, the id as two i64, text name, i32 partition count,
 *           and for each partition: i32 index, and for each rack, sorted: i32 length, text rack
 *   text:   UTF-16 code units, then their i32 count
 *   group:  the i64 hashes of its topics, sorted by name
 *
 * All is little-endian.
 */
import type { MetadataImage, Topic } from '../../../metadata/image.ts';
import type { Uuid } from '../../../protocol/uuid.ts';
import { xxh3 } from './xxh3.ts';

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes;
}

const text = (value: string): Buffer[] => [Buffer.from(value, 'utf16le'), int32(value.length)];

function topicHash({ id, name, partitions }: Topic, image: MetadataImage): bigint {
  const head = [Buffer.of(0), Buffer.from(id, 'base64url').swap64(), ...text(name), int32(partitions.length)];
  const body = partitions.flatMap(({ replicas }, index) => {
    const racks = replicas.flatMap((replica) => image.brokers.get(replica)?.rack ?? []).sort();
    return [int32(index), ...racks.flatMap((rack) => [int32(rack.length), ...text(rack)])];
  });
  return xxh3(Buffer.concat([...head, ...body]));
}

export class TopicWatch {
  readonly #image: MetadataImage;
  /** Every topic that was seen, with its hash if a group has asked for it since the topic last changed. */
  readonly #hashes = new Map<Uuid, bigint | undefined>();
  #changes = 0;
  #creations = 0;

  constructor(image: MetadataImage) {
    this.#image = image;
  }

  /** Rises with any change to a topic. */
  get changes(): number {
    return this.#changes;
  }

  /** Rises with each new topic. */
  get creations(): number {
    return this.#creations;
  }

  changed(topics: readonly Topic[]): void {
    for (const { id } of topics) {
      this.#changes++;
      const wasKnown = this.#hashes.delete(id);
      if (!this.#image.topicById(id)) continue;
      if (!wasKnown) this.#creations++;
      this.#hashes.set(id, undefined);
    }
  }

  /** Of those among the names that exist. */
  hashOf(names: Iterable<string>): bigint {
    const topics = [...names].sort().flatMap((name) => this.#image.topic(name) ?? []);
    if (topics.length === 0) return 0n;
    const bytes = Buffer.alloc(topics.length * 8);
    for (const [i, topic] of topics.entries()) {
      const hash = this.#hashes.get(topic.id) ?? topicHash(topic, this.#image);
      this.#hashes.set(topic.id, hash);
      bytes.writeBigUInt64LE(hash, i * 8);
    }
    return BigInt.asIntN(64, xxh3(bytes));
  }
}
