import type { MetadataImage, PartitionState } from '../metadata/image.ts';

export const NO_BROKER_EPOCH = -1n;

/** The state of a follower, as its latest Fetch request reported it. */
export interface FollowerFetch {
  readonly brokerEpoch: bigint;
  readonly logStartOffset: number;
  /** The follower's log end offset. */
  readonly fetchOffset: number;
}

/** An ISR change that the leader has asked for, and whose outcome it does not know yet. */
export interface PendingIsrChange {
  /** The partition state that the change builds on. The controller rejects the change if that state is outdated. */
  readonly base: PartitionState;
  readonly members: readonly { readonly brokerId: number; readonly brokerEpoch: bigint }[];
}

/** The parts of the broker that a partition leader needs to maintain the ISR. */
export interface IsrContext {
  readonly image: MetadataImage;
  /** The value of `replica.lag.time.max.ms`. */
  readonly maxLagMs: number;
  /** Whether `replica.selector.class` is set, so that the leader may send consumers to its followers (KIP-392). */
  readonly selectsReplicas: boolean;
  /**
   * Sends an ISR change to the controller, and retries while `isPending` returns true. `onRejected` is called only if
   * the controller has certainly not made the change. In all other cases, the metadata image shows the outcome.
   */
  submitIsrChange(change: PendingIsrChange, isPending: () => boolean, onRejected: () => void): void;
}

/** The leader's record of one follower's progress. Kafka calls this ReplicaState. */
interface FollowerState {
  fetch: FollowerFetch | undefined;
  /** The last time at which the follower had every record that the leader had. */
  lastCaughtUpMs: number;
  lastFetchMs: number;
  lastFetchLeaderEndOffset: number;
}

/**
 * Tracks the followers of one partition during one leader epoch, and decides when the ISR shrinks and expands. In
 * Kafka, this logic is in Partition and Replica.
 *
 * The ISR shrinks when a follower has not caught up with the leader's log end offset for `replica.lag.time.max.ms`. The
 * ISR expands when a follower on an unfenced broker reaches the high watermark. The leader never changes the ISR
 * itself. It sends an AlterPartition request (KIP-497), one change at a time, and the new ISR arrives in the metadata
 * image. Until then, the high watermark waits for the members of both the old ISR and the new one, which Kafka calls
 * the maximal ISR. A deposed leader can therefore commit nothing: its followers have stopped fetching from it, and the
 * controller refuses to remove them from the ISR.
 */
export class IsrTracker {
  readonly #context: IsrContext;
  readonly #followers = new Map<number, FollowerState>();
  #state!: PartitionState;
  #pendingChange: PendingIsrChange | undefined;

  constructor(context: IsrContext, state: PartitionState, nowMs: number) {
    this.#context = context;
    this.update(state, nowMs);
  }

  get inSyncCount(): number {
    return this.#state.isr.length;
  }

  get replicaCount(): number {
    return this.#state.replicas.length;
  }

  get selectsReplicas(): boolean {
    return this.#context.selectsReplicas;
  }

  isInSync(brokerId: number): boolean {
    return this.#state.isr.includes(brokerId);
  }

