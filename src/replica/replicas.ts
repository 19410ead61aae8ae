import type { BrokerConfig } from '../config/broker-config.ts';
import { resolveTopicConfig } from '../config/topic-config.ts';
import type { Timer } from '../host/clock.ts';
import { type MetadataImage, ResourceType, type Topic } from '../metadata/image.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { LogStore } from '../storage/log-store.ts';
import type { Log } from '../storage/log.ts';
import { Partition } from './partition.ts';

/** A shorter `log.flush.offset.checkpoint.interval.ms` would only spin. */
const MIN_CHECKPOINT_INTERVAL_MS = 10;

/** The partitions on this node. They follow the metadata image: nothing else makes or removes one. */
export class Replicas {
  readonly #store: LogStore;
  readonly #image: MetadataImage;
  readonly #config: BrokerConfig;
  /** By topic and index. A partition whose files could not be opened is held as the reason. */
  readonly #hosted = new Map<Uuid, (Partition | KafkaError | undefined)[]>();
  #checkpointTimer: Timer | undefined;

  constructor(store: LogStore, image: MetadataImage, config: BrokerConfig) {
    this.#store = store;
    this.#image = image;
    this.#config = config;
  }

  /** Opens the logs that the image places here, and sets aside those that it does not. */
  start(): void {
    this.update([...this.#image.topics()]);
    for (const partition of this.#store.unopenedPartitions()) {
      const topicId = this.#image.topic(partition.topic)?.id;
      if (topicId === undefined || !this.#hosted.get(topicId)?.[partition.index])
        this.#store.setAside(partition);
    }
    this.#checkpointRegularly();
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
    if (deleted.length > 0) this.#checkpoint();
    for (const topic of topics) if (this.#image.topicById(topic.id)) this.#place(topic);
  }

  close(): void {
    this.#checkpointTimer?.cancel();
    for (const topicId of this.#hosted.keys())
      for (const partition of this.partitionsOf(topicId)) partition.resign();
  }

  highWatermarks(): Map<Log, number> {
    const partitions = [...this.#hosted.keys()].flatMap((topicId) => this.partitionsOf(topicId));
    return new Map(partitions.map(({ log, highWatermark }) => [log, highWatermark]));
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

  #checkpoint(): void {
    this.#store.writeCheckpoints(this.highWatermarks());
  }

  #checkpointRegularly(): void {
    const intervalMs = this.#config.get('log.flush.offset.checkpoint.interval.ms');
    this.#checkpoint();
    this.#checkpointTimer = this.#store.context.clock.after(
      Math.max(MIN_CHECKPOINT_INTERVAL_MS, intervalMs),
      () => this.#checkpointRegularly(),
    );
  }
}
