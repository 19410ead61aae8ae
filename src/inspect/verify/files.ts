/** Reading files that may be of any size, or unreadable. */
import type { DiskFile } from '../../host/disk.ts';
import { readFile } from '../../host/files.ts';
import type { Tools } from './context.ts';
import { RESTORE, byteSize } from './wording.ts';

/** Room for a snapshot of a million producers. */
const MAX_SMALL_FILE_BYTES = 64 * 1024 * 1024;
const ZERO_WINDOW_BYTES = 64 * 1024;
const ZEROS = Buffer.alloc(ZERO_WINDOW_BYTES);

/** Undefined if the file is missing, or was reported as unreadable. */
export function readSmallFile({ disk, report }: Tools, path: string): Buffer | undefined {
  return report.reading(path, () => {
    const sizeBytes = disk.stat(path)?.sizeBytes ?? 0;
    if (sizeBytes <= MAX_SMALL_FILE_BYTES) return readFile(disk, path);
    report.fault(path, 0, `it has ${byteSize(sizeBytes)}, far more than such a file can`, RESTORE);
    return undefined;
  });
}

/** The position of the first byte from there on that is not zero. */
export function firstNonZero(file: DiskFile, fromPosition: number): number | undefined {
  const window = Buffer.allocUnsafe(ZERO_WINDOW_BYTES);
  for (let position = fromPosition, read; (read = file.read(window, position)) > 0; position += read) {
    if (window.compare(ZEROS, 0, read, 0, read) !== 0) return position + window.findIndex(Boolean);
  }
  return undefined;
}
