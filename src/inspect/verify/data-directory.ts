/**
 * Lists the partitions and files in a data directory. It uses only names and sizes, and reads no file's
 * content.
 */
import { dirname, join, resolve } from 'node:path';
import type { DirectoryEntry } from '../../host/disk.ts';
import { systemErrorCode, UserError } from '../../host/errors.ts';
import { parseSnapshotFileName } from '../../metadata/snapshot.ts';
import { META_PROPERTIES_FILE } from '../../storage/meta-properties.ts';
import {
  parseDirectorySuffix,
  type OffsetFileKind,
  PARTITION_METADATA_FILE,
  parseOffsetFileName,
  parsePartitionName,
  type TopicPartition,
} from '../../storage/names.ts';
import type { VerifyTools } from './context.ts';

const CLEAN_SHUTDOWN_FILE = '.kafka_cleanshutdown';
const BOOTSTRAP_FILE = 'bootstrap.checkpoint';

const INACTIVE_PARTITIONS = {
  delete: 'a deleted partition, which the broker has yet to remove',
  stray: 'a stray partition, which was renamed because it was not in the metadata',
  future: 'an unfinished copy of a partition that is moving between directories',
};

export interface PartitionDirectory extends TopicPartition {
  readonly name: string;
  readonly path: string;
  /** For each type of file, the offsets in the file names, in increasing order. */
  readonly offsets: Record<OffsetFileKind, Set<number>>;
  /** The paths of the metadata snapshots, oldest first. */
  readonly metadataSnapshots: string[];
  /** The names of all other entries in the directory. */
  readonly otherFiles: string[];
  /** The total size of the segments and the metadata snapshots. */
  readonly sizeBytes: number;
}

export interface DataDirectory {
  readonly path: string;
  readonly wasClosedCleanly: boolean;
  /**
   * The path of `bootstrap.checkpoint`, if it exists. Kafka releases before 4.4 keep a new cluster's first
   * records there.
   */
  readonly bootstrap: string | undefined;
  readonly logs: PartitionDirectory[];
  /**
   * The subdirectories that are not checked because they hold no live partition, each with the note to show.
   */
  readonly skipped: { readonly path: string; readonly remark: string }[];
}

function notDataDirectory(path: string, reason: string): UserError {
  return new UserError('OTTLA_BAD_DIRECTORY', `${path} is not a data directory: ${reason}.`);
}

const byName = (a: DirectoryEntry, b: DirectoryEntry): number => (a.name < b.name ? -1 : 1);

const isPartitionFile = ({ name }: DirectoryEntry): boolean =>
  name.startsWith(PARTITION_METADATA_FILE) || !!parseOffsetFileName(name) || !!parseSnapshotFileName(name);

/** Returns the inventory of a data directory. Throws UserError if the path is not a data directory. */
export function listDataDirectory(tools: VerifyTools, path: string): DataDirectory {
  const entries = listRoot(tools, path);
  const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted);
  const isFormatted = has(META_PROPERTIES_FILE);
  const found: DataDirectory = {
    path,
    wasClosedCleanly: has(CLEAN_SHUTDOWN_FILE),
    bootstrap: has(BOOTSTRAP_FILE) ? join(path, BOOTSTRAP_FILE) : undefined,
    logs: [],
    skipped: [],
  };
  for (const { name } of entries.filter(({ isDirectory }) => isDirectory)) {
    const directory = join(path, name);
    const [fate, partition] = [parseDirectorySuffix(name), parsePartitionName(name)];
    const files = partition && tools.report.tryRead(directory, () => tools.disk.list(directory));
    if (fate) {
      found.skipped.push({ path: directory, remark: `not checked: it is ${INACTIVE_PARTITIONS[fate]}` });
    } else if (partition && files && (files.some(isPartitionFile) || (files.length === 0 && isFormatted))) {
      found.logs.push({
        ...partition,
        name,
        path: directory,
        ...listPartitionFiles(tools, directory, files),
      });
    } else if (!partition || files) {
      const remark =
        'not checked: it is not a partition directory. Ottla skips it, but Kafka would refuse to start';
      found.skipped.push({ path: directory, remark });
    }
  }
  if (isFormatted || found.logs.some(({ offsets }) => offsets.log.size > 0)) return found;
  if (entries.some(isPartitionFile))
    throw notDataDirectory(path, `it is the directory of one partition, so verify ${dirname(resolve(path))}`);
  throw notDataDirectory(
    path,
    `it has no ${META_PROPERTIES_FILE} and no partition; name one of the broker's log.dirs`,
  );
}

function listRoot({ disk }: VerifyTools, path: string): DirectoryEntry[] {
  try {
    return disk.list(path).sort(byName);
  } catch (error) {
    const code = systemErrorCode(error);
    if (code === 'ENOENT') throw notDataDirectory(path || '""', 'it does not exist');
    if (code === 'ENOTDIR') throw notDataDirectory(path, 'it is a file; ottla dump reads single files');
    throw error;
  }
}

function listPartitionFiles(
  { disk, report }: VerifyTools,
  directory: string,
  files: DirectoryEntry[],
): Pick<PartitionDirectory, 'offsets' | 'metadataSnapshots' | 'otherFiles' | 'sizeBytes'> {
  const offsets: PartitionDirectory['offsets'] = {
    log: new Set(),
    index: new Set(),
    timeindex: new Set(),
    txnindex: new Set(),
    snapshot: new Set(),
  };
  const inventory = { offsets, metadataSnapshots: [] as string[], otherFiles: [] as string[], sizeBytes: 0 };
  for (const { name } of files.sort(byName)) {
    const path = join(directory, name);
    const file = parseOffsetFileName(name);
    const isSnapshot = !!parseSnapshotFileName(name);
    if (file && !Number.isSafeInteger(file.offset)) {
      report.fault(
        path,
        undefined,
        'the offset in the file name is too large for any log',
        'Restore the original name, or move the file away.',
      );
      continue;
    }
    if (file) offsets[file.kind].add(file.offset);
    else if (isSnapshot) inventory.metadataSnapshots.push(path);
    else inventory.otherFiles.push(name);
    if (file?.kind === 'log' || isSnapshot)
      inventory.sizeBytes += report.tryRead(path, () => disk.stat(path))?.sizeBytes ?? 0;
  }
  return inventory;
}
