import type { Clock } from '../host/clock.ts';
import type { Peer } from '../network/peer.ts';

/** A broker that is this slow holds no reply back any longer. */
const PATIENCE_MS = 1000;

export interface Progress {
  /** A broker fetches from an offset only once it has acted on all before it. */
  readonly offset: number;
  readonly fetchedMs: number;
  /** -1 until it has been at the log's end. */
  readonly caughtUpMs: number;
}

/** How far each broker has followed the metadata log, by the connection on which it fetches and heartbeats. */
export class Observers {
  readonly #clock: Clock;
  readonly #progress = new WeakMap<Peer, Progress>();
  readonly #watchers = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  progressOf(peer: Peer | undefined): Progress | undefined {
    return peer && this.#progress.get(peer);
  }

  note(peer: Peer, offset: number, endOffset: number): void {
    const known = this.#progress.get(peer);
    const nowMs = this.#clock.nowMs();
    this.#progress.set(peer, {
      offset: Math.max(offset, known?.offset ?? 0),
      fetchedMs: nowMs,
      caughtUpMs: offset >= endOffset ? nowMs : (known?.caughtUpMs ?? -1),
    });
    for (const watcher of this.#watchers) watcher();
  }

  /** Ends once each of them has reached the offset, or is gone. */
  async reach(peers: readonly Peer[], offset: number): Promise<void> {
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
      const timer = this.#clock.after(PATIENCE_MS, end);
      const unwatches = peers.map((peer) => peer.onClose(watcher));
      this.#watchers.add(watcher);
    });
  }
}
