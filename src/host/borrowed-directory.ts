/**
 * Captures a directory as it is at one moment, for `--from`, although its owner may be running.
 *
 * The owner deletes files, and puts new ones in their place. So a small file is read at once, and a larger one is held
 * open, which keeps its bytes after it has lost its name. Where a file cannot be held open, or its owner has changed
 * it in place, a read fails. No read gives other bytes than the file had at that moment.
 */
import { join } from 'node:path';
import { descriptorLimit } from './descriptor-limit.ts';
import type { DirectoryEntry, Disk, DiskFile, FileStat } from './disk.ts';
import { systemError, systemErrorCode } from './errors.ts';

/** A file is recognised by this many bytes at its start and at its end. */
const SAMPLE_BYTES = 2048;
const MAX_ATTEMPTS = 20;

/** Connections may take half of `ulimit -n`. On Windows an open file would keep its owner from renaming the folder. */
const maxHeldFiles = (): number => (process.platform === 'win32' ? 0 : Math.min(4096, descriptorLimit() / 4));

const changed = (path: string): Error =>
  systemError('ESTALE', 'read', `another program has changed ${path} since this broker began to read it`);

/** The bytes that a file had when it was captured. Its owner may append to it. */
export class OriginalFile {
  readonly sizeBytes: number;
  readonly modifiedMs: number;
  readonly #disk: Disk;
  readonly #path: string;
  /** The whole file if it is small, or else its two ends. */
  readonly #sample: Buffer;
  #held: DiskFile | undefined;

  /** It holds the file open, unless the file is small, until `release`. */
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
      // Only now, since the file could change between a check and the read.
      const sample = this.#readSample(file, Buffer.allocUnsafe(this.#sample.length));
      if (readBytes < target.length || !sample.equals(this.#sample)) throw changed(this.#path);
    } finally {
      if (file !== this.#held) file.close();
    }
  }

  /** From now on, each read opens the file by its name. */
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
      throw systemErrorCode(error) === 'ENOENT' ? changed(this.#path) : error;
    }
  }

  #readSample(file: DiskFile, sample: Buffer): Buffer {
    const [head, tail] = [sample.subarray(0, SAMPLE_BYTES), sample.subarray(SAMPLE_BYTES)];
    if (file.read(head, 0) + file.read(tail, this.sizeBytes - tail.length) < sample.length)
      throw changed(this.#path);
    return sample;
  }
}

type Entry = DirectoryEntry & { readonly stat: FileStat | undefined };

export type CapturedDirectory = Map<string, OriginalFile | CapturedDirectory>;

/** Captures directories, and owns the files that are held open for them. */
export class Borrower {
  readonly #heldFiles: OriginalFile[] = [];

  /**
   * Folders show as empty unless `enters` says otherwise, and so do all folders in those. Throws `ESTALE` if the
   * directory changes during every attempt.
   */
  capture(disk: Disk, path: string, enters: (name: string) => boolean): CapturedDirectory {
    const heldCount = this.#heldFiles.length;
    for (let attempt = 1; ; attempt++) {
      try {
        return this.#captureOnce(disk, path, enters);
      } catch (error) {
        for (const file of this.#heldFiles.splice(heldCount)) file.release();
        if (!['ENOENT', 'ESTALE'].includes(systemErrorCode(error) ?? '')) throw error;
        if (attempt === MAX_ATTEMPTS) throw changed(path);
      }
    }
  }

  close(): void {
    for (const file of this.#heldFiles.splice(0)) file.release();
  }

  #captureOnce(disk: Disk, path: string, enters: (name: string) => boolean): CapturedDirectory {
    const list = (): Entry[] =>
      disk.list(path).map((entry) => ({ ...entry, stat: disk.stat(join(path, entry.name)) }));
    const entries = list().sort((one, other) => rankOf(one) - rankOf(other));
    const captured: CapturedDirectory = new Map();
    for (const { name, isDirectory, stat } of entries) {
      const child = join(path, name);
      if (isDirectory) captured.set(name, enters(name) ? this.capture(disk, child, () => false) : new Map());
      else if (stat) captured.set(name, this.#captureFile(disk, child, stat));
    }

    // The files beside partitions are checkpoints. They are replaced often, and an older one does no harm.
    const hasFolders = entries.some(({ name, isDirectory }) => isDirectory && enters(name));
    const identitiesIn = (listed: Entry[]): string =>
      listed
        .filter(({ name, isDirectory }) => (isDirectory ? enters(name) : !hasFolders))
        .map(({ name, stat }) => `${name} ${stat?.identity}`)
        .sort()
        .join('/');
    if (identitiesIn(list()) !== identitiesIn(entries)) throw changed(path);
    return captured;
  }

  #captureFile(disk: Disk, path: string, stat: FileStat): OriginalFile {
    const file = new OriginalFile(disk, path, stat);
    if (this.#heldFiles.length >= maxHeldFiles()) file.release();
    if (file.isHeldOpen) this.#heldFiles.push(file);
    return file;
  }
}

/** Checkpoints and the internal topics refer to offsets in the other logs, so they go first and never run ahead. */
function rankOf({ name, isDirectory }: DirectoryEntry): number {
  if (!isDirectory) return 0;
  return name.startsWith('__') ? 1 : 2;
}
