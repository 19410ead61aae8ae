import { expect, test } from 'vitest';
import { Dice } from '../../compat/harness/dice.ts';
import { writeFile } from '../../src/host/files.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { copyOf, watchedDisk } from '../support/fixtures.ts';
import { type Directory, stoppedDirectory } from './verify-support.ts';

const SEED = 4;

/**
 * Applies one change at a time, and returns the changes for which verify reported no fault. It works on a copy in
 * memory, because thousands of runs would take minutes where opening a file is slow.
 */
function unnoticed(directory: Directory, changesOf: (name: string, bytes: Buffer) => [number, Buffer][]) {
  const missed: { name: string; position: number }[] = [];
  const disk = copyOf(realDisk, directory.root);
  let tried = 0;
  for (const name of directory.files()) {
    const original = directory.read(name);
    for (const [position, changed] of changesOf(name, original)) {
      writeFile(disk, directory.path(name), changed);
      tried++;
      if (directory.verify({ disk }).faults.length === 0) missed.push({ name, position });
    }
    writeFile(disk, directory.path(name), original);
  }
  return { missed, tried };
}

test('a flipped bit in any byte of any file never crashes it, and in a segment or a snapshot is always found', async () => {
  const dice = new Dice(SEED);
  const { missed, tried } = unnoticed(await stoppedDirectory(), (_, bytes) =>
    [...bytes].map((byte, position) => [
      position,
      Buffer.from(bytes).fill(byte ^ (1 << dice.below(8)), position, position + 1),
    ]),
  );
  expect(tried).toBeGreaterThan(2000);
  expect(missed.filter(({ name }) => /\.(log|snapshot)$|orders-0.partition\.metadata$/.test(name))).toEqual(
    [],
  );
});

test("a cut at any batch or any other byte never crashes it, and in a partition's segment is always found", async () => {
  const [directory, dice] = [await stoppedDirectory(), new Dice(SEED)];
  const { missed, tried } = unnoticed(directory, (name, bytes) => {
    if (bytes.length === 0) return [];
    const betweenBatches = name.endsWith('.log') ? directory.starts(name).slice(0, -1) : [0];
    const anywhere = Array.from({ length: 12 }, () => dice.below(bytes.length));
    return [...betweenBatches, ...anywhere].map((position) => [position, bytes.subarray(0, position)]);
  });
  expect(tried).toBeGreaterThan(200);
  // The metadata log is not asserted. Only its time index reveals a lost last batch, and it cannot do that if two
  // batches have the same timestamp.
  expect(missed.filter(({ name }) => /^orders-0.*\.log$/.test(name))).toEqual([]);
});

test('it only reads, and closes what it opens, also in a damaged directory', async () => {
  const directory = await stoppedDirectory();
  for (const name of directory.files().filter((each) => each.endsWith('.log'))) directory.resize(name, 70);
  const calls: string[] = [];
  const recordingDisk = {
    ...realDisk,
    open: (path, mode) => (calls.push(`mode ${mode}`), realDisk.open(path, mode)),
  };
  const disk = watchedDisk(recordingDisk, (operation) => void calls.push(operation));
  expect(directory.verify({ disk }).faults).not.toEqual([]);
  expect(new Set(calls)).toEqual(new Set(['list', 'stat', 'open', 'mode read', 'size', 'read', 'close']));
  const timesOf = (wanted: string) => calls.filter((call) => call === wanted).length;
  expect(timesOf('close')).toBe(timesOf('open'));
});
