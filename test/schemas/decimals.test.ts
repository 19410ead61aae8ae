import { expect, test } from 'vitest';
import {
  formatDecimal,
  parseDecimal,
  unscaledAt,
  unscaledFromBytes,
  unscaledToBytes,
} from '../../src/schemas/decimals.ts';

test.each([
  ['1.50', '1.50'],
  ['-.05', '-0.05'],
  ['+007.', '7'],
  ['1.5e3', '1500'],
  ['-0.0', '0.0'],
])('the decimal %s is shown as %s', (text, shown) => {
  expect(formatDecimal(parseDecimal(text))).toBe(shown);
});

test('text that is no decimal, or too long a one, is refused', () => {
  for (const text of ['', '.', '1,5', '0x10', 'NaN'])
    expect(() => parseDecimal(text)).toThrow('expected a decimal');
  for (const text of ['1e1001', '9'.repeat(1001)])
    expect(() => parseDecimal(text)).toThrow('at most 1000 digits');
  expect(() => unscaledFromBytes(Buffer.alloc(1000))).toThrow('at most 1000 digits');
});

test('a scale changes only where nothing is rounded', () => {
  expect([3, 1, 0].map((scale) => unscaledAt(parseDecimal('-1.50'), scale))).toEqual([
    -1500n,
    -15n,
    undefined,
  ]);
});

test.each([
  [0n, '00'],
  [127n, '7f'],
  [128n, '0080'],
  [-128n, '80'],
  [-129n, 'ff7f'],
])("%s takes the fewest bytes of two's complement", (unscaled, hex) => {
  expect(unscaledToBytes(unscaled).toString('hex')).toBe(hex);
  expect(unscaledFromBytes(Buffer.from(hex, 'hex'))).toBe(unscaled);
});
