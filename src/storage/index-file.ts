import type { CachedFile } from './file-cache.ts';

/** Entries are read and written this many at a time. */
const BLOCK_ENTRIES = 256;
const NO_BYTES = Buffer.alloc(0);

/**
 * A file of sorted, fixed-size entries: the storage under an offset index or a time index (Kafka's AbstractIndex).
 * Memory holds only the unwritten entries, the block that was read last, and the first entries of some other blocks. So
 * opening an index needs no I/O, and a large log needs little memory. A crash loses the unwritten entries, and recovery
 * rebuilds them.
 */
export class IndexFile {
  readonly file: CachedFile;
  readonly #entryBytes: number;
  /** The number of entries in the file, not counting zero padding. It is undefined until the first use. */
  #storedCount: number | undefined;
  #isPadded = false;
  #pending = NO_BYTES;
  #pendingCount = 0;
  #block = NO_BYTES;
  #blockNumber = -1;
  /** The first entry of each block that a search has visited. With these, a search reads one block instead of ten. */
  readonly #firsts: Buffer[] = [];

  constructor(file: CachedFile, entryBytes: number, isNew: boolean) {
    this.file = file;
    this.#entryBytes = entryBytes;
    if (isNew) this.#storedCount = 0;
  }

  get count(): number {
    return this.#stored() + this.#pendingCount;
  }

  /** Returns the entry's bytes, which are valid until the next call. */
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

  /** Finds the last entry that passes the test, by binary search. The entries that pass must come before all others. */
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

  /** Adds an entry and returns its bytes, for the caller to fill. It does no I/O, so it cannot fail. */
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

  /** Writes the pending entries, and trims any padding from the file. */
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
    // `Buffer.from` would copy into Node's shared pool, and the copy would keep a whole slab of the pool alive.
    return (this.#firsts[blockNumber] ??= Buffer.alloc(
      this.#entryBytes,
      this.entry(blockNumber * BLOCK_ENTRIES),
    ));
  }

  #stored(): number {
    if (this.#storedCount !== undefined) return this.#storedCount;
    const sizeBytes = this.file.open().size();
    this.#storedCount = Math.floor(sizeBytes / this.#entryBytes);
    // Kafka preallocates the active segment's indexes with zeros. The only real entry that can be all zeros is the
    // first entry of a time index.
    if (this.#storedCount > 1) {
      const isReal = (index: number): boolean => this.entry(index).some(Boolean);
      let realCount;
      try {
        realCount = endOfPrefix(0, this.#storedCount, (index) => isReal(index) || (index === 0 && isReal(1)));
      } finally {
        // If a read fails, the count becomes undefined again, so that the padding is never taken for entries.
        this.#storedCount = realCount;
      }
    }
    const count = this.#storedCount as number;
    this.#isPadded = sizeBytes !== count * this.#entryBytes;
    return count;
  }
}

/** Returns the first index from `start` that fails the test, or `end` if all before `end` pass. */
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
