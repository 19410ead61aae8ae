import type { Timer } from '../host/clock.ts';
import { type MetadataImage, NO_LEADER, type PartitionState } from '../metadata/image.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { ReplicaFetcher, type FetcherContext } from './replica-fetcher.ts';
import type { IsrContext, PendingIsrChange } from './isr-tracker.ts';
import type { Partition } from './partition.ts';
import { ReplicationQuota } from './replication-quota.ts';
import { type AlterPartitions, AlterPartitionManager } from './alter-partition-manager.ts';

export interface ReplicationContext extends FetcherContext {
  readonly image: MetadataImage;
  readonly alterPartitions: AlterPartitions;
  /** Tells the controller which log directory holds a replica, and then catches up on the metadata. */
  assignDirectory(topicId: Uuid, index: number, directoryId: Uuid): Promise<void>;
}

/**
 * Makes each replica on this broker a leader or a follower, and runs the background work of both roles. Followers share
 * one ReplicaFetcher for each leader. Leaders share the AlterPartitionManager, and a timer that checks for ISR
 * shrinking twice in every `replica.lag.time.max.ms`, like Kafka's isr-expiration task.
 */
export class Replication implements IsrContext {
  readonly image: MetadataImage;
  readonly quotas: Readonly<Record<'leader' | 'follower', ReplicationQuota>>;
  readonly #context: ReplicationContext;
  readonly #alterPartitionManager: AlterPartitionManager;
  /** The fetchers, by the broker id of the leader. */
  readonly #fetchers = new Map<number, ReplicaFetcher>();
  readonly #fetcherByPartition = new Map<Partition, ReplicaFetcher>();
  /** The partitions that this broker leads and that have followers. */
  readonly #leaderPartitions = new Set<Partition>();
  #lagTimer: Timer | undefined;
  #isClosed = false;

  constructor(context: ReplicationContext) {
    this.image = context.image;
    this.#context = context;
    this.quotas = {
      leader: new ReplicationQuota('leader', context),
      follower: new ReplicationQuota('follower', context),
    };
    this.#alterPartitionManager = new AlterPartitionManager(
      context.alterPartitions,
      context.clock,
      context.fail,
    );
  }

  get maxLagMs(): number {
    return this.#context.config.get('replica.lag.time.max.ms');
  }

  get selectsReplicas(): boolean {
    return Boolean(this.#context.config.get('replica.selector.class'));
  }

  submitIsrChange(change: PendingIsrChange, isPending: () => boolean, onRejected: () => void): void {
    this.#alterPartitionManager.add({ change, isPending, onRejected });
  }

  /** Gives a replica the role that `state` names. Throws KafkaError if a disk error keeps it from becoming leader. */
  assign(partition: Partition, topic: string, state: PartitionState): void {
    const { leader, leaderEpoch, topicId, replicas } = state;
    const isLeader = leader === this.#context.nodeId;
    const fetcher = isLeader || leader === NO_LEADER || this.#isClosed ? undefined : this.#fetcherFor(leader);
    if (fetcher !== this.#fetcherByPartition.get(partition)) this.#stopFollowing(partition);
    if (isLeader && replicas.length > 1) this.#trackLag(partition);
    else this.#leaderPartitions.delete(partition);
    if (isLeader)
      return partition.makeLeader(leaderEpoch, replicas.length > 1 ? { state, isrContext: this } : undefined);
    partition.makeFollower(leaderEpoch);
    if (!fetcher) return;
    this.#fetcherByPartition.set(partition, fetcher);
    fetcher.follow(partition, topic, topicId, leaderEpoch);
  }

  /** Stops replication for a replica that is being removed from this broker. */
  release(partition: Partition): void {
    this.#stopFollowing(partition);
    this.#leaderPartitions.delete(partition);
    partition.resign();
  }

  /**
   * Reacts to brokers being fenced or unfenced. A fenced follower outside the ISR no longer holds back the high
   * watermark, and a leader that has returned can be fetched from at once.
   */
  brokersChanged(): void {
    for (const partition of this.#leaderPartitions) partition.maybeUpdateIsr();
    for (const fetcher of this.#fetchers.values()) fetcher.retryNow();
  }

  /** Stops replication, and resolves when no follower is changing its log any more. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#lagTimer?.cancel();
    this.#alterPartitionManager.close();
    await Promise.all([...this.#fetchers.values()].map((fetcher) => fetcher.close()));
  }

  #fetcherFor(leader: number): ReplicaFetcher {
    const fetcher =
      this.#fetchers.get(leader) ?? new ReplicaFetcher(leader, this.#context, this.quotas.follower);
    this.#fetchers.set(leader, fetcher);
    return fetcher;
  }

  #stopFollowing(partition: Partition): void {
    this.#fetcherByPartition.get(partition)?.unfollow(partition);
    this.#fetcherByPartition.delete(partition);
  }

  #trackLag(partition: Partition): void {
    this.#leaderPartitions.add(partition);
    if (!this.#lagTimer && !this.#isClosed) this.#scheduleLagCheck();
  }

  #scheduleLagCheck(): void {
    this.#lagTimer = this.#context.clock.after(Math.max(1, this.maxLagMs / 2), () => {
      this.#scheduleLagCheck();
      for (const partition of this.#leaderPartitions) partition.maybeUpdateIsr();
    });
  }
}
