import { expect, test } from 'vitest';
import { Dice } from '../../compat/harness/dice.ts';
import {
  formatDate,
  formatTimestamp,
  parseDate,
  parseLocalTimestamp,
  parseTimestamp,
} from '../../src/schemas/times.ts';

test('timestamps agree with Date wherever it reaches', () => {
  const dice = new Dice('times');
  for (let round = 0; round < 300; round++) {
    const ms = Math.trunc(dice.between(-4e15, 4e15) / 10 ** dice.below(8)) + 0;
    expect(formatTimestamp(BigInt(ms), 3)).toBe(new Date(ms).toISOString());
    expect(parseTimestamp(new Date(ms).toISOString(), 9)).toBe(BigInt(ms) * 1_000_000n);
  }
});

test('the first and last 32-bit dates, and a leap day, keep their values', () => {
  for (const [days, text] of [
    [-(2 ** 31), '-5877641-06-23'],
    [2 ** 31 - 1, '+5881580-07-11'],
    [11016, '2000-02-29'],
  ] as const) {
    expect([formatDate(days), parseDate(text)]).toEqual([text, days]);
  }
});

test.each([
  '1970-01-01T05:30+05:30',
  '1970-01-01 05:30:00,000+0530',
  '1969-12-31t23:00:00-01',
  '1970-01-01T00:00:00.000000z',
])('%s is the epoch', (text) => expect(parseTimestamp(text, 0)).toBe(0n));

test.each([
  ['1900-02-29T00:00:00Z', 'the calendar has no day 1900-02-29'],
  ['2024-13-01T00:00:00Z', 'the calendar has no day'],
  ['2024-01-01T24:00:00Z', 'a day has no time 24:00:00'],
  ['2024-01-01T00:00:00+25:00', 'not the offset of a time zone'],
  ['17/05/2024', 'expected a date and time such as'],
])('%s is refused', (text, message) => {
  expect(() => parseTimestamp(text, 3)).toThrow(message);
});

test('a local timestamp refuses a time zone, which it could not keep', () => {
  expect(() => parseLocalTimestamp('2024-01-01T00:00:00+02:00', 3)).toThrow('remove the +02:00');
});
