import type { BrokerConfig } from '../config/broker-config.ts';
import type { TopicConfig } from '../config/topic-config.ts';
import type { Timer } from '../host/clock.ts';
import type { MetadataImage, PartitionState, Topic } from '../metadata/image.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { LogStore } from '../storage/log-store.ts';
import type { Log } from '../storage/log.ts';
import { partitionName } from '../storage/names.ts';
import { storageError } from '../storage/storage-error.ts';
import { Partition } from './partition.ts';
import type { Replication } from './replication.ts';
import type { RetentionHolds } from './retention-holds.ts';

/** For what a full or failing disk has kept from being opened or removed. */
const RETRY_MS = 1000;

type Hosted = Partition | KafkaError | undefined;

/** The partitions on this node. They follow the metadata image: nothing else makes or removes one. */
export class Replicas {
  /** This node knows that others lead its partitions by now, although its image does not say so. */
  isCutOff = false;
  readonly #store: LogStore;
  readonly #image: MetadataImage;
  readonly #config: BrokerConfig;
  readonly #holds: RetentionHolds;
  readonly #replication: Replication;
  /** By topic and index. A partition whose files could not be opened is held as the reason. */
  readonly #hosted = new Map<Uuid, Hosted[]>();
  /** Topics that are not in line with the image, because of the disk. */
  readonly #unfinished = new Set<Uuid>();
  readonly #retry: (topics: Topic[]) => void;
  #retryTimer: Timer | undefined;
  #checkpointed = Promise.resolve(true);
  #isClosed = false;

  /** `retry` must pass the topics on to `update`, as for a change in the image. */
  constructor(
    store: LogStore,
    image: MetadataImage,
    config: BrokerConfig,
    holds: RetentionHolds,
    replication: Replication,
    retry: (topics: Topic[]) => void,
  ) {
    this.#replication = replication;
    this.#holds = holds;
    this.#retry = retry;
    this.#store = store;
    this.#image = image;
    this.#config = config;
  }

  /** Whether the latest checkpoint succeeded, once it has ended. */
  get checkpointed(): Promise<boolean> {
    return this.#checkpointed;
  }

