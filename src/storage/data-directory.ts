import { dirname, join } from 'node:path';
import type { TopicConfig } from '../config/topic-config.ts';
import type { DiskLock } from '../host/disk.ts';
import { systemErrorCode, UserError } from '../host/errors.ts';
import { readFile, writeFile } from '../host/files.ts';
import { inParallel } from '../host/parallel.ts';
import { KafkaError } from '../protocol/errors.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { StorageContext } from './context.ts';
import { finishReplacements, isOfSwap } from './inventory.ts';
import { emptyLog, loadLog } from './log-loader.ts';
import { Log } from './log.ts';
import {
  CLEAN_MARKER,
  cleanMarkerText,
  type Fate,
  fateOf,
  LEADER_EPOCHS_FILE,
  PARTITION_METADATA_FILE,
  parsePartitionName,
  partitionName,
  retiredPartitionName,
  type TopicPartition,
} from './names.ts';
import { CHECKPOINT_KINDS, type CheckpointKind, OffsetCheckpoints } from './offset-checkpoints.ts';
import { PartitionFiles, readTopicId } from './partition-files.ts';
import type { Segment } from './segment.ts';
import { storageError } from './storage-error.ts';
import { Turns } from '../host/turns.ts';

const PROGRESS_INTERVAL_MS = 2000;

/**
 * A partition that has a directory here. It carries its offsets from the checkpoint files, so that they can be written
 * back even if its log is never opened.
 */
