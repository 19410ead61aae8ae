/** Whole-file operations on any Disk. */
import { copyChunk, type Disk, type DiskFile, type FileRange, type OpenMode } from './disk.ts';
import { systemError } from './errors.ts';

const COPY_BYTES = 1024 * 1024;

export function withFile<T>(disk: Disk, path: string, mode: OpenMode, use: (file: DiskFile) => T): T {
  const file = disk.open(path, mode);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

/** Returns undefined if the file is missing. */
export function readFile(disk: Disk, path: string): Buffer | undefined {
  const stat = disk.stat(path);
  if (!stat) return undefined;
  if (stat.isDirectory) throw systemError('EISDIR', 'read', `${path} is a directory, and not a file`);
  const bytes = Buffer.allocUnsafe(stat.sizeBytes);
  return bytes.subarray(
    0,
    withFile(disk, path, 'read', (file) => file.read(bytes, 0)),
  );
}

/** Returns undefined if the file is missing, or is not valid JSON. */
export function readJson(disk: Disk, path: string): unknown {
  const bytes = readFile(disk, path);
  try {
    return bytes && JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

export function writeFile(disk: Disk, path: string, content: Buffer | string): void {
  withFile(disk, path, 'create', (file) => file.write(Buffer.from(content), 0));
}

/**
 * Writes a temporary file and renames it, so that a killed process leaves either the old content or the new. Kafka
 * would refuse to start on a half-written file.
 */
export function replaceFile(disk: Disk, path: string, content: Buffer | string): void {
  writeFile(disk, `${path}.tmp`, content);
  disk.rename(`${path}.tmp`, path);
}

/** Syncs the file through a separate handle, which the file cache cannot close during the sync. */
export async function syncFile(disk: Disk, path: string): Promise<void> {
  const file = disk.open(path, 'write');
  try {
    await file.sync();
  } finally {
    file.close();
  }
}

/** Copies a range into a new file. */
export function copyRange(disk: Disk, { source, position, length }: FileRange, path: string): void {
  const window = Buffer.allocUnsafe(Math.min(COPY_BYTES, length));
  withFile(disk, path, 'create', (target) => {
    for (let done = 0; done < length; done += window.length) {
      const piece = { source, position: position + done, length: Math.min(window.length, length - done) };
      target.write(window.subarray(0, copyChunk(piece, window, 0)), done);
    }
  });
}
