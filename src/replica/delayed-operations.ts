/**
 * Delayed operations: the ways in which a request waits in the purgatory of a partition (see purgatory.ts). They take
 * the place of Kafka's DelayedFetch, DelayedDeleteRecords and DelayedProduce.
 */
import type { Clock, Timer } from '../host/clock.ts';
import type { Peer } from '../network/peer.ts';
import type { KafkaError } from '../protocol/errors.ts';
import type { Partition } from './partition.ts';

/**
 * Waits until any of the partitions changes (see `Partition.watch`), and then resolves to true. Resolves to false at
 * the timeout, or when the client disconnects.
 */
export function waitForPartitionChange(
  partitions: readonly Partition[],
  timeoutMs: number,
  clock: Clock,
  peer: Peer,
  isFollower = false,
): Promise<boolean> {
  return new Promise((resolve) => {
    const end = (hasChanged: boolean): void => {
      timer.cancel();
      stopWatchingPeer();
      for (const partition of partitions) partition.unwatch(watcher);
      resolve(hasChanged);
    };
    const watcher = (): void => end(true);
    const timer = clock.after(timeoutMs, () => end(false));
    const stopWatchingPeer = peer.onClose(() => end(false));
    for (const partition of partitions) partition.watch(watcher, isFollower);
  });
}

/**
 * Calls `done` when the high watermark reaches `endOffset`, or with an error. The timeout applies only if the partition
 * has followers. After a timeout, the records stay in the log and may still be committed.
 */
export function whenCommittedWithin(
  partition: Partition,
  endOffset: number,
  timeoutMs: number,
  clock: Clock,
  done: (error: KafkaError | undefined) => void,
): void {
  if (!partition.hasFollowers || endOffset <= partition.highWatermark)
    return partition.whenCommitted(endOffset, done);
  const timer: Timer = clock.after(timeoutMs, () => partition.expireCommitWait(settle));
  const settle = (error: KafkaError | undefined): void => {
    timer.cancel();
    done(error);
  };
  partition.whenCommitted(endOffset, settle);
}

/** Sleeps for `delayMs`, but wakes when the client disconnects, so that no timer outlives the broker. */
export async function sleepUnlessClosed(delayMs: number, clock: Clock, peer: Peer): Promise<void> {
  await waitForPartitionChange([], delayMs, clock, peer);
}
