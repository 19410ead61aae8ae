import { systemError } from './errors.ts';

/**
 * All the file operations of the broker. Failures are thrown as Node's system errors, such as `ENOENT` and `ENOSPC`.
 * Only syncing and bulk deletion are asynchronous, so that an append is one indivisible step.
 */
export interface Disk {
  open(path: string, mode: OpenMode): DiskFile;
  /** Returns undefined if nothing exists at the path. */
  stat(path: string): FileStat | undefined;
  /** Leaves out the files that a desktop adds to folders, such as `.DS_Store`. */
  list(directory: string): DirectoryEntry[];
  /** Creates the directory and any missing parents. An existing directory is not an error. */
  makeDirectory(path: string): void;
  /**
   * Replaces any file at `to`. Windows cannot replace an open file or rename a directory that holds one, so close the
   * files first. Only a file that is being synced may be open during a rename or a removal.
   */
  rename(from: string, to: string): void;
  /** Removes a file. A missing file is not an error. */
  remove(path: string): void;
  removeTree(path: string): Promise<void>;
  /** Syncs the directory, so that the files created, renamed or removed in it stay so after a power cut. */
  syncDirectory(path: string): Promise<void>;
  /** Takes an exclusive lock on the file. Returns undefined if another broker holds the lock. */
  lock(path: string): DiskLock | undefined;
  /** Returns the size and free space of the volume that holds the path. A disk in memory does not have this method. */
  space?(path: string): { totalBytes: number; usableBytes: number } | undefined;
  /** Only a disk in memory can have a limit. Writers must check the limit, because the disk itself refuses nothing. */
  memoryLimit?(): MemoryLimit | undefined;
  /** Closes any files that the disk itself holds open. */
  close?(): void;
}

export interface MemoryLimit {
  readonly maxBytes: number;
  /** The bytes that the disk's files hold in memory now. */
  readonly heldBytes: number;
}

/** `write` also allows reading, and needs an existing file. `create` creates the file, or empties an existing one. */
export type OpenMode = 'read' | 'write' | 'create';

export interface DirectoryEntry {
  readonly name: string;
  readonly isDirectory: boolean;
}

export interface FileStat {
  readonly isDirectory: boolean;
  readonly sizeBytes: number;
  readonly modifiedMs: number;
  /** The inode number, which tells this file from a later one with the same name. Only a real disk provides it. */
  readonly identity?: number;
}

export interface DiskLock {
  /** Whether the path still leads to the locked file. Only a disk that other programs can reach has this method. */
  isHeld?(): boolean;
  /**
   * Unlocks the file and deletes it. The file stays if `keepsFile` is set, or if the path now leads to another file.
   */
  release(keepsFile?: boolean): void;
}

export interface DiskFile {
  /** The OS's file descriptor. A file in memory has none. */
  readonly fd: number | undefined;
  size(): number;
  /** Whether another program has deleted the file since it was opened. */
  isDeleted?(): boolean;
  /** Fills `target`, unless the file ends first. Returns the number of bytes read. */
  read(target: Buffer, position: number): number;
  /** Writes all of `bytes`, or throws. A failed write may have written some of the bytes. */
  write(bytes: Buffer, position: number): void;
  truncate(sizeBytes: number): void;
  setModified(timeMs: number): void;
  /** Runs fsync. The file must stay open until the promise settles, and the only call after that is `close`. */
  sync(): Promise<void>;
  close(): void;
}

/** A range of a file that is sent without first being copied into its own buffer, like Kafka's FileRecords. */
export interface FileRange {
  /**
   * The file to read. `open` returns a handle that is valid until the caller next yields to the event loop. `open`
   * throws once the file is gone.
   */
  readonly source: { open(): DiskFile };
  readonly position: number;
  readonly length: number;
}

/** A piece of an encoded response. */
export type Chunk = Buffer | FileRange;

export function isFileRange(chunk: Chunk): chunk is FileRange {
  return 'source' in chunk;
}

/** Copies the whole chunk into `target`, and returns its length. */
export function copyChunk(chunk: Chunk, target: Buffer, at: number): number {
  if (!isFileRange(chunk)) return chunk.copy(target, at);
  const readBytes = chunk.source.open().read(target.subarray(at, at + chunk.length), chunk.position);
  if (readBytes < chunk.length) throw systemError('EIO', 'read', 'the file is shorter than it was');
  return readBytes;
}

export function joinChunks(chunks: readonly Chunk[]): Buffer {
  const whole = Buffer.allocUnsafe(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) at += copyChunk(chunk, whole, at);
  return whole;
}
