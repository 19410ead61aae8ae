import type { BrokerConfig } from '../config/broker-config.ts';
import { resolveTopicConfig } from '../config/topic-config.ts';
import { type MetadataImage, ResourceType, type Topic } from '../metadata/image.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { LogStore } from '../storage/log-store.ts';
import type { Log } from '../storage/log.ts';
import { partitionName } from '../storage/names.ts';
import { Partition } from './partition.ts';

/** The partitions on this node. They follow the metadata image: nothing else makes or removes one. */
export class Replicas {
  readonly #store: LogStore;
  readonly #image: MetadataImage;
  readonly #config: BrokerConfig;
  /** By topic and index. A partition whose files could not be opened is held as the reason. */
  readonly #hosted = new Map<Uuid, (Partition | KafkaError | undefined)[]>();

  constructor(store: LogStore, image: MetadataImage, config: BrokerConfig) {
    this.#store = store;
    this.#image = image;
    this.#config = config;
  }

  /** Opens the logs that the image places here, and sets aside those that it does not. */
  start(): void {
    const { logger } = this.#store.context;
    const missing = this.#namesOf(({ name }, index) => !this.#store.holds({ topic: name, index }));
    if (missing.length > 0)
      logger.warn(
        { partitions: missing },
        'These partitions are missing from the data directory, and start empty',
      );
    this.update([...this.#image.topics()]);
    const unstable = this.#namesOf(({ id }, index) => {
      const hosted = this.#hosted.get(id)?.[index];
      return hosted instanceof Partition && hosted.lastStableOffset < hosted.highWatermark;
    });
    if (unstable.length > 0) {
      logger.warn(
        { partitions: unstable },
        'A transaction is open in these partitions, so read_committed consumers stop at it',
      );
    }
    for (const partition of this.#store.unopenedPartitions()) {
      const topicId = this.#image.topic(partition.topic)?.id;
      if (topicId === undefined || !this.#hosted.get(topicId)?.[partition.index])
        this.#store.setAside(partition);
    }
    this.checkpoint();
  }

  /** The partition, if this node leads it. Otherwise it throws the client's error. */
  leader(topic: Topic | undefined, index: number): Partition {
    if (!topic?.partitions[index]) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION');
    const hosted = this.#hosted.get(topic.id)?.[index];
    if (hosted instanceof KafkaError) throw hosted;
    if (!hosted?.isLeader) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    return hosted;
  }

  partitionsOf(topicId: Uuid): Partition[] {
    return (this.#hosted.get(topicId) ?? []).filter((hosted) => hosted instanceof Partition);
  }

  /** Brings the replicas of these topics in line with the image. */
  update(topics: readonly Topic[]): void {
    // Deletions go first, because a new topic may have the same name.
    const deleted = topics.filter(({ id }) => !this.#image.topicById(id) && this.#hosted.has(id));
    for (const topic of deleted) this.#delete(topic);
    // Nor must a new topic inherit the old one's offsets after a crash.
    if (deleted.length > 0) this.checkpoint();
    for (const topic of topics) if (this.#image.topicById(topic.id)) this.#place(topic);
  }

  checkpoint(): void {
    this.#store.writeCheckpoints(this.highWatermarks());
  }

  close(): void {
    for (const partition of this.all()) partition.resign();
  }

  highWatermarks(): Map<Log, number> {
    return new Map(this.all().map(({ log, highWatermark }) => [log, highWatermark]));
  }

  all(): Partition[] {
    return [...this.#hosted.keys()].flatMap((topicId) => this.partitionsOf(topicId));
  }

  /** The names of the image's partitions that pass a test. */
  #namesOf(test: (topic: Topic, index: number) => boolean): string[] {
    return [...this.#image.topics()].flatMap((topic) =>
      topic.partitions.flatMap((_, index) =>
        test(topic, index) ? partitionName({ topic: topic.name, index }) : [],
      ),
    );
  }

  #place({ name, id, partitions }: Topic): void {
    const { nodeId, context } = this.#store;
    const config = resolveTopicConfig(this.#config, this.#image.configs(ResourceType.TOPIC, name));
    const hosted = this.#hosted.get(id) ?? [];
    this.#hosted.set(id, hosted);
    for (const { partitionId: index, replicas, leader, leaderEpoch } of partitions) {
      if (!replicas.includes(nodeId)) continue;
      try {
        const known = hosted[index];
        const partition =
          known instanceof Partition
            ? known
            : new Partition(index, this.#store.openLog({ topic: name, index }, id, config), context.clock);
        hosted[index] = partition;
        partition.log.config = config;
        if (leader === nodeId) partition.lead(leaderEpoch);
        else partition.resign();
      } catch (error) {
        // A log that opened stays, without a leader, until the next change tries again.
        const reason = refusal(error);
        if (!(hosted[index] instanceof Partition)) hosted[index] = reason;
      }
    }
  }

  #delete({ name, id }: Topic): void {
    for (const [index, hosted] of (this.#hosted.get(id) ?? []).entries()) {
      if (hosted instanceof Partition) hosted.resign();
      const delayMs = hosted instanceof Partition ? hosted.log.config.fileDeleteDelayMs : 0;
      if (hosted) this.#store.deleteLog({ topic: name, index }, delayMs);
    }
    this.#hosted.delete(id);
  }
}
