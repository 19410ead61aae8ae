import { basename, join, relative, resolve } from 'node:path';
import type { Node } from '../api/handler.ts';
import { Cluster } from '../cluster/cluster.ts';
import { NoPorts } from '../cluster/held-ports.ts';
import { runningBrokers, type Service, startService } from '../cluster/service.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { CONTROLLER_DIRECTORY, nodeDirectory } from '../config/cluster.ts';
import type { ConfigInput } from '../config/input.ts';
import { resolveConfig } from '../config/resolve.ts';
import { badOption, required, wrongType } from '../config/argument-checks.ts';
import { quote } from '../host/wording.ts';
import { removeAllMembers } from '../coordinator/group/evict.ts';
import { copyTree, type Location } from '../host/copy-tree.ts';
import type { Disk } from '../host/disk.ts';
import { invariant, UserError } from '../host/errors.ts';
import { writeFile } from '../host/files.ts';
import { silentLogger } from '../host/logger.ts';
import { MemoryDisk } from '../host/memory-disk.ts';
import { realRandom } from '../host/random.ts';
import { writableDisk } from '../host/windows-disk.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import { META_PROPERTIES_FILE } from '../storage/meta-properties.ts';
import { CLEAN_SHUTDOWN_FILE, formatCleanShutdownFile, partitionName } from '../storage/names.ts';
import { CHECKPOINT_FILES } from '../storage/offset-checkpoints.ts';
import { InheritedConfig } from './inherited-config.ts';
import { ShiftedClock } from './shifted-clock.ts';
import type { Snapshot } from './types.ts';

/**
 * Matches the names that a snapshot leaves out: files and directories that await deletion, and the lock file. Copying
 * the lock file would open and close it, which would release the broker's lock.
 */
const TRANSIENT_NAME = /\.deleted$|^\.lock$|\.[\da-f]{32}-delete$/;

/**
 * Returns the names of the broker's own entries in its data directory. Any other entry there belongs to the
 * user.
 */
export function brokerEntries(service: Service): Set<string> {
  if (service instanceof Cluster)
    return new Set([CONTROLLER_DIRECTORY, ...service.nodeIds.map(nodeDirectory)]);
  return new Set([
    ...service.node.replicas.all().map(({ log }) => basename(log.directory)),
    partitionName({ topic: METADATA_TOPIC, index: 0 }),
    ...CHECKPOINT_FILES,
    CLEAN_SHUTDOWN_FILE,
    META_PROPERTIES_FILE,
    'bootstrap.checkpoint',
  ]);
}

export function singleDataDirectory(config: BrokerConfig): string {
  if (config.quorum)
    throw badOption("A snapshot cannot hold the state of Kafka's controllers; leave out process.roles.");
  const [path, ...others] = new Set([config.logDirs, config.get('metadata.log.dir') ?? []].flat());
  if (path !== undefined && others.length === 0) return path;
  throw badOption('A snapshot is of one directory; give log.dirs only one, and leave out metadata.log.dir.');
}

function checkFitsInMemory(nodes: readonly Node[], { maxMemoryBytes }: BrokerConfig): void {
  const segments = nodes.flatMap(({ replicas }) => replicas.all()).flatMap(({ log }) => log.segments.all);
  const sizeBytes = segments.reduce((sum, segment) => sum + segment.sizeBytes, 0);
  if (sizeBytes <= maxMemoryBytes) return;
  throw new UserError(
    'OTTLA_REFUSED',
    `A snapshot is held in memory, and the logs have ${sizeBytes} bytes, above the limit of ${maxMemoryBytes}; raise maxMemoryBytes, or close the broker and use its directory as from.`,
  );
}

/** The field in which a snapshot that was taken through `connectBroker` holds its id at the broker. */
export const REMOTE_SNAPSHOT_ID = 'remoteId';

/**
 * Has `write` fill the user's directory, which must be new or empty. `write` adds the name of each entry of that
 * directory to `created` before it creates the entry.
 */
export async function saveSnapshot(
  directory: unknown,
  write: (target: Location, created: Set<string>) => void | Promise<void>,
): Promise<void> {
  const path = resolve(required('The directory', directory));
  const disk = writableDisk();
  const found = disk.stat(path);
  if (found && (!found.isDirectory || disk.list(path).length > 0)) {
    const problem = `${quote(path)} is not an empty directory`;
    throw new UserError('OTTLA_BAD_DIRECTORY', `${problem}; save the snapshot to a new one.`);
  }
  const created = new Set<string>();
  try {
    await write({ disk, path }, created);
  } catch (error) {
    // Remove the partial copy. Otherwise a broker could start on it, and would lack records without reporting an error.
    for (const name of created) await disk.removeTree(join(path, name));
    throw error;
  }
}

