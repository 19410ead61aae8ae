import type { BrokerConfig } from '../config/broker-config.ts';
import type { TopicConfig } from '../config/topic-config.ts';
import type { Timer } from '../host/clock.ts';
import { Lazy } from '../host/lazy.ts';
import type { MetadataImage, PartitionState, Topic } from '../metadata/image.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { DataDirectory } from '../storage/data-directory.ts';
import type { LogManager } from '../storage/log-manager.ts';
import type { UnifiedLog } from '../storage/unified-log.ts';
import { partitionName } from '../storage/names.ts';
import { OfflineError, storageError } from '../storage/storage-error.ts';
import { Partition } from './partition.ts';
import type { ReplicaMover } from './replica-mover.ts';
import { Replication, type ReplicationContext } from './replication.ts';
import type { RetentionHolds } from './retention-holds.ts';

/** The delay before trying again to open or delete a log after a full or failing disk prevented it. */
const RETRY_MS = 1000;

const MOVER_CODE = new Lazy(() => import('./replica-mover.ts'));

/** A replica, or the error that kept its log from opening, or undefined if this broker has no such replica. */
type HostedPartition = Partition | KafkaError | undefined;

/**
 * The replicas on this broker. They are created and deleted only here, in response to changes in the metadata image.
 * Unlike Kafka's ReplicaManager, this class does not append or read: handlers call the Partition themselves.
 */
export class ReplicaManager {
  /**
   * True while this broker is cut off from the controller of a local cluster. Other brokers have then taken over its
   * partitions, although its own metadata image still names it as their leader.
   */
  #isCutOff = false;
  readonly #logManager: LogManager;
  readonly #image: MetadataImage;
  readonly #config: BrokerConfig;
  readonly #holds: RetentionHolds;
  readonly #replication: Replication;
  readonly #replicationContext: Omit<ReplicationContext, 'checkpoint'>;
  #mover: ReplicaMover | undefined;
  /** The replicas, by topic id and partition index. */
  readonly #hosted = new Map<Uuid, HostedPartition[]>();
  /** Topics whose replicas do not match the metadata image yet, because of a disk error. */
  readonly #topicsToRetry = new Set<Uuid>();
  readonly #retry: (topics: Topic[]) => void;
  #retryTimer: Timer | undefined;
  #checkpointed = Promise.resolve(true);
  #isClosed = false;

  /** `retry` must pass its topics to `update`, in the same way as for a change in the metadata image. */
  constructor(
    logManager: LogManager,
    image: MetadataImage,
    config: BrokerConfig,
    holds: RetentionHolds,
    replicationContext: Omit<ReplicationContext, 'checkpoint'>,
    retry: (topics: Topic[]) => void,
  ) {
    const checkpoint = (): Promise<boolean> => {
      this.checkpoint();
      return this.#checkpointed;
    };
    this.#replication = new Replication({ ...replicationContext, checkpoint });
    this.#replicationContext = replicationContext;
    this.#holds = holds;
    this.#retry = retry;
    this.#logManager = logManager;
    this.#image = image;
    this.#config = config;
  }

  get quotas(): Replication['quotas'] {
    return this.#replication.quotas;
  }

  /** The mover is undefined until a replica has been asked to move between log directories. */
  get mover(): ReplicaMover | undefined {
    return this.#mover;
  }

