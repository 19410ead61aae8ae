import { expect, test } from 'vitest';
import { Dice } from '../../../compat/harness/dice.ts';
import { Budget } from '../../../src/schemas/json-schema/budget.ts';
import { Pattern } from '../../../src/schemas/json-schema/patterns/matcher.ts';

const budget = () => new Budget(1_000_000, () => new Error('The budget is used up'));
const matches = (pattern: string, text: string) => new Pattern(pattern).test(text, budget());

const ATOMS = ['a', 'b', '1', '.', '\\d', '\\W', '\\s', '[^\\Sa]', '[a-b]', '\\u00a0', '\u{1f600}'];
const COUNTS = ['', '', '', '*', '+', '?', '{2}', '{0,2}', '{1,}', '+?'];

function somePattern(dice: Dice, looks: string[], depth: number): string {
  const term = () => {
    if (dice.oneIn(6)) return dice.pick(['^', '$', '\\b']);
    if (depth > 0 && dice.oneIn(4)) return `(?${dice.pick(looks)}${somePattern(dice, looks, depth - 1)})`;
    const atom = depth > 0 && dice.oneIn(4) ? `(${somePattern(dice, looks, depth - 1)})` : dice.pick(ATOMS);
    return atom + dice.pick(COUNTS);
  };
  return dice.some(dice.oneIn(4) ? 2 : 1, () => dice.some(3, term).join('')).join('|');
}

test("patterns with lookahead or lookbehind match what JavaScript's do", () => {
  const dice = new Dice('patterns');
  const counts = { true: 0, false: 0 };
  for (let left = 100; left > 0; left--) {
    const source = somePattern(dice, dice.oneIn(4) ? ['<=', '<!'] : ['=', '!'], 2);
    // The search is spelled out, because V8 would also try to start inside a surrogate pair.
    const [ours, native] = [new Pattern(source), new RegExp(`^[^]*?(?:${source})`, 'u')];
    for (let each = 0; each < 8; each++) {
      const text = dice
        .some(6, () => dice.pick(['', 'a', 'b', '1', ' ', '\u00a0', '\n', '\u{1f600}']))
        .join('');
      expect(ours.test(text, budget()), `${source} on ${JSON.stringify(text)}`).toBe(native.test(text));
      counts[`${native.test(text)}`]++;
    }
  }
  expect(Math.min(counts.true, counts.false)).toBeGreaterThan(150);
});

test("a count may be larger than RE2's limit of 1000", () => {
  const pattern = new Pattern('^a{1001,2048}$');
  const lengths = [1000, 1001, 2001, 2048, 2049];
  expect(lengths.filter((length) => pattern.test('a'.repeat(length), budget()))).toEqual([1001, 2001, 2048]);
  expect(matches('^(?:[a-z]{1,63}\\.){1,20}$', 'ab.'.repeat(20))).toBe(true);
  expect(matches('^(?:[a-z]{1,63}\\.){1,20}$', 'ab.'.repeat(21))).toBe(false);
});

test("Java's flags, quotes and classes are understood", () => {
  expect(matches('(?i)^\\Qa.b\\E\\p{Alpha}\\p{IsLatin}\\p{Lu}\\z', 'A.BcéÉ')).toBe(true);
  expect(matches('\\Qa.b\\E', 'axb')).toBe(false);
});

test.each([
  ['(?=a)(?<=b)', 'both a lookahead and a lookbehind'],
  ['a++', 'a possessive quantifier'],
  ['((a{1000}){1000}){1000}', 'once its counts are written out'],
])('%s is refused when it is first matched', (pattern, reason) => {
  expect(() => matches(pattern, 'a')).toThrow(reason);
});