/**
 * A snapshot is a data directory in memory, in the state of a clean shutdown. It never changes after `take`.
 *
 * `take` writes the logs' pending index entries, and copies the directory while the broker runs. A temporary broker
 * then removes the groups' members from the copy. So a broker that starts from the snapshot has no log to recover, and
 * no member's session timeout to wait for.
 */
export class DataSnapshot implements Snapshot {
  /** The number of brokers in the cluster, or undefined for a snapshot of a single broker. */
  readonly size: number | undefined;
  readonly shiftMs: number;
  /** The configuration for a broker whose disk holds a copy of the snapshot at `path`. */
  readonly inheritedConfig: InheritedConfig;
  readonly #nodeId: number | undefined;
  readonly #location: Location;

  private constructor(service: Service, config: BrokerConfig, input: ConfigInput, shiftMs: number) {
    const path = resolve('/', 'snapshot');
    this.size = input.brokers;
    this.#nodeId = service instanceof Cluster ? undefined : service.nodeId;
    this.shiftMs = shiftMs;
    this.#location = { disk: new MemoryDisk(new ShiftedClock(shiftMs)), path };
    this.inheritedConfig = new InheritedConfig(config, input, path);
  }

  static async take(
    service: Service,
    config: BrokerConfig,
    disk: Disk,
    input: ConfigInput,
    shiftMs: number,
  ): Promise<DataSnapshot> {
    const source = { disk, path: singleDataDirectory(config) };
    const snapshot = new DataSnapshot(service, config, input, shiftMs);
    const copy = snapshot.#location;
    const nodes = runningBrokers(service).map(({ node }) => node);
    if (!disk.memoryLimit?.()) checkFitsInMemory(nodes, config);
    for (const { replicas } of nodes) replicas.checkpoint();
    for (const { replicas } of nodes) await replicas.checkpointed;

    // There is no await from here until the copy is complete, so all logs are copied at the same moment. `seal()`
    // writes a log's pending index entries, so that the copy can be opened without recovery.
    for (const { log } of nodes.flatMap(({ replicas }) => replicas.all())) log.seal();
    const entries = brokerEntries(service);
    copyTree(source, copy, (name, depth) => (depth === 0 ? entries.has(name) : !TRANSIENT_NAME.test(name)));
    for (const { config: nodeConfig, controller } of nodes) {
      const directory = join(copy.path, relative(source.path, nodeConfig.logDirs[0]!));
      writeFile(
        copy.disk,
        join(directory, CLEAN_SHUTDOWN_FILE),
        formatCleanShutdownFile(controller.brokerEpoch),
      );
    }
    await snapshot.#removeGroupMembers();
    return snapshot;
  }

  static from(what: string, value: unknown, expected: string): DataSnapshot {
    if (value instanceof DataSnapshot) return value;
    if (typeof value === 'object' && value !== null && REMOTE_SNAPSHOT_ID in value)
      throw badOption(
        `${what} was taken through connectBroker(), so only that kit can restore it; to start a broker from it, save() it and pass the directory as from.`,
      );
    throw wrongType(what, value, expected);
  }

  /**
   * Throws unless the snapshot fits. `size` is the size of the cluster to run on it, or undefined for a
   * single broker.
   */
  checkSize(size: number | undefined): void {
    if (size === this.size) return;
    throw badOption(
      this.size === undefined
        ? 'The snapshot is of a lone broker; use it with startBroker(), or take one of a cluster.'
        : `The snapshot is of a cluster of ${this.size}; use it with startCluster({ size: ${this.size} }).`,
    );
  }

  checkNodeId(nodeId = this.#nodeId): void {
    if (nodeId === this.#nodeId) return;
    throw badOption(
      `The snapshot is of node ${this.#nodeId}; start this broker with that node.id, or with none.`,
    );
  }

  /** Where the snapshot's files are. They must not be changed. */
  get location(): Location {
    return this.#location;
  }

  get path(): string {
    return this.#location.path;
  }

  copyTo(target: Location): void {
    copyTree(this.#location, target, () => true);
  }

  save(directory: string): Promise<void> {
    return saveSnapshot(directory, (target, created) =>
      copyTree(this.#location, target, (name, depth) => depth > 0 || !!created.add(name)),
    );
  }

  /** Runs a broker without ports on the copy, removes all group members, and shuts that broker down cleanly. */
  async #removeGroupMembers(): Promise<void> {
    const host = { disk: this.#location.disk, clock: new ShiftedClock(this.shiftMs), random: realRandom };
    const config = resolveConfig(this.inheritedConfig.withoutConnections);
    const service = await startService({ config, host, logger: silentLogger, net: new NoPorts() });
    try {
      for (const { groups } of runningBrokers(service).map(({ node }) => node)) {
        for (const groupId of groups.groupIds()) {
          await groups.run(
            groupId,
            (machine) => removeAllMembers(machine, groupId),
            () => invariant(false, 'a disk in memory takes every write'),
          );
        }
      }
    } finally {
      await service.close();
    }
  }
}
