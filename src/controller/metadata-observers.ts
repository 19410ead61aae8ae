import type { Clock } from '../host/clock.ts';
import type { Peer } from '../network/peer.ts';

/** The longest that a response waits for a slow broker to replay the metadata log. */
const MAX_WAIT_MS = 1000;

export interface ObserverProgress {
  /**
   * The broker's highest fetch offset. A broker fetches from an offset only after it has applied all earlier
   * records.
   */
  readonly offset: number;
  readonly fetchedMs: number;
  /** When the broker last fetched at the end of the log, or -1 if it never has. */
  readonly caughtUpMs: number;
}

/**
 * Tracks how far each broker has replayed the metadata log. In KRaft's terms, the brokers are observers of
 * that log. A broker is identified by the connection on which it fetches and sends heartbeats.
 */
export class MetadataObservers {
  readonly #clock: Clock;
  readonly #progress = new WeakMap<Peer, ObserverProgress>();
  readonly #watchers = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  progressOf(peer: Peer | undefined): ObserverProgress | undefined {
    return peer && this.#progress.get(peer);
  }

  recordFetch(peer: Peer, offset: number, endOffset: number): void {
    const known = this.#progress.get(peer);
    const nowMs = this.#clock.nowMs();
    this.#progress.set(peer, {
      offset: Math.max(offset, known?.offset ?? 0),
      fetchedMs: nowMs,
      caughtUpMs: offset >= endOffset ? nowMs : (known?.caughtUpMs ?? -1),
    });
    for (const watcher of this.#watchers) watcher();
  }

  /** Resolves once each of the brokers has reached the offset or has disconnected, or after MAX_WAIT_MS. */
  async waitForOffset(peers: readonly Peer[], offset: number): Promise<void> {
    const isDone = (): boolean =>
      peers.every((peer) => peer.isClosed || (this.#progress.get(peer)?.offset ?? 0) >= offset);
    if (isDone()) return;
    await new Promise<void>((resolve) => {
      const end = (): void => {
        timer.cancel();
        for (const unwatch of unwatches) unwatch();
        this.#watchers.delete(watcher);
        resolve();
      };
      const watcher = (): void => (isDone() ? end() : undefined);
      const timer = this.#clock.after(MAX_WAIT_MS, end);
      const unwatches = peers.map((peer) => peer.onClose(watcher));
      this.#watchers.add(watcher);
    });
  }
}
