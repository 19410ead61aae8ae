/** The order of the checks. They only read. */
import { basename, join, resolve } from 'node:path';
import { clusterAround, membersIn } from '../../broker/cluster-layout.ts';
import { CONTROLLER_DIRECTORY, nodeDirectory } from '../../config/cluster.ts';
import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import { IDENTITY_FILE } from '../../storage/identity.ts';
import { Agreement, checkTopicId } from './agreement.ts';
import { readOffsetCheckpoints } from './checkpoints.ts';
import type { Context, Tools, Totals } from './context.ts';
import { type BrokerIdentity, checkIdentities } from './identity.ts';
import { checkLog } from './log.ts';
import { checkMetadata, checkSnapshot } from './metadata.ts';
import { type LogDirectory, type Survey, survey } from './survey.ts';

const isMetadata = ({ topic }: LogDirectory): boolean => topic === METADATA_TOPIC;

/**
 * The paths are one broker's directories, or a local cluster's. Throws UserError, before any check, if one is no data
 * directory.
 */
export function verify(paths: readonly string[], tools: Tools): Totals {
  const context = { ...tools, totals: { logs: 0, segments: 0, batches: 0, records: 0, bytes: 0 } };
  const distinctPaths = [...new Map(paths.map((path) => [resolve(path), path])).values()];
  const [first = [], ...nodes] = byOwner(tools, distinctPaths).map((own) =>
    own.map((path) => survey(tools, path)),
  );
  const logs = [first, ...nodes].flat().flatMap((directory) => directory.logs);
  tools.progress.totalBytes = logs.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const controller = checkOwner(context, first, undefined);
  for (const directories of nodes) checkOwner(context, directories, controller);
  checkNodesPresent(tools, controller.image, distinctPaths[0]!);
  tools.report.finish();
  return context.totals;
}

/** The paths of each node. In a local cluster the controller comes first, since its nodes keep no metadata. */
function byOwner({ disk }: Tools, paths: readonly string[]): string[][] {
  const members = paths.flatMap((path) => {
    const names = membersIn(disk, path);
    if (names.length > 0) return names.map((name) => join(path, name));
    const cluster = clusterAround(disk, path);
    return cluster === undefined ? [] : [join(cluster, CONTROLLER_DIRECTORY), path];
  });
  if (members.length === 0) return [[...paths]];
  const owners = new Map<string, string[]>();
  const others = paths.filter((path) => membersIn(disk, path).length === 0);
  for (const path of new Map([...members, ...others].map((each) => [resolve(each), each])).values()) {
    const name = basename(resolve(path));
    owners.set(name, [...(owners.get(name) ?? []), path]);
  }
  return [...owners.values()];
}

function checkNodesPresent({ disk, report }: Tools, image: MetadataImage | undefined, path: string): void {
  const found = membersIn(disk, path);
  if (found.length === 0) return;
  for (const name of [...(image?.brokers.keys() ?? [])].map(nodeDirectory)) {
    const fix = 'Restore it. Otherwise that node starts empty, and copies what other replicas have.';
    if (!found.includes(name))
      report.fault(path, undefined, `${name} is missing, or its ${IDENTITY_FILE}`, fix);
  }
}

interface Checked {
  readonly image: MetadataImage | undefined;
  readonly clusterId: string | undefined;
}

/** Without `controller`, the metadata is among the directories. */
function checkOwner(
  context: Context,
  directories: readonly Survey[],
  controller: Checked | undefined,
): Checked {
  const paths = directories.map(({ path }) => path);
  const logs = directories.flatMap((directory) => directory.logs);
  for (const directory of directories) noteState(context, directory);
  const identity = checkIdentities(context, paths, controller?.clusterId);
  checkDuplicates(context, logs);
  for (const { bootstrap } of directories) if (bootstrap) checkSnapshot(context, bootstrap);
  const own = controller && !logs.some(isMetadata) ? undefined : readImage(context, directories, identity);
  const image = controller ? controller.image : own;
  const { nodeId, clusterId } = identity;
  const agreement =
    image && nodeId !== undefined
      ? new Agreement(context, image, nodeId, controller !== undefined)
      : undefined;

  for (const { path, wasClosedCleanly, logs: ownLogs } of directories) {
    const checkpoints = readOffsetCheckpoints(context, path);
    for (const log of ownLogs.filter((each) => !isMetadata(each))) {
      const isLeftover = agreement?.noteLeftover(log) ?? false;
      checkTopicId(context, log, isLeftover ? undefined : image?.topic(log.topic)?.id);
      const { newestEpoch } = checkLog(context, log, {
        wasClosedCleanly,
        checkpointed: checkpoints.get(log.name) ?? [],
        isPreallocated: image?.configs(ResourceType.TOPIC, log.topic).get('preallocate') === 'true',
      });
      if (!isLeftover) agreement?.checkPresent(log, newestEpoch);
    }
  }
  agreement?.checkMissing(logs, paths[0] as string);
  return { image, clusterId };
}

function noteState({ report }: Tools, { path, wasClosedCleanly, logs, skipped }: Survey): void {
  if (!wasClosedCleanly && !logs.every(isMetadata))
    report.note(path, 'the broker did not stop cleanly, or is still running');
  for (const each of skipped) report.note(each.path, each.remark);
}

function checkDuplicates({ report }: Tools, logs: readonly LogDirectory[]): void {
  const paths = new Map<string, string>();
  for (const { name, path } of logs) {
    const other = paths.get(name);
    if (other === undefined) paths.set(name, path);
    else report.fault(path, undefined, `the same partition is in ${other}`, 'Move the older one away.');
  }
}

/** Undefined if there is no metadata to compare the partitions with. It has then said why. */
function readImage(
  context: Context,
  directories: readonly Survey[],
  identity: BrokerIdentity,
): MetadataImage | undefined {
  const { report } = context;
  const { path } = directories[0] as Survey;
  const images = directories.flatMap(({ logs, wasClosedCleanly }) =>
    logs.filter(isMetadata).map((log) => checkMetadata(context, log, wasClosedCleanly)),
  );
  const [image] = images;
  if (images.length > 1 || (images.length === 1 && !image)) {
    report.note(path, 'the partitions are not compared with the metadata, because of its faults');
    return undefined;
  }
  if (image?.level !== undefined) return image;
  if (identity.isFromZooKeeper) {
    report.note(path, 'its metadata was in ZooKeeper, so the partitions are not compared with any');
  } else if (directories.some(({ logs }) => !logs.every(isMetadata))) {
    report.fault(
      path,
      undefined,
      `it has partitions, but no metadata in ${METADATA_TOPIC}-0`,
      "Name all of the broker's log.dirs and its metadata.log.dir, or restore that log: without it Kafka sets every partition aside.",
    );
  }
  return undefined;
}
