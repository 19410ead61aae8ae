import { join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { TopicConfig } from '../config/topic-config.ts';
import type { Timer } from '../host/clock.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import { randomUuid, type Uuid } from '../protocol/uuid.ts';
import type { StorageContext } from './context.ts';
import { DataDirectory } from './data-directory.ts';
import { FileCache } from './file-cache.ts';
import { IDENTITY_FILE, readIdentity, writeIdentity } from './identity.ts';
import type { Log } from './log.ts';
import { partitionName, type TopicPartition } from './names.ts';
import { storageError } from './storage-error.ts';

const DEFAULT_NODE_ID = 1;

/** All of a broker's data directories. */
export class LogStore {
  readonly context: StorageContext;
  readonly nodeId: number;
  readonly clusterId: string;
  /** Of `log.dirs`, in their order. */
  readonly directoryIds: Uuid[] = [];
  readonly metadataLogPath: string;
  readonly #config: BrokerConfig;
  /** `log.dirs`, and then `metadata.log.dir` if that is another. */
  readonly #directories: DataDirectory[] = [];
  readonly #waitingRemovals = new Set<Timer>();
  #removing: Promise<void> = Promise.resolve();

  /** Locks and reads the directories. Nothing in them changes before `beginWriting`. */
  constructor(host: Host, config: BrokerConfig, logger: Logger) {
    this.context = { ...host, files: new FileCache(host.disk), logger };
    this.#config = config;
    const metadataDirectory = config.get('metadata.log.dir') ?? (config.logDirs[0] as string);
    this.metadataLogPath = join(metadataDirectory, partitionName({ topic: METADATA_TOPIC, index: 0 }));
    try {
      for (const path of new Set([...config.logDirs, metadataDirectory])) {
        this.#directories.push(new DataDirectory(this.context, path));
      }
      this.nodeId = this.#agreedOn('nodeId', 'node.id') ?? DEFAULT_NODE_ID;
      this.clusterId = this.#agreedOn('clusterId', 'cluster id') ?? randomUuid(host.random);
      for (const directory of this.#directories) directory.survey();
    } catch (error) {
      for (const directory of this.#directories) directory.unlock();
      throw error;
    }
  }

  /** Whether `orders-0` and `Orders-0` would be one directory, as on macOS and Windows. */
  get foldsCase(): boolean {
    return this.#directories.some(({ path }) =>
      this.context.disk.stat(join(path, IDENTITY_FILE.toUpperCase())),
    );
  }

  /** Partitions that have a directory, and whose log has not been opened. */
  unopenedPartitions(): TopicPartition[] {
    return this.#directories.flatMap((directory) => directory.unopenedPartitions());
  }

  /** Formats the directories that are new, and removes what deleted topics left. */
  async beginWriting(): Promise<void> {
    const { disk, random } = this.context;
    for (const directory of this.#directories) {
      let directoryId = readIdentity(disk, directory.path)?.directoryId;
      if (directoryId === undefined) {
        directoryId = randomUuid(random);
        await writeIdentity(disk, directory.path, {
          nodeId: this.nodeId,
          clusterId: this.clusterId,
          directoryId,
        });
      }
      if (this.#config.logDirs.includes(directory.path)) this.directoryIds.push(directoryId);
      await directory.markInUse();
      for (const path of directory.leftovers) this.#remove(path);
    }
  }

  /** Opens a log where it lies, or makes it in the directory with the fewest. Throws `KAFKA_STORAGE_ERROR`. */
  openLog(partition: TopicPartition, topicId: Uuid, config: TopicConfig): Log {
    const directory =
      this.#holderOf(partition) ??
      this.#directories
        .slice(0, this.#config.logDirs.length)
        .reduce((a, b) => (b.partitionCount < a.partitionCount ? b : a));
    try {
      return directory.openLog(partition, topicId, config);
    } catch (error) {
      throw storageError(error, join(directory.path, partitionName(partition)), this.context.logger);
    }
  }

  /** The name is free at once, and the files go after the delay. */
  deleteLog(partition: TopicPartition, delayMs: number): void {
    this.#tryTo('delete a partition', () => {
      const path = this.#holderOf(partition)?.retire(partition, 'delete');
      if (path === undefined) return;
      const timer = this.context.clock.after(delayMs, () => {
        this.#waitingRemovals.delete(timer);
        this.#remove(path);
      });
      this.#waitingRemovals.add(timer);
    });
  }

  setAside(partition: TopicPartition): void {
    this.#tryTo('set a partition aside', () => this.#holderOf(partition)?.retire(partition, 'stray'));
  }

  writeCheckpoints(highWatermarks: ReadonlyMap<Log, number>): void {
    for (const directory of this.#directories) {
      this.#tryTo('write the checkpoints', () => directory.writeCheckpoints(highWatermarks));
    }
  }

  /** A directory that cannot be closed cleanly is recovered at the next start. */
  async closeLogs(highWatermarks: ReadonlyMap<Log, number>, brokerEpoch: bigint): Promise<void> {
    for (const directory of this.#directories) {
      await directory
        .close(highWatermarks, brokerEpoch)
        .catch((error: unknown) => this.#complain(`close ${directory.path} cleanly`, error));
    }
  }

  /** Lets go of every file, as it is. */
  async unlock(): Promise<void> {
    for (const timer of this.#waitingRemovals) timer.cancel();
    await this.#removing;
    for (const directory of this.#directories)
      this.#tryTo('unlock a data directory', () => directory.unlock());
  }

  #holderOf(partition: TopicPartition): DataDirectory | undefined {
    return this.#directories.find((directory) => directory.holds(partition));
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

  #remove(path: string): void {
    this.#removing = this.#removing
      .then(() => this.context.disk.removeTree(path))
      .catch((error: unknown) => this.#complain('remove a deleted partition', error));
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