  async loadMover(): Promise<ReplicaMover> {
    const code = await MOVER_CODE.load();
    if (this.#isClosed) throw new KafkaError('REPLICA_NOT_AVAILABLE');
    return (this.#mover ??= new code.ReplicaMover(this, this.#logManager, this.#replicationContext));
  }

  /** Resolves, when the latest checkpoint has ended, to whether it succeeded. */
  get checkpointed(): Promise<boolean> {
    return this.#checkpointed;
  }

  /** Opens the logs that the metadata image assigns to this broker, and sets aside all other partition directories. */
  async start(): Promise<void> {
    const { logger } = this.#logManager.context;
    this.#applyBrokerSettings();
    this.#holds.start(logger);
    const hasFutures = this.#logManager.logDirectories.some(({ futures }) => futures.length > 0);
    const futures = hasFutures ? (await this.loadMover()).promoteAbandoned() : [];
    const missing = this.#partitionNames(
      ({ name }, { partitionId: index, replicas }) =>
        replicas.includes(this.#logManager.nodeId) && !this.#logManager.holds({ topic: name, index }),
    );
    // In a cluster, a missing partition is normal: it may have been created while this broker was down.
    if (missing.length > 0 && this.#config.form === 'lone')
      logger.warn(
        { partitions: missing },
        'These partitions are missing from the data directory, and start empty',
      );
    for (const topic of this.#image.topics()) this.#applyTopic(topic);
    for (const partition of this.#logManager.unopenedPartitions()) {
      const topicId = this.#image.topic(partition.topic)?.id;
      if (topicId === undefined || !this.#hosted.get(topicId)?.[partition.index])
        this.#logManager.setAside(partition);
    }
    const wasTruncated = this.all().some(({ log }) => log.hasUnsyncedTruncation);
    await Promise.all(this.all().map(({ opened }) => opened));
    // After recovery has truncated a log, the checkpointed recovery point may lie beyond the new log end offset.
    if (wasTruncated || this.#logManager.hasUncheckpointedDeletions) {
      this.checkpoint();
      await this.#checkpointed;
      for (const topic of this.#takeTopicsToRetry()) this.#applyTopic(topic);
    }
    // On a copy of a directory, a move would only fill the memory.
    if (!this.#config.isScratchCopy) this.#mover?.resume(futures);
  }

  /**
   * Returns the partition if this broker is its leader, and otherwise throws the KafkaError for the client. Produce
   * sets `allowsCutOff` for acks=0 and acks=1. A leader that is cut off from the controller still accepts such writes,
   * and they may be lost.
   */
  leader(topic: Topic | undefined, index: number, allowsCutOff = false): Partition {
    const partition = this.replica(topic, index, allowsCutOff);
    if (!partition.isLeader) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    return partition;
  }

  /** Works like `leader`, but also returns a follower. */
  replica(topic: Topic | undefined, index: number, allowsCutOff = false): Partition {
    if (!topic?.partitions[index]) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION');
    const hosted = this.#hosted.get(topic.id)?.[index];
    if (hosted instanceof KafkaError) throw hosted;
    if (!hosted || (this.isCutOff && !allowsCutOff)) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
    return hosted;
  }

  /** Returns the size and free space of a log directory's volume, or undefined if unknown. Throws KafkaError. */
  volumeSpace(logDir: string): { totalBytes: number; usableBytes: number } | undefined {
    const { disk, logger } = this.#logManager.context;
    if (this.#logManager.directoryAround(logDir)?.isOffline) throw new OfflineError();
    try {
      return disk.space?.(logDir);
    } catch (error) {
      throw storageError(error, logDir, logger);
    }
  }

  /** Returns this broker's replica of a partition, whether it is the leader or a follower. */
  hosted(topicId: Uuid, index: number): Partition | undefined {
    const hosted = this.#hosted.get(topicId)?.[index];
    return hosted instanceof Partition ? hosted : undefined;
  }

  partitionsOf(topicId: Uuid): Partition[] {
    return (this.#hosted.get(topicId) ?? []).filter((hosted) => hosted instanceof Partition);
  }

  /** Updates the broker's dynamic settings, and the replicas of these topics, to match the metadata image. */
  update(topics: readonly Topic[]): void {
    this.#applyBrokerSettings();
    // Deletions come first, because a new topic may have the name of a deleted one.
    const deleted = topics.filter(({ id }) => !this.#image.topicById(id) && this.#hosted.has(id));
    for (const topic of deleted) this.#deleteTopic(topic);
    for (const topic of topics) if (this.#image.topicById(topic.id)) this.#applyTopic(topic);
    this.#replication.brokersChanged();
    // The checkpoint makes the deletions durable, so that after a crash a new topic cannot inherit the files or the
    // checkpointed offsets of a deleted topic of the same name.
    if (this.#logManager.hasUncheckpointedDeletions) this.checkpoint();
  }

  /** Stops serving the replicas of a directory whose disk has failed. Requests for them get KAFKA_STORAGE_ERROR. */
  takeOffline(directory: DataDirectory): void {
    this.#mover?.cancelMovesOf(directory);
    const topics = new Set<Topic>();
    for (const topic of this.#image.topics()) {
      for (const partition of this.partitionsOf(topic.id)) {
        if (!directory.holds({ topic: topic.name, index: partition.index })) continue;
        this.#hosted.get(topic.id)![partition.index] = new OfflineError();
        this.#replication.release(partition);
        topics.add(topic);
      }
    }
    // The coordinators must unload their partitions before the logs close.
    this.#retry([...topics]);
    directory.closeLogs();
  }

  /** Schedules a call of `retry` for a topic that could not be loaded because of a disk error. */
  retryLater(topicId: Uuid): void {
    this.#topicsToRetry.add(topicId);
    this.#scheduleRetry();
  }

  /** Starts writing the checkpoint files. `checkpointed` gives the result. */
  checkpoint(): void {
    if (this.#isClosed) return;
    this.#checkpointed = this.#logManager.checkpoint(this.highWatermarks()).then((hasSucceeded) => {
      if (this.#logManager.hasUncheckpointedDeletions) this.#scheduleRetry();
      return hasSucceeded;
    });
  }

  /** Resolves when all partition deletions so far are durable, or when the checkpoint for them has failed. */
  async settle(): Promise<void> {
    if (this.#logManager.hasUncheckpointedDeletions) await this.#checkpointed;
  }

  /** Resigns every partition at once, and resolves when no follower or checkpoint is writing any more. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#retryTimer?.cancel();
    for (const partition of this.all()) partition.resign();
    await Promise.all([this.#replication.close(), this.#mover?.close()]);
    await this.#checkpointed;
  }

  get isCutOff(): boolean {
    return this.#isCutOff;
  }

  /** Until `resumeLeadership`, requests for this broker's partitions, waiting ones included, get NOT_LEADER_OR_FOLLOWER. */
  suspendLeadership(): void {
    this.#isCutOff = true;
    for (const partition of this.all()) partition.abortDelayedOperations();
  }

  resumeLeadership(): void {
    this.#isCutOff = false;
  }

  highWatermarks(): Map<UnifiedLog, number> {
    return new Map(this.all().map(({ log, highWatermark }) => [log, highWatermark]));
  }

  all(): Partition[] {
    return [...this.#hosted.keys()].flatMap((topicId) => this.partitionsOf(topicId));
  }

  /** Returns the names, such as `orders-0`, of the partitions in the metadata image that pass `test`. */
  #partitionNames(test: (topic: Topic, partition: PartitionState) => boolean): string[] {
    return [...this.#image.topics()].flatMap((topic) =>
      topic.partitions.flatMap((partition, index) =>
        test(topic, partition) ? partitionName({ topic: topic.name, index }) : [],
      ),
    );
  }

  /** Applies the dynamic broker settings. Logs inherit defaults from them, so the logs are updated in the same step. */
  #applyBrokerSettings(): void {
    if (!this.#config.applyDynamicSettings(this.#image.brokerSettings(this.#logManager.nodeId))) return;
    for (const topic of this.#image.topics()) {
      const partitions = this.partitionsOf(topic.id);
      if (partitions.length === 0) continue;
      const config = this.#holds.effectiveConfig(topic);
      for (const { log } of partitions) log.config = config;
    }
  }

  /** Opens or deletes this broker's replicas of a topic, and makes each a leader or a follower. */
  #applyTopic(topic: Topic): void {
    const { name, id, partitions } = topic;
    const config = this.#holds.effectiveConfig(topic);
    const hosted = this.#hosted.get(id) ?? [];
    this.#hosted.set(id, hosted);
    for (const state of partitions) {
      const { partitionId: index, replicas } = state;
      if (!replicas.includes(this.#logManager.nodeId)) {
        this.#deleteReplica(name, index, hosted);
        continue;
      }
      try {
        const existing = hosted[index];
        const partition = existing instanceof Partition ? existing : this.#open(name, state, config);
        hosted[index] = partition;
        partition.log.config = config;
        this.#replication.assign(partition, name, state);
      } catch (error) {
        // If the log did open, the replica is kept, but does not lead until a retry succeeds.
        const reason = asKafkaError(error);
        if (!(hosted[index] instanceof Partition)) hosted[index] = reason;
        if (reason.errorName === 'KAFKA_STORAGE_ERROR' && !(reason instanceof OfflineError))
          this.retryLater(id);
      }
    }
  }

  #open(topic: string, state: PartitionState, config: TopicConfig): Partition {
    const { topicId, partitionId: index, replicas, directories } = state;
    const logManager = this.#logManager;
    const isReplicated = replicas.length > 1;
    const log = logManager.openLog(
      { topic, index },
      topicId,
      config,
      this.#mover?.takePreferredDirectory({ topic, index }) ??
        directories[replicas.indexOf(logManager.nodeId)],
      isReplicated,
    );
    const highWatermark = isReplicated ? logManager.storedHighWatermark({ topic, index }) : Infinity;
    return new Partition(index, log, logManager.context.clock, highWatermark);
  }

  #takeTopicsToRetry(): Topic[] {
    const topics = [...this.#topicsToRetry].flatMap((id) => this.#image.topicById(id) ?? []);
    this.#topicsToRetry.clear();
    return topics;
  }

  #scheduleRetry(): void {
    if (this.#isClosed) return;
    this.#retryTimer ??= this.#logManager.context.clock.after(RETRY_MS, () => {
      this.#retryTimer = undefined;
      this.#retry(this.#takeTopicsToRetry());
    });
  }

  #deleteTopic({ name, id }: Topic): void {
    const hosted = this.#hosted.get(id) ?? [];
    for (const index of hosted.keys()) this.#deleteReplica(name, index, hosted);
    this.#hosted.delete(id);
  }

  #deleteReplica(topic: string, index: number, hosted: HostedPartition[]): void {
    const existing = hosted[index];
    if (!existing) return;
    hosted[index] = undefined;
    if (existing instanceof Partition) {
      this.#mover?.cancel(existing);
      this.#replication.release(existing);
    }
    this.#logManager.deleteLog(
      { topic, index },
      existing instanceof Partition ? existing.log.config.fileDeleteDelayMs : 0,
    );
  }
}
