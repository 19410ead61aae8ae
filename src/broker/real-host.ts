import { join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { type Clock, realClock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import { MemoryDisk } from '../host/memory-disk.ts';
import { realRandom } from '../host/random.ts';
import { realDisk } from '../host/real-disk.ts';
import { writableDisk } from '../host/windows-disk.ts';
import { META_PROPERTIES_FILE } from '../storage/meta-properties.ts';
import { parsePartitionName } from '../storage/names.ts';
import {
  checkClusterDirectory,
  holdsOneBroker,
  memberDirectoriesIn,
  refuseClusterDirectory,
} from './cluster-layout.ts';
import { startError } from './start-error.ts';

/**
 * Returns the clock, disk and source of random numbers for a run that is not a simulation. With `--from`, the data
 * directories are read through an in-memory disk. All writes stay in memory, so the original files never change.
 */
export function realHost(config: BrokerConfig, isInMemory: boolean, clock: Clock = realClock): Host {
  const random = realRandom;
  if (!isInMemory && !config.isScratchCopy) return { clock, random, disk: writableDisk() };
  const disk = new MemoryDisk(clock, config.maxMemoryBytes);
  try {
    for (const path of config.isScratchCopy ? directoriesToBorrow(config) : []) {
      checkIsDataDirectory(path);
      // Only partition directories are read. Others, such as lost+found, may not be readable by this user.
      disk.borrow(realDisk, path, (name) => parsePartitionName(name) !== undefined);
    }
  } catch (error) {
    disk.close();
    throw startError(error);
  }
  return { clock, random, disk };
}

function directoriesToBorrow(config: BrokerConfig): Iterable<string> {
  if (config.form === 'local') {
    checkClusterDirectory(realDisk, config);
    return config.logDirs.flatMap((path) =>
      memberDirectoriesIn(realDisk, path).map((name) => join(path, name)),
    );
  }
  refuseClusterDirectory(realDisk, config);
  return new Set([...config.logDirs, config.get('metadata.log.dir') ?? []].flat());
}

function checkIsDataDirectory(path: string): void {
  if (holdsOneBroker(realDisk, path)) return;
  const problem = realDisk.stat(path)?.isDirectory
    ? `has no ${META_PROPERTIES_FILE} and no partitions`
    : 'is not a directory';
  throw new UserError(
    'OTTLA_BAD_DIRECTORY',
    `${path} ${problem}; name the directory that Kafka's log.dirs names.`,
  );
}
