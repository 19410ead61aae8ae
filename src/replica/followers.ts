import type { MetadataImage, PartitionState } from '../metadata/image.ts';

export const NO_BROKER_EPOCH = -1n;

/** What a follower's fetch says of its log. */
export interface FollowerFetch {
  readonly brokerEpoch: bigint;
  readonly startOffset: number;
  readonly endOffset: number;
}

/** A change of the ISR that the controller has yet to be seen to accept or refuse. */
export interface Proposal {
  readonly base: PartitionState;
  readonly members: readonly { readonly brokerId: number; readonly brokerEpoch: bigint }[];
}

/** What the leaders on one broker share. */
export interface Leading {
  readonly image: MetadataImage;
  /** `replica.lag.time.max.ms`. */
  readonly maxLagMs: number;
  /** `refused` is called only if the change has certainly not been made. Otherwise the image will show the outcome. */
  propose(proposal: Proposal, isCurrent: () => boolean, refused: () => void): void;
}

interface Progress {
  fetch: FollowerFetch | undefined;
  /** When it last had all that the leader had. */
  caughtUpMs: number;
  fetchedMs: number;
  leaderEndThen: number;
}

/** A leader's view, within one leader epoch, of how far its followers are and which are in sync. */
export class Followers {
  readonly #leading: Leading;
  readonly #progress = new Map<number, Progress>();
  #state!: PartitionState;
  #proposal: Proposal | undefined;

  constructor(leading: Leading, state: PartitionState, nowMs: number) {
    this.#leading = leading;
    this.update(state, nowMs);
  }

  get inSyncCount(): number {
    return this.#state.isr.length;
  }

  get replicaCount(): number {
    return this.#state.replicas.length;
  }

  has(brokerId: number): boolean {
    return this.#progress.has(brokerId);
  }

  update(state: PartitionState, nowMs: number): void {
    if (state.partitionEpoch !== this.#proposal?.base.partitionEpoch) this.#proposal = undefined;
    this.#state = state;
    for (const id of this.#progress.keys()) if (!state.replicas.includes(id)) this.#progress.delete(id);
    for (const id of state.replicas) {
      if (id === state.leader || this.#progress.has(id)) continue;
      const caughtUpMs = state.isr.includes(id) ? nowMs : -Infinity;
      this.#progress.set(id, { fetch: undefined, caughtUpMs, fetchedMs: nowMs, leaderEndThen: Infinity });
    }
  }

  /**
   * Whether the fetch comes from a process that has been replaced, and so says nothing of the replica. Only the image
   * can tell: by the epochs of earlier fetches, one wrong request would shut the real follower out.
   */
  isStale(brokerId: number, brokerEpoch: bigint): boolean {
    const known = this.#leading.image.brokers.get(brokerId)?.brokerEpoch ?? NO_BROKER_EPOCH;
    return brokerEpoch !== NO_BROKER_EPOCH && brokerEpoch < known;
  }

  /** A follower outside the ISR is proposed for it once it has reached `joinOffset`. */
  noteFetch(
    brokerId: number,
    fetch: FollowerFetch,
    leaderEnd: number,
    joinOffset: number,
    nowMs: number,
  ): void {
    const progress = this.#progress.get(brokerId);
    if (!progress) return;
    // Under steady writes no follower is ever at the very end, so having what was there at its last fetch counts.
    if (fetch.endOffset >= leaderEnd) progress.caughtUpMs = nowMs;
    else if (fetch.endOffset >= progress.leaderEndThen)
      progress.caughtUpMs = Math.max(progress.caughtUpMs, progress.fetchedMs);
    progress.fetch = fetch;
    progress.fetchedMs = nowMs;
    progress.leaderEndThen = leaderEnd;
    const { isr } = this.#state;
    if (isr.includes(brokerId) || fetch.endOffset < joinOffset || !this.#isEligible(brokerId)) return;
    this.#propose([...isr, brokerId]);
  }

  /** One that has all may have met another proposal or its own fencing, and its fetch is now parked for a while. */
  admitWaiting(leaderEnd: number, nowMs: number): void {
    const { isr } = this.#state;
    for (const [id, { fetch, fetchedMs }] of this.#progress) {
      const hasAll = fetch?.endOffset === leaderEnd && nowMs - fetchedMs <= this.#leading.maxLagMs;
      if (hasAll && !isr.includes(id) && this.#isEligible(id)) return this.#propose([...isr, id]);
    }
  }

  dropLaggards(leaderEnd: number, nowMs: number): void {
    const { isr } = this.#state;
    const kept = isr.filter((id) => {
      const progress = this.#progress.get(id);
      return !progress || this.#keepsUp(progress, leaderEnd, nowMs);
    });
    if (kept.length < isr.length) this.#propose(kept);
  }

  /**
   * The offset that all have reached who are in the ISR, or may be by now. One that keeps up and is about to join is
   * waited for too, or under steady writes it would never get to the high watermark.
   */
  reachedOffset(leaderEnd: number, nowMs: number): number {
    let reached = leaderEnd;
    for (const [id, progress] of this.#progress) {
      const counts =
        this.#state.isr.includes(id) ||
        this.#proposal?.members.some(({ brokerId }) => brokerId === id) ||
        (this.#keepsUp(progress, leaderEnd, nowMs) && this.#isEligible(id));
      if (counts) reached = Math.min(reached, progress.fetch?.endOffset ?? 0);
    }
    return reached;
  }

  /** The lowest log start among the followers that are up. */
  get lowestStartOffset(): number {
    let lowest = Infinity;
    for (const [id, { fetch }] of this.#progress) {
      if (this.#leading.image.brokers.get(id)?.fenced === false)
        lowest = Math.min(lowest, fetch?.startOffset ?? 0);
    }
    return lowest;
  }

  close(): void {
    this.#proposal = undefined;
  }

  #keepsUp({ fetch, caughtUpMs }: Progress, leaderEnd: number, nowMs: number): boolean {
    return fetch?.endOffset === leaderEnd || nowMs - caughtUpMs <= this.#leading.maxLagMs;
  }

  #isEligible(brokerId: number): boolean {
    const broker = this.#leading.image.brokers.get(brokerId);
    const epoch = this.#progress.get(brokerId)?.fetch?.brokerEpoch;
    if (!broker || broker.fenced || broker.inControlledShutdown) return false;
    return epoch === broker.brokerEpoch || epoch === NO_BROKER_EPOCH;
  }

  /** One at a time. Each member goes with the epoch of the process that was seen to have the records. */
  #propose(isr: readonly number[]): void {
    if (this.#proposal) return;
    const members = isr.map((brokerId) => ({
      brokerId,
      brokerEpoch: this.#progress.get(brokerId)?.fetch?.brokerEpoch ?? NO_BROKER_EPOCH,
    }));
    const proposal = (this.#proposal = { base: this.#state, members });
    const isCurrent = (): boolean => this.#proposal === proposal;
    this.#leading.propose(proposal, isCurrent, () => {
      if (isCurrent()) this.#proposal = undefined;
    });
  }
}
