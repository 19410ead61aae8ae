/**
 * The newest entries of ordinary traffic. A producer's requests differ only in a few numbers, so they share one
 * `StoredEntry`, and each keeps its own numbers in a row of an array. A request then allocates nothing, and writes to about
 * two cache lines.
 */
import { StoredEntry } from './entry.ts';

const SLOTS = 1000;
const MAX_BYTES = 900 * 1024;

const [ID, TIME, DURATION_MS, RECORDS, BYTES, MEMORY_BYTES, ROW_LENGTH] = [0, 1, 2, 3, 4, 5, 6];

export class TrafficRing {
  #entries: (StoredEntry | undefined)[] = [];
  readonly #rows = new Float64Array(SLOTS * ROW_LENGTH);
  #oldest = 0;
  #length = 0;
  #memoryBytes = 0;

  add(entry: StoredEntry): void {
    const rows = this.#rows;
    const memoryBytes = entry.memoryBytes();
    while (this.#length === SLOTS || this.#memoryBytes + memoryBytes > MAX_BYTES) this.#dropOldest();
    const slot = (this.#oldest + this.#length++) % SLOTS;
    const row = slot * ROW_LENGTH;
    this.#entries[slot] = entry;
    rows[row + ID] = entry.id;
    rows[row + TIME] = entry.time;
    rows[row + DURATION_MS] = entry.durationMs;
    rows[row + RECORDS] = entry.records;
    rows[row + BYTES] = entry.bytes;
    rows[row + MEMORY_BYTES] = memoryBytes;
    this.#memoryBytes += memoryBytes;
  }

  /** Returns copies of the entries whose id is above `afterId`, oldest first. */
  *valuesAfter(afterId: number): Generator<StoredEntry> {
    for (let at = 0; at < this.#length; at++) {
      const slot = (this.#oldest + at) % SLOTS;
      const read = (column: number): number => this.#rows[slot * ROW_LENGTH + column]!;
      if (read(ID) <= afterId) continue;
      const shared = this.#entries[slot]!;
      yield Object.assign(new StoredEntry(shared.client), shared, {
        id: read(ID),
        firstId: read(ID),
        time: read(TIME),
        durationMs: read(DURATION_MS),
        records: read(RECORDS),
        bytes: read(BYTES),
      });
    }
  }

  clear(): void {
    this.#entries = [];
    this.#oldest = this.#length = this.#memoryBytes = 0;
  }

  #dropOldest(): void {
    this.#memoryBytes -= this.#rows[this.#oldest * ROW_LENGTH + MEMORY_BYTES]!;
    this.#entries[this.#oldest] = undefined;
    this.#oldest = (this.#oldest + 1) % SLOTS;
    this.#length--;
  }
}
