import { join } from 'node:path';
import { BorrowedFile } from './borrowed-file.ts';
import type { Clock } from './clock.ts';
import type { DirectoryEntry, Disk, DiskFile, DiskLock, FileStat, OpenMode } from './disk.ts';
import { systemError } from './errors.ts';
import { MemoryFile } from './memory-file.ts';

type Directory = Map<string, Directory | MemoryFile>;

const namesIn = (path: string): string[] => path.split(/[\\/]/).filter((name) => name !== '');

/** A file system in memory. */
export class MemoryDisk implements Disk {
  readonly #clock: Clock;
  readonly #root: Directory = new Map();
  readonly #locked = new Set<DiskFile>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /**
   * Shows a directory of another disk here, as it is now, without copying its files. Changes stay in memory. Folders in
   * it show as empty unless `enters` says otherwise, and so do all folders in those.
   */
  borrow(disk: Disk, path: string, enters: (name: string) => boolean = () => true): void {
    this.makeDirectory(path);
    const directory = this.#find(namesIn(path)) as Directory;
    for (const { name, isDirectory } of disk.list(path)) {
      const child = join(path, name);
      const stat = isDirectory ? undefined : disk.stat(child);
      if (stat) directory.set(name, new BorrowedFile(this.#clock, disk, child, stat));
      else if (isDirectory && enters(name)) this.borrow(disk, child, () => false);
      else if (isDirectory) this.makeDirectory(child);
    }
  }

  /** Puts a fork of another disk's file here. */
  share(file: MemoryFile, path: string): void {
    const { parent, name } = this.#place(path, 'open');
    parent.set(name, file.fork(this.#clock));
  }

  open(path: string, mode: OpenMode): DiskFile {
    const { parent, name } = this.#place(path, 'open');
    const found = parent.get(name);
    if (found instanceof MemoryFile) {
      if (mode === 'create') found.truncate(0);
      return found;
    }
    if (found || mode !== 'create') throw systemError(found ? 'EISDIR' : 'ENOENT', 'open', path);
    const file = new MemoryFile(this.#clock);
    parent.set(name, file);
    return file;
  }

  stat(path: string): FileStat | undefined {
    const found = this.#find(namesIn(path));
    if (!(found instanceof MemoryFile)) return found && { isDirectory: true, sizeBytes: 0, modifiedMs: 0 };
    return { isDirectory: false, sizeBytes: found.size(), modifiedMs: found.modifiedMs };
  }

  list(directory: string): DirectoryEntry[] {
    const found = this.#find(namesIn(directory));
    if (!(found instanceof Map)) throw systemError(found ? 'ENOTDIR' : 'ENOENT', 'scandir', directory);
    return [...found].map(([name, entry]) => ({ name, isDirectory: entry instanceof Map }));
  }

  makeDirectory(path: string): void {
    let directory = this.#root;
    for (const name of namesIn(path)) {
      const child: Directory | MemoryFile = directory.get(name) ?? new Map();
      if (child instanceof MemoryFile) throw systemError('ENOTDIR', 'mkdir', path);
      directory.set(name, child);
      directory = child;
    }
  }

  rename(from: string, to: string): void {
    const source = this.#place(from, 'rename');
    const target = this.#place(to, 'rename');
    const entry = source.parent.get(source.name);
    if (!entry) throw systemError('ENOENT', 'rename', from);
    if (target.parent.get(target.name) instanceof Map) throw systemError('EISDIR', 'rename', to);
    source.parent.delete(source.name);
    target.parent.set(target.name, entry);
  }

  remove(path: string): void {
    if (this.stat(path)?.isDirectory) throw systemError('EISDIR', 'unlink', path);
    this.#unlink(path);
  }

  removeTree(path: string): Promise<void> {
    this.#unlink(path);
    return Promise.resolve();
  }

  syncDirectory(): Promise<void> {
    return Promise.resolve();
  }

  lock(path: string): DiskLock | undefined {
    const file = this.open(path, 'create');
    if (this.#locked.has(file)) return undefined;
    this.#locked.add(file);
    return {
      release: (keepsFile = false) => {
        this.#locked.delete(file);
        if (!keepsFile) this.#unlink(path);
      },
    };
  }

  #find(names: readonly string[]): Directory | MemoryFile | undefined {
    let found: Directory | MemoryFile | undefined = this.#root;
    for (const name of names) found = found instanceof Map ? found.get(name) : undefined;
    return found;
  }

  #place(path: string, syscall: string): { parent: Directory; name: string } {
    const names = namesIn(path);
    const name = names.pop();
    const parent = this.#find(names);
    if (name === undefined || !(parent instanceof Map)) throw systemError('ENOENT', syscall, path);
    return { parent, name };
  }

  #unlink(path: string): void {
    if (!this.stat(path)) return;
    const { parent, name } = this.#place(path, 'unlink');
    parent.delete(name);
  }
}
