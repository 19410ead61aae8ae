import type { SharePartitionKey } from '../coordinator/share/key.ts';
import type { StoredState } from '../coordinator/share/persister.ts';
import type { FileRange } from '../host/disk.ts';
import { asKafkaError, type KafkaError } from '../protocol/errors.ts';
import type { Partition } from '../replica/partition.ts';
import type { LogRead } from '../storage/log-segments.ts';
import { storageError } from '../storage/storage-error.ts';
import { acquire, type AcquireParams, archiveAborted } from './acquire.ts';
import type { ShareContext } from './context.ts';
import { DeadLetterWriter } from './dead-letters.ts';
import type { DeliveredRange, OffsetRange } from './in-flight.ts';
import { LogSlice } from './log-slice.ts';
import { resetOffset, type ShareSettings, shareSettings } from './settings.ts';
import { SharePartition } from './share-partition.ts';
import { StateStore } from './state-store.ts';

/** What one partition gives to a ShareFetch: the locked ranges, and the log's batches that hold them. */
export interface Delivery {
  readonly ranges: readonly DeliveredRange[];
  readonly records: readonly FileRange[];
}

export const NO_DELIVERY: Delivery = { ranges: [], records: [] };

function span(ranges: readonly OffsetRange[]): OffsetRange {
  return { firstOffset: ranges[0]!.firstOffset, lastOffset: ranges.at(-1)!.lastOffset };
}

/** The next delivery's count must still fit into an int16. */
const MAX_STORED_DELIVERY_COUNT = 2 ** 15 - 2;

/**
 * Leaves out the deliveries of offsets that the log does not have. A power cut or an unclean election can take the end of
 * a log and leave the state, which would then hide the new records at those offsets. A start offset beyond the end is
 * kept only if nothing has been delivered from it, because a client has then altered it to that.
 */
function withinLog(stored: StoredState, endOffset: number): StoredState {
  const { startOffset, stateBatches } = stored;
  return {
    ...stored,
    startOffset: stateBatches.length > 0 ? Math.min(startOffset, endOffset) : startOffset,
    stateBatches: stateBatches
      .filter(({ firstOffset }) => firstOffset < endOffset)
      .map((batch) => ({
        ...batch,
        lastOffset: Math.min(batch.lastOffset, endOffset - 1),
        deliveryCount: Math.min(batch.deliveryCount, MAX_STORED_DELIVERY_COUNT),
      })),
  };
}

/**
 * Ties a share partition to this broker's leadership of its log. It loads the stored state, reads the log for fetches,
 * wakes the fetches that wait, and unloads when the leadership ends or the coordinator fences it.
 */
export class SharePartitionLeader {
  readonly key: SharePartitionKey;
  readonly topicName: string;
  /** This is undefined until the state is loaded. */
  sharePartition: SharePartition | undefined;
  /** Set if the load has failed. The next request starts another. */
  loadError: KafkaError | undefined;
  isUnloaded = false;
  /** Resolves when the load has ended, whether or not it has succeeded. */
  readonly whenLoaded: Promise<void>;
  readonly #context: ShareContext;
  readonly #partition: Partition;
  readonly #deadLetters: DeadLetterWriter;
  readonly #onUnload: () => void;
  readonly #watchers = new Set<() => void>();
  #leaderEpoch: number;

