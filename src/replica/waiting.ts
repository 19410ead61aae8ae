import type { Clock, Timer } from '../host/clock.ts';
import type { Peer } from '../network/peer.ts';
import type { KafkaError } from '../protocol/errors.ts';
import type { Partition } from './partition.ts';

/** Parks one waiter on all the partitions. True when one of them changed; false at the timeout or a disconnect. */
export function changeIn(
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

/** As `whenCommitted`, with a timeout for the other replicas. The records stay after it, and may yet be committed. */
export function whenCommittedWithin(
  partition: Partition,
  endOffset: number,
  timeoutMs: number,
  clock: Clock,
  done: (error: KafkaError | undefined) => void,
): void {
  if (!partition.hasFollowers || endOffset <= partition.highWatermark)
    return partition.whenCommitted(endOffset, done);
  const timer: Timer = clock.after(timeoutMs, () => partition.giveUp(settle));
  const settle = (error: KafkaError | undefined): void => {
    timer.cancel();
    done(error);
  };
  partition.whenCommitted(endOffset, settle);
}

/** Ends early at a disconnect, so that no timer outlasts its broker. */
export async function pause(delayMs: number, clock: Clock, peer: Peer): Promise<void> {
  await changeIn([], delayMs, clock, peer);
}
