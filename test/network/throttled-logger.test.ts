import { expect, test, vi } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { throttledLogger } from '../../src/network/throttled-logger.ts';
import { keptLog } from '../support/fixtures.ts';

test('a flood of one warning gives ten lines a minute, hides no other, and is counted afterwards', () => {
  const [clock, { lines, logger }] = [new ManualClock(), keptLog()];
  const limited = throttledLogger(logger, clock);
  for (let index = 0; index < 1000; index++) limited.warn({}, 'flood');
  limited.warn({}, 'other');
  clock.advance(60_000);
  limited.warn({}, 'flood');
  expect(lines).toHaveLength(12);
  expect(lines.slice(10)).toMatchObject([{ message: 'other' }, { message: 'flood', leftOut: 990 }]);
});

test('the debug level has each warning that was left out', () => {
  const { logger } = keptLog();
  const debug = vi.fn();
  const limited = throttledLogger({ ...logger, debug }, new ManualClock());
  for (let index = 0; index <= 10; index++) limited.warn({ index }, 'flood');
  expect(debug.mock.calls).toEqual([[{ index: 10 }, 'flood']]);
});
