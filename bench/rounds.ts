import type { Series } from './figures.ts';

export interface Side {
  readonly name: string;
  /** Limits a side whose rounds are too slow to repeat. Such a side also gets no warm-up round. */
  readonly maxRounds?: number;
}

export interface RoundPlan {
  readonly rounds: number;
  readonly progress: (text: string) => void;
}

/** Picks one figure out of every round, for both sides. */
export type Results<T> = (pick: (result: T) => number) => { subject: Series; baseline: Series };

/**
 * Measures two sides in turns, after a round that is thrown away. The side that goes first alternates, so that
 * neither a drift in the machine's speed nor the writeback of the turn before falls on one side only. Past the plan's
 * rounds it goes on for as long as `wantsMore` says.
 */
export async function interleave<S extends Side, T>(
  [subject, baseline]: readonly [S, S],
  { rounds, progress }: RoundPlan,
  measure: (side: S) => Promise<T>,
  wantsMore: (results: Results<T>, rounds: number) => boolean = () => false,
): Promise<Results<T>> {
  const kept: { side: S; result: T }[] = [];
  const results: Results<T> = (pick) => {
    const seriesOf = (wanted: S): Series => ({
      name: wanted.name,
      samples: kept.filter(({ side }) => side === wanted).map(({ result }) => pick(result)),
    });
    return { subject: seriesOf(subject), baseline: seriesOf(baseline) };
  };
  for (let round = 0; round <= rounds || wantsMore(results, round - 1); round++) {
    for (const side of round % 2 === 0 ? [subject, baseline] : [baseline, subject]) {
      if (side.maxRounds !== undefined && (round === 0 || round > side.maxRounds)) continue;
      progress(`${side.name}, ${round === 0 ? 'warm-up' : `round ${round}`}`);
      const result = await measure(side);
      if (round > 0) kept.push({ side, result });
    }
  }
  return results;
}
