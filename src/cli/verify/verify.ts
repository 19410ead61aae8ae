/** The order of the checks. They only read. */
import { resolve } from 'node:path';
import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import { Agreement, checkTopicId } from './agreement.ts';
import { readOffsetCheckpoints } from './checkpoints.ts';
import type { Context, Tools, Totals } from './context.ts';
import { type BrokerIdentity, checkIdentities } from './identity.ts';
import { checkLog } from './log.ts';
import { checkMetadata, checkSnapshot } from './metadata.ts';
import { type LogDirectory, type Survey, survey } from './survey.ts';

const isMetadata = ({ topic }: LogDirectory): boolean => topic === METADATA_TOPIC;

/** The paths are one broker's directories. Throws UserError, before any check, if one is no data directory. */
export function verify(paths: readonly string[], tools: Tools): Totals {
  const context = { ...tools, totals: { logs: 0, segments: 0, batches: 0, records: 0, bytes: 0 } };
  const { report, progress } = tools;
  const distinctPaths = [...new Map(paths.map((path) => [resolve(path), path])).values()];
  const directories = distinctPaths.map((path) => survey(tools, path));
  const logs = directories.flatMap((directory) => directory.logs);
  progress.totalBytes = logs.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);

  for (const directory of directories) noteState(tools, directory);
  const identity = checkIdentities(tools, distinctPaths);
  checkDuplicates(tools, logs);
  for (const { bootstrap } of directories) if (bootstrap) checkSnapshot(context, bootstrap);
  const image = readImage(context, directories, identity);
  const { nodeId } = identity;
  const agreement = image && nodeId !== undefined ? new Agreement(tools, image, nodeId) : undefined;

  for (const { path, wasClosedCleanly, logs: ownLogs } of directories) {
    const checkpoints = readOffsetCheckpoints(tools, path);
    for (const log of ownLogs.filter((each) => !isMetadata(each))) {
      checkTopicId(tools, log, image?.topic(log.topic)?.id);
      const { newestEpoch } = checkLog(context, log, {
        wasClosedCleanly,
        checkpointed: checkpoints.get(log.name) ?? [],
        isPreallocated: image?.configs(ResourceType.TOPIC, log.topic).get('preallocate') === 'true',
      });
      agreement?.checkPresent(log, newestEpoch);
    }
  }
  agreement?.checkMissing(logs, distinctPaths[0] as string);
  report.finish();
  return context.totals;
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
