/** Checks each `meta.properties`, and that all of them describe one broker. */
import { join } from 'node:path';
import { quote } from '../../host/wording.ts';
import { UserError } from '../../host/errors.ts';
import { IDENTITY_FILE, readIdentity, type StoredIdentity } from '../../storage/identity.ts';
import type { Tools } from './context.ts';
import { readSmallFile } from './files.ts';

const REWRITE = "Restore the file, or write it again with the broker's node.id and cluster.id.";
const APART = 'Verify the directories of one broker together, and those of different brokers apart.';

export interface BrokerIdentity {
  /** Undefined if a file is missing or damaged, or the files disagree. */
  readonly nodeId: number | undefined;
  readonly clusterId: string | undefined;
  readonly isFromZooKeeper: boolean;
}

interface IdentityFile extends StoredIdentity {
  readonly path: string;
  readonly text: string;
}

/** `clusterId` is that of a local cluster's controller. */
export function checkIdentities(
  tools: Tools,
  directories: readonly string[],
  clusterId?: string,
): BrokerIdentity {
  const faultsBefore = tools.report.faultCount;
  const files = directories.flatMap((directory) => readIdentityFile(tools, directory) ?? []);
  for (const [index, file] of files.entries()) checkAgainstEarlier(tools, file, files.slice(0, index));
  for (const file of files.filter((each) => clusterId !== undefined && each.clusterId !== clusterId)) {
    const problem = `it is not of the controller's cluster, ${quote(clusterId!)}`;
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

function readIdentityFile(tools: Tools, directory: string): IdentityFile | undefined {
  const { disk, report } = tools;
  const path = join(directory, IDENTITY_FILE);
  return report.reading(path, () => {
    if (!disk.stat(path)) report.fault(path, undefined, 'it is missing', REWRITE);
    const bytes = readSmallFile(tools, path);
    if (!bytes) return undefined;
    try {
      const identity = readIdentity(disk, directory);
      return identity && { ...identity, path, text: bytes.toString('latin1') };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // The message starts with the path, and ends with the fix.
      report.fault(path, 0, error.message.replace(path, 'it').replace(/\.$/, ''), '');
      return undefined;
    }
  });
}

function checkAgainstEarlier({ report }: Tools, file: IdentityFile, earlier: readonly IdentityFile[]): void {
  const [first] = earlier;
  if (!first) return;
  const { path, nodeId, clusterId, directoryId } = file;
  if (nodeId !== first.nodeId) {
    const problem = `it is of node ${nodeId}, but ${first.path} is of node ${first.nodeId}`;
    report.fault(path, positionOf(file, /^(node|broker)\.id/m), problem, APART);
  } else if (clusterId && first.clusterId && clusterId !== first.clusterId) {
    const problem = `it is of cluster ${quote(clusterId)}, but ${first.path} is of ${quote(first.clusterId)}`;
    report.fault(path, positionOf(file, /^cluster\.id/m), problem, APART);
  }
  const twin = earlier.find((other) => directoryId !== undefined && other.directoryId === directoryId);
  if (twin) {
    const problem = `it has the same directory.id as ${twin.path}`;
    report.fault(path, positionOf(file, /^directory\.id/m), problem, 'If one is a copy, verify them apart.');
  }
}
