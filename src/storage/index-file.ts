import type { CachedFile } from './file-cache.ts';

/** Entries are read and written this many at a time. */
const BLOCK_ENTRIES = 256;
const NO_BYTES = Buffer.alloc(0);

/**
 * A file of sorted entries of one size. Memory holds only the newest entries, the block last read and the first
 * entries of some others, so opening costs nothing and a large log costs little. A crash loses the newest entries,
 * and recovery makes them again.
 */
export class IndexFile {
  readonly file: CachedFile;
  readonly #entryBytes: number;
  /** Entries in the file, padding aside. Undefined until the first use. */
  #storedCount: number | undefined;
  #isPadded = false;
  #pending = NO_BYTES;
  #pendingCount = 0;
  #block = NO_BYTES;
  #blockNumber = -1;
  /** The first entry of each block that a search has passed through. With them, a search reads one block and not ten. */
  readonly #firsts: Buffer[] = [];

  constructor(file: CachedFile, entryBytes: number, isNew: boolean) {
    this.file = file;
    this.#entryBytes = entryBytes;
    if (isNew) this.#storedCount = 0;
  }

  get count(): number {
    return this.#stored() + this.#pendingCount;
  }

  /** The entry's bytes, good until the next call. */
  entry(index: number): Buffer {
    const pendingIndex = index - this.#stored();
    if (pendingIndex >= 0) return this.#slice(this.#pending, pendingIndex);
    const blockNumber = Math.floor(index / BLOCK_ENTRIES);
    if (blockNumber !== this.#blockNumber) {
      const blockBytes = BLOCK_ENTRIES * this.#entryBytes;
      this.#blockNumber = -1;
      if (this.#block === NO_BYTES) this.#block = Buffer.alloc(blockBytes);
      this.#block.fill(0, this.file.open().read(this.#block, blockNumber * blockBytes));
      this.#blockNumber = blockNumber;
    }
    return this.#slice(this.#block, index % BLOCK_ENTRIES);
  }

  /** The last entry that passes a test which a prefix of the entries pass. */
  findLast(passes: (entry: Buffer) => boolean): Buffer | undefined {
    const { count } = this;
    if (count === 0) return undefined;
    const passesAt = (index: number): boolean => passes(this.entry(index));
    let end;
    if (this.#pendingCount > 0 && passesAt(this.#stored())) {
      end = endOfPrefix(this.#stored() + 1, count, passesAt);
    } else {
      const blockCount = Math.ceil(this.#stored() / BLOCK_ENTRIES);
      const blocks = endOfPrefix(0, blockCount, (number) => passes(this.#firstOf(number)));
      if (blocks === 0) return undefined;
      const blockEnd = Math.min(blocks * BLOCK_ENTRIES, this.#stored());
      end = endOfPrefix((blocks - 1) * BLOCK_ENTRIES + 1, blockEnd, passesAt);
    }
    return this.entry(end - 1);
  }

  /** Returns the new entry's bytes, for the caller to fill. It does no I/O, so it cannot fail. */
  append(): Buffer {
    if ((this.#pendingCount + 1) * this.#entryBytes > this.#pending.length) {
      const grown = Buffer.alloc(Math.max(4 * this.#entryBytes, 2 * this.#pending.length));
      grown.set(this.#pending);
      this.#pending = grown;
    }
    return this.#slice(this.#pending, this.#pendingCount++);
  }

  persistWholeBlock(): void {
    if (this.#pendingCount >= BLOCK_ENTRIES) this.persist();
  }

  /** Makes the file hold exactly the entries. */
  persist(): void {
    if (this.#pendingCount === 0 && !this.#isPadded) return;
    const storedBytes = this.#stored() * this.#entryBytes;
    const file = this.file.openForWriting();
    if (this.#isPadded) file.truncate(storedBytes);
    this.#isPadded = false;
    file.write(this.#pending.subarray(0, this.#pendingCount * this.#entryBytes), storedBytes);
    this.#storedCount = this.count;
    this.#pendingCount = 0;
    this.#blockNumber = -1;
  }

  #slice(bytes: Buffer, index: number): Buffer {
    return bytes.subarray(index * this.#entryBytes, (index + 1) * this.#entryBytes);
  }

  #firstOf(blockNumber: number): Buffer {
    // Not `Buffer.from`, whose copy would pin a slab of Node's pool.
    return (this.#firsts[blockNumber] ??= Buffer.alloc(
      this.#entryBytes,
      this.entry(blockNumber * BLOCK_ENTRIES),
    ));
  }

  #stored(): number {
    if (this.#storedCount !== undefined) return this.#storedCount;
    const sizeBytes = this.file.open().size();
    this.#storedCount = Math.floor(sizeBytes / this.#entryBytes);
    // Kafka pads an active index with zeros. A real entry is all zeros only as the first of a time index.
    if (this.#storedCount > 1) {
      const isReal = (index: number): boolean => this.entry(index).some(Boolean);
      let realCount;
      try {
        realCount = endOfPrefix(0, this.#storedCount, (index) => isReal(index) || (index === 0 && isReal(1)));
      } finally {
        // After a failed read, the padding must not pass for entries.
        this.#storedCount = realCount;
      }
    }
    const count = this.#storedCount as number;
    this.#isPadded = sizeBytes !== count * this.#entryBytes;
    return count;
  }
}

/** Of the indexes from `start` to before `end`, where those that pass end. */
function endOfPrefix(start: number, end: number, passes: (index: number) => boolean): number {
  // Most lookups are for the newest records.
  if (start === end || passes(end - 1)) return end;
  let low = start;
  let high = end - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
