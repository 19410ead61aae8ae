/** Whole-file operations on any Disk. */
import type { Disk, DiskFile, OpenMode } from './disk.ts';
import { systemErrorCode } from './errors.ts';

export function withFile<T>(disk: Disk, path: string, mode: OpenMode, use: (file: DiskFile) => T): T {
  const file = disk.open(path, mode);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

/** Undefined if the file is missing. */
export function readFile(disk: Disk, path: string): Buffer | undefined {
  const stat = disk.stat(path);
  if (!stat) return undefined;
  const bytes = Buffer.allocUnsafe(stat.sizeBytes);
  return bytes.subarray(
    0,
    withFile(disk, path, 'read', (file) => file.read(bytes, 0)),
  );
}

export function writeFile(disk: Disk, path: string, content: Buffer | string): void {
  withFile(disk, path, 'create', (file) => file.write(Buffer.from(content), 0));
}

/** By rename, so that a killed process leaves the old content or the new one. Kafka exits on a mix. */
export function replaceFile(disk: Disk, path: string, content: Buffer | string): void {
  writeFile(disk, `${path}.tmp`, content);
  disk.rename(`${path}.tmp`, path);
}

/** Uses a handle of its own, which nothing else can close meanwhile. A file that is gone needs no sync. */
export async function syncFile(disk: Disk, path: string): Promise<void> {
  let file;
  try {
    file = disk.open(path, 'write');
  } catch (error) {
    if (systemErrorCode(error) === 'ENOENT') return;
    throw error;
  }
  try {
    await file.sync();
  } finally {
    file.close();
  }
}

/** Copies from `position` to the end of `source` into a new file. */
export function copyTail(disk: Disk, source: DiskFile, position: number, path: string): void {
  const window = Buffer.allocUnsafe(Math.min(1024 * 1024, Math.max(0, source.size() - position)));
  withFile(disk, path, 'create', (target) => {
    for (let done = 0, count; (count = source.read(window, position + done)) > 0; done += count) {
      target.write(window.subarray(0, count), done);
    }
  });
}
