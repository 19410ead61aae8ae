import { join } from 'node:path';
import type { Disk } from './disk.ts';
import { copyRange, withFile } from './files.ts';
import { MemoryDisk } from './memory-disk.ts';
import { MemoryFile } from './memory-file.ts';

export interface Location {
  readonly disk: Disk;
  readonly path: string;
}

/**
 * Copies the entries that `isWanted` accepts, with their modification times, in one synchronous step. Between two disks
 * in memory, no bytes are copied until they change.
 */
export function copyTree(
  from: Location,
  to: Location,
  isWanted: (name: string, depth: number) => boolean,
  depth = 0,
): void {
  to.disk.makeDirectory(to.path);
  for (const { name, isDirectory } of from.disk.list(from.path)) {
    if (!isWanted(name, depth)) continue;
    const source = { disk: from.disk, path: join(from.path, name) };
    const target = { disk: to.disk, path: join(to.path, name) };
    if (isDirectory) copyTree(source, target, isWanted, depth + 1);
    else copyFile(source, target);
  }
}

function copyFile(from: Location, { disk, path }: Location): void {
  withFile(from.disk, from.path, 'read', (file) => {
    if (file instanceof MemoryFile && disk instanceof MemoryDisk) return disk.share(file, path);
    copyRange(disk, { source: { open: () => file }, position: 0, length: file.size() }, path);
    const { modifiedMs = 0 } = from.disk.stat(from.path) ?? {};
    withFile(disk, path, 'write', (copy) => copy.setModified(modifiedMs));
  });
}
