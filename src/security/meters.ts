/** Roughly what a meter takes beside its name, and what all may take: room for 16,000 that are busy at once. */
const METER_BYTES = 1024;
const MAX_HELD_BYTES = 16 * 1024 * 1024;

/** Rates are taken over `count` samples of `sizeMs` each. */
export interface Windows {
  readonly count: number;
  readonly sizeMs: number;
}

interface Sample {
  readonly startMs: number;
  lastMs: number;
  bytes: number;
}

/** The bytes that those who share a quota have moved lately. */
export class Meter {
  readonly #windows: Windows;
  /** Oldest first. They start at least a window apart. */
  readonly #samples: Sample[] = [];

  constructor(windows: Windows) {
    this.#windows = windows;
  }

  /** Counts the bytes, and gives how long a pause would bring the rate down to the limit. */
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
    // A short history is padded with whole idle windows, or a client's first request would be an endless rate.
    const spanMs = Math.max(seenMs, (count - 1) * sizeMs + (seenMs % sizeMs), 1);
    return Math.max(0, Math.round((totalBytes / bytesPerSecond) * 1000 - spanMs));
  }

  /** For bytes that were just recorded, and then not sent. */
  takeBack(bytes: number): void {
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

/** Meters by name. Clients choose their ids, so a new meter clears away the idle ones, and then the stalest. */
export class Meters {
  readonly #windows: Windows;
  /** In the order of their last use. */
  readonly #byName = new Map<string, Meter>();
  #heldBytes = 0;

  constructor(windows: Windows) {
    this.#windows = windows;
  }

  get size(): number {
    return this.#byName.size;
  }

  use(name: string, nowMs: number): Meter {
    const meter = this.#byName.get(name) ?? this.#make(name, nowMs);
    this.#byName.delete(name);
    this.#byName.set(name, meter);
    return meter;
  }

  #make(name: string, nowMs: number): Meter {
    this.#heldBytes += METER_BYTES + name.length;
    for (const [oldName, meter] of this.#byName) {
      if (this.#heldBytes <= MAX_HELD_BYTES && !meter.isIdle(nowMs)) break;
      this.#byName.delete(oldName);
      this.#heldBytes -= METER_BYTES + oldName.length;
    }
    return new Meter(this.#windows);
  }
}
