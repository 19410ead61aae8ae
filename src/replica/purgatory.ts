import { KafkaError } from '../protocol/errors.ts';

/** Called without an error when the records are committed, or with the reason why the wait has failed. */
export type CommitCallback = (error: KafkaError | undefined) => void;

/**
 * The delayed operations that wait on one partition, like Kafka's DelayedOperationPurgatory for a single key. A write
 * waits until the high watermark reaches its end offset. A read is woken by every change, and then checks for itself
 * whether it can complete. Timeouts belong to the callers: see delayed-operations.ts.
 */
export class Purgatory {
  /** The waiting writes, sorted by end offset. */
  readonly #writes: { readonly endOffset: number; readonly callback: CommitCallback }[] = [];
  /** Consumer fetches and DeleteRecords requests, which wait for the high or the low watermark. */
  readonly #clientWatchers = new Set<() => void>();
  /** Follower fetches, which wait for the log end offset or the log start offset. */
  readonly #followerWatchers = new Set<() => void>();

  addWrite(endOffset: number, callback: CommitCallback): void {
    const previous = this.#writes.findLastIndex((write) => write.endOffset <= endOffset);
    this.#writes.splice(previous + 1, 0, { endOffset, callback });
  }

  /** Fails a write with REQUEST_TIMED_OUT, if it is still waiting. */
  expireWrite(callback: CommitCallback): void {
    const position = this.#writes.findIndex((write) => write.callback === callback);
    if (position >= 0) this.#writes.splice(position, 1)[0]?.callback(new KafkaError('REQUEST_TIMED_OUT'));
  }

  completeWrites(highWatermark: number): void {
    this.#endWrites(highWatermark, undefined);
  }

  failWrites(error: KafkaError): void {
    this.#endWrites(Infinity, error);
  }

  watch(watcher: () => void, isFollower: boolean): void {
    (isFollower ? this.#followerWatchers : this.#clientWatchers).add(watcher);
  }

  unwatch(watcher: () => void): void {
    if (!this.#clientWatchers.delete(watcher)) this.#followerWatchers.delete(watcher);
  }

  wakeClients(): void {
    for (const watcher of this.#clientWatchers) watcher();
  }

  wakeFollowers(): void {
    for (const watcher of this.#followerWatchers) watcher();
  }

  wakeAll(): void {
    this.wakeClients();
    this.wakeFollowers();
  }

  #endWrites(upToOffset: number, error: KafkaError | undefined): void {
    // The writes are removed one at a time, because a callback may append and add another write.
    while (this.#writes[0] && this.#writes[0].endOffset <= upToOffset) this.#writes.shift()?.callback(error);
  }
}
