/**
 * The entry point of `ottla verify`: runs all checks on the given data directories. No check writes anything.
 */
import { basename, join, resolve } from 'node:path';
import { enclosingClusterDirectory, memberDirectoriesIn } from '../../broker/cluster-layout.ts';
import { CONTROLLER_DIRECTORY, nodeDirectory } from '../../config/cluster.ts';
import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import { META_PROPERTIES_FILE } from '../../storage/meta-properties.ts';
import { MetadataConsistencyCheck } from './metadata-consistency.ts';
import { readOffsetCheckpoints } from './checkpoints.ts';
import type { VerifyContext, VerifyTools, Totals } from './context.ts';
import { type BrokerIdentity, checkIdentities } from './identity.ts';
import { checkLog } from './log.ts';
import { checkMetadata, checkSnapshot } from './metadata.ts';
import { type PartitionDirectory, type DataDirectory, listDataDirectory } from './data-directory.ts';
import { checkTopicId } from './topic-id.ts';

const isMetadata = ({ topic }: PartitionDirectory): boolean => topic === METADATA_TOPIC;

/**
 * Verifies the directories of one broker, or of a local cluster. Throws UserError before any check runs if a
 * path is not a data directory.
 */
export function verify(paths: readonly string[], tools: VerifyTools): Totals {
  const context = { ...tools, totals: { logs: 0, segments: 0, batches: 0, records: 0, bytes: 0 } };
  const distinctPaths = [...new Map(paths.map((path) => [resolve(path), path])).values()];
  const [first = [], ...nodes] = groupPathsByNode(tools, distinctPaths).map((own) =>
    own.map((path) => listDataDirectory(tools, path)),
  );
  const logs = [first, ...nodes].flat().flatMap((directory) => directory.logs);
  tools.progress.totalBytes = logs.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const controller = checkNode(context, first, undefined);
  for (const directories of nodes) checkNode(context, directories, controller);
  checkNodesPresent(tools, controller.image, distinctPaths[0]!);
  tools.report.finish();
  return context.totals;
}

/**
 * Groups the paths by the node that owns them. In a local cluster the controller comes first, because the
 * brokers keep no metadata log and are checked against the controller's.
 */
function groupPathsByNode({ disk }: VerifyTools, paths: readonly string[]): string[][] {
  const members = paths.flatMap((path) => {
    const names = memberDirectoriesIn(disk, path);
    if (names.length > 0) return names.map((name) => join(path, name));
    const cluster = enclosingClusterDirectory(disk, path);
    return cluster === undefined ? [] : [join(cluster, CONTROLLER_DIRECTORY), path];
  });
  if (members.length === 0) return [[...paths]];
  const pathsByNode = new Map<string, string[]>();
  const otherPaths = paths.filter((path) => memberDirectoriesIn(disk, path).length === 0);
  for (const path of new Map([...members, ...otherPaths].map((each) => [resolve(each), each])).values()) {
    const name = basename(resolve(path));
    pathsByNode.set(name, [...(pathsByNode.get(name) ?? []), path]);
  }
  return [...pathsByNode.values()];
}

function checkNodesPresent(
  { disk, report }: VerifyTools,
  image: MetadataImage | undefined,
  path: string,
): void {
  const found = memberDirectoriesIn(disk, path);
  if (found.length === 0) return;
  for (const name of [...(image?.brokers.keys() ?? [])].map(nodeDirectory)) {
    const fix = 'Restore it. Otherwise that node starts empty, and copies what other replicas have.';
    if (!found.includes(name))
      report.fault(path, undefined, `${name} is missing, or has no ${META_PROPERTIES_FILE}`, fix);
  }
}

interface CheckedNode {
  readonly image: MetadataImage | undefined;
  readonly clusterId: string | undefined;
}

/**
 * Checks all directories of one node. `controller` is given for a broker of a local cluster. Otherwise the
 * metadata log is among `directories`.
 */
function checkNode(
  context: VerifyContext,
  directories: readonly DataDirectory[],
  controller: CheckedNode | undefined,
): CheckedNode {
  const paths = directories.map(({ path }) => path);
  const logs = directories.flatMap((directory) => directory.logs);
  for (const directory of directories) reportDirectoryNotes(context, directory);
  const identity = checkIdentities(context, paths, controller?.clusterId);
  checkDuplicates(context, logs);
  for (const { bootstrap } of directories) if (bootstrap) checkSnapshot(context, bootstrap);
  const own = controller && !logs.some(isMetadata) ? undefined : readImage(context, directories, identity);
  const image = controller ? controller.image : own;
  const { nodeId, clusterId } = identity;
  const consistency =
    image && nodeId !== undefined
      ? new MetadataConsistencyCheck(context, image, nodeId, controller !== undefined)
      : undefined;

  for (const { path, wasClosedCleanly, logs: ownLogs } of directories) {
    const checkpoints = readOffsetCheckpoints(context, path);
    for (const log of ownLogs.filter((each) => !isMetadata(each))) {
      const isObsolete = consistency?.reportIfObsolete(log) ?? false;
      checkTopicId(context, log, isObsolete ? undefined : image?.topic(log.topic)?.id);
      const { newestEpoch } = checkLog(context, log, {
        wasClosedCleanly,
        checkpointed: checkpoints.get(log.name) ?? [],
        isPreallocated: image?.configs(ResourceType.TOPIC, log.topic).get('preallocate') === 'true',
      });
      if (!isObsolete) consistency?.checkAssigned(log, newestEpoch);
    }
  }
  consistency?.checkMissing(logs, paths[0] as string);
  return { image, clusterId };
}

function reportDirectoryNotes(
  { report }: VerifyTools,
  { path, wasClosedCleanly, logs, skipped }: DataDirectory,
): void {
  if (!wasClosedCleanly && !logs.every(isMetadata))
    report.note(path, 'the broker did not stop cleanly, or is still running');
  for (const each of skipped) report.note(each.path, each.remark);
}

function checkDuplicates({ report }: VerifyTools, logs: readonly PartitionDirectory[]): void {
  const paths = new Map<string, string>();
  for (const { name, path } of logs) {
    const other = paths.get(name);
    if (other === undefined) paths.set(name, path);
    else report.fault(path, undefined, `the same partition is in ${other}`, 'Move the older one away.');
  }
}

/**
 * Checks the node's metadata log, and returns its image. Returns undefined, and reports the reason, if there
 * is no usable metadata to compare the partitions with.
 */
function readImage(
  context: VerifyContext,
  directories: readonly DataDirectory[],
  identity: BrokerIdentity,
): MetadataImage | undefined {
  const { report } = context;
  const { path } = directories[0] as DataDirectory;
  const images = directories.flatMap(({ logs, wasClosedCleanly }) =>
    logs.filter(isMetadata).map((log) => checkMetadata(context, log, wasClosedCleanly)),
  );
  const [image] = images;
  if (images.length > 1 || (images.length === 1 && !image)) {
    report.note(path, 'the partitions are not compared with the metadata, because the metadata has faults');
    return undefined;
  }
  if (image?.metadataVersion !== undefined) return image;
  if (identity.isFromZooKeeper) {
    report.note(path, 'the metadata was in ZooKeeper, so the partitions are not compared with it');
  } else if (directories.some(({ logs }) => !logs.every(isMetadata))) {
    report.fault(
      path,
      undefined,
      `the directory has partitions, but no metadata in ${METADATA_TOPIC}-0`,
      "Name all of the broker's log.dirs and its metadata.log.dir, or restore that log: without it Kafka treats every partition as stray.",
    );
  }
  return undefined;
}
