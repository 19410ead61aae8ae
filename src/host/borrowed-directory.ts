/**
 * Captures a directory as it is at one moment, for `--from`, even while the broker that owns it is running.
 *
 * The owner may delete files and replace them. So a small file is read at once, and a larger file is held open, which
 * keeps its bytes readable after it is deleted. A read fails if the owner has changed the file in place, or has
 * replaced a file that could not be held open. A read never returns other bytes than the file had when it was captured.
 */
import { join } from 'node:path';
import { descriptorLimit } from './descriptor-limit.ts';
import type { DirectoryEntry, Disk, DiskFile, FileStat } from './disk.ts';
import { systemError, systemErrorCode } from './errors.ts';

/** To detect that a file has changed, this many bytes at its start and at its end are compared. */
const SAMPLE_BYTES = 2048;
const MAX_ATTEMPTS = 20;

/**
 * Returns how many captured files may stay open. The limit is at most a quarter of `ulimit -n`, because connections may
 * take half. On Windows it is 0, because an open file would keep the broker that owns it from renaming its directory.
 */
const maxHeldFiles = (): number => (process.platform === 'win32' ? 0 : Math.min(4096, descriptorLimit() / 4));

const fileChangedError = (path: string): Error =>
  systemError('ESTALE', 'read', `another program has changed ${path} since this broker began to read it`);

/** The bytes that a file had when it was captured. The file's owner may append to it meanwhile. */
export class OriginalFile {
  readonly sizeBytes: number;
  readonly modifiedMs: number;
  readonly #disk: Disk;
  readonly #path: string;
  /** The whole file if it is small, or else its first and last `SAMPLE_BYTES`. */
  readonly #sample: Buffer;
  #held: DiskFile | undefined;

  /** Reads the sample of the file. A file that is larger than its sample stays open until `release` is called. */
  constructor(disk: Disk, path: string, { sizeBytes, modifiedMs }: FileStat) {
    this.sizeBytes = sizeBytes;
    this.modifiedMs = modifiedMs;
    this.#disk = disk;
    this.#path = path;
    this.#sample = Buffer.alloc(Math.min(sizeBytes, 2 * SAMPLE_BYTES));
    if (sizeBytes === 0) return;
    this.#held = disk.open(path, 'read');
    try {
      this.#readSample(this.#held, this.#sample);
    } catch (error) {
      this.release();
      throw error;
    }
    if (this.#isSmall) this.release();
  }

  get isHeldOpen(): boolean {
    return this.#held !== undefined;
  }

  /** Fills `target`, which must lie within `sizeBytes`. Throws `ESTALE` if those bytes are no longer there. */
  read(target: Buffer, position: number): void {
    if (this.#isSmall) return void this.#sample.copy(target, 0, position);
    const file = this.#held ?? this.#reopen();
    try {
      const readBytes = file.read(target, position);
      // The sample is checked after the read, because the file could change between an earlier check and the read.
      const sample = this.#readSample(file, Buffer.allocUnsafe(this.#sample.length));
      if (readBytes < target.length || !sample.equals(this.#sample)) throw fileChangedError(this.#path);
    } finally {
      if (file !== this.#held) file.close();
    }
  }

  /** Closes the file if it is still open. Each later read opens the file again by its path. */
  release(): void {
    this.#held?.close();
    this.#held = undefined;
  }

  get #isSmall(): boolean {
    return this.sizeBytes === this.#sample.length;
  }

  #reopen(): DiskFile {
    try {
      return this.#disk.open(this.#path, 'read');
    } catch (error) {
      throw systemErrorCode(error) === 'ENOENT' ? fileChangedError(this.#path) : error;
    }
  }

  #readSample(file: DiskFile, sample: Buffer): Buffer {
    const [head, tail] = [sample.subarray(0, SAMPLE_BYTES), sample.subarray(SAMPLE_BYTES)];
    if (file.read(head, 0) + file.read(tail, this.sizeBytes - tail.length) < sample.length)
      throw fileChangedError(this.#path);
    return sample;
  }
}

type Entry = DirectoryEntry & { readonly stat: FileStat | undefined };

export type CapturedDirectory = Map<string, OriginalFile | CapturedDirectory>;

/** Takes read-only, point-in-time captures of directories, and owns the files that stay open for those captures. */
export class DirectoryCapturer {
  readonly #heldFiles: OriginalFile[] = [];

  /**
   * Captures a directory and the subdirectories that `enters` accepts. Other subdirectories, and all deeper ones,
   * appear empty. Throws `ESTALE` if the directory changes during every attempt.
   */
  capture(disk: Disk, path: string, enters: (name: string) => boolean): CapturedDirectory {
    const heldCount = this.#heldFiles.length;
    for (let attempt = 1; ; attempt++) {
      try {
        return this.#captureOnce(disk, path, enters);
      } catch (error) {
        for (const file of this.#heldFiles.splice(heldCount)) file.release();
        if (!['ENOENT', 'ESTALE'].includes(systemErrorCode(error) ?? '')) throw error;
        if (attempt === MAX_ATTEMPTS) throw fileChangedError(path);
      }
    }
  }

  close(): void {
    for (const file of this.#heldFiles.splice(0)) file.release();
  }

  #captureOnce(disk: Disk, path: string, enters: (name: string) => boolean): CapturedDirectory {
    const list = (): Entry[] =>
      disk.list(path).map((entry) => ({ ...entry, stat: disk.stat(join(path, entry.name)) }));
    const entries = list().sort((one, other) => captureOrder(one) - captureOrder(other));
    const captured: CapturedDirectory = new Map();
    for (const { name, isDirectory, stat } of entries) {
      const child = join(path, name);
      if (isDirectory) captured.set(name, enters(name) ? this.capture(disk, child, () => false) : new Map());
      else if (stat) captured.set(name, this.#captureFile(disk, child, stat));
    }

    // A second listing shows whether the directory changed during the capture. The files next to the partition
    // directories are checkpoints. They are replaced often, and an older checkpoint does no harm, so they are left out
    // of the comparison.
    const hasFolders = entries.some(({ name, isDirectory }) => isDirectory && enters(name));
    const identitiesIn = (listed: Entry[]): string =>
      listed
        .filter(({ name, isDirectory }) => (isDirectory ? enters(name) : !hasFolders))
        .map(({ name, stat }) => `${name} ${stat?.identity}`)
        .sort()
        .join('/');
    if (identitiesIn(list()) !== identitiesIn(entries)) throw fileChangedError(path);
    return captured;
  }

  #captureFile(disk: Disk, path: string, stat: FileStat): OriginalFile {
    const file = new OriginalFile(disk, path, stat);
    if (this.#heldFiles.length >= maxHeldFiles()) file.release();
    if (file.isHeldOpen) this.#heldFiles.push(file);
    return file;
  }
}

/**
 * Checkpoints and internal topics refer to offsets in the other logs. They are captured first, so that they never point
 * past the end of a captured log.
 */
function captureOrder({ name, isDirectory }: DirectoryEntry): number {
  if (!isDirectory) return 0;
  return name.startsWith('__') ? 1 : 2;
}