  /** Opens the logs that the image places here, and sets aside those that it does not. */
  async start(): Promise<void> {
    const { logger } = this.#store.context;
    this.#followSettings();
    this.#holds.start(logger);
    const missing = this.#namesOf(
      ({ name }, { partitionId: index, replicas }) =>
        replicas.includes(this.#store.nodeId) && !this.#store.holds({ topic: name, index }),
    );
    // In a cluster they may have been made while this broker was down, and their leaders have the records.
    if (missing.length > 0 && this.#config.form === 'lone')
      logger.warn(
        { partitions: missing },
        'These partitions are missing from the data directory, and start empty',
      );
    for (const topic of this.#image.topics()) this.#place(topic);
    for (const partition of this.#store.unopenedPartitions()) {
      const topicId = this.#image.topic(partition.topic)?.id;
      if (topicId === undefined || !this.#hosted.get(topicId)?.[partition.index])
        this.#store.setAside(partition);
    }
    const wasCut = this.all().some(({ log }) => log.hasUnsyncedCut);
    await Promise.all(this.all().map(({ opened }) => opened));
    // After damage, the old recovery point may lie beyond a log's new end.
    if (wasCut || this.#store.isHaunted) {
      this.checkpoint();
      await this.#checkpointed;
      for (const topic of this.#takeUnfinished()) this.#place(topic);
    }
  }

  /** The partition, if this node leads it. Otherwise it throws the client's error. A write that needs no other replica `mayBeLost`. */
  leader(topic: Topic | undefined, index: number, mayBeLost = false): Partition {
    if (!topic?.partitions[index]) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION');
    const hosted = this.#hosted.get(topic.id)?.[index];
    if (hosted instanceof KafkaError) throw hosted;
    if (!hosted?.isLeader || (this.isCutOff && !mayBeLost)) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    return hosted;
  }

  /** Undefined where the disk cannot tell. Throws KafkaError. */
  spaceIn(logDir: string): { totalBytes: number; usableBytes: number } | undefined {
    const { disk, logger } = this.#store.context;
    try {
      return disk.space?.(logDir);
    } catch (error) {
      throw storageError(error, logDir, logger);
    }
  }

  /** Whatever its role. */
  hosted(topicId: Uuid, index: number): Partition | undefined {
    const hosted = this.#hosted.get(topicId)?.[index];
    return hosted instanceof Partition ? hosted : undefined;
  }

  partitionsOf(topicId: Uuid): Partition[] {
    return (this.#hosted.get(topicId) ?? []).filter((hosted) => hosted instanceof Partition);
  }

  /** Brings the broker's settings, and the replicas of these topics, in line with the image. */
  update(topics: readonly Topic[]): void {
    this.#followSettings();
    // Deletions go first, because a new topic may have the same name.
    const deleted = topics.filter(({ id }) => !this.#image.topicById(id) && this.#hosted.has(id));
    for (const topic of deleted) this.#delete(topic);
    for (const topic of topics) if (this.#image.topicById(topic.id)) this.#place(topic);
    this.#replication.brokersChanged();
    // Nor must a new topic inherit the old one's files or offsets after a crash.
    if (this.#store.isHaunted) this.checkpoint();
  }

  /** Has `retry` called for a topic that the disk has kept from being taken up. */
  retryLater(topicId: Uuid): void {
    this.#unfinished.add(topicId);
    this.#armRetry();
  }

  /** Begins one. See `checkpointed`. */
  checkpoint(): void {
    if (this.#isClosed) return;
    this.#checkpointed = this.#store.checkpoint(this.highWatermarks()).then((hasSucceeded) => {
      if (this.#store.isHaunted) this.#armRetry();
      return hasSucceeded;
    });
  }

  /** Ends once the deletions so far would survive a power cut, or the disk has refused that. */
  async settle(): Promise<void> {
    if (this.#store.isHaunted) await this.#checkpointed;
  }

  close(): void {
    this.#isClosed = true;
    this.#retryTimer?.cancel();
    for (const partition of this.all()) partition.resign();
  }

  highWatermarks(): Map<Log, number> {
    return new Map(this.all().map(({ log, highWatermark }) => [log, highWatermark]));
  }

  all(): Partition[] {
    return [...this.#hosted.keys()].flatMap((topicId) => this.partitionsOf(topicId));
  }

  /** The names of the image's partitions that pass a test. */
  #namesOf(test: (topic: Topic, partition: PartitionState) => boolean): string[] {
    return [...this.#image.topics()].flatMap((topic) =>
      topic.partitions.flatMap((partition, index) =>
        test(topic, partition) ? partitionName({ topic: topic.name, index }) : [],
      ),
    );
  }

  /** Each log inherits from the broker's settings, so the two change in one step. */
  #followSettings(): void {
    if (!this.#config.overlay(this.#image.brokerSettings(this.#store.nodeId))) return;
    for (const topic of this.#image.topics()) {
      const partitions = this.partitionsOf(topic.id);
      if (partitions.length === 0) continue;
      const config = this.#holds.configOf(topic);
      for (const { log } of partitions) log.config = config;
    }
  }

  #place(topic: Topic): void {
    const { name, id, partitions } = topic;
    const config = this.#holds.configOf(topic);
    const hosted = this.#hosted.get(id) ?? [];
    this.#hosted.set(id, hosted);
    for (const state of partitions) {
      const { partitionId: index, replicas } = state;
      if (!replicas.includes(this.#store.nodeId)) {
        this.#remove(name, index, hosted);
        continue;
      }
      try {
        const known = hosted[index];
        const partition = known instanceof Partition ? known : this.#open(name, state, config);
        hosted[index] = partition;
        partition.log.config = config;
        this.#replication.assign(partition, name, state);
      } catch (error) {
        // A log that opened stays, without a leader, until the next try.
        const reason = refusal(error);
        if (!(hosted[index] instanceof Partition)) hosted[index] = reason;
        if (reason.errorName === 'KAFKA_STORAGE_ERROR') this.retryLater(id);
      }
    }
  }

  #open(topic: string, state: PartitionState, config: TopicConfig): Partition {
    const { topicId, partitionId: index, replicas, directories } = state;
    const store = this.#store;
    const isShared = replicas.length > 1;
    const log = store.openLog(
      { topic, index },
      topicId,
      config,
      directories[replicas.indexOf(store.nodeId)],
      isShared,
    );
    const knownCommitted = isShared ? store.storedHighWatermark({ topic, index }) : Infinity;
    return new Partition(index, log, store.context.clock, knownCommitted);
  }

  #takeUnfinished(): Topic[] {
    const topics = [...this.#unfinished].flatMap((id) => this.#image.topicById(id) ?? []);
    this.#unfinished.clear();
    return topics;
  }

  #armRetry(): void {
    if (this.#isClosed) return;
    this.#retryTimer ??= this.#store.context.clock.after(RETRY_MS, () => {
      this.#retryTimer = undefined;
      this.#retry(this.#takeUnfinished());
    });
  }

  #delete({ name, id }: Topic): void {
    const hosted = this.#hosted.get(id) ?? [];
    for (const index of hosted.keys()) this.#remove(name, index, hosted);
    this.#hosted.delete(id);
  }

  #remove(topic: string, index: number, hosted: Hosted[]): void {
    const known = hosted[index];
    if (!known) return;
    hosted[index] = undefined;
    if (known instanceof Partition) this.#replication.release(known);
    this.#store.deleteLog(
      { topic, index },
      known instanceof Partition ? known.log.config.fileDeleteDelayMs : 0,
    );
  }
}
