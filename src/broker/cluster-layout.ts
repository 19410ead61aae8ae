/**
 * The layout of a local cluster's data directory, which holds `controller` and one `node-<id>` for each broker.
 *
 * If a lone broker opened a cluster's directory, or a cluster opened a lone broker's, it would start empty next to the
 * real data. The checks in this file refuse both mistakes. They never write.
 */
import { basename, dirname, join, resolve } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import {
  CONTROLLER_DIRECTORY,
  CONTROLLER_ID,
  controllerConfig,
  nodeConfig,
  localBrokerIds,
} from '../config/cluster.ts';
import type { Disk } from '../host/disk.ts';
import { UserError } from '../host/errors.ts';
import {
  META_PROPERTIES_FILE,
  readMetaProperties,
  type StoredMetaProperties,
} from '../storage/meta-properties.ts';
import {
  CLEAN_SHUTDOWN_FILE,
  parseDirectorySuffix,
  parseOffsetFileName,
  parsePartitionName,
} from '../storage/names.ts';

const NODE_DIRECTORY = /^node-[1-9]\d*$/;

const badDirectory = (message: string): UserError => new UserError('OTTLA_BAD_DIRECTORY', message);

const isMemberName = (name: string): boolean => name === CONTROLLER_DIRECTORY || NODE_DIRECTORY.test(name);
const nodeIdInName = (name: string): number => Number(/\d+/.exec(name) ?? CONTROLLER_ID);

function directoriesIn(disk: Disk, path: string): string[] {
  if (!disk.stat(path)?.isDirectory) return [];
  return disk.list(path).flatMap(({ name, isDirectory }) => (isDirectory ? name : []));
}

const isFormatted = (disk: Disk, path: string): boolean =>
  disk.stat(path)?.isDirectory === true && disk.stat(join(path, META_PROPERTIES_FILE)) !== undefined;

/**
 * Returns the names of the controller's and the nodes' directories in `path`, ordered by node id with the controller
 * first. Returns none if `path` is not a local cluster's directory.
 */
export function memberDirectoriesIn(disk: Disk, path: string): string[] {
  if (isFormatted(disk, path)) return [];
  return directoriesIn(disk, path)
    .filter((name) => isMemberName(name) && isFormatted(disk, join(path, name)))
    .sort((one, other) => nodeIdInName(one) - nodeIdInName(other));
}

/** Returns the local cluster's directory if `path` is the directory of its controller or of one of its nodes. */
export function enclosingClusterDirectory(disk: Disk, path: string): string | undefined {
  if (!isMemberName(basename(resolve(path))) || !isFormatted(disk, path)) return undefined;
  const parent = join(path, '..');
  const members = memberDirectoriesIn(disk, parent);
  return members.length > 1 && members[0] === CONTROLLER_DIRECTORY ? parent : undefined;
}

export function holdsOneBroker(disk: Disk, path: string): boolean {
  const isPartition = (name: string): boolean =>
    !!parsePartitionName(name) &&
    disk.list(join(path, name)).some((entry) => parseOffsetFileName(entry.name));
  return isFormatted(disk, path) || directoriesIn(disk, path).some(isPartition);
}

/** Throws UserError if a lone broker is about to open a local cluster's directory, or to write to a part of one. */
export function refuseClusterDirectory(disk: Disk, { logDirs, isScratchCopy }: BrokerConfig): void {
  for (const path of logDirs) {
    const members = memberDirectoriesIn(disk, path);
    const count = members.filter((name) => name !== CONTROLLER_DIRECTORY).length;
    if (members.length > 0)
      throw badDirectory(
        `${path} holds a local cluster; open it with --brokers ${count} or startCluster({ size: ${count} }), or choose another directory.`,
      );
    if (!isScratchCopy && enclosingClusterDirectory(disk, path) !== undefined)
      throw badDirectory(
        `${path} is a part of the local cluster in ${dirname(path)}; open that with --brokers or startCluster(), or look at this part with --from.`,
      );
  }
}

/** Throws UserError if a local cluster is about to open a directory that it cannot use. */
export function checkClusterDirectory(disk: Disk, { logDirs, isScratchCopy }: BrokerConfig): void {
  for (const [index, path] of logDirs.entries()) {
    if (holdsOneBroker(disk, path))
      throw badDirectory(
        `${path} holds one broker's data, and no local cluster's; open it without --brokers or with startBroker(), or choose another directory.`,
      );
    const members = memberDirectoriesIn(disk, path);
    if (isScratchCopy && members.length === 0)
      throw badDirectory(
        `${path} holds no local cluster; name the directory that has controller and node-1 in it.`,
      );
    if (index === 0 && members.length > 0 && members[0] !== CONTROLLER_DIRECTORY)
      throw badDirectory(
        `${path} has ${members[0]}, but not the cluster's metadata in ${CONTROLLER_DIRECTORY}; restore that, or look at one node's directory with --from.`,
      );
  }
}

/**
 * Throws UserError if a node's directory belongs to another node or another cluster. The node would find that out at
 * its own start, but by then the controller and the earlier nodes would have written to their directories.
 */
export function checkNodeDirectories(diskOf: (id: number) => Disk, config: BrokerConfig): void {
  const identityIn = (id: number, path: string): StoredMetaProperties | undefined =>
    isFormatted(diskOf(id), path) ? readMetaProperties(diskOf(id), path) : undefined;
  const controllerPath = controllerConfig(config).logDirs[0]!;
  const expectedClusterId = identityIn(CONTROLLER_ID, controllerPath)?.clusterId;
  for (const id of localBrokerIds(config)) {
    for (const path of nodeConfig(config, id).logDirs) {
      const { nodeId = id, clusterId = expectedClusterId } = identityIn(id, path) ?? {};
      const fix = `put node ${id}'s own directory there, or move this one away and the node copies what the others have`;
      if (expectedClusterId !== undefined && clusterId !== expectedClusterId)
        throw badDirectory(
          `${path} has cluster id ${clusterId}, but ${controllerPath} has ${expectedClusterId}; ${fix}.`,
        );
      if (nodeId !== id) throw badDirectory(`${path} has node.id ${nodeId}, and not ${id}; ${fix}.`);
    }
  }
}

/** Returns the directories of deleted partitions that the nodes' last run had not removed yet. */
export function deletedPartitionDirectories(disk: Disk, config: BrokerConfig): string[] {
  return localBrokerIds(config)
    .flatMap((id) => nodeConfig(config, id).logDirs)
    .flatMap((path) =>
      directoriesIn(disk, path).flatMap((name) =>
        parseDirectorySuffix(name) === 'delete' ? join(path, name) : [],
      ),
    );
}

/**
 * Ranks how complete a node's logs are likely to be: 0 if a directory is new, 1 after a crash, 2 after a clean stop.
 */
export function logReliability(disk: Disk, { logDirs }: BrokerConfig): number {
  if (!logDirs.every((path) => isFormatted(disk, path))) return 0;
  return logDirs.every((path) => disk.stat(join(path, CLEAN_SHUTDOWN_FILE))) ? 2 : 1;
}
