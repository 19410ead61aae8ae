import { basename, join, relative, resolve } from 'node:path';
import type { Node } from '../api/handler.ts';
import { Cluster } from '../cluster/cluster.ts';
import { NoPorts } from '../cluster/held-ports.ts';
import { brokersOf, type Service, startService } from '../cluster/service.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { CONTROLLER_DIRECTORY, nodeDirectory } from '../config/cluster.ts';
import type { ConfigInput } from '../config/input.ts';
import { resolveConfig } from '../config/resolve.ts';
import { badOption, required, wrongType } from '../config/shapes.ts';
import { quote } from '../host/wording.ts';
import { removeAllMembers } from '../coordinator/group/evict.ts';
import { copyTree, type Location } from '../host/copy-tree.ts';
import type { Disk } from '../host/disk.ts';
import { invariant, UserError } from '../host/errors.ts';
import { writeFile } from '../host/files.ts';
import { silentLogger } from '../host/logger.ts';
import { MemoryDisk } from '../host/memory-disk.ts';
import { realRandom } from '../host/random.ts';
import { realDisk } from '../host/real-disk.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import { IDENTITY_FILE } from '../storage/identity.ts';
import { CLEAN_MARKER, cleanMarkerText, partitionName } from '../storage/names.ts';
import { CHECKPOINT_FILES } from '../storage/offset-checkpoints.ts';
import { Inheritance } from './inherited-config.ts';
import { ShiftedClock } from './shifted-clock.ts';
import type { Snapshot } from './types.ts';

/** Opening a lock file and closing it again would give up the lock. */
const PASSING_NAME = /\.deleted$|^\.lock$|\.[\da-f]{32}-delete$/;

/** What the broker keeps in its directory. All else there is the user's. */
export function ownEntries(service: Service): Set<string> {
  if (service instanceof Cluster)
    return new Set([CONTROLLER_DIRECTORY, ...service.nodeIds.map(nodeDirectory)]);
  return new Set([
    ...service.node.replicas.all().map(({ log }) => basename(log.directory)),
    partitionName({ topic: METADATA_TOPIC, index: 0 }),
    ...CHECKPOINT_FILES,
    CLEAN_MARKER,
    IDENTITY_FILE,
    'bootstrap.checkpoint',
  ]);
}

export function onlyDirectoryOf(config: BrokerConfig): string {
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

/** A cleanly stopped data directory in memory, which nothing writes to again. */
export class DataSnapshot implements Snapshot {
  /** Of a cluster. Undefined for a lone broker's. */
  readonly size: number | undefined;
  readonly shiftMs: number;
  /** For a broker on a disk that holds a copy at `path`. */
  readonly inheritance: Inheritance;
  readonly #nodeId: number | undefined;
  readonly #location: Location;

  private constructor(service: Service, config: BrokerConfig, input: ConfigInput, shiftMs: number) {
    const path = resolve('/', 'snapshot');
    this.size = input.brokers;
    this.#nodeId = service instanceof Cluster ? undefined : service.nodeId;
    this.shiftMs = shiftMs;
    this.#location = { disk: new MemoryDisk(new ShiftedClock(shiftMs)), path };
    this.inheritance = new Inheritance(config, input, path);
  }

  static async take(
    service: Service,
    config: BrokerConfig,
    disk: Disk,
    input: ConfigInput,
    shiftMs: number,
  ): Promise<DataSnapshot> {
    const source = { disk, path: onlyDirectoryOf(config) };
    const snapshot = new DataSnapshot(service, config, input, shiftMs);
    const copy = snapshot.#location;
    const nodes = brokersOf(service).map(({ node }) => node);
    if (!disk.memoryLimit?.()) checkFitsInMemory(nodes, config);
    for (const { replicas } of nodes) replicas.checkpoint();
    for (const { replicas } of nodes) await replicas.checkpointed;

    // In one step, so that all logs are of the same moment. Sealed, they open without being read.
    for (const { log } of nodes.flatMap(({ replicas }) => replicas.all())) log.seal();
    const entries = ownEntries(service);
    copyTree(source, copy, (name, depth) => (depth === 0 ? entries.has(name) : !PASSING_NAME.test(name)));
    for (const { config: own, controller } of nodes) {
      const directory = join(copy.path, relative(source.path, own.logDirs[0]!));
      writeFile(copy.disk, join(directory, CLEAN_MARKER), cleanMarkerText(controller.brokerEpoch));
    }
    await snapshot.#settle();
    return snapshot;
  }

  static from(what: string, value: unknown, expected: string): DataSnapshot {
    if (value instanceof DataSnapshot) return value;
    throw wrongType(what, value, expected);
  }

  /** `size` is that of the cluster which is to run on it, or undefined for a lone broker. */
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

  get path(): string {
    return this.#location.path;
  }

  copyTo(target: Location): void {
    copyTree(this.#location, target, () => true);
  }

  async save(directory: string): Promise<void> {
    const path = resolve(required('The directory', directory));
    const found = realDisk.stat(path);
    if (found && (!found.isDirectory || realDisk.list(path).length > 0)) {
      const problem = `${quote(path)} is not an empty directory`;
      throw new UserError('OTTLA_BAD_DIRECTORY', `${problem}; save the snapshot to a new one.`);
    }
    try {
      this.copyTo({ disk: realDisk, path });
    } catch (error) {
      // Half a snapshot would boot, and lack records.
      for (const { name } of realDisk.stat(path) ? this.#location.disk.list(this.path) : [])
        await realDisk.removeTree(join(path, name));
      throw error;
    }
  }

  /** A broker runs on the copy for a moment. Its stop is a clean one, and no fork has to wait out the groups' members. */
  async #settle(): Promise<void> {
    const host = { disk: this.#location.disk, clock: new ShiftedClock(this.shiftMs), random: realRandom };
    const config = resolveConfig(this.inheritance.withoutConnections);
    const service = await startService({ config, host, logger: silentLogger, net: new NoPorts() });
    try {
      for (const { groups } of brokersOf(service).map(({ node }) => node)) {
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
