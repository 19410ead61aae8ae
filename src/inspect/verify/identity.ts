/** Checks each `meta.properties` file, and that all of these files describe the same broker. */
import { join } from 'node:path';
import { quote } from '../../host/wording.ts';
import { UserError } from '../../host/errors.ts';
import {
  META_PROPERTIES_FILE,
  readMetaProperties,
  type StoredMetaProperties,
} from '../../storage/meta-properties.ts';
import type { VerifyTools } from './context.ts';
import { readSmallFile } from './files.ts';

const REWRITE = "Restore the file, or write it again with the broker's node.id and cluster.id.";
const VERIFY_SEPARATELY =
  'Verify the directories of one broker together, and those of different brokers separately.';

export interface BrokerIdentity {
  /**
   * The broker's node id. It is undefined if a `meta.properties` file is missing or damaged, or if the files
   * disagree.
   */
  readonly nodeId: number | undefined;
  readonly clusterId: string | undefined;
  readonly isFromZooKeeper: boolean;
}

interface IdentityFile extends StoredMetaProperties {
  readonly path: string;
  readonly text: string;
}

/**
 * For a broker of a local cluster, `clusterId` is the controller's cluster id, and every file must have that
 * id.
 */
export function checkIdentities(
  tools: VerifyTools,
  directories: readonly string[],
  clusterId?: string,
): BrokerIdentity {
  const faultsBefore = tools.report.faultCount;
  const files = directories.flatMap((directory) => readIdentityFile(tools, directory) ?? []);
  for (const [index, file] of files.entries()) checkAgainstEarlier(tools, file, files.slice(0, index));
  for (const file of files.filter((each) => clusterId !== undefined && each.clusterId !== clusterId)) {
    const problem = `the file's cluster.id is not the controller's, which is ${quote(clusterId!)}`;
    const fix =
      "Restore this node's directory, or move it away: the node then copies what other replicas have.";
    tools.report.fault(file.path, positionOf(file, /^cluster\.id/m), problem, fix);
  }
  return {
    clusterId: files[0]?.clusterId,
    nodeId: tools.report.faultCount === faultsBefore ? files[0]?.nodeId : undefined,
    isFromZooKeeper: files.some(({ isFromZooKeeper }) => isFromZooKeeper),
  };
}

function positionOf({ text }: IdentityFile, key: RegExp): number {
  return Math.max(0, text.search(key));
}

function readIdentityFile(tools: VerifyTools, directory: string): IdentityFile | undefined {
  const { disk, report } = tools;
  const path = join(directory, META_PROPERTIES_FILE);
  return report.tryRead(path, () => {
    if (!disk.stat(path)) report.fault(path, undefined, 'the file is missing', REWRITE);
    const bytes = readSmallFile(tools, path);
    if (!bytes) return undefined;
    try {
      const identity = readMetaProperties(disk, directory);
      return identity && { ...identity, path, text: bytes.toString('latin1') };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // The error's message starts with the path, which the report prints anyway, and already ends with the
      // advice.
      report.fault(path, 0, error.message.replace(path, 'the file').replace(/\.$/, ''), '');
      return undefined;
    }
  });
}

function checkAgainstEarlier(
  { report }: VerifyTools,
  file: IdentityFile,
  earlier: readonly IdentityFile[],
): void {
  const [first] = earlier;
  if (!first) return;
  const { path, nodeId, clusterId, directoryId } = file;
  if (nodeId !== first.nodeId) {
    const problem = `the file belongs to node ${nodeId}, but ${first.path} belongs to node ${first.nodeId}`;
    report.fault(path, positionOf(file, /^(node|broker)\.id/m), problem, VERIFY_SEPARATELY);
  } else if (clusterId && first.clusterId && clusterId !== first.clusterId) {
    const problem = `the file belongs to cluster ${quote(clusterId)}, but ${first.path} belongs to cluster ${quote(first.clusterId)}`;
    report.fault(path, positionOf(file, /^cluster\.id/m), problem, VERIFY_SEPARATELY);
  }
  const duplicate = earlier.find((other) => directoryId !== undefined && other.directoryId === directoryId);
  if (duplicate) {
    const problem = `the file has the same directory.id as ${duplicate.path}`;
    report.fault(
      path,
      positionOf(file, /^directory\.id/m),
      problem,
      'If one directory is a copy of the other, verify them separately.',
    );
  }
}
