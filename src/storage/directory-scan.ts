/** Finds out what a data directory holds when the broker starts. The scan writes nothing. */
import { join } from 'node:path';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import type { StorageContext } from './context.ts';
import { isCompactionFile } from './inventory.ts';
import {
  CLEAN_SHUTDOWN_FILE,
  parseDirectorySuffix,
  LEADER_EPOCHS_FILE,
  MOVED_HERE_FILE,
  PARTITION_METADATA_FILE,
  parsePartitionName,
  type TopicPartition,
} from './names.ts';

export interface FoundFuture extends TopicPartition {
  readonly path: string;
}

export interface DirectoryScan {
  readonly hasCleanShutdownFile: boolean;
  readonly hasSubdirectories: boolean;
  /**
   * The partitions other than the metadata log. A partition with `.cleaned` or `.swap` files has an unfinished swap.
   */
  readonly partitions: (TopicPartition & {
    readonly hasUnfinishedSwap: boolean;
    readonly wasMovedHere: boolean;
  })[];
  /** The `-future` directories of the moves that the last run did not finish. */
  readonly futures: FoundFuture[];
  /** The partition directories and segment files that the last run renamed for deletion, but did not remove. */
  readonly pathsToDelete: string[];
}

const isPartitionFile = (name: string): boolean =>
  name.startsWith(PARTITION_METADATA_FILE) || name.startsWith(LEADER_EPOCHS_FILE) || /^\d{20}\./.test(name);

export function scanDataDirectory({ disk, logger }: StorageContext, path: string): DirectoryScan {
  const entries = disk.list(path);
  const scan: DirectoryScan = {
    hasCleanShutdownFile: entries.some(({ name }) => name === CLEAN_SHUTDOWN_FILE),
    hasSubdirectories: entries.some(({ isDirectory }) => isDirectory),
    partitions: [],
    futures: [],
    pathsToDelete: [],
  };
  for (const { name } of entries.filter(({ isDirectory }) => isDirectory)) {
    const directory = join(path, name);
    const [suffix, partition] = [parseDirectorySuffix(name), parsePartitionName(name)];
    if (suffix === 'delete') scan.pathsToDelete.push(directory);
    const moving = suffix === 'future' && parsePartitionName(name.slice(0, name.lastIndexOf('.')));
    if (moving) scan.futures.push({ ...moving, path: directory });
    if (suffix !== undefined || partition?.topic === METADATA_TOPIC) continue;

    // A user's folder that happens to be named `notes-1` must be left alone. An empty directory does count as a
    // partition, whose creation was interrupted.
    const fileNames = partition ? disk.list(directory).map((file) => file.name) : [];
    if (!partition || (fileNames.length > 0 && !fileNames.some(isPartitionFile))) {
      logger.warn(
        { directory },
        'Skipping a directory that is not a partition; Kafka would not start with it',
      );
      continue;
    }
    const hasUnfinishedSwap = fileNames.some(isCompactionFile);
    scan.partitions.push({
      ...partition,
      hasUnfinishedSwap,
      wasMovedHere: fileNames.includes(MOVED_HERE_FILE),
    });
    // The recovery of an unfinished segment swap (`swapRecoverySteps`) removes the `.deleted` files itself, at the
    // right step.
    if (hasUnfinishedSwap) continue;
    for (const fileName of fileNames)
      if (/^\d{20}\..*\.deleted$/.test(fileName)) scan.pathsToDelete.push(join(directory, fileName));
  }
  return scan;
}
