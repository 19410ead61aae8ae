/** Finds what a data directory holds, by names and sizes alone. */
import { dirname, join, resolve } from 'node:path';
import type { DirectoryEntry } from '../../host/disk.ts';
import { systemErrorCode, UserError } from '../../host/errors.ts';
import { parseSnapshotFileName } from '../../metadata/snapshot.ts';
import { IDENTITY_FILE } from '../../storage/identity.ts';
import {
  fateOf,
  type OffsetFileKind,
  PARTITION_METADATA_FILE,
  parseOffsetFileName,
  parsePartitionName,
  type TopicPartition,
} from '../../storage/names.ts';
import type { Tools } from './context.ts';

const CLEAN_MARKER = '.kafka_cleanshutdown';
const BOOTSTRAP_FILE = 'bootstrap.checkpoint';

const FATES = {
  delete: 'a deleted partition, which the broker has yet to remove',
  stray: 'a partition that was set aside because the metadata did not know it',
  future: 'an unfinished copy of a partition that is moving between directories',
};

export interface LogDirectory extends TopicPartition {
  readonly name: string;
  readonly path: string;
  /** Rising. */
  readonly offsets: Record<OffsetFileKind, Set<number>>;
  /** Paths, oldest first. */
  readonly metadataSnapshots: string[];
  /** The names of all other entries. */
  readonly others: string[];
  /** Of the files that hold batches. */
  readonly sizeBytes: number;
}

export interface Survey {
  readonly path: string;
  readonly wasClosedCleanly: boolean;
  /** The path of the snapshot in which Kafka 3 keeps a cluster's first records. */
  readonly bootstrap: string | undefined;
  readonly logs: LogDirectory[];
  /** Directories that hold no live log, each with a remark. */
  readonly skipped: { readonly path: string; readonly remark: string }[];
}

function notDataDirectory(path: string, reason: string): UserError {
  return new UserError('OTTLA_BAD_DIRECTORY', `${path} is no data directory: ${reason}.`);
}

const byName = (a: DirectoryEntry, b: DirectoryEntry): number => (a.name < b.name ? -1 : 1);

const isOfLog = ({ name }: DirectoryEntry): boolean =>
  name.startsWith(PARTITION_METADATA_FILE) || !!parseOffsetFileName(name) || !!parseSnapshotFileName(name);

/** Throws UserError for a path that is no data directory. */
export function survey(tools: Tools, path: string): Survey {
  const entries = listRoot(tools, path);
  const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted);
  const isFormatted = has(IDENTITY_FILE);
  const found: Survey = {
    path,
    wasClosedCleanly: has(CLEAN_MARKER),
    bootstrap: has(BOOTSTRAP_FILE) ? join(path, BOOTSTRAP_FILE) : undefined,
    logs: [],
    skipped: [],
  };
  for (const { name } of entries.filter(({ isDirectory }) => isDirectory)) {
    const directory = join(path, name);
    const [fate, partition] = [fateOf(name), parsePartitionName(name)];
    const files = partition && tools.report.reading(directory, () => tools.disk.list(directory));
    if (fate) {
      found.skipped.push({ path: directory, remark: `not checked: it is ${FATES[fate]}` });
    } else if (partition && files && (files.some(isOfLog) || (files.length === 0 && isFormatted))) {
      found.logs.push({ ...partition, name, path: directory, ...takeInventory(tools, directory, files) });
    } else if (!partition || files) {
      const remark = 'not checked: it is no partition. Ottla skips it, but Kafka would not start with it';
      found.skipped.push({ path: directory, remark });
    }
  }
  if (isFormatted || found.logs.some(({ offsets }) => offsets.log.size > 0)) return found;
  if (entries.some(isOfLog))
    throw notDataDirectory(path, `it is one partition's, so verify ${dirname(resolve(path))}`);
  throw notDataDirectory(
    path,
    `it has no ${IDENTITY_FILE} and no partition; name one of the broker's log.dirs`,
  );
}

function listRoot({ disk }: Tools, path: string): DirectoryEntry[] {
  try {
    return disk.list(path).sort(byName);
  } catch (error) {
    const code = systemErrorCode(error);
    if (code === 'ENOENT') throw notDataDirectory(path || '""', 'it does not exist');
    if (code === 'ENOTDIR') throw notDataDirectory(path, 'it is a file; ottla dump reads single files');
    throw error;
  }
}

function takeInventory(
  { disk, report }: Tools,
  directory: string,
  files: DirectoryEntry[],
): Pick<LogDirectory, 'offsets' | 'metadataSnapshots' | 'others' | 'sizeBytes'> {
  const offsets: LogDirectory['offsets'] = {
    log: new Set(),
    index: new Set(),
    timeindex: new Set(),
    txnindex: new Set(),
    snapshot: new Set(),
  };
  const inventory = { offsets, metadataSnapshots: [] as string[], others: [] as string[], sizeBytes: 0 };
  for (const { name } of files.sort(byName)) {
    const path = join(directory, name);
    const file = parseOffsetFileName(name);
    const isSnapshot = !!parseSnapshotFileName(name);
    if (file && !Number.isSafeInteger(file.offset)) {
      report.fault(
        path,
        undefined,
        'no log reaches the offset in its name',
        'Give it its name back, or move it away.',
      );
      continue;
    }
    if (file) offsets[file.kind].add(file.offset);
    else if (isSnapshot) inventory.metadataSnapshots.push(path);
    else inventory.others.push(name);
    if (file?.kind === 'log' || isSnapshot)
      inventory.sizeBytes += report.reading(path, () => disk.stat(path))?.sizeBytes ?? 0;
  }
  return inventory;
}
