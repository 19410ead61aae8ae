import { join } from 'node:path';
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
import { IDENTITY_FILE, readIdentity, writeIdentity } from './identity.ts';
import type { Log } from './log.ts';
import { partitionName, type TopicPartition } from './names.ts';
import { readTopicId } from './partition-files.ts';
import { storageError, UncleanStopError } from './storage-error.ts';
import { Trash } from './trash.ts';

const DEFAULT_NODE_ID = 1;

/** All of a broker's data directories. */
export class LogStore {
  readonly context: StorageContext;
  readonly nodeId: number;
  /** Whether the settings or a directory give the cluster id. */
  readonly knowsClusterId: boolean;
  readonly metadataLogPath: string;
  readonly guard: DirectoryGuard;
  #clusterId: string;
  readonly #config: BrokerConfig;
  /** `log.dirs`, and then `metadata.log.dir` if that is another. */
  readonly #directories: DataDirectory[] = [];
  /** By path. */
  readonly #directoryIds = new Map<string, Uuid>();

  /**
   * Locks and reads the directories. Nothing in them changes before `beginWriting`. `fail` is called if another program
   * removes or replaces one of them.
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
      this.nodeId = this.#agreedOn('nodeId', 'node.id') ?? DEFAULT_NODE_ID;
      const clusterId = this.#agreedOn('clusterId', 'cluster id');
      this.knowsClusterId = clusterId !== undefined;
      this.#clusterId = clusterId ?? randomUuid(host.random);
      for (const directory of this.#directories) {
        this.#directoryIds.set(
          directory.path,
          readIdentity(host.disk, directory.path)?.directoryId ?? randomUuid(host.random),
        );
        directory.survey();
      }
      this.#refuseTwins();
    } catch (error) {
      for (const directory of this.#directories) directory.unlock();
      throw error;
    }
  }

  get clusterId(): string {
    return this.#clusterId;
  }

  /** In place of a new one, before `format`. */
  learnClusterId(clusterId: string): void {
    this.#clusterId = clusterId;
  }

  /** Of the directory that holds a partition. */
  directoryIdOf(partition: TopicPartition): Uuid | undefined {
    return this.#directoryIds.get(this.#holderOf(partition)?.path ?? '');
  }

  /** Of `log.dirs`, in their order. */
  get directoryIds(): Uuid[] {
    return this.#config.logDirs.flatMap((path) => this.#directoryIds.get(path) ?? []);
  }

  /** Whether `orders-0` and `Orders-0` would be one directory, as on macOS and Windows. */
  get foldsCase(): boolean {
    return this.#directories.some(({ path }) => this.context.disk.stat(join(path, '.LOCK')));
  }

  /** Whether Kafka ran on these directories while its metadata lived in ZooKeeper. Undefined if none is formatted. */
  get isFromZooKeeper(): boolean | undefined {
    const identities = this.#directories.flatMap(({ path }) => readIdentity(this.context.disk, path) ?? []);
    return identities.length === 0 ? undefined : identities.some(({ isFromZooKeeper }) => isFromZooKeeper);
  }

  get wasClosedCleanly(): boolean {
    return this.#directories.every(({ wasClosedCleanly }) => wasClosedCleanly);
  }

  /** The epoch in which all the directories were closed cleanly, or -1. It lets the controller trust their logs. */
  readCleanEpoch(): bigint {
    const [first, ...others] = this.#directories.map((directory) => directory.readCleanEpoch());
    return first !== undefined && others.every((epoch) => epoch === first) ? first : -1n;
  }

  storedHighWatermark(partition: TopicPartition): number {
    return this.#holderOf(partition)?.storedHighWatermark(partition) ?? 0;
  }

  /** Whether a partition has gone since the last checkpoint. Its name cannot be used before the next. */
  get isHaunted(): boolean {
    return this.#directories.some(({ isHaunted }) => isHaunted);
  }

