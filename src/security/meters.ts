/**
 * A meter takes about METER_BYTES of memory, not counting its name. MAX_HELD_BYTES limits all meters together, and
 * allows about 16,000 active ones.
 */
const METER_BYTES = 1024;
const MAX_HELD_BYTES = 16 * 1024 * 1024;

/** A rate is measured over `count` samples of `sizeMs` each (`quota.window.num`, `quota.window.size.seconds`). */
export interface QuotaWindows {
  readonly count: number;
  readonly sizeMs: number;
}

interface Sample {
  readonly startMs: number;
  lastMs: number;
  bytes: number;
}

/** Measures the recent byte rate of the clients that share one quota, like Kafka's Rate. */
export class Meter {
  readonly #windows: QuotaWindows;
  /** The samples, oldest first. They start at least one window apart. */
  readonly #samples: Sample[] = [];

  constructor(windows: QuotaWindows) {
    this.#windows = windows;
  }

  /** Records bytes, and returns the delay in milliseconds that would bring the rate back down to the quota. */
  record(bytes: number, bytesPerSecond: number, nowMs: number): number {
    const { count, sizeMs } = this.#windows;
    this.#expire(nowMs);
    const latest = this.#samples.at(-1);
    if (latest && nowMs - latest.startMs < sizeMs) {
      latest.bytes += bytes;
      latest.lastMs = nowMs;
    } else {
      this.#samples.push({ startMs: nowMs, lastMs: nowMs, bytes });
    }
    const totalBytes = this.#samples.reduce((sum, sample) => sum + sample.bytes, 0);
    const seenMs = nowMs - (this.#samples[0]?.startMs ?? nowMs);
    // A short history is padded with empty windows. Otherwise a client's first request would have an infinite rate.
    const spanMs = Math.max(seenMs, (count - 1) * sizeMs + (seenMs % sizeMs), 1);
    return Math.max(0, Math.round((totalBytes / bytesPerSecond) * 1000 - spanMs));
  }

  /** Removes bytes that were just recorded but will not be sent. */
  unrecord(bytes: number): void {
    const latest = this.#samples.at(-1);
    if (latest) latest.bytes -= bytes;
  }

  isIdle(nowMs: number): boolean {
    this.#expire(nowMs);
    return this.#samples.length === 0;
  }

  #expire(nowMs: number): void {
    const { count, sizeMs } = this.#windows;
    while (this.#samples[0] && nowMs - this.#samples[0].lastMs >= count * sizeMs) this.#samples.shift();
  }
}

/**
 * Meters by name. Clients choose their own ids, so memory must be bounded: creating a meter evicts the idle ones, and
 * then the least recently used ones if necessary.
 */
export class Meters {
  readonly #windows: QuotaWindows;
  /** The meters, least recently used first. */
  readonly #byName = new Map<string, Meter>();
  #heldBytes = 0;

  constructor(windows: QuotaWindows) {
    this.#windows = windows;
  }

  get size(): number {
    return this.#byName.size;
  }

  use(name: string, nowMs: number): Meter {
    const meter = this.#byName.get(name) ?? this.#create(name, nowMs);
    this.#byName.delete(name);
    this.#byName.set(name, meter);
    return meter;
  }

  #create(name: string, nowMs: number): Meter {
    this.#heldBytes += METER_BYTES + name.length;
    for (const [oldName, meter] of this.#byName) {
      if (this.#heldBytes <= MAX_HELD_BYTES && !meter.isIdle(nowMs)) break;
      this.#byName.delete(oldName);
      this.#heldBytes -= METER_BYTES + oldName.length;
    }
    return new Meter(this.#windows);
  }
}
