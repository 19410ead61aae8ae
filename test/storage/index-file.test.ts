import { expect, test } from 'vitest';
import { writeFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { CachedFile, FileCache } from '../../src/storage/file-cache.ts';
import { IndexFile } from '../../src/storage/index-file.ts';

/** Entry `n` holds 10 * (n + 1). */
function indexOf(storedCount, pendingCount, paddingCount = 0) {
  const disk = new MemoryDisk(new ManualClock());
  const bytes = Buffer.alloc(4 * (storedCount + paddingCount));
  for (let n = 0; n < storedCount; n++) bytes.writeInt32BE(10 * (n + 1), 4 * n);
  writeFile(disk, '/index', bytes);
  const index = new IndexFile(new CachedFile(new FileCache(disk), '/index'), 4, false);
  for (let n = index.count; n < storedCount + pendingCount; n++) index.append().writeInt32BE(10 * (n + 1));
  const atMost = (target) => index.findLast((entry) => entry.readInt32BE(0) <= target)?.readInt32BE(0);
  return { index, atMost, file: disk.open('/index', 'read') };
}

test.each([
  [0, 0, 0],
  [0, 3, 0],
  [1, 0, 0],
  [256, 0, 0],
  [256, 1, 0],
  [257, 0, 600],
  [1000, 40, 0],
])(
  'a search finds each of %i stored and %i new entries, before %i of padding',
  (stored, pending, padding) => {
    const { index, atMost } = indexOf(stored, pending, padding);
    const count = stored + pending;
    const expected = Array.from({ length: count + 2 }, (_, n) => 10 * Math.min(n, count) || undefined);
    expect(expected.map((_, n) => atMost(10 * n + 5))).toEqual(expected);
    index.persist();
    expect(expected.map((_, n) => atMost(10 * n))).toEqual(expected);
  },
);

test('once its path is known, a search of a long index reads one block', () => {
  const { atMost, file } = indexOf(100_000, 0);
  for (const target of [123_450, 876_540]) atMost(target);
  const read = file.read.bind(file);
  let reads = 0;
  file.read = (...args) => (reads++, read(...args));
  expect([atMost(123_455), atMost(876_545)]).toEqual([123_450, 876_540]);
  expect(reads).toBe(2);
});
