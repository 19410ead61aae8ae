import { join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { type Clock, realClock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import { MemoryDisk } from '../host/memory-disk.ts';
import { realRandom } from '../host/random.ts';
import { realDisk } from '../host/real-disk.ts';
import { IDENTITY_FILE } from '../storage/identity.ts';
import { parseOffsetFileName, parsePartitionName } from '../storage/names.ts';
import { startError } from './start-error.ts';

/** The host of a real run. Borrowed directories are seen through a disk in memory, which takes every write. */
export function realHost(config: BrokerConfig, isInMemory: boolean, clock: Clock = realClock): Host {
  const random = realRandom;
  if (!isInMemory && !config.isBorrowed) return { clock, random, disk: realDisk };
  const disk = new MemoryDisk(clock);
  const borrowed = config.isBorrowed ? [...config.logDirs, config.get('metadata.log.dir') ?? []].flat() : [];
  try {
    for (const path of new Set(borrowed)) {
      checkIsDataDirectory(path);
      // Others, such as lost+found, may be closed to this user.
      disk.borrow(realDisk, path, (name) => parsePartitionName(name) !== undefined);
    }
  } catch (error) {
    throw startError(error);
  }
  return { clock, random, disk };
}

function checkIsDataDirectory(path: string): void {
  const isPartition = (name: string): boolean =>
    !!parsePartitionName(name) &&
    realDisk.list(join(path, name)).some((entry) => parseOffsetFileName(entry.name));
  const entries = realDisk.stat(path)?.isDirectory ? realDisk.list(path) : undefined;
  if (entries?.some(({ name, isDirectory }) => (isDirectory ? isPartition(name) : name === IDENTITY_FILE)))
    return;
  const problem = entries ? `has no ${IDENTITY_FILE} and no partitions` : 'is not a directory';
  throw new UserError(
    'OTTLA_BAD_DIRECTORY',
    `${path} ${problem}; name the directory that Kafka's log.dirs names.`,
  );
}
