import type { DiskFile } from '../../host/disk.ts';
import type { Tools } from './context.ts';
import { firstNonZero } from './files.ts';

const WINDOW_ENTRIES = 2048;
const NO_BYTES = Buffer.alloc(0);

export interface EntryFormat<Entry> {
  readonly entryBytes: number;
  readonly decode: (bytes: Buffer) => Entry;
  /** Whether Kafka fills the rest of such a file with zeros. */
  readonly isPadded: boolean;
  /** What to do about any fault in such a file. */
  readonly fix: string;
}

/** Steps through an index of any size. A missing one has no entries. */
export class EntryReader<Entry> {
  readonly path: string;
  /** Undefined after the last. */
  entry: Entry | undefined;
  /** Of `entry`, or where the entries end. */
  position = 0;
  hasPadding = false;
  hasFault = false;
  readonly #tools: Tools;
  readonly #format: EntryFormat<Entry>;
  #file: DiskFile | undefined;
  #window = NO_BYTES;
  #windowPosition = 0;

  constructor(tools: Tools, path: string, exists: boolean, format: EntryFormat<Entry>) {
    this.#tools = tools;
    this.path = path;
    this.#format = format;
    if (!exists) return;
    this.#guarded(() => {
      this.#file = tools.disk.open(path, 'read');
      this.#read(this.#file);
    });
  }

  next(): void {
    this.position += this.#format.entryBytes;
    const file = this.#file;
    if (file) this.#guarded(() => this.#read(file));
  }

  fault(problem: string, position = this.position): void {
    this.hasFault = true;
    this.#tools.report.fault(this.path, position, problem, this.#format.fix);
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #guarded(read: () => void): void {
    this.entry = undefined;
    const wasRead = this.#tools.report.reading(this.path, () => {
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

  /** False if the zeros are a first entry with others behind it, as a time index has for a record of time 0. */
  #readPadding(file: DiskFile): boolean {
    const { entryBytes } = this.#format;
    const stray = firstNonZero(file, this.position);
    if (this.position === 0 && stray !== undefined && stray < 2 * entryBytes) return false;
    this.hasPadding = true;
    const oddBytes = file.size() % entryBytes;
    if (stray !== undefined) this.fault(`data follows the zeros that start at byte ${this.position}`, stray);
    else if (oddBytes > 0)
      this.fault(`the file ends inside an entry of ${entryBytes} bytes`, file.size() - oddBytes);
    return true;
  }
}
