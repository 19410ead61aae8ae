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
  amount: number;
}

/** Measures the recent rate of bytes, time or connections of the clients that share one quota, like Kafka's Rate. */
export class Meter {
  readonly #windows: QuotaWindows;
  /** The samples, oldest first. They start at least one window apart. */
  readonly #samples: Sample[] = [];

  constructor(windows: QuotaWindows) {
    this.#windows = windows;
  }

  /** Records an amount, and returns the delay in milliseconds that would bring the rate back down to the quota. */
  record(amount: number, perSecond: number, nowMs: number): number {
    const { count, sizeMs } = this.#windows;
    this.#expire(nowMs);
    const latest = this.#samples.at(-1);
    if (latest && nowMs - latest.startMs < sizeMs) {
      latest.amount += amount;
      latest.lastMs = nowMs;
    } else {
      this.#samples.push({ startMs: nowMs, lastMs: nowMs, amount });
    }
    const total = this.#samples.reduce((sum, sample) => sum + sample.amount, 0);
    const seenMs = nowMs - (this.#samples[0]?.startMs ?? nowMs);
    // A short history is padded with empty windows. Otherwise a client's first request would have an infinite rate.
    const spanMs = Math.max(seenMs, (count - 1) * sizeMs + (seenMs % sizeMs), 1);
    return Math.max(0, Math.round((total / perSecond) * 1000 - spanMs));
  }

  /** Removes an amount that was just recorded, for work that is then refused. */
  unrecord(amount: number): void {
    const latest = this.#samples.at(-1);
    if (latest) latest.amount -= amount;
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
 * Lets the clients that share one quota spend a burst at once, like Kafka's TokenBucket (KIP-599). The burst is the
 * quota of all windows together. The balance may fall below zero, and the clients must then wait until it is back.
 */
export class TokenBucket {
  readonly #burstSeconds: number;
  #balance = Infinity;
  #perSecond = 0;
  #updatedAtMs = 0;

  constructor({ count, sizeMs }: QuotaWindows) {
    this.#burstSeconds = (count * sizeMs) / 1000;
  }

  /** Spends tokens, and returns the milliseconds until the balance is no longer negative. */
  record(amount: number, perSecond: number, nowMs: number): number {
    this.#perSecond = perSecond;
    this.#balance = this.#balanceAt(nowMs) - amount;
    this.#updatedAtMs = nowMs;
    return Math.max(0, Math.round((-this.#balance / perSecond) * 1000));
  }

  isIdle(nowMs: number): boolean {
    return this.#balanceAt(nowMs) === this.#burstSeconds * this.#perSecond;
  }

  #balanceAt(nowMs: number): number {
    const earned = (this.#perSecond * (nowMs - this.#updatedAtMs)) / 1000;
    return Math.min(this.#burstSeconds * this.#perSecond, this.#balance + earned);
  }
}

/**
 * Meters by name. Clients choose their own ids, so memory must be bounded: creating a meter evicts the idle ones, and
 * then the least recently used ones if necessary.
 */
export class Meters<Kind extends Meter | TokenBucket> {
  readonly #newMeter: () => Kind;
  /** The meters, least recently used first. */
  readonly #byName = new Map<string, Kind>();
  #heldBytes = 0;

  constructor(newMeter: () => Kind) {
    this.#newMeter = newMeter;
  }

  get size(): number {
    return this.#byName.size;
  }

  use(name: string, nowMs: number): Kind {
    const meter = this.#byName.get(name) ?? this.#create(name, nowMs);
    this.#byName.delete(name);
    this.#byName.set(name, meter);
    return meter;
  }

  #create(name: string, nowMs: number): Kind {
    this.#heldBytes += METER_BYTES + name.length;
    for (const [oldName, meter] of this.#byName) {
      if (this.#heldBytes <= MAX_HELD_BYTES && !meter.isIdle(nowMs)) break;
      this.#byName.delete(oldName);
      this.#heldBytes -= METER_BYTES + oldName.length;
    }
    return this.#newMeter();
  }
}
