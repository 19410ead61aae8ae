/**
 * Decides whether a measure has levelled off. The samples are cut into thirds, and the first third is warm-up. A
 * measure has levelled off if its median in the last third exceeds its median in the middle third by no more than its
 * allowance. Medians are used because segment rolls and cleaning make most measures rise and fall.
 */
import assert from 'node:assert/strict';

const ALLOWANCES = {
  residentMiB: 8,
  heapMiB: 0.5,
  buffersMiB: 1,
  descriptors: 10,
  timers: 5,
  handles: 3,
  diskMiB: 1,
  files: 20,
};

export type Measure = keyof typeof ALLOWANCES;
export type Sample = Record<Measure, number>;

export interface Level {
  readonly measure: Measure;
  readonly middle: number;
  readonly last: number;
  readonly allowance: number;
  readonly peak: number;
  readonly isLevel: boolean;
}

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

export function levelsOf(samples: readonly Sample[]): Level[] {
  const third = Math.floor(samples.length / 3);
  assert.ok(third >= 3, `${samples.length} samples are too few to show a trend`);
  return (Object.entries(ALLOWANCES) as [Measure, number][]).map(([measure, allowance]) => {
    const values = samples.map((sample) => sample[measure]);
    const [middle, last] = [median(values.slice(-2 * third, -third)), median(values.slice(-third))];
    return {
      measure,
      middle,
      last,
      allowance,
      peak: Math.max(...values),
      isLevel: last - middle <= allowance,
    };
  });
}
