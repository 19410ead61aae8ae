import { dirname, join } from 'node:path';
import type { TopicConfig } from '../config/topic-config.ts';
import type { DiskLock } from '../host/disk.ts';
import { systemErrorCode, UserError } from '../host/errors.ts';
import { readFile, writeFile } from '../host/files.ts';
import { inParallel } from '../host/parallel.ts';
import { SerialQueue } from '../host/serial-queue.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { StorageContext } from './context.ts';
import { type FoundFuture, scanDataDirectory } from './directory-scan.ts';
import { swapRecoverySteps } from './inventory.ts';
import { emptyLog, loadLog } from './log-loader.ts';
import { UnifiedLog } from './unified-log.ts';
import {
  CLEAN_SHUTDOWN_FILE,
  formatCleanShutdownFile,
  type DirectorySuffix,
  MOVED_HERE_FILE,
  PARTITION_METADATA_FILE,
  partitionName,
  suffixedPartitionName,
  type TopicPartition,
} from './names.ts';
import { CHECKPOINT_KINDS, type CheckpointKind, OffsetCheckpoints } from './offset-checkpoints.ts';
import { PartitionFiles, readTopicId } from './partition-files.ts';
import type { LogSegment } from './log-segment.ts';
import { storageError } from './storage-error.ts';

const PROGRESS_INTERVAL_MS = 2000;

/**
 * A partition that has a directory here. It carries its offsets from the checkpoint files, so that they can be written
 * back even if its log is never opened.
 */
interface StoredPartition extends TopicPartition, Partial<Record<CheckpointKind, number>> {
  log?: UnifiedLog;
  /** Whether the last run stopped in the middle of a compaction, and left `.cleaned` or `.swap` files. */
  hasUnfinishedSwap?: boolean;
  /** Whether loading the log failed halfway. The log then needs recovery even if the last shutdown was clean. */
  hasFailedLoad?: boolean;
  /** Set once the topic is deleted. The files are removed this long after the directory has been renamed. */
  deleteDelayMs?: number;
  /** Whether the last run moved the log here from another directory, and may not have removed the old one. */
  wasMovedHere?: boolean;
  /** Whether the log now lives in another directory, so that these files only wait for their deletion. */
  hasMovedAway?: boolean;
}

/**
 * One directory of `log.dirs`, with its lock, its checkpoint files, its clean shutdown file and its partitions.
 *
 * The clean shutdown file tells the next start that no log needs recovery, so the order of fsyncs around it matters.
 * `markInUse` removes the file and syncs the directory before any log is written. `close` syncs every log, then the
 * checkpoints, and writes the file last.
 *
 * A deleted partition's name cannot be used again until `checkpoint` has synced the rename of its directory and the
 * removal of its checkpoint rows. Otherwise, after a power cut, a new log could be loaded with the old log's offsets.
 */
export class DataDirectory {
  readonly path: string;
  readonly lock: DiskLock;
  /** Set once the disk has failed, after which the broker no longer uses the directory (KIP-112). */
  isOffline = false;
  readonly #context: StorageContext;
  readonly #partitions = new Map<string, StoredPartition>();
  /** The logs that are about to move here. They already have rows in the checkpoint files. */
  readonly #arriving = new Map<string, StoredPartition>();
  #futures: (FoundFuture & StoredPartition)[] = [];
  readonly #checkpoints: OffsetCheckpoints;
  readonly #checkpointQueue = new SerialQueue();
  /** The names of deleted partitions whose directory or checkpoint rows could still come back after a crash. */
  readonly #uncheckpointedDeletions = new Set<string>();
  /** The ancestor directories that may have gained an entry when this directory was created. */
  readonly #parents: string[];
  /**
   * Whether the last checkpoint failed. It may have renamed a file before it failed, so the next checkpoint must sync
   * the directory.
   */
  #hasUnsyncedEntries = false;
  #wasClosedCleanly = false;
  #wasInUse = false;
  #pathsToDelete: readonly string[] = [];
  #progressDueMs: number | undefined;
  /**
   * Whether the lock file stays after unlocking. It stays if it existed before this start and `markInUse` has not run,
   * so that a refused start leaves the directory as it was.
   */
  #keepsLockFile: boolean;

