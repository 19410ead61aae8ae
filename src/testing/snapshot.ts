import { basename, join, resolve } from 'node:path';
import type { Node } from '../api/handler.ts';
import { Broker } from '../broker/broker.ts';
import { NoPorts } from '../broker/held-ports.ts';
import type { ConfigInput } from '../config/input.ts';
import { resolveConfig } from '../config/resolve.ts';
import { badOption, required, wrongType } from '../config/shapes.ts';
import { quote } from '../config/wording.ts';
import { leaveGroup } from '../coordinator/group/classic/leave.ts';
import { removeMembers } from '../coordinator/group/consumer/leave.ts';
import type { GroupDecision } from '../coordinator/group/context.ts';
import type { Groups } from '../coordinator/group/groups.ts';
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
import { CLEAN_MARKER, partitionName } from '../storage/names.ts';
import { CHECKPOINT_FILES } from '../storage/offset-checkpoints.ts';
import { Inheritance } from './inheritance.ts';
import { ShiftedClock } from './shifted-clock.ts';
import type { Snapshot } from './types.ts';

/** What the broker keeps in its directory. All else there is the user's. */
export function ownEntries({ replicas }: Node): Set<string> {
  return new Set([
    ...replicas.all().map(({ log }) => basename(log.directory)),
    partitionName({ topic: METADATA_TOPIC, index: 0 }),
    ...CHECKPOINT_FILES,
    CLEAN_MARKER,
    IDENTITY_FILE,
    'bootstrap.checkpoint',
  ]);
}

export function onlyDirectoryOf({ config }: Node): string {
  if (config.quorum)
    throw badOption("A snapshot cannot hold the state of Kafka's controllers; leave out process.roles.");
  const [path, ...others] = new Set([config.logDirs, config.get('metadata.log.dir') ?? []].flat());
  if (path !== undefined && others.length === 0) return path;
  throw badOption('A snapshot is of one directory; give log.dirs only one, and leave out metadata.log.dir.');
}

/** A cleanly stopped data directory in memory, which nothing writes to again. */
export class DataSnapshot implements Snapshot {
  readonly nodeId: number;
  readonly shiftMs: number;
  /** For a broker on a disk that holds a copy at `path`. */
  readonly inheritance: Inheritance;
  readonly #location: Location;

  private constructor({ config, nodeId }: Node, input: ConfigInput, shiftMs: number) {
    const path = resolve('/', 'snapshot');
    this.nodeId = nodeId;
    this.shiftMs = shiftMs;
    this.#location = { disk: new MemoryDisk(new ShiftedClock(shiftMs)), path };
    this.inheritance = new Inheritance(config, input, path);
  }

  static async take(node: Node, disk: Disk, input: ConfigInput, shiftMs: number): Promise<DataSnapshot> {
    const source = { disk, path: onlyDirectoryOf(node) };
    const snapshot = new DataSnapshot(node, input, shiftMs);
    const copy = snapshot.#location;
    node.replicas.checkpoint();
    await node.replicas.checkpointed;

    // In one step, so that all logs are of the same moment. Sealed, they open without being read.
    for (const { log } of node.replicas.all()) log.seal();
    const entries = ownEntries(node);
    copyTree(source, copy, (name, depth) => (depth === 0 ? entries.has(name) : !name.endsWith('.deleted')));
    writeFile(copy.disk, join(copy.path, CLEAN_MARKER), '');
    await snapshot.#settle();
    return snapshot;
  }

  static from(what: string, value: unknown, expected: string): DataSnapshot {
    if (value instanceof DataSnapshot) return value;
    throw wrongType(what, value, expected);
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
    const broker = await Broker.start({ config, host, logger: silentLogger, net: new NoPorts() });
    try {
      const { groups } = broker.node;
      for (const groupId of groups.groupIds()) {
        await groups.run(
          groupId,
          (machine) => dismissMembers(machine, groupId),
          () => invariant(false, 'a disk in memory takes every write'),
        );
      }
    } finally {
      await broker.close();
    }
  }
}

function dismissMembers(groups: Groups, groupId: string): GroupDecision<unknown> {
  const group = groups.get(groupId);
  if (!group || group.state === 'Empty') return { reply: undefined };
  return group.type === 'consumer'
    ? removeMembers(groups, group, [...group.stored.members.keys()])
    : leaveGroup(groups, groupId, group.roster.members());
}
