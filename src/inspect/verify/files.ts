/** Helpers for reading files that may be unexpectedly large, or unreadable. */
import type { DiskFile } from '../../host/disk.ts';
import { readFile } from '../../host/files.ts';
import type { VerifyTools } from './context.ts';
import { RESTORE_FILE, formatBytes } from './wording.ts';

/** The largest file that is read into memory whole. A producer snapshot with a million producers fits. */
const MAX_SMALL_FILE_BYTES = 64 * 1024 * 1024;
const ZERO_WINDOW_BYTES = 64 * 1024;
const ZEROS = Buffer.alloc(ZERO_WINDOW_BYTES);

/**
 * Returns a file's content. Returns undefined if the file is missing, or if it is unreadable or too large,
 * which is reported as a fault.
 */
export function readSmallFile({ disk, report }: VerifyTools, path: string): Buffer | undefined {
  return report.tryRead(path, () => {
    const sizeBytes = disk.stat(path)?.sizeBytes ?? 0;
    if (sizeBytes <= MAX_SMALL_FILE_BYTES) return readFile(disk, path);
    report.fault(
      path,
      0,
      `the file has ${formatBytes(sizeBytes)}, which is far too large for this type of file`,
      RESTORE_FILE,
    );
    return undefined;
  });
}

/**
 * Returns the position of the first non-zero byte at or after `fromPosition`, or undefined if only zeros
 * follow.
 */
export function firstNonZero(file: DiskFile, fromPosition: number): number | undefined {
  const window = Buffer.allocUnsafe(ZERO_WINDOW_BYTES);
  for (let position = fromPosition, read; (read = file.read(window, position)) > 0; position += read) {
    if (window.compare(ZEROS, 0, read, 0, read) !== 0) return position + window.findIndex(Boolean);
  }
  return undefined;
}
