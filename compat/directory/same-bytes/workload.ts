/** A topic's settings and its Produce requests, from a seed. Nothing in it leaves a choice to a broker's clock or compressor. */
import { At } from '../../../src/protocol/records/layout.ts';
import { Dice } from '../../harness/dice.ts';
import { batch, batchOfSize, CODECS, edited, type Item } from '../../scenarios/support/batches.ts';

export const PARTITIONS = 3;

export interface Limits {
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly segmentIndexBytes: number;
  readonly indexIntervalBytes: number;
}

export interface Send {
  readonly partition: number;
  readonly records: Buffer;
}

export interface Workload {
  readonly limits: Limits;
  /** The brokers are restarted between the two halves. */
  readonly halves: readonly [Send[], Send[]];
}

interface Producer {
  readonly producerId: bigint;
  producerEpoch: number;
  baseSequence: number;
  readonly sent: Buffer[];
}

/**
 * Generates the batches of one partition. Each phase except `mixed` continues until its kind of segment roll is
 * certain.
 */
class Author {
  readonly #dice: Dice;
  readonly #limits: Limits;
  readonly #producers: Producer[];
  #timeMs: number;

  constructor(dice: Dice, limits: Limits, producerCount: number, startMs: number) {
    this.#dice = dice;
    this.#limits = limits;
    this.#timeMs = startMs;
    // Kafka orders a producer snapshot by a hash of the producer id, which also depends on the id's high bits.
    const ids = new Set<number>();
    while (ids.size < producerCount) ids.add(dice.between(0, dice.pick([60, 5000, 2 ** 20, 2 ** 40])));
    this.#producers = [...ids].map((id) => ({
      producerId: BigInt(id),
      producerEpoch: 0,
      baseSequence: 0,
      sent: [],
    }));
  }

  /** Generates large batches. The last ones are half a segment each, so that two of them fill a segment exactly. */
  bulky(): Buffer[] {
    const large = times(6, () => this.#next(0, this.#dice.between(350_000, 500_000)));
    return [...large, ...times(4, () => batchOfSize(this.#limits.segmentBytes / 2))];
  }

  /** Generates batches whose timestamps jump by halves of `segment.ms`, so that some fall exactly on the limit. */
  leaping(): Buffer[] {
    const { segmentMs } = this.#limits;
    const leaps = [3, 3, ...times(6, () => this.#dice.between(0, 3))];
    return leaps.map((halves) => this.#next((halves * segmentMs) / 2, 20));
  }

  /** Rising times fill the time index first. Falling ones add nothing to it, so the offset index fills. */
  dense(stepMs: number): Buffer[] {
    const { segmentIndexBytes, indexIntervalBytes } = this.#limits;
    const count = 2 * Math.floor(segmentIndexBytes / 8) + 4;
    return times(count, () => this.#next(stepMs, indexIntervalBytes + 1));
  }

  mixed(): Buffer[] {
    const dice = this.#dice;
    return times(dice.between(40, 80), () => {
      const producer = dice.pick(this.#producers);
      // A broker remembers a producer's last five batches, so a repeat of the sixth is refused, as is a batch of an
      // earlier epoch.
      if (producer.sent.length > 0 && dice.oneIn(5)) return dice.pick(producer.sent.slice(-6));
      if (dice.oneIn(12)) {
        producer.producerEpoch += dice.between(1, 3);
        producer.baseSequence = 0;
      }
      this.#timeMs += dice.between(-20_000, 30_000);
      const items = times(dice.between(1, 8), () => this.#item());
      return this.#build(items, dice.oneIn(4) ? undefined : producer);
    });
  }

  #item(): Item {
    const dice = this.#dice;
    return {
      key: dice.oneIn(2) ? dice.bytes(dice.between(0, 12)) : null,
      value: dice.oneIn(10) ? null : Buffer.alloc(dice.between(0, 600), dice.bytes(7)),
      timestamp: this.#timeMs + dice.between(-5000, 5000),
      headers: dice.oneIn(4) ? [{ key: 'trace', value: dice.bytes(8) }] : [],
    };
  }

  #next(stepMs: number, valueBytes: number): Buffer {
    this.#timeMs += stepMs;
    const producer = this.#dice.oneIn(2) ? this.#dice.pick(this.#producers) : undefined;
    return this.#build([{ value: this.#dice.bytes(valueBytes), timestamp: this.#timeMs }], producer);
  }

  #build(items: Item[], producer: Producer | undefined): Buffer {
    const dice = this.#dice;
    let bytes = batch(items, { ...producer, compression: dice.pick(['none', ...CODECS]) });
    if (dice.oneIn(6)) {
      const wrongMs = dice.pick([-1, 0, this.#timeMs - 60_000, this.#timeMs + 3 * this.#limits.segmentMs]);
      bytes = edited(bytes, (copy) => copy.writeBigInt64BE(BigInt(wrongMs), At.maxTimestamp));
    }
    if (producer) {
      producer.baseSequence += items.length;
      producer.sent.push(bytes);
    }
    return bytes;
  }
}

function times<T>(count: number, make: () => T): T[] {
  return Array.from({ length: count }, make);
}

/** Times run for a few hours from `startMs`. Partition 0 meets every kind of roll, and the last stays empty. */
export function workloadOf(seed: number, startMs: number): Workload {
  const dice = new Dice(seed);
  const limits = {
    segmentBytes: 2 ** 20,
    segmentMs: dice.pick([120_000, 600_000]),
    segmentIndexBytes: dice.between(60, 260),
    indexIntervalBytes: dice.pick([0, 100, 1000, 4096]),
  };
  // Java's hash table of producers doubles after 12 entries, and again after 24.
  const producerCount = seed % 2 === 0 ? dice.between(16, 40) : dice.between(1, 12);
  const [busy, quiet] = times(2, () => new Author(dice, limits, producerCount, startMs)) as [Author, Author];
  const phases = dice.shuffled([
    () => busy.bulky(),
    () => busy.leaping(),
    () => busy.dense(7),
    () => busy.dense(-7),
    ...times(3, () => () => busy.mixed()),
  ]);
  const halves: Workload['halves'] = [[], []];
  for (const [partition, batches] of [phases.flatMap((phase) => phase()), quiet.mixed()].entries()) {
    const cut = dice.between(1, batches.length);
    for (const [index, records] of batches.entries())
      halves[index < cut ? 0 : 1].push({ partition, records });
  }
  return { limits, halves };
}
