import { join, sep } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { TopicConfig } from '../config/topic-config.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import { KafkaError } from '../protocol/errors.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import { randomUuid, type Uuid } from '../protocol/uuid.ts';
import type { StorageContext } from './context.ts';
import { DataDirectory } from './data-directory.ts';
import { DirectoryGuard } from './directory-guard.ts';
import { FileCache } from './file-cache.ts';
import { META_PROPERTIES_FILE, readMetaProperties, writeMetaProperties } from './meta-properties.ts';
import type { UnifiedLog } from './unified-log.ts';
import { partitionName, type TopicPartition } from './names.ts';
import { readTopicId } from './partition-files.ts';
import { OfflineError, storageError, UncleanStopError } from './storage-error.ts';
import { Trash } from './trash.ts';

const DEFAULT_NODE_ID = 1;

/** Owns all the data directories of a broker, and opens, deletes and checkpoints the logs in them. */
export class LogManager {
  readonly context: StorageContext;
  readonly nodeId: number;
  /** Whether the config or a `meta.properties` file gives the cluster id. If not, `clusterId` starts as a random id. */
  readonly knowsClusterId: boolean;
  readonly metadataLogPath: string;
  readonly guard: DirectoryGuard;
  #clusterId: string;
  readonly #config: BrokerConfig;
  /** The directories of `log.dirs`, followed by `metadata.log.dir` if that is a different directory. */
  readonly #directories: DataDirectory[] = [];
  /** The directory id of each directory, by its path. */
  readonly #directoryIds = new Map<string, Uuid>();

  /**
   * Locks and reads the directories. Their contents do not change before `beginWriting`. `fail` is called if another
   * program removes or replaces a directory.
   */
  constructor(host: Host, config: BrokerConfig, logger: Logger, fail: (error: UserError) => void) {
    this.guard = new DirectoryGuard(host, fail);
    const files = new FileCache(host.disk, undefined, logger, this.guard.check);
    this.context = {
      ...host,
      disk: files.disk,
      files,
      trash: new Trash({ ...host, disk: files.disk }, logger),
      logger,
      get producerExpirationMs() {
        return config.policies.expiresData ? config.get('producer.id.expiration.ms') : Infinity;
      },
    };
    this.#config = config;
    const metadataDirectory = config.get('metadata.log.dir') ?? (config.logDirs[0] as string);
    this.metadataLogPath = join(metadataDirectory, partitionName({ topic: METADATA_TOPIC, index: 0 }));
    try {
      for (const path of new Set([...config.logDirs, metadataDirectory])) {
        const directory = new DataDirectory(this.context, path);
        this.#directories.push(directory);
        this.guard.watch(path, directory.lock);
      }
      this.nodeId = this.#resolveId('nodeId', 'node.id') ?? DEFAULT_NODE_ID;
      const clusterId = this.#resolveId('clusterId', 'cluster id');
      this.knowsClusterId = clusterId !== undefined;
      this.#clusterId = clusterId ?? randomUuid(host.random);
      for (const directory of this.#directories) {
        this.#directoryIds.set(
          directory.path,
          readMetaProperties(host.disk, directory.path)?.directoryId ?? randomUuid(host.random),
        );
        directory.scan();
      }
      this.#resolveDuplicatePartitions();
    } catch (error) {
      for (const directory of this.#directories) directory.unlock();
      throw error;
    }
  }

  get clusterId(): string {
    return this.#clusterId;
  }

  /** Replaces the random cluster id with the controller's. It must be called before `format`. */
  learnClusterId(clusterId: string): void {
    this.#clusterId = clusterId;
  }

  /** The directories of `log.dirs`, in the same order. */
  get logDirectories(): DataDirectory[] {
    return this.#directories.slice(0, this.#config.logDirs.length);
  }

  idOf({ path }: DataDirectory): Uuid {
    return this.#directoryIds.get(path)!;
  }

  directoryOf(partition: TopicPartition): DataDirectory | undefined {
    return this.#directories.find((directory) => directory.holds(partition));
  }

  /** Returns the directory that a path is, or lies in. */
  directoryAround(path: string): DataDirectory | undefined {
    return this.#directories
      .filter((directory) => (path + sep).startsWith(directory.path + sep))
      .sort((one, other) => other.path.length - one.path.length)[0];
  }

  /** Returns the id of the directory that holds the partition. */
  directoryIdOf(partition: TopicPartition): Uuid | undefined {
    return this.#directoryIds.get(this.directoryOf(partition)?.path ?? '');
  }

  /** The ids of the directories in `log.dirs`, in the same order. */
  get directoryIds(): Uuid[] {
    return this.#config.logDirs.flatMap((path) => this.#directoryIds.get(path) ?? []);
  }

  /**
   * Whether file names ignore letter case, as on macOS and Windows. `orders-0` and `Orders-0` are then one directory.
   */
  get foldsCase(): boolean {
    return this.#directories.some(({ path }) => this.context.disk.stat(join(path, '.LOCK')));
  }

