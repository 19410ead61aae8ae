import type { Timer } from '../host/clock.ts';
import { type MetadataImage, NO_LEADER, type PartitionState } from '../metadata/image.ts';
import { Fetcher, type FetcherContext } from './fetcher.ts';
import type { Leading, Proposal } from './followers.ts';
import type { Partition } from './partition.ts';
import { type AlterPartitions, Proposals } from './proposals.ts';

export interface ReplicationContext extends FetcherContext {
  readonly image: MetadataImage;
  readonly alterPartitions: AlterPartitions;
}

/** Gives each partition on this node its role, and runs what that role needs of other nodes. */
export class Replication implements Leading {
  readonly image: MetadataImage;
  readonly #context: ReplicationContext;
  readonly #proposals: Proposals;
  /** By leader. */
  readonly #fetchers = new Map<number, Fetcher>();
  readonly #fetcherOf = new Map<Partition, Fetcher>();
  /** Those that this node leads, and that have followers. */
  readonly #led = new Set<Partition>();
  #lagTimer: Timer | undefined;
  #isClosed = false;

  constructor(context: ReplicationContext) {
    this.image = context.image;
    this.#context = context;
    this.#proposals = new Proposals(context.alterPartitions, context.clock, context.fail);
  }

  get maxLagMs(): number {
    return this.#context.config.get('replica.lag.time.max.ms');
  }

  propose(proposal: Proposal, isCurrent: () => boolean, refused: () => void): void {
    this.#proposals.add({ proposal, isCurrent, refused });
  }

  /** Throws KafkaError if the disk keeps the partition from leading. */
  assign(partition: Partition, topic: string, state: PartitionState): void {
    const { leader, leaderEpoch, topicId, replicas } = state;
    const isLeader = leader === this.#context.nodeId;
    const fetcher = isLeader || leader === NO_LEADER || this.#isClosed ? undefined : this.#fetcherFor(leader);
    if (fetcher !== this.#fetcherOf.get(partition)) this.#stopFollowing(partition);
    if (isLeader && replicas.length > 1) this.#watchLag(partition);
    else this.#led.delete(partition);
    if (isLeader)
      return partition.lead(leaderEpoch, replicas.length > 1 ? { state, leading: this } : undefined);
    partition.resign();
    if (!fetcher) return;
    this.#fetcherOf.set(partition, fetcher);
    fetcher.follow(partition, topic, topicId, leaderEpoch);
  }

  /** For a partition that is no longer on this node. */
  release(partition: Partition): void {
    this.#stopFollowing(partition);
    this.#led.delete(partition);
    partition.resign();
  }

  /** A broker that was fenced holds no high watermark back any longer, and one that is back can be fetched from. */
  brokersChanged(): void {
    for (const partition of this.#led) partition.reviewFollowers();
    for (const fetcher of this.#fetchers.values()) fetcher.retryNow();
  }

  /** Ends once no follower is at its log. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#lagTimer?.cancel();
    this.#proposals.close();
    await Promise.all([...this.#fetchers.values()].map((fetcher) => fetcher.close()));
  }

  #fetcherFor(leader: number): Fetcher {
    const fetcher = this.#fetchers.get(leader) ?? new Fetcher(leader, this.#context);
    this.#fetchers.set(leader, fetcher);
    return fetcher;
  }

  #stopFollowing(partition: Partition): void {
    this.#fetcherOf.get(partition)?.drop(partition);
    this.#fetcherOf.delete(partition);
  }

  #watchLag(partition: Partition): void {
    this.#led.add(partition);
    if (!this.#lagTimer && !this.#isClosed) this.#checkLagLater();
  }

  #checkLagLater(): void {
    this.#lagTimer = this.#context.clock.after(Math.max(1, this.maxLagMs / 2), () => {
      this.#checkLagLater();
      for (const partition of this.#led) partition.reviewFollowers();
    });
  }
}
