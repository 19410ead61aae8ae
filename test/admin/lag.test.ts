import { expect, test } from 'vitest';
import { partitionLag, totalLag } from '../../src/admin/lag.ts';

test('a lag can be unknown or negative, and then adds nothing to the total', () => {
  const offsets = [
    [3, 10],
    [null, 10],
    [3, null],
    [12, 10],
  ];
  const lags = offsets.map(([committed, end], index) => partitionLag({ topic: 't', index }, committed, end));
  expect(lags.map(({ lag }) => lag)).toEqual([7, null, null, -2]);
  expect(totalLag(lags)).toBe(7);
});