  /** Partitions that have a directory, and whose log has not been opened. */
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
    return this.#holderOf(partition) !== undefined;
  }

  /** Takes away the clean markers, and removes deleted data. On a full disk, the start needs the room that this makes. */
  async beginWriting(): Promise<void> {
    for (const directory of this.#directories) {
      await directory.markInUse();
      await this.context.trash.remove(directory.leftovers);
    }
  }

  async allowGaps(): Promise<void> {
    for (const directory of this.#directories) await directory.allowGaps();
  }

  /** Writes `meta.properties` where it is missing or of an older kind. From then on, its loss stops the broker. */
  async format(): Promise<void> {
    const { disk, files } = this.context;
    for (const [path, directoryId] of this.#directoryIds) {
      const stored = readIdentity(disk, path);
      if (stored?.directoryId !== undefined && !stored.isFromZooKeeper) continue;
      await this.#directories.find((directory) => directory.path === path)?.syncParents();
      await writeIdentity(disk, path, { nodeId: this.nodeId, clusterId: this.clusterId, directoryId });
      await disk.syncDirectory(path);
    }
    const identityFiles = this.#directories.map(({ path }) => join(path, IDENTITY_FILE));
    this.guard.startPatrol(() => identityFiles.find((path) => !disk.stat(path)) ?? files.findDeleted());
  }

  /** Opens a log where it lies, or makes it in the directory of that id, or else the emptiest. Throws `KAFKA_STORAGE_ERROR`. */
  openLog(
    partition: TopicPartition,
    topicId: Uuid,
    config: TopicConfig,
    directoryId: Uuid | undefined,
    isShared = false,
  ): Log {
    const directory =
      this.#holderOf(partition) ??
      this.#directories.find(({ path }) => this.#directoryIds.get(path) === directoryId) ??
      this.#directories
        .slice(0, this.#config.logDirs.length)
        .reduce((best, each) => (each.partitionCount < best.partitionCount ? each : best));
    try {
      return directory.openLog(partition, topicId, config, isShared);
    } catch (error) {
      if (error instanceof KafkaError) throw error;
      throw storageError(error, join(directory.path, partitionName(partition)), this.context.logger);
    }
  }

  /** The name is free at once, and the files go after the delay. */
  deleteLog(partition: TopicPartition, delayMs: number): void {
    this.#tryTo('delete a partition', () => this.#holderOf(partition)?.delete(partition, delayMs));
  }

  /** Deletes the partitions that the last run died before deleting. Only a topic's id proves that a directory is such. */
  async finishDeletions(
    isKnown: (topic: string) => boolean,
    deletedIds: () => ReadonlySet<Uuid>,
  ): Promise<void> {
    const unknown = this.unopenedPartitions().filter(({ topic }) => !isKnown(topic));
    if (unknown.length === 0) return;
    const ids = deletedIds();
    for (const { path, ...partition } of unknown) {
      const id = readTopicId(this.context.disk, path);
      if (id !== undefined && ids.has(id)) this.#holderOf(partition)?.delete(partition, 0);
    }
    await this.context.trash.empty();
    for (const directory of this.#directories) if (directory.isHaunted) await directory.checkpoint(new Map());
  }

  setAside(partition: TopicPartition): void {
    this.#tryTo('set a partition aside', () => this.#holderOf(partition)?.retire(partition, 'stray'));
  }

  /** Whether it succeeded. It never rejects. */
  async checkpoint(highWatermarks: ReadonlyMap<Log, number>): Promise<boolean> {
    const results = await Promise.allSettled(
      this.#directories.map((each) => each.checkpoint(highWatermarks)),
    );
    for (const result of results)
      if (result.status === 'rejected') this.#complain('write the checkpoints', result.reason);
    return results.every(({ status }) => status === 'fulfilled');
  }

  /** Closes every directory that it can, and then throws UncleanStopError if one is left for the next start to recover. */
  async closeLogs(highWatermarks: ReadonlyMap<Log, number>, brokerEpoch: bigint): Promise<void> {
    await this.context.trash.empty();
    let uncleanStop: UncleanStopError | undefined;
    for (const directory of this.#directories) {
      await directory.close(highWatermarks, brokerEpoch).catch((error: unknown) => {
        this.#complain(`close ${directory.path} cleanly`, error);
        uncleanStop ??= new UncleanStopError(error);
      });
    }
    if (uncleanStop) throw uncleanStop;
  }

  /** Lets go of every file, as it is. */
  async unlock(): Promise<void> {
    this.guard.close();
    await this.context.trash.close();
    for (const directory of this.#directories)
      this.#tryTo('unlock a data directory', () => directory.unlock());
  }

  #holderOf(partition: TopicPartition): DataDirectory | undefined {
    return this.#directories.find((directory) => directory.holds(partition));
  }

  #refuseTwins(): void {
    if (this.#directories.length === 1) return;
    const paths = new Map<string, string>();
    for (const { path, ...partition } of this.unopenedPartitions()) {
      const twin = paths.get(partitionName(partition));
      if (twin)
        throw new UserError(
          'OTTLA_BAD_DIRECTORY',
          `${twin} and ${path} are the same partition; move one of them away.`,
        );
      paths.set(partitionName(partition), path);
    }
  }

  /** The one value that the settings and all formatted directories give. */
  #agreedOn<Key extends 'nodeId' | 'clusterId'>(key: Key, label: string): BrokerConfig[Key] {
    let agreed = { value: this.#config[key], source: 'the settings give' };
    for (const { path } of this.#directories) {
      const value = readIdentity(this.context.disk, path)?.[key] as BrokerConfig[Key];
      if (agreed.value === undefined) agreed = { value, source: `${path} has` };
      if (value === undefined || value === agreed.value) continue;
      throw new UserError(
        'OTTLA_BAD_DIRECTORY',
        `${path} has ${label} ${value}, but ${agreed.source} ${agreed.value}; set the ${label} to ${value}, or choose another data directory.`,
      );
    }
    return agreed.value;
  }

  /** For upkeep, which the next start or the next round makes up for. */
  #tryTo(task: string, action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#complain(task, error);
    }
  }

  #complain(task: string, error: unknown): void {
    this.context.logger.error({ problem: messageOf(error) }, `Could not ${task}`);
  }
}
