import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { readFile, replaceFile, withFile, writeFile } from '../../src/host/files.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { tempDir } from '../support/fixtures.ts';

describe.each([
  ['real', () => realDisk],
  ['memory', () => new MemoryDisk(realClock)],
])('the %s disk', (_, makeDisk) => {
  function setUp() {
    const [disk, root] = [makeDisk(), tempDir()];
    disk.makeDirectory(join(root, 'a', 'b'));
    return { disk, at: (...names) => join(root, ...names) };
  }

  test('moves a directory with its files, and replaces a file by rename', () => {
    const { disk, at } = setUp();
    writeFile(disk, at('a', 'b', 'f'), 'old and long');
    replaceFile(disk, at('a', 'b', 'f'), 'new');
    disk.rename(at('a', 'b'), at('a', 'c'));
    expect(disk.list(at('a'))).toEqual([{ name: 'c', isDirectory: true }]);
    expect(disk.list(at('a', 'c'))).toEqual([{ name: 'f', isDirectory: false }]);
    expect(String(readFile(disk, at('a', 'c', 'f')))).toBe('new');
  });

  test('reports what is missing as ENOENT, but removes it quietly', async () => {
    const { disk, at } = setUp();
    const missing = expect.objectContaining({ code: 'ENOENT' });
    expect(() => disk.open(at('f'), 'write')).toThrow(missing);
    expect(() => disk.open(at('x', 'f'), 'create')).toThrow(missing);
    expect(() => disk.rename(at('f'), at('g'))).toThrow(missing);
    expect(() => disk.list(at('x'))).toThrow(missing);
    disk.remove(at('f'));
    await disk.removeTree(at('a'));
    expect(disk.stat(at('a'))).toBeUndefined();
  });

  test('never takes a directory for an empty file, though Windows opens one and gives it a size of 0', () => {
    const { disk, at } = setUp();
    expect(() => withFile(disk, at('a'), 'read', (file) => file.size())).toThrow('EISDIR');
    expect(() => readFile(disk, at('a'))).toThrow('EISDIR');
  });

  test('gives a lock to one holder at a time, and deletes its file afterwards', () => {
    const { disk, at } = setUp();
    const lock = disk.lock(at('.lock'));
    expect(disk.lock(at('.lock'))).toBeUndefined();
    lock.release();
    expect(disk.stat(at('.lock'))).toBeUndefined();
    disk.lock(at('.lock')).release();
  });
});

test('a file in memory holds what a real one does after any writes and cuts', () => {
  const root = tempDir();
  const memory = new MemoryDisk(realClock);
  memory.makeDirectory(root);
  const step = fc.record({ position: fc.nat(200_000), length: fc.nat(150_000), isCut: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
    const [inMemory, real] = [memory, realDisk].map((disk) => {
      withFile(disk, join(root, 'f'), 'create', (file) => {
        for (const [index, { position, length, isCut }] of steps.entries()) {
          if (isCut) file.truncate(position);
          else file.write(Buffer.alloc(length + 1, index + 1), position);
        }
      });
      return readFile(disk, join(root, 'f'));
    });
    return inMemory.equals(real);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
