import { join } from 'node:path';
import type { TopicConfig } from '../config/topic-config.ts';
import type { DiskLock } from '../host/disk.ts';
import { UserError } from '../host/errors.ts';
import { readFile, replaceFile, syncFile, writeFile } from '../host/files.ts';
import { inParallel } from '../host/parallel.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { formatCheckpoint, parseOffsetCheckpoint, type PartitionOffset } from './checkpoint.ts';
import type { StorageContext } from './context.ts';
import { emptyLog, loadLog } from './log-loader.ts';
import { Log } from './log.ts';
import {
  type Fate,
  fateOf,
  PARTITION_METADATA_FILE,
  parseOffsetFileName,
  parsePartitionName,
  partitionName,
  retiredPartitionName,
  type TopicPartition,
} from './names.ts';
import { PartitionFiles, readTopicId } from './partition-files.ts';
import type { Segment } from './segment.ts';

const CLEAN_MARKER = '.kafka_cleanshutdown';
const PROGRESS_INTERVAL_MS = 2000;
const CHECKPOINTS = {
  recoveryPoint: 'recovery-point-offset-checkpoint',
  highWatermark: 'replication-offset-checkpoint',
  startOffset: 'log-start-offset-checkpoint',
  cleanedOffset: 'cleaner-offset-checkpoint',
} as const;

type CheckpointKind = keyof typeof CHECKPOINTS;
const CHECKPOINT_KINDS = Object.keys(CHECKPOINTS) as CheckpointKind[];

/** A partition that has a directory here. Until its log is opened, it keeps what the checkpoints said. */
interface Resident extends TopicPartition, Partial<Record<CheckpointKind, number>> {
  log?: Log;
}

/** One of `log.dirs`: its lock, its checkpoints, its clean marker and the partitions in it. */
export class DataDirectory {
  readonly path: string;
  /** Directories of deleted partitions that the last run left. */
  readonly leftovers: string[] = [];
  readonly #context: StorageContext;
  readonly #lock: DiskLock;
  readonly #residents = new Map<string, Resident>();
  readonly #writtenCheckpoints = new Map<CheckpointKind, string>();
  #wasClosedCleanly = false;
  #progressDueMs: number | undefined;
  /** A start that is refused leaves the directory as it was, the lock file of a killed broker included. */
  #keepsLockFile: boolean;

  /** Makes the directory if it is missing, and locks it. */
  constructor(context: StorageContext, path: string) {
    this.#context = context;
    this.path = path;
    context.disk.makeDirectory(path);
    this.#keepsLockFile = context.disk.stat(join(path, '.lock')) !== undefined;
    const lock = context.disk.lock(join(path, '.lock'));
    if (!lock) {
      throw new UserError(
        'OTTLA_DIRECTORY_LOCKED',
        `Another broker is using ${path}; stop it, or choose another data directory.`,
      );
    }
    this.#lock = lock;
  }

  get partitionCount(): number {
    return this.#residents.size;
  }

  holds(partition: TopicPartition): boolean {
    return this.#residents.has(partitionName(partition));
  }

