/**
 * Generates topics and their batches from a seed. The timestamps lie in three eras, each hours away from every limit,
 * so that it does not matter when a broker reads its clock.
 */
import type { Compression } from '../../src/protocol/compression/index.ts';
import { Dice } from '../harness/dice.ts';
import { batch, CODECS, type Item } from '../scenarios/support/batches.ts';
import { HOUR_MS, MINUTE_MS } from './notation.ts';

/** How long ago each era began. The first is past retention, and only the last is within `min.compaction.lag.ms`. */
const ERA_AGE_MS = { expired: 240 * HOUR_MS, settled: 12 * HOUR_MS, young: 3 * HOUR_MS };
const RETENTION_MS = 48 * HOUR_MS;
const MIN_LAG_MS = 5 * HOUR_MS;
const NEVER_MS = 2 ** 50;
/** The producer ids start far above those that a broker hands out. */
const FIRST_PRODUCER_ID = 1_000_000;

type Era = keyof typeof ERA_AGE_MS;

export interface Plan {
  readonly name: string;
  readonly configs: Readonly<Record<string, string>>;
  /** Two compressors give different sizes, and from the second pass on sizes decide which segments merge. */
  readonly isCompressed: boolean;
  /** The topic has so many keys that cleaning its history takes several passes. */
  readonly isCrowded: boolean;
  /** The batches that are written while the cleaner is off. */
  readonly history: readonly Buffer[];
  /**
   * The batches that are written afterwards, a segment at a time. Each segment causes at most one pass. There are more
   * than the test needs.
   */
  readonly later: readonly Buffer[];
}

interface Habits {
  readonly codecs: readonly Compression[];
  /** Each batch has a record that is never replaced and bears the batch's latest time. */
  readonly isAnchored?: boolean;
  /** Each batch has a dozen small records more, whose keys overflow the cleaner's map several times. */
  readonly isCrowded?: boolean;
}

/** Generates the batches of one partition. */
export class Author {
  readonly #dice: Dice;
  readonly #habits: Habits;
  readonly #nowMs: number;
  readonly #keyCount: number;
  readonly #producers: { producerId: bigint; producerEpoch: number; baseSequence: number }[] = [];
  #batchCount = 0;

  constructor(dice: Dice, habits: Habits, nowMs: number) {
    this.#dice = dice;
    this.#habits = habits;
    this.#nowMs = nowMs;
    this.#keyCount = dice.pick([8, 40, 300]);
  }

  batches(era: Era, count: number): Buffer[] {
    const dice = this.#dice;
    return Array.from({ length: count }, () => {
      const items = this.items(era === 'expired' && dice.oneIn(80) ? 'settled' : era);
      const producer = dice.oneIn(3) ? undefined : this.#producer();
      const bytes = batch(items, { ...producer, compression: dice.pick(this.#habits.codecs) });
      if (producer) producer.baseSequence += items.length;
      return bytes;
    });
  }

  items(era: Era): Item[] {
    const dice = this.#dice;
    const timeMs = this.#nowMs - ERA_AGE_MS[era] + 10_000 * this.#batchCount++;
    const items: Item[] = Array.from({ length: dice.between(1, dice.pick([1, 6])) }, () => ({
      // Lower keys occur more often. The lowest key is the empty string.
      key: (dice.between(0, dice.between(0, this.#keyCount)) || '').toString(),
      value: dice.oneIn(6) ? null : Buffer.alloc(dice.between(0, 120), dice.bytes(5)),
      timestamp: timeMs - dice.between(0, MINUTE_MS),
      headers: dice.oneIn(6) ? [{ key: 'trace', value: dice.bytes(4) }] : [],
    }));
    if (this.#habits.isAnchored) items.push({ key: `anchor ${this.#batchCount}`, timestamp: timeMs });
    for (let count = this.#habits.isCrowded ? 12 : 0; count > 0; count--) {
      items.push({
        key: `crowd ${dice.between(0, 1500)}`,
        value: dice.oneIn(6) ? null : '',
        timestamp: timeMs,
      });
    }
    return items;
  }

  /** Producers come and go, so that compaction has many last batches to empty and keep. */
  #producer(): { baseSequence: number } {
    const [dice, producers] = [this.#dice, this.#producers];
    if (producers.length === 0 || dice.oneIn(6)) {
      const producerId = BigInt(FIRST_PRODUCER_ID + producers.length);
      producers.push({ producerId, producerEpoch: 0, baseSequence: 0 });
    }
    const producer = dice.pick(producers.slice(-3));
    if (dice.oneIn(15))
      Object.assign(producer, { producerEpoch: producer.producerEpoch + 1, baseSequence: 0 });
    return producer;
  }
}

export function compactedConfigs(dice: Dice): Record<string, string> {
  return {
    'cleanup.policy': 'compact',
    'retention.ms': `${RETENTION_MS}`,
    'internal.segment.bytes': `${dice.pick([1200, 2000, 4000])}`,
    'segment.ms': `${dice.pick([MINUTE_MS, 3 * MINUTE_MS, NEVER_MS])}`,
    'index.interval.bytes': `${dice.pick([0, 300, 4096])}`,
    'min.cleanable.dirty.ratio': '0',
    'delete.retention.ms': `${dice.pick([0, 0, 6 * HOUR_MS])}`,
  };
}

export function plansOf(seed: number, nowMs: number): Plan[] {
  const dice = new Dice(seed);
  const plain: Habits = { codecs: ['none'] };
  const mixed: Habits = { codecs: ['none', ...CODECS] };
  const plan = (label: string, habits: Habits, configs: Record<string, string> = {}): Plan => {
    const author = new Author(dice, habits, nowMs);
    const eras = ['expired', 'settled', 'young'] as const;
    return {
      name: `seed${seed}.${label}`,
      configs: { ...compactedConfigs(dice), ...configs },
      isCompressed: habits.codecs.length > 1,
      isCrowded: habits.isCrowded ?? false,
      history: eras.flatMap((era) => author.batches(era, dice.between(30, 45))),
      later: author.batches('young', 120),
    };
  };
  const sizeLimit = `${dice.pick([-1, dice.between(1, 25_000), dice.between(1, 25_000)])}`;
  return [
    plan('plain', plain),
    plan('codecs', mixed),
    plan('crowded', { ...plain, isCrowded: true }, { 'internal.segment.bytes': '4000' }),
    plan('ratio', plain, { 'min.cleanable.dirty.ratio': `${dice.between(5, 60) / 100}` }),
    plan('lag', mixed, { 'min.compaction.lag.ms': `${MIN_LAG_MS}` }),
    plan('delete', mixed, { 'cleanup.policy': 'delete', 'retention.bytes': sizeLimit }),
    // Whether retention or compaction runs first is a matter of chance. That makes no difference if no segment's
    // largest timestamp can change and no segments can be merged. So each batch has a record that is never replaced,
    // and segments roll only by size.
    plan(
      'both',
      { ...mixed, isAnchored: true },
      { 'cleanup.policy': 'compact,delete', 'segment.ms': `${NEVER_MS}` },
    ),
  ];
}