  /** Whether Kafka last ran on these directories in ZooKeeper mode. It is undefined if no directory is formatted. */
  get isFromZooKeeper(): boolean | undefined {
    const identities = this.#directories.flatMap(
      ({ path }) => readMetaProperties(this.context.disk, path) ?? [],
    );
    return identities.length === 0 ? undefined : identities.some(({ isFromZooKeeper }) => isFromZooKeeper);
  }

  get wasClosedCleanly(): boolean {
    return this.#directories.every(({ wasClosedCleanly }) => wasClosedCleanly);
  }

  /**
   * Returns the broker epoch in which all the directories were shut down cleanly, or -1. The broker registers with this
   * epoch, so that the controller knows that its logs have lost no records (KIP-966).
   */
  readCleanShutdownEpoch(): bigint {
    const [first, ...others] = this.#directories.map((directory) => directory.readCleanShutdownEpoch());
    return first !== undefined && others.every((epoch) => epoch === first) ? first : -1n;
  }

  storedHighWatermark(partition: TopicPartition): number {
    return this.directoryOf(partition)?.storedHighWatermark(partition) ?? 0;
  }

  /** Whether a partition has been deleted since the last checkpoint. Its name cannot be reused before the next one. */
  get hasUncheckpointedDeletions(): boolean {
    return this.#online.some(({ hasUncheckpointedDeletions }) => hasUncheckpointedDeletions);
  }

  /** Returns the partitions that have a directory, but whose log has not been opened. */
  unopenedPartitions(): (TopicPartition & { readonly path: string })[] {
    return this.#directories.flatMap((directory) =>
      directory.unopenedPartitions().map(({ topic, index }) => ({
        topic,
        index,
        path: join(directory.path, partitionName({ topic, index })),
      })),
    );
  }

  holds(partition: TopicPartition): boolean {
    return this.directoryOf(partition) !== undefined;
  }

  /**
   * Removes the clean shutdown files, and then the data that the last run marked for deletion. On a full disk, the
   * start needs the space that this frees.
   */
  async beginWriting(): Promise<void> {
    for (const directory of this.#directories) {
      await directory.markInUse();
      await this.context.trash.remove(directory.pathsToDelete);
    }
    for (const directory of this.#directories) await directory.deleteMovedAway();
    for (const directory of this.#directories) await directory.removeMoveMarkers();
  }

  async allowOffsetGaps(): Promise<void> {
    for (const directory of this.#directories) await directory.allowOffsetGaps();
  }

  /**
   * Writes `meta.properties` where it is missing, lacks a directory id, or dates from ZooKeeper mode. From then on, the
   * broker stops if the file disappears.
   */
  async format(): Promise<void> {
    const { disk, files } = this.context;
    for (const [path, directoryId] of this.#directoryIds) {
      const stored = readMetaProperties(disk, path);
      if (stored?.directoryId !== undefined && !stored.isFromZooKeeper) continue;
      await this.#directories.find((directory) => directory.path === path)?.syncParents();
      await writeMetaProperties(disk, path, { nodeId: this.nodeId, clusterId: this.clusterId, directoryId });
      await disk.syncDirectory(path);
    }
    const identityFiles = (): string[] => this.#online.map(({ path }) => join(path, META_PROPERTIES_FILE));
    this.guard.startPeriodicCheck(
      () => identityFiles().find((path) => !disk.stat(path)) ?? files.findDeleted(),
    );
  }

  /**
   * Opens the partition's log in the directory that holds it. A new log is created in the directory with the given id,
   * or else in the one with the fewest partitions. Throws `KAFKA_STORAGE_ERROR` if the disk fails.
   */
  openLog(
    partition: TopicPartition,
    topicId: Uuid,
    config: TopicConfig,
    directoryId: Uuid | undefined,
    isReplicated = false,
  ): UnifiedLog {
    const directory =
      this.directoryOf(partition) ??
      this.#directories.find(({ path }) => this.#directoryIds.get(path) === directoryId) ??
      this.logDirectories.reduce((best, each) =>
        best.isOffline || (!each.isOffline && each.partitionCount < best.partitionCount) ? each : best,
      );
    if (directory.isOffline) throw new OfflineError();
    try {
      return directory.openLog(partition, topicId, config, isReplicated);
    } catch (error) {
      const path = join(directory.path, partitionName(partition));
      // A load that failed halfway has opened segments that no log owns.
      this.context.files.closeFilesIn(path);
      if (error instanceof KafkaError) throw error;
      throw storageError(error, path, this.context.logger);
    }
  }

  /** Renames the partition's directory at once, and removes its files after the delay. */
  deleteLog(partition: TopicPartition, delayMs: number): void {
    this.#tryTo('delete a partition', () => this.directoryOf(partition)?.delete(partition, delayMs));
  }

  /**
   * Deletes the partitions of topics that were deleted before the last run could remove them. A directory is deleted
   * only if its topic id is that of a deleted topic, because an unknown name alone proves nothing.
   */
  async finishDeletions(
    isKnown: (topic: string) => boolean,
    deletedIds: () => ReadonlySet<Uuid>,
  ): Promise<void> {
    const unknown = this.unopenedPartitions().filter(({ topic }) => !isKnown(topic));
    if (unknown.length === 0) return;
    const ids = deletedIds();
    for (const { path, ...partition } of unknown) {
      const id = readTopicId(this.context.disk, path);
      if (id !== undefined && ids.has(id)) this.directoryOf(partition)?.delete(partition, 0);
    }
    await this.context.trash.empty();
    for (const directory of this.#directories)
      if (directory.hasUncheckpointedDeletions) await directory.checkpoint(new Map());
  }

  /** Renames the partition's directory to `-stray`. Its files are kept. */
  setAside(partition: TopicPartition): void {
    this.#tryTo('set a partition aside', () =>
      this.directoryOf(partition)?.renameWithSuffix(partition, 'stray'),
    );
  }

  /** Writes the checkpoint files of every directory. Returns whether all succeeded, and never rejects. */
  async checkpoint(highWatermarks: ReadonlyMap<UnifiedLog, number>): Promise<boolean> {
    const results = await Promise.allSettled(this.#online.map((each) => each.checkpoint(highWatermarks)));
    for (const result of results)
      if (result.status === 'rejected') this.#logFailure('write the checkpoints', result.reason);
    return results.every(({ status }) => status === 'fulfilled');
  }

  /** Closes every directory that it can. It then throws UncleanStopError if the next start must recover any of them. */
  async closeLogs(highWatermarks: ReadonlyMap<UnifiedLog, number>, brokerEpoch: bigint): Promise<void> {
    await this.context.trash.empty();
    let uncleanStop: UncleanStopError | undefined;
    // The replicas in an offline directory may have lost records, so the next registration must not claim otherwise.
    const cleanEpoch = this.#online.length === this.#directories.length ? brokerEpoch : -1n;
    for (const directory of this.#online) {
      await directory.close(highWatermarks, cleanEpoch).catch((error: unknown) => {
        this.#logFailure(`close ${directory.path} cleanly`, error);
        uncleanStop ??= new UncleanStopError(error);
      });
    }
    if (uncleanStop) throw uncleanStop;
  }

  /** Closes every file without writing its pending data or syncing it, and releases the directory locks. */
  async unlock(): Promise<void> {
    this.guard.close();
    await this.context.trash.close();
    for (const directory of this.#directories) {
      this.#tryTo('close a file', () => this.context.files.closeFilesIn(directory.path));
      this.#tryTo('unlock a data directory', () => directory.unlock());
    }
  }

  get #online(): DataDirectory[] {
    return this.#directories.filter(({ isOffline }) => !isOffline);
  }

  /** If a move was cut off with a partition in two directories, the marked one is used. Any other duplicate is refused. */
  #resolveDuplicatePartitions(): void {
    if (this.#directories.length === 1) return;
    for (const directory of this.#directories) {
      for (const partition of directory.unopenedPartitions()) {
        const first = this.directoryOf(partition)!;
        if (first === directory) continue;
        if (first.wasMovedHere(partition) === directory.wasMovedHere(partition)) {
          const [one, other] = [first, directory].map(({ path }) => join(path, partitionName(partition)));
          throw new UserError(
            'OTTLA_BAD_DIRECTORY',
            `${one} and ${other} are the same partition; move one of them away.`,
          );
        }
        (first.wasMovedHere(partition) ? directory : first).handOver(partition);
      }
    }
  }

  /** Returns the node id or cluster id. Throws unless the config and all the formatted directories agree on it. */
  #resolveId<Key extends 'nodeId' | 'clusterId'>(key: Key, label: string): BrokerConfig[Key] {
    let agreed = { value: this.#config[key], source: 'the settings give' };
    for (const { path } of this.#directories) {
      const value = readMetaProperties(this.context.disk, path)?.[key] as BrokerConfig[Key];
      if (agreed.value === undefined) agreed = { value, source: `${path} has` };
      if (value === undefined || value === agreed.value) continue;
      throw new UserError(
        'OTTLA_BAD_DIRECTORY',
        `${path} has ${label} ${value}, but ${agreed.source} ${agreed.value}; set the ${label} to ${value}, or choose another data directory.`,
      );
    }
    return agreed.value;
  }

  /** Runs a task and only logs its failure. The next checkpoint or the next start makes up for the failed task. */
  #tryTo(task: string, action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#logFailure(task, error);
    }
  }

  #logFailure(task: string, error: unknown): void {
    this.context.logger.error({ problem: messageOf(error) }, `Could not ${task}`);
  }
}
