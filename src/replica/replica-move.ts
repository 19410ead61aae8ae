import { join } from 'node:path';
import { Interrupted, Pacer } from '../host/pacer.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { StorageContext } from '../storage/context.ts';
import type { DataDirectory } from '../storage/data-directory.ts';
import { FutureLog } from '../storage/future-log.ts';
import { MOVED_HERE_FILE, type TopicPartition } from '../storage/names.ts';
import type { UnifiedLog } from '../storage/unified-log.ts';
import type { Partition } from './partition.ts';

const RETRY_MS = 100;

export interface MovingReplica extends TopicPartition {
  readonly topicId: Uuid;
  readonly partition: Partition;
}

export interface MoveContext {
  readonly storage: StorageContext;
  readonly sliceBytes: number;
  /** Counts copied bytes towards the throttle, and returns how long the copy must pause. */
  throttle(bytes: number): number;
  highWatermarks(): ReadonlyMap<UnifiedLog, number>;
}

/**
 * The move of one replica to another log directory. The replica is served throughout.
 *
 *   1. The segments are copied in slices into a `-future` directory, until the copy has caught up.
 *   2. While the log's flushes are held back, the copy is completed and synced, and the destination's checkpoints get
 *      the log's offsets. The copy then has every record that was ever reported as flushed.
 *   3. In one synchronous step, the latest appends are copied, the directory is renamed, and the log switches to it.
 *   4. Once that is synced, the old directory is deleted.
 *
 * After a crash before step 3, the old directory is complete, and the move starts again. After a crash between steps 3
 * and 4 there are two directories, and the file `ottla-moved-here` marks the right one.
 */
export class ReplicaMove {
  readonly replica: MovingReplica;
  readonly source: DataDirectory;
  readonly destination: DataDirectory;
  readonly future: FutureLog;
  /** Stopping the pacer ends the move at its next pause. Steps 2 to 4 have none, unless the disk fails. */
  readonly pacer: Pacer;
  /** A cancelled move never reaches step 3. */
  isCancelled = false;
  hasSwitched = false;
  readonly #context: MoveContext;

  constructor(
    context: MoveContext,
    replica: MovingReplica,
    source: DataDirectory,
    destination: DataDirectory,
  ) {
    this.#context = context;
    this.replica = replica;
    this.source = source;
    this.destination = destination;
    this.pacer = new Pacer(context.storage.clock);
    this.future = new FutureLog(context.storage, replica.partition.log, replica, destination.path);
  }

  /** Runs steps 1 to 4. Throws Interrupted, a KafkaError or the disk's error. */
  async run(): Promise<void> {
    const { partition } = this.replica;
    for (let delayMs = 0; ; delayMs = RETRY_MS) {
      await this.#catchUp(delayMs);
      await this.future.sync();
      if (this.pacer.isStopped) throw new Interrupted();
      if (!partition.isBusy && this.future.isReadyToFinish()) break;
    }
    partition.isBusy = true;
    try {
      await this.future.publish();
      await partition.log.holdFlushes(() => this.#switchDirectories());
    } finally {
      partition.isBusy = false;
      this.destination.expect(this.replica, undefined);
    }
    await this.#deleteSource();
  }

  async #catchUp(firstDelayMs: number): Promise<void> {
    const context = this.#context;
    await this.pacer.sleep(firstDelayMs);
    while (!this.future.hasCaughtUp) {
      // The rate may be raised at any time, so a long pause is taken in parts.
      for (let delayMs; (delayMs = context.throttle(0)) > 0;) await this.pacer.sleep(Math.min(delayMs, 1000));
      const { copiedBytes, hasCompletedSegment } = this.future.copySlice(context.sliceBytes);
      context.throttle(copiedBytes);
      if (this.future.hasCaughtUp) return;
      if (hasCompletedSegment) await this.future.sync();
      await this.pacer.sleep(0);
    }
  }

  async #switchDirectories(): Promise<void> {
    const { future, destination, replica } = this;
    const { log } = replica.partition;
    const copyRest = (): void => {
      if (this.isCancelled) throw new Interrupted();
      if (log.failure) throw log.failure;
      future.copyRest();
    };
    copyRest();
    await future.sync();
    destination.expect(replica, log);
    await destination.checkpoint(this.#context.highWatermarks());
    copyRest();
    log.relocate(destination.promote({ ...replica, path: future.path }), future.unsyncedNames);
    this.source.handOver(replica, replica.partition.highWatermark);
    this.hasSwitched = true;
  }

  async #deleteSource(): Promise<void> {
    const { log } = this.replica.partition;
    const { disk } = this.#context.storage;
    while (!(await log.tryFlush()) && !log.isClosed) {
      if (log.failure) throw log.failure;
      await this.pacer.sleep(RETRY_MS);
    }
    // The old directory is the only good copy if the new one has failed before it was synced.
    if (this.destination.isOffline) throw new KafkaError('KAFKA_STORAGE_ERROR');
    this.source.delete(this.replica, log.config.fileDeleteDelayMs);
    await this.source.checkpoint(this.#context.highWatermarks());
    if (log.isClosed) return;
    disk.remove(join(log.directory, MOVED_HERE_FILE));
    await disk.syncDirectory(log.directory);
  }
}
