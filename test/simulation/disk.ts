import { sep } from 'node:path';
import type { Clock } from '../../src/host/clock.ts';
import type { DirectoryEntry, Disk, DiskFile, DiskLock, FileStat, OpenMode } from '../../src/host/disk.ts';
import { systemError } from '../../src/host/errors.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import { Directory, File } from './inodes.ts';

/** What an operation does to the disk. `grow` needs free space, and `change` does not. */
type Effect = 'read' | 'change' | 'grow' | 'sync';

/** One process's view of the files. The process can die at any operation, and any operation can fail. */
export class SimulatedDisk implements Disk {
  /**
   * The number of operations until the process dies. Reads do not count, since dying at one equals dying before the
   * next write.
   */
  diesIn = Infinity;
  /** The number of operations, reads included, until one fails. */
  failsIn = Infinity;
  /** `EIO` fails one operation. `ENOSPC` fills the disk until `isFull` is reset. */
  failsWith: 'EIO' | 'ENOSPC' = 'EIO';
  /** Says whether a read of this file fails with `EIO`. */
  failsRead: ((path: string) => boolean) | undefined;
  isFull = false;
  isDead = false;
  failureCount = 0;
  hasFailedSync = false;
  /** An error of the broker in its use of the disk. It is kept here because the broker may only log it. */
  misuse: Error | undefined;
  readonly #handles = new Set<{ readonly path: string; isSyncing: boolean }>();
  readonly #root: Directory;
  readonly #clock: Clock;
  readonly #dice: Dice;
  readonly #trace: ((line: string) => void) | undefined;
  /** The syncs and recursive removals that are in progress. Each ends when `finishOne` picks it. */
  readonly #running: (() => void)[] = [];

  constructor(root: Directory, clock: Clock, dice: Dice, trace?: (line: string) => void) {
    this.#root = root;
    this.#clock = clock;
    this.#dice = dice;
    this.#trace = trace;
  }

  get openCount(): number {
    return this.#handles.size;
  }

  get isBusy(): boolean {
    return this.#running.length > 0;
  }

  finishOne(): void {
    if (this.isBusy) this.#running.splice(this.#dice.between(0, this.#running.length - 1), 1)[0]!();
  }

  open(path: string, mode: OpenMode): DiskFile {
    const { parent, name } = this.#place(path, 'open');
    let file = parent.current.get(name);
    this.#begin(mode !== 'create' ? 'read' : file ? 'change' : 'grow', 'open', path);
    if (file instanceof Directory) throw systemError('EISDIR', 'open', path);
    if (!file && mode !== 'create') throw systemError('ENOENT', 'open', path);
    if (!file) parent.change({ to: name, inode: (file = new File()) });
    else if (mode === 'create') file.change({ position: 0 });
    if (mode === 'create') file.modifiedMs = this.#clock.nowMs();
    return this.#handle(file, path);
  }

  stat(path: string): FileStat | undefined {
    this.#begin('read', 'stat', path);
    const found = this.#find(path);
    if (!(found instanceof File)) return found && { isDirectory: true, sizeBytes: 0, modifiedMs: 0 };
    return { isDirectory: false, sizeBytes: found.current.length, modifiedMs: found.modifiedMs };
  }

  list(directory: string): DirectoryEntry[] {
    this.#begin('read', 'scandir', directory);
    const found = this.#find(directory);
    if (!(found instanceof Directory)) throw systemError('ENOENT', 'scandir', directory);
    return [...found.current].map(([name, inode]) => ({ name, isDirectory: inode instanceof Directory }));
  }

  makeDirectory(path: string): void {
    if (this.#find(path)) return this.#begin('read', 'mkdir', path);
    this.#begin('grow', 'mkdir', path);
    const { parent, name } = this.#place(path, 'mkdir');
    parent.change({ to: name, inode: new Directory() });
  }

  rename(from: string, to: string): void {
    this.#begin('change', 'rename', `${from} ${to}`);
    this.#checkClosed(from);
    this.#checkClosed(to);
    const [source, target] = [this.#place(from, 'rename'), this.#place(to, 'rename')];
    if (source.parent !== target.parent) throw new Error('A rename between directories is not simulated');
    const inode = source.parent.current.get(source.name);
    if (!inode) throw systemError('ENOENT', 'rename', from);
    source.parent.change({ from: source.name, to: target.name, inode });
  }

  remove(path: string): void {
    this.#begin(this.#find(path) ? 'change' : 'read', 'unlink', path);
    this.#unlink(path);
  }

  removeTree(path: string): Promise<void> {
    return this.#later('change', 'rm', path, () => () => {
      const found = this.#find(path);
      if (found instanceof Directory)
        for (const [name, inode] of found.current) found.change({ from: name, inode });
      this.#unlink(path);
    });
  }