  /** Creates the directory if it is missing, and locks it. */
  constructor(context: StorageContext, path: string) {
    this.#context = context;
    this.path = path;
    this.#checkpoints = new OffsetCheckpoints(context, path);
    this.#parents = [dirname(path)];
    for (let at = dirname(path); at !== dirname(at) && !context.disk.stat(at); at = dirname(at))
      this.#parents.push(dirname(at));
    context.disk.makeDirectory(path);
    this.#keepsLockFile = context.disk.stat(join(path, '.lock')) !== undefined;
    const lock = context.disk.lock(join(path, '.lock'));
    if (!lock) {
      throw new UserError(
        'OTTLA_DIRECTORY_LOCKED',
        `Another broker is using ${path}; stop it, or choose another data directory.`,
      );
    }
    this.lock = lock;
  }

  get partitionCount(): number {
    return this.#partitions.size;
  }

  /** The paths that the broker renamed for deletion before it last stopped, but did not remove. */
  get pathsToDelete(): readonly string[] {
    return this.#pathsToDelete;
  }

  /** The `-future` directories that were here at the start. */
  get futures(): readonly FoundFuture[] {
    return this.#futures;
  }

  get wasClosedCleanly(): boolean {
    return this.#wasClosedCleanly;
  }

  /** Whether a partition has been deleted whose name cannot be used again until `checkpoint` succeeds. */
  get hasUncheckpointedDeletions(): boolean {
    return this.#uncheckpointedDeletions.size > 0;
  }

