import fs from 'node:fs';
import { join } from 'node:path';
import type { Disk, DiskFile } from './disk.ts';
import { systemError, systemErrorCode } from './errors.ts';
import { lockFile } from './file-lock.ts';

// Append mode is never used, because it ignores the position of a write.
const FLAGS = { read: 'r', write: 'r+', create: 'w+' } as const;

/**
 * Whether the name is that of a file that the Finder or Explorer leaves in a folder that a user has looked at or copied.
 * macOS writes a file's attributes to `._` and the file's name, on volumes and in archives that cannot hold them.
 */
export const isDesktopFile = (name: string): boolean =>
  /^(\._.*|\.DS_Store|\.localized|Thumbs\.db|desktop\.ini)$/is.test(name);

export class RealFile implements DiskFile {
  readonly fd: number;

  constructor(fd: number) {
    this.fd = fd;
  }

  size(): number {
    const stats = fs.fstatSync(this.fd);
    // A directory can be opened like a file. Windows gives it a size of 0, so it would pass for an empty segment.
    if (stats.isDirectory()) throw systemError('EISDIR', 'fstat', 'this is a directory, and not a file');
    return stats.size;
  }

  isDeleted(): boolean {
    return fs.fstatSync(this.fd).nlink === 0;
  }

  read(target: Buffer, position: number): number {
    let done = 0;
    while (done < target.length) {
      const count = fs.readSync(this.fd, target, done, target.length - done, position + done);
      if (count === 0) break;
      done += count;
    }
    return done;
  }

  write(bytes: Buffer, position: number): void {
    for (let done = 0; done < bytes.length;) {
      done += fs.writeSync(this.fd, bytes, done, bytes.length - done, position + done);
    }
  }

  truncate(sizeBytes: number): void {
    fs.ftruncateSync(this.fd, sizeBytes);
  }

  setModified(timeMs: number): void {
    fs.futimesSync(this.fd, timeMs / 1000, timeMs / 1000);
  }

  sync(): Promise<void> {
    return new Promise((resolve, reject) =>
      fs.fsync(this.fd, (error) => (error ? reject(error) : resolve())),
    );
  }

  close(): void {
    fs.closeSync(this.fd);
  }
}

export const realDisk: Disk = {
  open: (path, mode) => new RealFile(fs.openSync(path, FLAGS[mode])),

  stat(path) {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    return {
      isDirectory: stats.isDirectory(),
      sizeBytes: stats.size,
      modifiedMs: stats.mtimeMs,
      identity: stats.ino,
    };
  },

  space(path) {
    const { bsize, blocks, bavail } = fs.statfsSync(path);
    return { totalBytes: bsize * blocks, usableBytes: bsize * bavail };
  },

  list: (directory) =>
    fs
      .readdirSync(directory, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() || !isDesktopFile(entry.name))
      .map((entry) => ({
        name: entry.name,
        isDirectory: entry.isSymbolicLink()
          ? (realDisk.stat(join(directory, entry.name))?.isDirectory ?? false)
          : entry.isDirectory(),
      })),

  makeDirectory: (path) => void fs.mkdirSync(path, { recursive: true }),

  rename: (from, to) => fs.renameSync(from, to),

  remove(path) {
    try {
      fs.unlinkSync(path);
    } catch (error) {
      if (systemErrorCode(error) !== 'ENOENT') throw error;
    }
  },

  removeTree: (path) => fs.promises.rm(path, { recursive: true, force: true }),

  async syncDirectory(path) {
    // Windows cannot open a directory, and its file system journals directory entries by itself.
    if (process.platform === 'win32') return;
    const directory = realDisk.open(path, 'read');
    try {
      await directory.sync();
    } catch (error) {
      // Some network and container mounts do not support fsync on a directory.
      if (systemErrorCode(error) !== 'EINVAL' && systemErrorCode(error) !== 'ENOTSUP') throw error;
    } finally {
      directory.close();
    }
  },

  lock: (path) => lockFile(path),
};
