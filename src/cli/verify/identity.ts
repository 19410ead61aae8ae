/** Checks each `meta.properties`, and that all of them describe one broker. */
import { join } from 'node:path';
import { parseProperties } from '../../config/properties.ts';
import { quote } from '../../config/wording.ts';
import { UserError } from '../../host/errors.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { type Identity, IDENTITY_FILE, readIdentity } from '../../storage/identity.ts';
import type { Tools } from './context.ts';
import { readSmallFile } from './files.ts';

const REWRITE = "Restore the file, or write it again with the broker's node.id and cluster.id.";
const APART = 'Verify the directories of one broker together, and those of different brokers apart.';

export interface BrokerIdentity {
  readonly nodeId: number | undefined;
  readonly directoryIds: ReadonlySet<Uuid>;
  /** False if a file is missing or damaged, or the files disagree. */
  readonly isKnown: boolean;
  /** Then the metadata was in ZooKeeper. */
  readonly isZooKeeperEra: boolean;
}

interface IdentityFile extends Partial<Identity> {
  readonly path: string;
  readonly text: string;
  readonly isZooKeeperEra: boolean;
}

export function checkIdentities(tools: Tools, directories: readonly string[]): BrokerIdentity {
  const faultsBefore = tools.report.faultCount;
  const files = directories.flatMap((directory) => readIdentityFile(tools, directory) ?? []);
  for (const [index, file] of files.entries()) checkAgainstEarlier(tools, file, files.slice(0, index));
  return {
    nodeId: files[0]?.nodeId,
    directoryIds: new Set(files.flatMap(({ directoryId }) => directoryId ?? [])),
    isKnown: tools.report.faultCount === faultsBefore,
    isZooKeeperEra: files.some(({ isZooKeeperEra }) => isZooKeeperEra),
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
      const isZooKeeperEra = parseProperties(bytes).get('version')?.trim() === '0';
      const file = { ...readIdentity(disk, directory), path, text: bytes.toString('latin1'), isZooKeeperEra };
      if (file.directoryId !== undefined && !/^[\w-]{22}$/.test(file.directoryId)) {
        const problem = `directory.id is ${quote(file.directoryId)}, which is no id`;
        report.fault(path, positionOf(file, /^directory\.id/m), problem, 'Restore the file.');
      }
      return file;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const problem = 'it must have version=1, node.id and cluster.id, or version=0 and broker.id';
      report.fault(path, 0, problem, REWRITE);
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
