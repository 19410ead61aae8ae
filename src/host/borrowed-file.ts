import type { OriginalFile } from './borrowed-directory.ts';
import type { Clock } from './clock.ts';
import { MemoryFile } from './memory-file.ts';

/**
 * A copy-on-write view of a file on another disk, which is never written. The first `#borrowedBytes` come from the
 * original file and the rest is in memory, so appending to a large segment copies nothing.
 */
export class BorrowedFile extends MemoryFile {
  readonly #original: OriginalFile;
  #borrowedBytes: number;

  constructor(
    clock: Clock,
    original: OriginalFile,
    sizeBytes: number = original.sizeBytes,
    modifiedMs: number = original.modifiedMs,
  ) {
    super(clock, sizeBytes, modifiedMs);
    this.#original = original;
    this.#borrowedBytes = sizeBytes;
  }

  override get heldBytes(): number {
    return this.size() - this.#borrowedBytes;
  }

  override read(target: Buffer, position: number): number {
    const count = Math.max(0, Math.min(target.length, this.#borrowedBytes - position));
    if (count > 0) this.#original.read(target.subarray(0, count), position);
    return count + super.read(target.subarray(count), position + count);
  }

  override write(bytes: Buffer, position: number): void {
    const keptFrom = position + bytes.length;
    const kept = Buffer.alloc(Math.max(0, this.#borrowedBytes - keptFrom));
    this.read(kept, keptFrom);
    this.#borrowedBytes = Math.min(this.#borrowedBytes, position);
    super.write(bytes, position);
    super.write(kept, keptFrom);
  }

  override truncate(sizeBytes: number): void {
    this.#borrowedBytes = Math.min(this.#borrowedBytes, sizeBytes);
    super.truncate(sizeBytes);
  }

  override fork(clock: Clock): MemoryFile {
    const fork = new BorrowedFile(clock, this.#original, this.size(), this.modifiedMs);
    fork.#borrowedBytes = this.#borrowedBytes;
    return this.shareWith(fork);
  }
}