  unopenedPartitions(): TopicPartition[] {
    return [...this.#residents.values()].filter((resident) => !resident.log);
  }

  /** Reads what is here, and changes nothing. */
  survey(): void {
    const { disk, logger } = this.#context;
    for (const { name, isDirectory } of disk.list(this.path)) {
      if (name === CLEAN_MARKER) this.#wasClosedCleanly = true;
      if (!isDirectory) continue;
      const path = join(this.path, name);
      const [fate, partition] = [fateOf(name), parsePartitionName(name)];
      if (fate === 'delete') this.leftovers.push(path);
      else if (fate === 'stray' || partition?.topic === METADATA_TOPIC) continue;
      else if (fate === 'future')
        logger.warn({ directory: path }, 'Skipping a copy of a partition that Kafka left unfinished');
      else if (partition && this.#looksLikeLog(path)) this.#residents.set(name, { ...partition });
      else
        logger.warn(
          { directory: path },
          'Skipping a directory that is no partition; Kafka would not start with it',
        );
    }
    for (const kind of CHECKPOINT_KINDS) {
      for (const row of this.#readCheckpoint(kind)) {
        const resident = this.#residents.get(partitionName(row));
        if (resident) resident[kind] = Math.max(0, row.offset);
      }
    }
  }

  /** From here on a crash calls for recovery, so the marker must be gone before anything is written. */
  async markInUse(): Promise<void> {
    const { disk } = this.#context;
    this.#keepsLockFile = false;
    if (!this.#wasClosedCleanly) return;
    disk.remove(join(this.path, CLEAN_MARKER));
    await disk.syncDirectory(this.path);
  }

  /** Opens the partition's log, or makes it. Another topic's of that name, or a foreign folder, is set aside first. */
  openLog(partition: TopicPartition, topicId: Uuid, config: TopicConfig): Log {
    const context = this.#context;
    const name = partitionName(partition);
    const files = new PartitionFiles(context.disk, join(this.path, name));
    const storedId = this.holds(partition) ? readTopicId(context.disk, files.directory) : undefined;
    const isInTheWay = this.holds(partition)
      ? (storedId ?? topicId) !== topicId
      : context.disk.stat(files.directory);
    if (isInTheWay) this.retire(partition, 'stray');

    const found = this.#residents.get(name);
    const resident = found ?? { ...partition };
    if (!found) context.disk.makeDirectory(files.directory);
    this.#residents.set(name, resident);
    if (storedId !== topicId) files.writeTopicId(topicId);
    const { recoveryPoint = 0, startOffset = 0 } = resident;
    const checkpointed = { wasClosedCleanly: this.#wasClosedCleanly, recoveryPoint, startOffset };
    const state = found
      ? loadLog(context, files, checkpointed, config.indexIntervalBytes, (segment, position) =>
          this.#showProgress(segment, position),
        )
      : emptyLog(context, files, 0);
    resident.log = new Log(context, files, config, state);
    // A log that was cut may have lost what the cleaner had seen, and is then cleaned from its start.
    if ((resident.cleanedOffset ?? Infinity) > state.endOffset) resident.cleanedOffset = undefined;
    resident.log.cleanedOffset = resident.cleanedOffset;
    return resident.log;
  }

  /** Renames a partition's directory out of the way, and returns its new path. */
  retire(partition: TopicPartition, fate: Fate): string {
    const { disk, random, logger } = this.#context;
    const name = partitionName(partition);
    const path = join(this.path, retiredPartitionName(partition, fate, random));
    const resident = this.#residents.get(name);
    resident?.log?.retire();
    if (resident) resident.log = undefined;
    disk.rename(join(this.path, name), path);
    this.#residents.delete(name);
    if (fate === 'stray')
      logger.warn({ directory: path }, 'Set aside a directory that the metadata does not know');
    return path;
  }

  /** Rewrites the checkpoint files that have changed. */
  writeCheckpoints(highWatermarks: ReadonlyMap<Log, number>): void {
    const offsetOf = {
      recoveryPoint: (log: Log) => log.recoveryPoint,
      cleanedOffset: (log: Log) => log.cleanedOffset,
      highWatermark: (log: Log) => highWatermarks.get(log),
      startOffset: (log: Log) => (log.startOffset > 0 ? log.startOffset : undefined),
    };
    for (const kind of CHECKPOINT_KINDS) {
      const rows = [...this.#residents.values()].flatMap((resident) => {
        const offset = (resident.log && offsetOf[kind](resident.log)) ?? resident[kind];
        return offset === undefined ? [] : [[resident.topic, resident.index, offset]];
      });
      const text = formatCheckpoint(rows);
      if (text === this.#writtenCheckpoints.get(kind)) continue;
      replaceFile(this.#context.disk, join(this.path, CHECKPOINTS[kind]), text);
      this.#writtenCheckpoints.set(kind, text);
    }
  }

  /** Closes the logs. The clean marker is written only if the next start may trust every one of them. */
  async close(highWatermarks: ReadonlyMap<Log, number>, brokerEpoch: bigint): Promise<void> {
    const { disk } = this.#context;
    const logs = [...this.#residents.values()].flatMap(({ log }) => log ?? []);
    await inParallel(logs.map((log) => () => log.close()));
    this.writeCheckpoints(highWatermarks);
    await inParallel(Object.values(CHECKPOINTS).map((name) => () => syncFile(disk, join(this.path, name))));
    if (!this.#wasClosedCleanly && logs.length < this.#residents.size) return;
    writeFile(disk, join(this.path, CLEAN_MARKER), `{"version":0,"brokerEpoch":${brokerEpoch}}`);
    await disk.syncDirectory(this.path);
  }

  unlock(): void {
    for (const { log } of this.#residents.values()) log?.retire();
    this.#lock.release(this.#keepsLockFile);
  }

  /** Only a recovery that takes long says anything. */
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

  /** A folder that a user happened to name `notes-1` is not ours to rename. An empty one is a half-made partition. */
  #looksLikeLog(path: string): boolean {
    const entries = this.#context.disk.list(path);
    const isOurs = (name: string): boolean =>
      name.startsWith(PARTITION_METADATA_FILE) || !!parseOffsetFileName(name);
    return entries.length === 0 || entries.some(({ name }) => isOurs(name));
  }

  #readCheckpoint(kind: CheckpointKind): PartitionOffset[] {
    const file = join(this.path, CHECKPOINTS[kind]);
    const rows = parseOffsetCheckpoint(readFile(this.#context.disk, file)?.toString('latin1') ?? '');
    if (!rows)
      this.#context.logger.warn({ file }, 'Ignoring a damaged checkpoint, and reading the logs instead');
    return rows ?? [];
  }
}