  /** Returns the broker epoch in the clean shutdown file, if there is one. `markInUse` removes that file. */
  readCleanShutdownEpoch(): bigint | undefined {
    const text = readFile(this.#context.disk, join(this.path, CLEAN_SHUTDOWN_FILE))?.toString('latin1');
    const digits = /"brokerEpoch"\s*:\s*(\d{1,18})\b/.exec(text ?? '')?.[1];
    return digits === undefined ? undefined : BigInt(digits);
  }

  /** Returns the high watermark that the checkpoint file held when the broker started. */
  storedHighWatermark(partition: TopicPartition): number | undefined {
    return this.#partitions.get(partitionName(partition))?.highWatermark;
  }

  holds(partition: TopicPartition): boolean {
    const stored = this.#partitions.get(partitionName(partition));
    return stored !== undefined && !stored.hasMovedAway;
  }

  wasMovedHere(partition: TopicPartition): boolean {
    return this.#partitions.get(partitionName(partition))?.wasMovedHere === true;
  }

  unopenedPartitions(): TopicPartition[] {
    return [...this.#partitions.values()].filter((stored) => !stored.log && !stored.hasMovedAway);
  }

  /** Finds the partitions and reads their checkpointed offsets. It writes nothing. */
  scan(): void {
    const scan = scanDataDirectory(this.#context, this.path);
    this.#wasClosedCleanly = scan.hasCleanShutdownFile;
    this.#wasInUse = scan.hasSubdirectories;
    this.#pathsToDelete = scan.pathsToDelete;
    for (const partition of scan.partitions) this.#partitions.set(partitionName(partition), partition);
    this.#futures = scan.futures;
    const futures = new Map(this.#futures.map((future) => [partitionName(future), future]));
    for (const kind of CHECKPOINT_KINDS) {
      for (const row of this.#checkpoints.read(kind)) {
        const name = partitionName(row);
        const stored = this.#partitions.get(name) ?? futures.get(name);
        if (stored) stored[kind] = Math.max(0, row.offset);
        if (!this.#partitions.has(name)) this.#uncheckpointedDeletions.add(name);
      }
    }
  }

  /**
   * Removes the clean shutdown file, so that a crash from now on leads to recovery. It must finish before any log is
   * written. It also completes the segment swaps that the last run left unfinished.
   */
  async markInUse(): Promise<void> {
    const { disk } = this.#context;
    this.#keepsLockFile = false;
    if (this.#wasClosedCleanly) disk.remove(join(this.path, CLEAN_SHUTDOWN_FILE));
    // A broker that was killed may have left renames unsynced, and this run's writes depend on those renames.
    if (this.#wasClosedCleanly || this.#wasInUse) await disk.syncDirectory(this.path);
    for (const [name, { hasUnfinishedSwap }] of this.#partitions) {
      const directory = join(this.path, name);
      for (const step of hasUnfinishedSwap ? swapRecoverySteps(this.#context, directory) : []) {
        await disk.syncDirectory(directory);
        step();
      }
    }
  }

  /**
   * Marks every log as possibly compacted, so that recovery does not treat a gap in its offsets as damage. The broker
   * calls this when the topics' configs are lost.
   */
  async allowOffsetGaps(): Promise<void> {
    for (const stored of this.#partitions.values()) stored.cleanedOffset ??= 0;
    if (this.#partitions.size > 0) await this.checkpoint(new Map());
  }

  /**
   * Syncs the parent directories, so that this directory survives a power cut. It skips any parent that the OS does not
   * allow it to sync.
   */
  async syncParents(): Promise<void> {
    for (const parent of this.#parents) {
      await this.#context.disk.syncDirectory(parent).catch((error: unknown) => {
        if (!['EACCES', 'EPERM', 'EROFS', 'EINVAL'].includes(systemErrorCode(error) ?? '')) throw error;
      });
    }
  }

  /**
   * Loads the partition's log, or creates it. If the directory of that name has another topic id, or is not a
   * partition's directory, it is first renamed to `-stray`.
   */
  openLog(partition: TopicPartition, topicId: Uuid, config: TopicConfig, isReplicated = false): UnifiedLog {
    const context = this.#context;
    const name = partitionName(partition);
    const files = new PartitionFiles(context.disk, join(this.path, name));
    if (this.#uncheckpointedDeletions.has(name)) throw nameStillInUseError();
    const storedId = this.holds(partition) ? readTopicId(context.disk, files.directory) : undefined;
    const isInTheWay = this.holds(partition)
      ? (storedId ?? topicId) !== topicId
      : context.disk.stat(files.directory);
    if (isInTheWay && storedId !== undefined) {
      const fields = { file: join(files.directory, PARTITION_METADATA_FILE), storedId, topicId };
      context.logger.warn(
        fields,
        "A partition's directory has a different topic id than its topic, so the partition starts empty",
      );
    }
    if (isInTheWay) this.renameWithSuffix(partition, 'stray');
    if (this.#uncheckpointedDeletions.has(name)) throw nameStillInUseError();

    const found = this.#partitions.get(name);
    const stored = found ?? { ...partition };
    if (!found) context.disk.makeDirectory(files.directory);
    this.#partitions.set(name, stored);
    if (storedId !== topicId) files.writeTopicId(topicId);
    const { recoveryPoint = 0, startOffset = 0, cleanedOffset, hasFailedLoad } = stored;
    const wasClosedCleanly = this.#wasClosedCleanly && !hasFailedLoad;
    const mayHaveGaps = config.compact || cleanedOffset !== undefined;
    const checkpointed = { wasClosedCleanly, recoveryPoint, startOffset, mayHaveGaps, isReplicated };
    stored.hasFailedLoad = true;
    const state = found
      ? loadLog(context, files, checkpointed, config.indexIntervalBytes, (segment, position) =>
          this.#logRecoveryProgress(segment, position),
        )
      : emptyLog(context, files, 0);
    stored.hasFailedLoad = false;
    stored.startOffset = state.startOffset > 0 ? state.startOffset : undefined;
    stored.log = new UnifiedLog(context, files, config, state);
    // If the log now ends before the offset that the cleaner had reached, the cleaner starts again from the beginning.
    if ((stored.cleanedOffset ?? Infinity) > state.endOffset) stored.cleanedOffset = undefined;
    stored.log.cleanedOffset = stored.cleanedOffset;
    return stored.log;
  }

  /** Makes the checkpoints also cover a log that is about to move here. Without `log`, they no longer do. */
  expect(partition: TopicPartition, log: UnifiedLog | undefined): void {
    const name = partitionName(partition);
    if (log) this.#arriving.set(name, { topic: partition.topic, index: partition.index, log });
    else if (this.#arriving.delete(name)) this.#uncheckpointedDeletions.add(name);
  }

  /** Renames a `-future` directory to the partition's own name. Its log is an expected one, or was never opened. */
  promote({ path, ...partition }: FoundFuture): string {
    const name = partitionName(partition);
    if (this.#partitions.has(name)) throw nameStillInUseError();
    this.#context.disk.rename(path, join(this.path, name));
    const found = this.#futures.find((future) => future.path === path);
    this.#partitions.set(name, this.#arriving.get(name) ?? { ...(found ?? partition), hasFailedLoad: true });
    this.#arriving.delete(name);
    this.#uncheckpointedDeletions.delete(name);
    return join(this.path, name);
  }

  /** Gives up a log that has moved to another directory. Its files and its checkpoint rows stay until `delete`. */
  handOver(partition: TopicPartition, highWatermark?: number): void {
    const stored = this.#partitions.get(partitionName(partition))!;
    if (stored.log) {
      const { recoveryPoint, startOffset, cleanedOffset } = stored.log;
      Object.assign(stored, { recoveryPoint, startOffset, cleanedOffset, highWatermark });
    }
    Object.assign(stored, { log: undefined, hasMovedAway: true });
    this.#uncheckpointedDeletions.add(partitionName(partition));
  }

  /** Deletes the directories that the last run's moves left behind here. */
  async deleteMovedAway(): Promise<void> {
    const moved = [...this.#partitions.values()].filter(({ hasMovedAway }) => hasMovedAway);
    for (const stored of moved) this.delete(stored, 0);
    if (moved.length > 0) await this.#context.disk.syncDirectory(this.path);
  }

  /** Removes the markers of the last run's moves. Every directory must have finished `deleteMovedAway` first. */
  async removeMoveMarkers(): Promise<void> {
    for (const [name, { wasMovedHere }] of this.#partitions) {
      if (!wasMovedHere) continue;
      this.#context.disk.remove(join(this.path, name, MOVED_HERE_FILE));
      await this.#context.disk.syncDirectory(join(this.path, name));
    }
  }

  /**
   * Renames the partition's directory to `-delete` and schedules its removal. Each checkpoint retries a failed rename.
   */
  delete(partition: TopicPartition, delayMs: number): void {
    if (this.isOffline) return void this.#partitions.delete(partitionName(partition));
    const stored = this.#partitions.get(partitionName(partition));
    if (stored) stored.deleteDelayMs = delayMs;
    this.#context.trash.removePartition(this.renameWithSuffix(partition, 'delete'), delayMs);
  }

  /** Closes the partition's log and renames its directory with a `-delete` or `-stray` suffix. Returns the new path. */
  renameWithSuffix(partition: TopicPartition, suffix: Exclude<DirectorySuffix, 'future'>): string {
    const { disk, files, random, logger } = this.#context;
    const name = partitionName(partition);
    const path = join(this.path, suffixedPartitionName(partition, suffix, random));
    const stored = this.#partitions.get(name);
    stored?.log?.closePermanently();
    // The segments that the cleaner is writing, and those that await removal, are open but are not part of the log.
    files.closeFilesIn(join(this.path, name));
    if (stored && suffix === 'delete') this.#uncheckpointedDeletions.add(name);
    if (stored) stored.log = undefined;
    if (disk.stat(join(this.path, name))) disk.rename(join(this.path, name), path);
    if (this.#partitions.delete(name)) this.#uncheckpointedDeletions.add(name);
    if (suffix === 'stray')
      logger.warn(
        { directory: path },
        'Set aside a directory that is not in the metadata; if it should be, stop the broker, restore the damaged file and give the directory its old name',
      );
    return path;
  }

  /** Writes the checkpoint files and syncs the directory, which also makes the deletions of partitions durable. */
  checkpoint(highWatermarks: ReadonlyMap<UnifiedLog, number>): Promise<void> {
    const offsetOf = {
      recoveryPoint: (log: UnifiedLog) => log.recoveryPoint,
      cleanedOffset: (log: UnifiedLog) => log.cleanedOffset,
      highWatermark: (log: UnifiedLog) => highWatermarks.get(log),
      startOffset: (log: UnifiedLog) => (log.startOffset > 0 ? log.startOffset : undefined),
    };
    return this.#checkpointQueue.run(async () => {
      this.#retryDeletions();
      const deleted = [...this.#uncheckpointedDeletions].filter((name) => !this.#partitions.has(name));
      const wasUnsynced = this.#hasUnsyncedEntries;
      this.#hasUnsyncedEntries = true;
      const hasWritten = await this.#checkpoints.write((kind) =>
        [...new Map([...this.#partitions, ...this.#arriving]).values()].flatMap(
          ({ topic, index, log, [kind]: known }) => {
            // A log start offset of 0 has no row in the checkpoint file. Truncation can lower the offset to 0, so an open
            // log never falls back to the offset in its old row.
            const offset =
              log && kind === 'startOffset' ? offsetOf[kind](log) : ((log && offsetOf[kind](log)) ?? known);
            return offset === undefined ? [] : { topic, index, offset };
          },
        ),
      );
      if (hasWritten || wasUnsynced || deleted.length > 0) await this.#context.disk.syncDirectory(this.path);
      this.#hasUnsyncedEntries = false;
      for (const name of deleted) this.#uncheckpointedDeletions.delete(name);
    });
  }

  /**
   * Closes the logs and writes the clean shutdown file. If the next start must recover any log, it throws and does not
   * write the file.
   */
  async close(highWatermarks: ReadonlyMap<UnifiedLog, number>, brokerEpoch: bigint): Promise<void> {
    const { disk } = this.#context;
    const logs = [...this.#partitions.values()].flatMap(({ log }) => log ?? []);
    await inParallel(logs.map((log) => () => log.close()));
    await this.checkpoint(highWatermarks);
    const unopened = [...this.#partitions.values()].filter(({ log, hasMovedAway }) => !log && !hasMovedAway);
    const unchecked = unopened.find(({ hasFailedLoad }) => hasFailedLoad || !this.#wasClosedCleanly);
    if (unchecked)
      throw new KafkaError('KAFKA_STORAGE_ERROR', `The log of ${partitionName(unchecked)} was never opened.`);
    writeFile(disk, join(this.path, CLEAN_SHUTDOWN_FILE), formatCleanShutdownFile(brokerEpoch));
    await disk.syncDirectory(this.path);
  }

  /** Closes the logs without writing anything. */
  closeLogs(): void {
    for (const { log } of this.#partitions.values()) log?.closePermanently();
    this.#context.files.closeFilesIn(this.path);
  }

  unlock(): void {
    for (const { log } of this.#partitions.values()) log?.closePermanently();
    this.lock.release(this.#keepsLockFile);
  }

  /** A deletion that fails again is only logged, so that the other partitions are still checkpointed. */
  #retryDeletions(): void {
    for (const [name, stored] of this.#partitions) {
      try {
        if (stored.deleteDelayMs !== undefined) this.delete(stored, stored.deleteDelayMs);
      } catch (error) {
        storageError(error, join(this.path, name), this.#context.logger);
      }
    }
  }

  /** Logs the progress of a recovery, but only once it has run for `PROGRESS_INTERVAL_MS`. */
  #logRecoveryProgress({ file, sizeBytes }: LogSegment, position: number): void {
    const { clock, logger } = this.#context;
    this.#progressDueMs ??= clock.monotonicMs() + PROGRESS_INTERVAL_MS;
    if (clock.monotonicMs() < this.#progressDueMs) return;
    this.#progressDueMs = clock.monotonicMs() + PROGRESS_INTERVAL_MS;
    const [total, left] = [this.#partitions.size, this.unopenedPartitions().length];
    const percent = Math.floor((100 * position) / sizeBytes);
    logger.info(
      { file: file.path },
      `Recovering partition ${total - left + 1} of ${total}, at ${percent}% of this segment`,
    );
  }
}

function nameStillInUseError(): KafkaError {
  return new KafkaError('KAFKA_STORAGE_ERROR', 'An earlier partition of this name is still being removed.');
}
