import { join } from 'node:path';
import { resolveConfig } from '../../src/config/resolve.ts';
import { resolveTopicConfig } from '../../src/config/topic-config.ts';
import { joinChunks } from '../../src/host/disk.ts';
import { readFile, withFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { FileCache } from '../../src/storage/file-cache.ts';
import { loadLog } from '../../src/storage/log-loader.ts';
import { UnifiedLog } from '../../src/storage/unified-log.ts';
import { offsetFileName } from '../../src/storage/names.ts';
import { PartitionFiles } from '../../src/storage/partition-files.ts';
import { Trash } from '../../src/storage/trash.ts';
import { keptLog } from '../support/fixtures.ts';

const DEFAULTS = resolveTopicConfig(resolveConfig({}), new Map());

/** One partition's directory in memory, which a test opens, abandons, damages and opens again. */
export function partitionDirectory(settings = {}, { wrap = (disk) => disk, handles } = {}) {
  const clock = new ManualClock();
  const disk = new MemoryDisk(clock);
  const directory = join('/', 'data', 't-0');
  disk.makeDirectory(directory);
  const { lines, logger } = keptLog();
  const config = { ...DEFAULTS, ...settings };
  const pathOf = (offset, kind) => join(directory, offsetFileName(offset, kind));
  return {
    clock,
    disk,
    directory,
    lines,
    pathOf,
    open(checkpointed = {}, leads = true) {
      const used = wrap(disk);
      const context = {
        clock,
        disk: used,
        random: realRandom,
        logger,
        files: new FileCache(used, handles, logger),
      };
      context.producerExpirationMs = Infinity;
      context.trash = new Trash(context, logger);
      const files = new PartitionFiles(used, directory);
      const known = { wasClosedCleanly: false, recoveryPoint: 0, startOffset: 0, ...checkpointed };
      const log = new UnifiedLog(
        context,
        files,
        config,
        loadLog(context, files, known, config.indexIntervalBytes),
      );
      if (leads) log.assignEpochStartOffset(log.epochs.latest ?? 0);
      return log;
    },
    read: (offset, kind) => readFile(disk, pathOf(offset, kind)),
    change: (offset, kind, change) => withFile(disk, pathOf(offset, kind), 'write', change),
    names: () => disk.list(directory).map(({ name }) => name),
    offsetsOf: (kind) =>
      disk
        .list(directory)
        .filter(({ name }) => name.endsWith(`.${kind}`))
        .map(({ name }) => parseInt(name))
        .sort((a, b) => a - b),
  };
}

export const valuesOf = (log) => {
  const values = [];
  for (const batch of log.batches()) for (const { value } of batch.records()) values.push(String(value));
  return values;
};

export const batchesOf = (read) => (read ? [...batchesIn(joinChunks([read.range]))] : []);
