import { join } from 'node:path';
import { DirectoryCapturer, type CapturedDirectory } from './borrowed-directory.ts';
import { BorrowedFile } from './borrowed-file.ts';
import type { Clock } from './clock.ts';
import type { DirectoryEntry, Disk, DiskFile, DiskLock, FileStat, MemoryLimit, OpenMode } from './disk.ts';
import { systemError } from './errors.ts';
import { MemoryFile, type MemoryUsage } from './memory-file.ts';

type Directory = Map<string, Directory | MemoryFile>;

const namesIn = (path: string): string[] => path.split(/[\\/]/).filter((name) => name !== '');

/** A file system in memory. */
export class MemoryDisk implements Disk {
  readonly #clock: Clock;
  readonly #root: Directory = new Map();
  readonly #locked = new Set<DiskFile>();
  readonly #usage: MemoryUsage & MemoryLimit;
  readonly #capturer = new DirectoryCapturer();

  constructor(clock: Clock, maxBytes = Infinity) {
    this.#clock = clock;
    this.#usage = { heldBytes: 0, maxBytes };
  }

  memoryLimit(): MemoryLimit | undefined {
    return this.#usage.maxBytes < Infinity ? this.#usage : undefined;
  }

  /**
   * Makes a directory of another disk appear on this disk, as it is now, without copying its large files. Changes stay
   * in memory, and never reach the other disk. Subdirectories appear empty unless `enters` accepts them, and deeper
   * directories always appear empty.
   */
  borrow(disk: Disk, path: string, enters: (name: string) => boolean = () => true): void {
    const show = (captured: CapturedDirectory, directory: string): void => {
      this.makeDirectory(directory);
      for (const [name, entry] of captured) {
        if (entry instanceof Map) show(entry, join(directory, name));
        else this.#put(new BorrowedFile(this.#clock, entry), join(directory, name));
      }
    };
    show(this.#capturer.capture(disk, path, enters), path);
  }

  /**
   * Closes the files of other disks that `borrow` has kept open. A snapshot of this disk may still read them, and each
   * read then opens its file again.
   */
  close(): void {
    this.#capturer.close();
  }

  /** Adds a copy-on-write copy of another memory disk's file at the path. */
  share(file: MemoryFile, path: string): void {
    this.#put(file.fork(this.#clock), path);
  }

  open(path: string, mode: OpenMode): DiskFile {
    const { parent, name } = this.#locate(path, 'open');
    const found = parent.get(name);
    if (found instanceof MemoryFile) {
      if (mode === 'create') found.truncate(0);
      return found;
    }
    if (found || mode !== 'create') throw systemError(found ? 'EISDIR' : 'ENOENT', 'open', path);
    const file = new MemoryFile(this.#clock).trackUsageIn(this.#usage);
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
    const source = this.#locate(from, 'rename');
    const target = this.#locate(to, 'rename');
    const entry = source.parent.get(source.name);
    if (!entry) throw systemError('ENOENT', 'rename', from);
    if (target.parent.get(target.name) instanceof Map) throw systemError('EISDIR', 'rename', to);
    source.parent.delete(source.name);
    releaseUsage(target.parent.get(target.name));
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

  #locate(path: string, syscall: string): { parent: Directory; name: string } {
    const names = namesIn(path);
    const name = names.pop();
    const parent = this.#find(names);
    if (name === undefined || !(parent instanceof Map)) throw systemError('ENOENT', syscall, path);
    return { parent, name };
  }

  #unlink(path: string): void {
    if (!this.stat(path)) return;
    const { parent, name } = this.#locate(path, 'unlink');
    releaseUsage(parent.get(name));
    parent.delete(name);
  }

  #put(file: MemoryFile, path: string): void {
    const { parent, name } = this.#locate(path, 'open');
    releaseUsage(parent.get(name));
    parent.set(name, file.trackUsageIn(this.#usage));
  }
}

function releaseUsage(entry: Directory | MemoryFile | undefined): void {
  if (entry instanceof MemoryFile) entry.trackUsageIn(undefined);
  else for (const child of entry?.values() ?? []) releaseUsage(child);
}
