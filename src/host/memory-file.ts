import type { Clock } from './clock.ts';
import type { DiskFile } from './disk.ts';

const PAGE_BYTES = 64 * 1024;
const NO_BYTES = Buffer.alloc(0);

/** The bytes that all the files of one MemoryDisk keep in memory. */
export interface MemoryUsage {
  heldBytes: number;
}

/**
 * A file in memory. Its bytes are kept in pages, so that growing copies at most one page. Bytes that were never written
 * read as zeros.
 */
export class MemoryFile implements DiskFile {
  readonly fd = undefined;
  readonly #clock: Clock;
  #pages: Buffer[] = [];
  /** The pages that are not shared with a copy made by `fork`, and that may therefore be changed in place. */
  #ownPages = new WeakSet<Buffer>();
  #sizeBytes: number;
  #modifiedMs: number;
  #usage: MemoryUsage | undefined;
  /** The bytes that this file has added to `#usage`. */
  #countedBytes = 0;

  constructor(clock: Clock, sizeBytes = 0, modifiedMs: number = clock.nowMs()) {
    this.#clock = clock;
    this.#sizeBytes = sizeBytes;
    this.#modifiedMs = modifiedMs;
  }

  get modifiedMs(): number {
    return this.#modifiedMs;
  }

  get heldBytes(): number {
    return this.#sizeBytes;
  }

  /** Counts the file's bytes in the given disk's usage instead of the previous one. A deleted file passes undefined. */
  trackUsageIn(usage: MemoryUsage | undefined): this {
    if (this.#usage) this.#usage.heldBytes -= this.#countedBytes;
    this.#usage = usage;
    this.#countedBytes = this.heldBytes;
    if (usage) usage.heldBytes += this.#countedBytes;
    return this;
  }

  size(): number {
    return this.#sizeBytes;
  }

  read(target: Buffer, position: number): number {
    const total = Math.max(0, Math.min(target.length, this.#sizeBytes - position));
    for (let done = 0; done < total;) {
      const start = (position + done) % PAGE_BYTES;
      const count = Math.min(total - done, PAGE_BYTES - start);
      const page = this.#pages[Math.floor((position + done) / PAGE_BYTES)] ?? NO_BYTES;
      const copied = start < page.length ? page.copy(target, done, start, start + count) : 0;
      if (copied < count) target.fill(0, done + copied, done + count);
      done += count;
    }
    return total;
  }

  write(bytes: Buffer, position: number): void {
    for (let done = 0; done < bytes.length;) {
      const start = (position + done) % PAGE_BYTES;
      const count = Math.min(bytes.length - done, PAGE_BYTES - start);
      const page = this.#pageWithRoom(Math.floor((position + done) / PAGE_BYTES), start + count);
      done += bytes.copy(page, start, done, done + count);
    }
    this.#sizeBytes = Math.max(this.#sizeBytes, position + bytes.length);
    this.#noteChange();
  }

  truncate(sizeBytes: number): void {
    this.#pages.length = Math.min(this.#pages.length, Math.ceil(sizeBytes / PAGE_BYTES));
    const last = Math.floor(sizeBytes / PAGE_BYTES);
    if (this.#pages[last])
      this.#pageWithRoom(last, 0)
        .subarray(sizeBytes % PAGE_BYTES)
        .fill(0);
    this.#sizeBytes = sizeBytes;
    this.#noteChange();
  }

  setModified(timeMs: number): void {
    this.#modifiedMs = timeMs;
  }

  sync(): Promise<void> {
    return Promise.resolve();
  }

  close(): void {}

  /** Returns a copy of the file. The two files share each page until one of them changes it. */
  fork(clock: Clock): MemoryFile {
    return this.shareWith(new MemoryFile(clock, this.#sizeBytes, this.#modifiedMs));
  }

  protected shareWith(fork: MemoryFile): MemoryFile {
    fork.#pages = this.#pages.slice();
    this.#ownPages = new WeakSet();
    return fork;
  }

  #noteChange(): void {
    this.#modifiedMs = this.#clock.nowMs();
    this.trackUsageIn(this.#usage);
  }

  /** Returns a writable page of at least `neededBytes`. Most files are tiny, so the first page grows by doubling. */
  #pageWithRoom(index: number, neededBytes: number): Buffer {
    const page = this.#pages[index] ?? NO_BYTES;
    if (page.length >= neededBytes && this.#ownPages.has(page)) return page;
    const grown = Buffer.alloc(
      index > 0 ? PAGE_BYTES : Math.min(PAGE_BYTES, Math.max(neededBytes, 2 * page.length)),
    );
    grown.set(page);
    this.#ownPages.add(grown);
    return (this.#pages[index] = grown);
  }
}
