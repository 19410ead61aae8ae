import { sep } from 'node:path';
import { expect, test } from 'vitest';
import { readFile, writeFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { Dice } from '../../compat/harness/dice.ts';
import { SimulatedDisk } from './disk.ts';
import { Directory } from './inodes.ts';

const at = (name) => sep + name;

/** Returns every state that a power cut after the steps leaves, over many seeds. */
function outcomes(steps) {
  const found = new Set<string>();
  for (let seed = 0; seed < 1000; seed++) {
    const [root, dice] = [new Directory(), new Dice(seed)];
    const disk = new SimulatedDisk(root, new ManualClock(), dice);
    const sync = (path) => {
      void (path === sep ? disk.syncDirectory(path) : disk.open(path, 'write').sync());
      disk.finishOne();
    };
    steps(disk, sync);
    root.cutPower(dice);
    const files = disk.list(sep).map(({ name }) => `${name}=${String(readFile(disk, sep + name))}`);
    found.add(files.sort().join(' '));
  }
  return [...found].sort();
}

function synced(disk, sync, files) {
  for (const [path, content] of Object.entries(files)) {
    writeFile(disk, path, content);
    sync(path);
  }
  sync(sep);
}

test('an unsynced write may be lost, torn or left as zeros, and a synced one stays', () => {
  const found = outcomes((disk, sync) => {
    synced(disk, sync, { [at('f')]: 'a' });
    disk.open(at('f'), 'write').write(Buffer.from('bc'), 1);
  });
  expect(found).toEqual(['f=a', 'f=a\0\0', 'f=ab', 'f=ab\0', 'f=abc']);
});

test('a sync covers nothing that was written after it began', () => {
  const found = outcomes((disk, sync) => {
    synced(disk, sync, { [at('f')]: '' });
    const file = disk.open(at('f'), 'write');
    file.write(Buffer.from('a'), 0);
    void file.sync();
    file.write(Buffer.from('b'), 1);
    disk.finishOne();
  });
  expect(found).toEqual(['f=a', 'f=a\0', 'f=ab']);
});

test('a synced file is lost with its unsynced name', () => {
  const found = outcomes((disk, sync) => {
    writeFile(disk, at('f'), 'a');
    sync(at('f'));
  });
  expect(found).toEqual(['', 'f=a']);
});

test('unsynced renames and removals survive in any combination', () => {
  const found = outcomes((disk, sync) => {
    synced(disk, sync, { [at('a')]: '1', [at('b')]: '2' });
    disk.rename(at('a'), at('c'));
    disk.remove(at('b'));
  });
  expect(found).toEqual(['a=1', 'a=1 b=2', 'b=2 c=1', 'c=1']);
});