  syncDirectory(path: string): Promise<void> {
    return this.#later('sync', 'fsync', path, () => {
      const found = this.#find(path);
      if (!found) throw systemError('ENOENT', 'open', path);
      return found.beginSync();
    });
  }

  space(): { totalBytes: number; usableBytes: number } {
    return { totalBytes: Infinity, usableBytes: this.isFull ? 0 : Infinity };
  }

  /** One process runs at a time, so the lock is always free. */
  lock(path: string): DiskLock {
    this.open(path, 'create').close();
    return { release: (keepsFile = false) => (keepsFile ? undefined : this.remove(path)) };
  }

  #handle(file: File, path: string): DiskFile {
    const handle = { path, isSyncing: false };
    this.#handles.add(handle);
    const change = (position: number, bytes?: Buffer): void => {
      file.change({ position, bytes: bytes && Buffer.from(bytes) });
      file.modifiedMs = this.#clock.nowMs();
    };
    return {
      fd: undefined,
      size: () => (this.#begin('read', 'fstat', path), file.current.length),
      read: (target, position) => {
        this.#begin('read', 'read', path);
        if (this.failsRead?.(path)) {
          this.failureCount++;
          this.#trace?.(`    EIO at read ${path}`);
          throw systemError('EIO', 'read', path);
        }
        return position < file.current.length ? file.current.copy(target, 0, position) : 0;
      },
      write: (bytes, position) => {
        const wasDead = this.isDead;
        try {
          this.#begin('grow', 'write', path);
        } catch (error) {
          // A failed write may leave some of its bytes in the file, but never all of them.
          if (!wasDead && bytes.length > 1 && this.#dice.oneIn(2))
            change(position, bytes.subarray(0, this.#dice.between(1, bytes.length - 1)));
          throw error;
        }
        change(position, bytes);
      },
      truncate: (sizeBytes) => (this.#begin('change', 'ftruncate', path), change(sizeBytes)),
      setModified: (timeMs) => (this.#begin('change', 'futimes', path), void (file.modifiedMs = timeMs)),
      sync: () => {
        handle.isSyncing = true;
        return this.#later('sync', 'fsync', path, () => file.beginSync());
      },
      close: () => {
        if (!this.#handles.delete(handle)) throw new Error(`${path} was closed twice`);
      },
    };
  }

  /** Fails the run if the broker renames or removes what it holds open. `WindowsDisk` closes only the files in a sync. */
  #checkClosed(target: string): void {
    const prefix = target + sep;
    for (const { path, isSyncing } of this.#handles) {
      if (!isSyncing && (path === target || path.startsWith(prefix)))
        throw (this.misuse = new Error(
          `Windows would refuse to rename or remove ${target}, since ${path} is open`,
        ));
    }
  }

  /** Counts an operation, and throws if the process is dead or the operation is due to fail. */
  #begin(effect: Effect, syscall: string, subject: string): void {
    if (!this.isDead && effect !== 'read' && --this.diesIn <= 0) {
      this.isDead = true;
      this.#trace?.(`    dies at ${syscall} ${subject}`);
    }
    if (this.isDead) throw systemError('EIO', syscall, 'the process is dead');
    const isDue = --this.failsIn === 0;
    if (isDue && this.failsWith === 'ENOSPC') this.isFull = true;
    if ((isDue && this.failsWith === 'EIO') || (this.isFull && effect === 'grow')) {
      this.failureCount++;
      this.hasFailedSync ||= effect === 'sync';
      this.#trace?.(`    ${this.failsWith} at ${syscall} ${subject}`);
      throw systemError(this.failsWith, syscall, subject);
    }
    if (effect !== 'read') this.#trace?.(`    ${syscall} ${subject}`);
  }

  #later(effect: Effect, syscall: string, path: string, begin: () => () => void): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.isDead) return;
      const end = begin();
      this.#running.push(() => {
        try {
          this.#begin(effect, syscall, path);
          resolve(end());
        } catch (error) {
          if (!this.isDead) reject(error);
        }
      });
    });
  }

  #unlink(path: string): void {
    const inode = this.#find(path);
    if (!inode) return;
    this.#checkClosed(path);
    const { parent, name } = this.#place(path, 'unlink');
    parent.change({ from: name, inode });
  }

  #find(path: string): File | Directory | undefined {
    let found: File | Directory | undefined = this.#root;
    for (let at = path.indexOf(sep) + 1; at > 0 && at < path.length;) {
      const end = path.indexOf(sep, at);
      if (!(found instanceof Directory)) return undefined;
      found = found.current.get(end < 0 ? path.slice(at) : path.slice(at, end));
      at = end + 1;
    }
    return found;
  }

  #place(path: string, syscall: string): { parent: Directory; name: string } {
    const at = path.lastIndexOf(sep);
    const parent = this.#find(path.slice(0, at));
    if (!(parent instanceof Directory)) throw systemError('ENOENT', syscall, path);
    return { parent, name: path.slice(at + 1) };
  }
}
