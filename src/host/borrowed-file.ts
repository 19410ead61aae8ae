import type { Clock } from './clock.ts';
import type { Disk, DiskFile, FileStat } from './disk.ts';
import { MemoryFile } from './memory-file.ts';

/**
 * A file of another disk, which is only ever read. Its first `#borrowedBytes` come from there and the rest is in
 * memory, so appending to a large segment copies nothing.
 */
export class BorrowedFile extends MemoryFile {
  readonly #disk: Disk;
  readonly #path: string;
  #borrowedBytes: number;
  /** Open from the first read to the next `close`. */
  #original: DiskFile | undefined;

  constructor(clock: Clock, disk: Disk, path: string, { sizeBytes, modifiedMs }: FileStat) {
    super(clock, sizeBytes, modifiedMs);
    this.#disk = disk;
    this.#path = path;
    this.#borrowedBytes = sizeBytes;
  }

  override read(target: Buffer, position: number): number {
    const count = Math.max(0, Math.min(target.length, this.#borrowedBytes - position));
    if (count > 0) {
      this.#original ??= this.#disk.open(this.#path, 'read');
      const readBytes = this.#original.read(target.subarray(0, count), position);
      if (readBytes < count) return readBytes;
    }
    return count + super.read(target.subarray(count), position + count);
  }

  override write(bytes: Buffer, position: number): void {
    const keptFrom = position + bytes.length;
    if (keptFrom < this.#borrowedBytes) {
      const kept = Buffer.alloc(this.#borrowedBytes - keptFrom);
      this.read(kept, keptFrom);
      super.write(kept, keptFrom);
    }
    this.#borrowedBytes = Math.min(this.#borrowedBytes, position);
    super.write(bytes, position);
  }

  override truncate(sizeBytes: number): void {
    this.#borrowedBytes = Math.min(this.#borrowedBytes, sizeBytes);
    super.truncate(sizeBytes);
  }

  override fork(clock: Clock): MemoryFile {
    const stat = { isDirectory: false, sizeBytes: this.size(), modifiedMs: this.modifiedMs };
    const fork = new BorrowedFile(clock, this.#disk, this.#path, stat);
    fork.#borrowedBytes = this.#borrowedBytes;
    return this.shareWith(fork);
  }

  override close(): void {
    this.#original?.close();
    this.#original = undefined;
  }
}