interface Resident extends TopicPartition, Partial<Record<CheckpointKind, number>> {
  log?: Log;
  /** The last run stopped in the middle of a compaction, and left `.cleaned` or `.swap` files. */
  isSwapping?: boolean;
  /** Loading the log failed halfway, so the log needs recovery even if the last shutdown was clean. */
  isHalfOpened?: boolean;
  /** Set once the topic is deleted. The files are removed this long after the directory has been renamed. */
  deleteDelayMs?: number;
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
  /** The partition directories and segment files that the last run renamed for deletion, but did not remove. */
  readonly leftovers: string[] = [];
  readonly #context: StorageContext;
  readonly #residents = new Map<string, Resident>();
  readonly #checkpoints: OffsetCheckpoints;
  readonly #turns = new Turns();
  /** The names of deleted partitions whose directory or checkpoint rows could still come back after a crash. */
  readonly #haunted = new Set<string>();
  /** The ancestor directories that may have gained an entry when this directory was created. */
  readonly #parents: string[];
  /** The last checkpoint failed, perhaps after it had renamed a file, so the next one must sync the directory. */
  #hasUnsyncedEntries = false;
  #wasClosedCleanly = false;
  #wasInUse = false;
  #progressDueMs: number | undefined;
  /** A start that is refused leaves the directory as it was, even the lock file that a killed broker left behind. */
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
    return this.#residents.size;
  }

  get wasClosedCleanly(): boolean {
    return this.#wasClosedCleanly;
  }

  /** Whether a partition has been deleted whose name cannot be used again until `checkpoint` succeeds. */
  get isHaunted(): boolean {
    return this.#haunted.size > 0;
  }

  /** Returns the broker epoch in the clean shutdown file, if there is one. `markInUse` removes that file. */
  readCleanEpoch(): bigint | undefined {
    const text = readFile(this.#context.disk, join(this.path, CLEAN_MARKER))?.toString('latin1');
    const digits = /"brokerEpoch"\s*:\s*(\d{1,18})\b/.exec(text ?? '')?.[1];
    return digits === undefined ? undefined : BigInt(digits);
  }

  /** Returns the high watermark that the checkpoint file held when the broker started. */
  storedHighWatermark(partition: TopicPartition): number | undefined {
    return this.#residents.get(partitionName(partition))?.highWatermark;
  }

  holds(partition: TopicPartition): boolean {
    return this.#residents.has(partitionName(partition));
  }

  unopenedPartitions(): TopicPartition[] {
    return [...this.#residents.values()].filter((resident) => !resident.log);
  }

  /** Finds the partitions and reads their checkpointed offsets. It writes nothing. */
  survey(): void {
    const { disk, logger } = this.#context;
    for (const { name, isDirectory } of disk.list(this.path)) {
      if (name === CLEAN_MARKER) this.#wasClosedCleanly = true;
      if (!isDirectory) continue;
      this.#wasInUse = true;
      const path = join(this.path, name);
      const [fate, partition] = [fateOf(name), parsePartitionName(name)];
      if (fate === 'delete') this.leftovers.push(path);
      else if (fate === 'stray' || partition?.topic === METADATA_TOPIC) continue;
      else if (fate === 'future')
        logger.warn({ directory: path }, 'Skipping a copy of a partition that Kafka left unfinished');
      else if (!partition || !this.#admit(partition, path))
        logger.warn(
          { directory: path },
          'Skipping a directory that is no partition; Kafka would not start with it',
        );
    }
    for (const kind of CHECKPOINT_KINDS) {
      for (const row of this.#checkpoints.read(kind)) {
        const resident = this.#residents.get(partitionName(row));
        if (resident) resident[kind] = Math.max(0, row.offset);
        else this.#haunted.add(partitionName(row));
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
    if (this.#wasClosedCleanly) disk.remove(join(this.path, CLEAN_MARKER));
    // A broker that was killed may have left renames unsynced, and this run's writes depend on those renames.
    if (this.#wasClosedCleanly || this.#wasInUse) await disk.syncDirectory(this.path);
    for (const [name, { isSwapping }] of this.#residents) {
      const directory = join(this.path, name);
      for (const step of isSwapping ? finishReplacements(this.#context, directory) : []) {
        await disk.syncDirectory(directory);
        step();
      }
    }
  }

  /**
   * Marks every log as possibly compacted, so that recovery does not treat a gap in its offsets as damage. The broker
   * calls this when the topics' configs are lost.
   */
  async allowGaps(): Promise<void> {
    for (const resident of this.#residents.values()) resident.cleanedOffset ??= 0;
    if (this.#residents.size > 0) await this.checkpoint(new Map());
  }

  /** Syncs the parent directories, so that this directory survives a power cut. It skips those that it may not sync. */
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
  openLog(partition: TopicPartition, topicId: Uuid, config: TopicConfig, isShared = false): Log {
    const context = this.#context;
    const name = partitionName(partition);
    const files = new PartitionFiles(context.disk, join(this.path, name));
    if (this.#haunted.has(name)) throw nameNotFree();
    const storedId = this.holds(partition) ? readTopicId(context.disk, files.directory) : undefined;
    const isInTheWay = this.holds(partition)
      ? (storedId ?? topicId) !== topicId
      : context.disk.stat(files.directory);
    if (isInTheWay && storedId !== undefined) {
      const fields = { file: join(files.directory, PARTITION_METADATA_FILE), storedId, topicId };
      context.logger.warn(fields, "A partition's topic id is not its topic's, so the partition starts empty");
    }
    if (isInTheWay) this.retire(partition, 'stray');
    if (this.#haunted.has(name)) throw nameNotFree();

    const found = this.#residents.get(name);
    const resident = found ?? { ...partition };
    if (!found) context.disk.makeDirectory(files.directory);
    this.#residents.set(name, resident);
    if (storedId !== topicId) files.writeTopicId(topicId);
    const { recoveryPoint = 0, startOffset = 0, cleanedOffset, isHalfOpened } = resident;
    const wasClosedCleanly = this.#wasClosedCleanly && !isHalfOpened;
    const mayHaveGaps = config.compact || cleanedOffset !== undefined;
    const checkpointed = { wasClosedCleanly, recoveryPoint, startOffset, mayHaveGaps, isShared };
    resident.isHalfOpened = true;
    const state = found
      ? loadLog(context, files, checkpointed, config.indexIntervalBytes, (segment, position) =>
          this.#showProgress(segment, position),
        )
      : emptyLog(context, files, 0);
    resident.isHalfOpened = false;
    resident.startOffset = state.startOffset > 0 ? state.startOffset : undefined;
    resident.log = new Log(context, files, config, state);
    // A truncated log may have lost records that the cleaner had seen, so the cleaner starts again from the beginning.
    if ((resident.cleanedOffset ?? Infinity) > state.endOffset) resident.cleanedOffset = undefined;
    resident.log.cleanedOffset = resident.cleanedOffset;
    return resident.log;
  }

  /**
   * Renames the partition's directory to `-delete` and schedules its removal. Each checkpoint retries a failed rename.
   */
  delete(partition: TopicPartition, delayMs: number): void {
    const resident = this.#residents.get(partitionName(partition));
    if (resident) resident.deleteDelayMs = delayMs;
    this.#context.trash.removePartition(this.retire(partition, 'delete'), delayMs);
  }

  /** Closes the partition's log and renames its directory with a `-delete` or `-stray` suffix. Returns the new path. */
  retire(partition: TopicPartition, fate: Fate): string {
    const { disk, random, logger } = this.#context;
    const name = partitionName(partition);
    const path = join(this.path, retiredPartitionName(partition, fate, random));
    const resident = this.#residents.get(name);
    resident?.log?.retire();
    if (resident && fate === 'delete') this.#haunted.add(name);
    if (resident) resident.log = undefined;
    if (disk.stat(join(this.path, name))) disk.rename(join(this.path, name), path);
    if (this.#residents.delete(name)) this.#haunted.add(name);
    if (fate === 'stray')
      logger.warn(
        { directory: path },
        'Set aside a directory that the metadata does not know. If it should be known, stop, restore the damaged file and give the directory its old name',
      );
    return path;
  }

  /** Writes the checkpoint files and syncs the directory, which also makes the deletions of partitions durable. */
  checkpoint(highWatermarks: ReadonlyMap<Log, number>): Promise<void> {
    const offsetOf = {
      recoveryPoint: (log: Log) => log.recoveryPoint,
      cleanedOffset: (log: Log) => log.cleanedOffset,
      highWatermark: (log: Log) => highWatermarks.get(log),
      startOffset: (log: Log) => (log.startOffset > 0 ? log.startOffset : undefined),
    };
    return this.#turns.take(async () => {
      this.#retryDeletions();
      const gone = [...this.#haunted].filter((name) => !this.#residents.has(name));
      const wasUnsynced = this.#hasUnsyncedEntries;
      this.#hasUnsyncedEntries = true;
      const hasWritten = await this.#checkpoints.write((kind) =>
        [...this.#residents.values()].flatMap(({ topic, index, log, [kind]: known }) => {
          // A log start offset of 0 has no row. Truncation can lower the offset to 0, and the old row must then go.
          const offset =
            log && kind === 'startOffset' ? offsetOf[kind](log) : ((log && offsetOf[kind](log)) ?? known);
          return offset === undefined ? [] : { topic, index, offset };
        }),
      );
      if (hasWritten || wasUnsynced || gone.length > 0) await this.#context.disk.syncDirectory(this.path);
      this.#hasUnsyncedEntries = false;
      for (const name of gone) this.#haunted.delete(name);
    });
  }

  /**
   * Closes the logs and writes the clean shutdown file. If the next start must recover any log, it throws and does not
   * write the file.
   */
  async close(highWatermarks: ReadonlyMap<Log, number>, brokerEpoch: bigint): Promise<void> {
    const { disk } = this.#context;
    const logs = [...this.#residents.values()].flatMap(({ log }) => log ?? []);
    await inParallel(logs.map((log) => () => log.close()));
    await this.checkpoint(highWatermarks);
    const unopened = [...this.#residents.values()].filter(({ log }) => !log);
    const unchecked = unopened.find(({ isHalfOpened }) => isHalfOpened || !this.#wasClosedCleanly);
    if (unchecked)
      throw new KafkaError('KAFKA_STORAGE_ERROR', `The log of ${partitionName(unchecked)} was never opened.`);
    writeFile(disk, join(this.path, CLEAN_MARKER), cleanMarkerText(brokerEpoch));
    await disk.syncDirectory(this.path);
  }

  unlock(): void {
    for (const { log } of this.#residents.values()) log?.retire();
    this.lock.release(this.#keepsLockFile);
  }

  /** A deletion that fails again is only logged, so that the other partitions are still checkpointed. */
  #retryDeletions(): void {
    for (const [name, resident] of this.#residents) {
      try {
        if (resident.deleteDelayMs !== undefined) this.delete(resident, resident.deleteDelayMs);
      } catch (error) {
        storageError(error, join(this.path, name), this.#context.logger);
      }
    }
  }

  #showProgress({ file, sizeBytes }: Segment, position: number): void {
    const { clock, logger } = this.#context;
    this.#progressDueMs ??= clock.monotonicMs() + PROGRESS_INTERVAL_MS;
    if (clock.monotonicMs() < this.#progressDueMs) return;
    this.#progressDueMs = clock.monotonicMs() + PROGRESS_INTERVAL_MS;
    const [total, left] = [this.#residents.size, this.unopenedPartitions().length];
    const percent = Math.floor((100 * position) / sizeBytes);
    logger.info(
      { file: file.path },
      `Recovering partition ${total - left + 1} of ${total}, at ${percent}% of this segment`,
    );
  }

  #admit(partition: TopicPartition, path: string): boolean {
    const names = this.#context.disk.list(path).map(({ name }) => name);
    const isOurs = (name: string): boolean =>
      name.startsWith(PARTITION_METADATA_FILE) ||
      name.startsWith(LEADER_EPOCHS_FILE) ||
      /^\d{20}\./.test(name);
    if (names.length > 0 && !names.some(isOurs)) return false;
    const isSwapping = names.some(isOfSwap);
    this.#residents.set(partitionName(partition), { ...partition, isSwapping });
    // The steps that finish a swap have an order of their own.
    for (const name of isSwapping ? [] : names)
      if (/^\d{20}\..*\.deleted$/.test(name)) this.leftovers.push(join(path, name));
    return true;
  }
}

function nameNotFree(): KafkaError {
  return new KafkaError('KAFKA_STORAGE_ERROR', 'An earlier partition of this name is still being removed.');
}