  /**
   * Returns the ids of the followers in the ISR that can serve a read at the offset. The one with the longest log comes
   * first. A tie goes to the one that was caught up last, and then to the highest id.
   */
  followersHolding(offset: number): number[] {
    return [...this.#followers]
      .flatMap(([id, { fetch, lastCaughtUpMs }]) =>
        fetch && this.isInSync(id) && fetch.logStartOffset <= offset && offset <= fetch.fetchOffset
          ? { id, endOffset: fetch.fetchOffset, lastCaughtUpMs }
          : [],
      )
      .sort((a, b) => b.endOffset - a.endOffset || b.lastCaughtUpMs - a.lastCaughtUpMs || b.id - a.id)
      .map(({ id }) => id);
  }

  /** Whether a fetch comes from an assigned replica, and does not carry a stale broker epoch. */
  isCurrentFollower(brokerId: number, brokerEpoch: bigint): boolean {
    return this.#followers.has(brokerId) && !this.#isStale(brokerId, brokerEpoch);
  }

  /** Takes a new partition state from the metadata image. A new partition epoch ends the pending ISR change. */
  update(state: PartitionState, nowMs: number): void {
    if (state.partitionEpoch !== this.#pendingChange?.base.partitionEpoch) this.#pendingChange = undefined;
    this.#state = state;
    for (const id of this.#followers.keys()) if (!state.replicas.includes(id)) this.#followers.delete(id);
    for (const id of state.replicas) {
      if (id === state.leader || this.#followers.has(id)) continue;
      const lastCaughtUpMs = state.isr.includes(id) ? nowMs : -Infinity;
      this.#followers.set(id, {
        fetch: undefined,
        lastCaughtUpMs,
        lastFetchMs: nowMs,
        lastFetchLeaderEndOffset: Infinity,
      });
    }
  }

  /**
   * Whether a fetch comes from an earlier run of the follower's broker (KIP-903), and so says nothing about the
   * replica. The broker epoch is compared with the metadata image and not with earlier fetches. Otherwise, one request
   * with too high an epoch would lock the real follower out.
   */
  #isStale(brokerId: number, brokerEpoch: bigint): boolean {
    const known = this.#context.image.brokers.get(brokerId)?.brokerEpoch ?? NO_BROKER_EPOCH;
    return brokerEpoch !== NO_BROKER_EPOCH && brokerEpoch < known;
  }

  /** Records a follower's fetch. A follower outside the ISR is added to it once it has reached `joinOffset`. */
  recordFetch(
    brokerId: number,
    fetch: FollowerFetch,
    leaderEndOffset: number,
    joinOffset: number,
    nowMs: number,
  ): void {
    const follower = this.#followers.get(brokerId);
    if (!follower) return;
    // Under steady writes, a follower never reaches the log end offset. It therefore counts as caught up as of its
    // previous fetch if it now has everything that the leader had then.
    if (fetch.fetchOffset >= leaderEndOffset) follower.lastCaughtUpMs = nowMs;
    else if (fetch.fetchOffset >= follower.lastFetchLeaderEndOffset)
      follower.lastCaughtUpMs = Math.max(follower.lastCaughtUpMs, follower.lastFetchMs);
    follower.fetch = fetch;
    follower.lastFetchMs = nowMs;
    follower.lastFetchLeaderEndOffset = leaderEndOffset;
    const { isr } = this.#state;
    if (isr.includes(brokerId) || fetch.fetchOffset < joinOffset || !this.#isIsrEligible(brokerId)) return;
    this.#submitIsrChange([...isr, brokerId]);
  }

  /**
   * Adds a fully caught-up follower to the ISR without waiting for its next fetch. The follower's last fetch could not
   * expand the ISR if another ISR change was pending or its broker was fenced. The next fetch may be far off, because
   * the last one is still waiting for new records.
   */
  maybeExpandIsr(leaderEndOffset: number, nowMs: number): void {
    const { isr } = this.#state;
    for (const [id, { fetch, lastFetchMs }] of this.#followers) {
      const isAtLogEnd =
        fetch?.fetchOffset === leaderEndOffset && nowMs - lastFetchMs <= this.#context.maxLagMs;
      if (isAtLogEnd && !isr.includes(id) && this.#isIsrEligible(id))
        return this.#submitIsrChange([...isr, id]);
    }
  }

  /** Removes from the ISR every follower that has not caught up for `replica.lag.time.max.ms`. */
  maybeShrinkIsr(leaderEndOffset: number, nowMs: number): void {
    const { isr } = this.#state;
    const kept = isr.filter((id) => {
      const follower = this.#followers.get(id);
      return !follower || this.#isCaughtUp(follower, leaderEndOffset, nowMs);
    });
    if (kept.length < isr.length) this.#submitIsrChange(kept);
  }

  /**
   * Returns the lowest log end offset in the maximal ISR, which is the upper limit for the high watermark. A caught-up
   * follower that is about to join the ISR counts too. Otherwise, under steady writes, it would never reach the high
   * watermark.
   */
  reachedOffset(leaderEndOffset: number, nowMs: number): number {
    let reached = leaderEndOffset;
    for (const [id, follower] of this.#followers) {
      const isAwaited =
        this.#state.isr.includes(id) ||
        this.#pendingChange?.members.some(({ brokerId }) => brokerId === id) ||
        (this.#isCaughtUp(follower, leaderEndOffset, nowMs) && this.#isIsrEligible(id));
      if (isAwaited) reached = Math.min(reached, follower.fetch?.fetchOffset ?? 0);
    }
    return reached;
  }

  /** The lowest log start offset among the followers on unfenced brokers. */
  get lowestStartOffset(): number {
    let lowest = Infinity;
    for (const [id, { fetch }] of this.#followers) {
      if (this.#context.image.brokers.get(id)?.fenced === false)
        lowest = Math.min(lowest, fetch?.logStartOffset ?? 0);
    }
    return lowest;
  }

  close(): void {
    this.#pendingChange = undefined;
  }

  #isCaughtUp({ fetch, lastCaughtUpMs }: FollowerState, leaderEndOffset: number, nowMs: number): boolean {
    return fetch?.fetchOffset === leaderEndOffset || nowMs - lastCaughtUpMs <= this.#context.maxLagMs;
  }

  #isIsrEligible(brokerId: number): boolean {
    const broker = this.#context.image.brokers.get(brokerId);
    const epoch = this.#followers.get(brokerId)?.fetch?.brokerEpoch;
    if (!broker || broker.fenced || broker.inControlledShutdown) return false;
    return epoch === broker.brokerEpoch || epoch === NO_BROKER_EPOCH;
  }

  /**
   * Asks for a new ISR, unless a change is already pending. Each member is sent with the broker epoch of its last
   * fetch, so that the controller rejects a broker that has restarted since and may have lost records (KIP-903).
   */
  #submitIsrChange(isr: readonly number[]): void {
    if (this.#pendingChange) return;
    const members = isr.map((brokerId) => ({
      brokerId,
      brokerEpoch: this.#followers.get(brokerId)?.fetch?.brokerEpoch ?? NO_BROKER_EPOCH,
    }));
    const change = (this.#pendingChange = { base: this.#state, members });
    const isPending = (): boolean => this.#pendingChange === change;
    this.#context.submitIsrChange(change, isPending, () => {
      if (isPending()) this.#pendingChange = undefined;
    });
  }
}
