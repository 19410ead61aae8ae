/**
 * Computes the metadata hash by which a group detects that its subscribed topics have changed (KIP-1101). A group
 * stores the hash in the log. It must equal Kafka's hash, or the group would rebalance whenever its data directory
 * moved between Kafka and Ottla. The hash is XXH3 over these bytes:
 *
 *   topic:  u8 0, the id as two i64, text name, i32 partition count,
 *           and for each partition: i32 index, and for each rack, sorted: i32 length, text rack
 *   text:   UTF-16 code units, then their i32 count
 *   group:  the i64 hashes of its topics, sorted by name
 *
 * All numbers and code units are little-endian.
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

export class TopicHashes {
  readonly #image: MetadataImage;
  /**
   * Each known topic with its cached hash. The hash is undefined until a group needs it after the topic's last
   * change.
   */
  readonly #hashes = new Map<Uuid, bigint | undefined>();
  #changeCount = 0;
  #creationCount = 0;

  constructor(image: MetadataImage) {
    this.#image = image;
  }

  /** The number of times that any topic has been created, changed or deleted. */
  get changeCount(): number {
    return this.#changeCount;
  }

  /** The number of topics that have been created. */
  get creationCount(): number {
    return this.#creationCount;
  }

  /** Invalidates the cached hashes of topics that the metadata image has created, changed or deleted. */
  onTopicsChanged(topics: readonly Topic[]): void {
    for (const { id } of topics) {
      this.#changeCount++;
      const wasKnown = this.#hashes.delete(id);
      if (!this.#image.topicById(id)) continue;
      if (!wasKnown) this.#creationCount++;
      this.#hashes.set(id, undefined);
    }
  }

  /** Returns the metadata hash of a group that subscribes to these topics. Topics that do not exist are ignored. */
  computeGroupHash(names: Iterable<string>): bigint {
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
