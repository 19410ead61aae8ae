import type { DiskFile } from '../../host/disk.ts';
import type { VerifyTools } from './context.ts';
import { firstNonZero } from './files.ts';

const WINDOW_ENTRIES = 2048;
const NO_BYTES = Buffer.alloc(0);

export interface IndexEntryFormat<Entry> {
  readonly entryBytes: number;
  readonly decode: (bytes: Buffer) => Entry;
  /** True if Kafka preallocates this type of file, so that zeros may follow the last entry. */
  readonly isPadded: boolean;
  /** The advice to show with any fault in this type of file. */
  readonly fix: string;
}

/**
 * Iterates over the fixed-size entries of an index file, and holds only a small window of the file in memory.
 * A missing file has no entries.
 */
export class IndexEntryReader<Entry> {
  readonly path: string;
  /** The current entry, or undefined after the last entry. */
  entry: Entry | undefined;
  /**
   * The byte position of the current entry. After the last entry, it is the position at which the entries
   * end.
   */
  position = 0;
  hasPadding = false;
  hasFault = false;
  readonly #tools: VerifyTools;
  readonly #format: IndexEntryFormat<Entry>;
  #file: DiskFile | undefined;
  #window = NO_BYTES;
  #windowPosition = 0;

  constructor(tools: VerifyTools, path: string, exists: boolean, format: IndexEntryFormat<Entry>) {
    this.#tools = tools;
    this.path = path;
    this.#format = format;
    if (!exists) return;
    this.#tryRead(() => {
      this.#file = tools.disk.open(path, 'read');
      this.#read(this.#file);
    });
  }

  next(): void {
    this.position += this.#format.entryBytes;
    const file = this.#file;
    if (file) this.#tryRead(() => this.#read(file));
  }

  fault(problem: string, position = this.position): void {
    this.hasFault = true;
    this.#tools.report.fault(this.path, position, problem, this.#format.fix);
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #tryRead(read: () => void): void {
    this.entry = undefined;
    const wasRead = this.#tools.report.tryRead(this.path, () => {
      read();
      return true;
    });
    this.hasFault ||= !wasRead;
  }

  #read(file: DiskFile): void {
    const { entryBytes, decode, isPadded } = this.#format;
    if (this.position >= this.#windowPosition + this.#window.length) {
      const window = Buffer.allocUnsafe(WINDOW_ENTRIES * entryBytes);
      this.#window = window.subarray(0, file.read(window, this.position));
      this.#windowPosition = this.position;
    }
    const start = this.position - this.#windowPosition;
    const bytes = this.#window.subarray(start, start + entryBytes);
    if (bytes.length === 0) return;
    if (bytes.length < entryBytes) return this.fault(`the file ends inside an entry of ${entryBytes} bytes`);
    if (isPadded && !bytes.some(Boolean) && this.#readPadding(file)) return;
    this.entry = decode(bytes);
  }

  /**
   * Checks the zeros at the current position, and returns whether they are padding. The zeros are a real entry if they
   * are at the start of the file and another entry follows, as in a time index whose first record has timestamp 0.
   */
  #readPadding(file: DiskFile): boolean {
    const { entryBytes } = this.#format;
    const nonZeroPosition = firstNonZero(file, this.position);
    if (this.position === 0 && nonZeroPosition !== undefined && nonZeroPosition < 2 * entryBytes)
      return false;
    this.hasPadding = true;
    const partialEntryBytes = file.size() % entryBytes;
    if (nonZeroPosition !== undefined)
      this.fault(`data follows the zeros that start at byte ${this.position}`, nonZeroPosition);
    else if (partialEntryBytes > 0)
      this.fault(`the file ends inside an entry of ${entryBytes} bytes`, file.size() - partialEntryBytes);
    return true;
  }
}
