/** A map with a limit for the memory of its values. To make room, it forgets the values that were set longest ago. */
export class BoundedMap<Key, Value> {
  readonly #rows = new Map<Key, { value: Value; bytes: number }>();
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get(key: Key): Value | undefined {
    return this.#rows.get(key)?.value;
  }

  /** Makes the value the newest one. `bytes` is an upper bound for the memory of the key, the value and their row. */
  set(key: Key, value: Value, bytes: number): void {
    this.delete(key);
    this.#rows.set(key, { value, bytes });
    this.#bytes += bytes;
    if (this.#bytes <= this.#maxBytes) return;
    for (const oldest of this.#rows.keys()) {
      this.delete(oldest);
      if (this.#bytes <= this.#maxBytes) return;
    }
  }

  delete(key: Key): void {
    this.#bytes -= this.#rows.get(key)?.bytes ?? 0;
    this.#rows.delete(key);
  }

  keys(): Key[] {
    return [...this.#rows.keys()];
  }

  /** Returns the values, oldest first. */
  values(): Value[] {
    return Array.from(this.#rows.values(), ({ value }) => value);
  }

  clear(): void {
    this.#rows.clear();
    this.#bytes = 0;
  }
}
