import { expect, test } from 'vitest';
import { SegmentSwap } from '../../src/storage/cleaner/swap.ts';
import { FileCache } from '../../src/storage/file-cache.ts';
import { LogSegment } from '../../src/storage/log-segment.ts';
import { batchOf, watchedDisk } from '../support/fixtures.ts';
import { partitionDirectory } from './open-log.ts';

test.each([0, 1, 2, 3, 4, 5])('a stop after %i steps of a swap leaves no file open', async (steps) => {
  const open = new Set();
  const wrap = (disk) =>
    watchedDisk(disk, (operation, _path, file) => {
      if (operation === 'close') open.delete(file);
      else if (file) open.add(file);
    });
  const files = partitionDirectory({}, { wrap });
  const log = files.open();
  log.append(batchOf(['a']), 0);
  log.roll();
  await log.flush();
  const disk = wrap(files.disk);
  const cleaned = new LogSegment(new FileCache(disk), log.directory, 0, '.cleaned').create();
  cleaned.append(batchOf(['a']), 0);
  const stopInTime = () => {
    if (steps-- === 0) throw new Error('stopped');
  };
  await expect(
    new SegmentSwap({ disk }, log, cleaned, [log.segments.all[0]]).run(stopInTime),
  ).rejects.toThrow('stopped');
  await log.close();
  expect(open.size).toBe(0);
});
