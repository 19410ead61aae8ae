/** The shapes of the benchmark's measurements, and the rules that judge them against their targets. */

/** One side of a comparison, with a sample for each round. */
export interface Series {
  readonly name: string;
  readonly samples: readonly number[];
}

export interface Target {
  /**
   * The figure that the target bounds. `speedup` is the inverse of the ratio, which is how many times sooner the
   * subject is.
   */
  readonly of: 'ratio' | 'speedup' | 'subject';
  /** With `within`, the bound applies to the figure's distance from 1. */
  readonly is: 'at least' | 'at most' | 'under' | 'within';
  readonly bound: number;
}

export interface Row {
  readonly label: string;
  readonly unit: string;
  readonly subject: Series;
  /** A row whose target bounds the subject alone may have nothing to compare with. */
  readonly baseline?: Series;
  readonly target?: Target;
  /** The chart needs to know which direction is better. By default, less is better. */
  readonly isMoreBetter?: boolean;
}

export function median(samples: readonly number[]): number {
  if (samples.length === 0) throw new RangeError('A median needs at least one sample');
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export function ratioOf({ subject, baseline }: Pick<Row, 'subject' | 'baseline'>): number {
  return baseline ? median(subject.samples) / median(baseline.samples) : NaN;
}

/** Returns whether the row meets its target, or undefined if it has none. */
export function isMet(row: Row): boolean | undefined {
  if (!row.target) return undefined;
  const { of, is, bound } = row.target;
  const value = { ratio: ratioOf(row), speedup: 1 / ratioOf(row), subject: median(row.subject.samples) }[of];
  return {
    'at least': value >= bound,
    'at most': value <= bound,
    under: value < bound,
    within: Math.abs(value - 1) <= bound,
  }[is];
}
