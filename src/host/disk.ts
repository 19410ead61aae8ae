import { systemError } from './errors.ts';

/**
 * Everything that the broker does to files. Failures are thrown as Node's system errors (`ENOENT`, `ENOSPC`).
 * Only syncing and bulk deletion are asynchronous, so that an append is one indivisible step.
 */
export interface Disk {
  open(path: string, mode: OpenMode): DiskFile;
  /** Undefined if nothing is there. */
  stat(path: string): FileStat | undefined;
  list(directory: string): DirectoryEntry[];
  /** Makes missing parents too, and leaves an existing directory alone. */
  makeDirectory(path: string): void;
  /** Replaces a file at `to`. Close files first: Windows cannot move what is open. */
  rename(from: string, to: string): void;
  /** A missing file is no error. */
  remove(path: string): void;
  removeTree(path: string): Promise<void>;
  /** Makes the directory's entries survive a power cut. */
  syncDirectory(path: string): Promise<void>;
  /** Takes the file's exclusive lock, or gives undefined if another broker holds it. */
  lock(path: string): DiskLock | undefined;
  /** Of the volume that holds the path. A disk in memory has none. */
  space?(path: string): { totalBytes: number; usableBytes: number } | undefined;
  /** Only a disk in memory has one. It is for writers to respect: the disk itself refuses nothing. */
  memoryLimit?(): MemoryLimit | undefined;
  /** Lets go of whatever the disk itself holds open. */
  close?(): void;
}

export interface MemoryLimit {
  readonly maxBytes: number;
  /** What the disk's files hold in memory now. */
  readonly heldBytes: number;
}

/** `write` reads too, and needs the file to exist. `create` makes it, or empties it. */
export type OpenMode = 'read' | 'write' | 'create';

export interface DirectoryEntry {
  readonly name: string;
  readonly isDirectory: boolean;
}

export interface FileStat {
  readonly isDirectory: boolean;
  readonly sizeBytes: number;
  readonly modifiedMs: number;
  /** Tells this file from another that takes its name. Only a real disk gives one. */
  readonly identity?: number;
}

export interface DiskLock {
  /** Whether the path still leads to the file that was locked. Only a disk that other programs can reach has this. */
  isHeld?(): boolean;
  /** Unlocks, and deletes the file unless told to keep it, or unless the path leads to another file by now. */
  release(keepsFile?: boolean): void;
}

export interface DiskFile {
  /** The OS's descriptor, where there is one. */
  readonly fd: number | undefined;
  size(): number;
  /** Whether another program has deleted the file since it was opened. */
  isDeleted?(): boolean;
  /** Fills `target`, unless the file ends first. Returns the bytes read. */
  read(target: Buffer, position: number): number;
  /** Writes all of `bytes` or throws, perhaps after writing a part. */
  write(bytes: Buffer, position: number): void;
  truncate(sizeBytes: number): void;
  setModified(timeMs: number): void;
  /** The file must stay open until this settles. */
  sync(): Promise<void>;
  close(): void;
}

/** A stretch of a file, to be sent without passing through a buffer of its own. */
export interface FileRange {
  /** `open` gives a handle that is good until the caller next yields, and throws once the file is gone. */
  readonly source: { open(): DiskFile };
  readonly position: number;
  readonly length: number;
}

/** A piece of a reply. */
export type Chunk = Buffer | FileRange;

export function isFileRange(chunk: Chunk): chunk is FileRange {
  return 'source' in chunk;
}

/** Puts the whole chunk into `target`, and returns its length. */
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