  constructor(
    context: ShareContext,
    key: SharePartitionKey,
    topicName: string,
    partition: Partition,
    onUnload: () => void,
  ) {
    this.key = key;
    this.topicName = topicName;
    this.#context = context;
    this.#partition = partition;
    this.#deadLetters = new DeadLetterWriter(context, key, partition);
    this.#onUnload = onUnload;
    this.#leaderEpoch = partition.leaderEpoch;
    partition.watch(this.#onPartitionChange);
    this.whenLoaded = this.#load().catch(context.fail);
  }

  /** Calls `watcher` whenever a fetch may get another result. Returns a function that stops watching. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** Whether the state is loaded, and the limit of record locks lets a fetch acquire anything. */
  canAcquire({ maxRecordLocks }: ShareSettings): boolean {
    const inFlight = this.sharePartition?.inFlight;
    if (!inFlight) return false;
    const isFull = (): boolean =>
      inFlight.size >= maxRecordLocks && inFlight.nextAvailable() === inFlight.endOffset;
    // The start offset usually moves after a write. Aborted or compacted records fill the limit without one.
    if (isFull()) inFlight.dropCompleted();
    return !isFull();
  }

  /** Reads from the first available record on, and acquires nothing. Throws KafkaError. */
  read({ isolation }: ShareSettings, maxBytes: number, minOneBatch: boolean): LogRead | undefined {
    const { inFlight } = this.sharePartition!;
    const { log } = this.#partition;
    // Retention or DeleteRecords has removed records that were still to be delivered.
    if (inFlight.nextAvailable() < log.startOffset) inFlight.dropBelow(log.startOffset);
    const maxOffset = this.#partition.maxReadableOffset(isolation);
    return log.read(inFlight.nextAvailable(), { maxOffset, maxBytes, minOneBatch });
  }

  /** Acquires records from what `read` has returned in this synchronous step. Throws KafkaError. */
  acquire({ range }: LogRead, params: AcquireParams, settings: ShareSettings): Delivery {
    if (range.length === 0 || params.maxRecords <= 0) return NO_DELIVERY;
    const sharePartition = this.sharePartition!;
    const { inFlight } = sharePartition;
    const { log } = this.#partition;
    const slice = new LogSlice(range, (error) => storageError(error, log.directory, this.#context.logger));
    const { maxRecordLocks, deliveryCountLimit } = settings;
    const limits = { maxRecordLocks, deliveryCountLimit, lockDeadlineMs: sharePartition.startLock(settings) };
    let ranges = acquire(inFlight, slice, params, limits);
    if (ranges.length > 0 && settings.isolation === 'TXN_COMMITTED') {
      const acquired = span(ranges);
      const endOffset = (): number => acquired.lastOffset + 1;
      const transactions = log.segments.collectAbortedTransactions(acquired.firstOffset, { endOffset });
      ranges = archiveAborted(inFlight, ranges, slice.abortedBatches(acquired, transactions));
    }
    return ranges.length === 0 ? NO_DELIVERY : { ranges, records: [slice.fileRange(span(ranges))] };
  }

  unload(): void {
    if (this.isUnloaded) return;
    this.isUnloaded = true;
    this.sharePartition?.close();
    this.#deadLetters.close();
    this.#partition.unwatch(this.#onPartitionChange);
    this.#onUnload();
    this.#wake();
  }

  readonly #wake = (): void => {
    for (const watcher of this.#watchers) watcher();
  };

  /** The locks outlast a new leader epoch, unless another broker can have led an epoch in between. */
  readonly #onPartitionChange = (): void => {
    const { isLeader, leaderEpoch } = this.#partition;
    if (!isLeader || leaderEpoch > this.#leaderEpoch + 1) return this.unload();
    this.#leaderEpoch = leaderEpoch;
    this.#wake();
  };

  async #load(): Promise<void> {
    const { key, topicName } = this;
    const context = this.#context;
    const store = new StateStore(context, key, this.#leaderEpoch);
    try {
      const stored = await store.read();
      if (this.isUnloaded) return;
      const { startOffset: storedOffset, stateBatches } = withinLog(stored, this.#partition.log.endOffset);
      const { autoOffsetReset } = shareSettings(context, key.groupId);
      const startOffset =
        storedOffset >= 0
          ? storedOffset
          : resetOffset(autoOffsetReset, this.#partition, context.clock.nowMs());
      const deadLetters = this.#deadLetters;
      this.sharePartition = new SharePartition(
        { context, key, topicName, store, deadLetters, onChange: this.#wake, onFenced: () => this.unload() },
        { startOffset, stateBatches },
      );
      const isLatest = storedOffset < 0 && autoOffsetReset === 'latest';
      context.events?.shares?.onLoaded({ ...key, startOffset, isLatest });
      this.#wake();
    } catch (error) {
      this.loadError = asKafkaError(error);
      this.unload();
    }
  }
}
