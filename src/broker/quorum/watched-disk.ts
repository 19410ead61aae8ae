import type { Disk, DiskFile } from '../../host/disk.ts';
import { systemError, systemErrorCode } from '../../host/errors.ts';

/**
 * The errors that mean that a disk is broken, read-only or gone. A full disk and a lack of file descriptors are not among
 * them, because they pass.
 */
const FAILURE_CODES = new Set(['EIO', 'EROFS', 'EACCES', 'ENXIO', 'ENODEV', 'ESTALE', 'ENOTDIR']);

export interface DiskWatcher {
  isOffline(path: string): boolean;
  onFailure(path: string, error: unknown): void;
}

/** Returns a disk that tells the watcher about each failure, and that refuses to change anything on an offline path. */
export function watchedDisk(disk: Disk, watcher: DiskWatcher): Disk {
  function rethrow(path: string, error: unknown): never {
    // After a failed fsync it is unknown what the disk holds, whatever the error.
    const isFailedSync = (error as { syscall?: string }).syscall === 'fsync';
    if (isFailedSync || FAILURE_CODES.has(systemErrorCode(error) ?? '')) watcher.onFailure(path, error);
    throw error;
  }
  function read<T>(path: string, action: () => T): T {
    try {
      return action();
    } catch (error) {
      return rethrow(path, error);
    }
  }
  function write<T>(path: string, action: () => T): T {
    if (watcher.isOffline(path)) throw systemError('EIO', 'write', `${path} is in an offline directory`);
    return read(path, action);
  }
  const writeLater = async (path: string, action: () => Promise<void>): Promise<void> =>
    write(path, action).catch((error: unknown) => rethrow(path, error));

  const watchedFile = (path: string, file: DiskFile): DiskFile => ({
    fd: file.fd,
    size: () => read(path, () => file.size()),
    isDeleted: () => read(path, () => file.isDeleted?.() === true),
    read: (target, position) => read(path, () => file.read(target, position)),
    write: (bytes, position) => write(path, () => file.write(bytes, position)),
    truncate: (sizeBytes) => write(path, () => file.truncate(sizeBytes)),
    setModified: (timeMs) => write(path, () => file.setModified(timeMs)),
    sync: () => writeLater(path, () => file.sync()),
    close: () => file.close(),
  });
  return {
    open: (path, mode) =>
      watchedFile(
        path,
        (mode === 'read' ? read : write)(path, () => disk.open(path, mode)),
      ),
    stat: (path) => read(path, () => disk.stat(path)),
    list: (path) => read(path, () => disk.list(path)),
    space: (path) => read(path, () => disk.space?.(path)),
    makeDirectory: (path) => write(path, () => disk.makeDirectory(path)),
    rename: (from, to) => write(from, () => disk.rename(from, to)),
    remove: (path) => write(path, () => disk.remove(path)),
    removeTree: (path) => writeLater(path, () => disk.removeTree(path)),
    syncDirectory: (path) => writeLater(path, () => disk.syncDirectory(path)),
    lock: (path) => disk.lock(path),
  };
}
