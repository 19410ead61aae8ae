import { expect, test } from 'vitest';
import { isMet, median, type Row, type Target } from '../../bench/figures.ts';
import { table } from '../../bench/report.ts';
import { interleave, type Side } from '../../bench/rounds.ts';

function row(subject: number[], baseline: number[], target?: Target): Row {
  return {
    label: 'start',
    unit: 'ms',
    subject: { name: 'Ottla', samples: subject },
    baseline: { name: 'Kafka', samples: baseline },
    target,
  };
}

test('a median sorts by value, and lies between the middle two of an even count', () => {
  expect(median([100, 9, 20])).toBe(20);
  expect(median([100, 9, 20, 30])).toBe(25);
  expect(() => median([])).toThrow(RangeError);
});

test.each<[Target, met: number, missed: number]>([
  [{ of: 'speedup', is: 'at least', bound: 10 }, 100, 101],
  [{ of: 'ratio', is: 'at least', bound: 0.8 }, 800, 799],
  [{ of: 'ratio', is: 'at most', bound: 0.2 }, 200, 201],
  [{ of: 'ratio', is: 'under', bound: 1.5 }, 1499, 1500],
  [{ of: 'subject', is: 'at most', bound: 500 }, 500, 501],
])('against 1000, the target %j is met by %d and missed by %d', (target, met, missed) => {
  expect(isMet(row([met], [1000], target))).toBe(true);
  expect(isMet(row([missed], [1000], target))).toBe(false);
  expect(isMet(row([NaN], [1000], target))).toBe(false);
});

test('the report shows both medians, their ranges, the ratio and a miss', () => {
  const text = table([row([300, 200, 250], [2000], { of: 'speedup', is: 'at least', bound: 10 })]);
  expect(text.split('\n')[2]?.replace(/ +/g, ' ')).toBe(
    '| start, ms | Ottla: 250 (200 to 300, n=3) | Kafka: 2,000 (n=1) | 8x sooner | at least 10x sooner: MISSED |',
  );
});

async function turnsOf(sides: [Side, Side]) {
  const order: string[] = [];
  const results = await interleave(sides, { rounds: 2, progress() {} }, async ({ name }) => order.push(name));
  const { subject, baseline } = results((turn) => turn);
  return { order: order.join(''), subject: subject.samples, baseline: baseline.samples };
}

test('the sides take turns to go first, and the warm-up is not counted', async () => {
  const turns = await turnsOf([{ name: 'a' }, { name: 'b' }]);
  expect(turns).toEqual({ order: 'abbaab', subject: [4, 5], baseline: [3, 6] });
});

test('a side with a limit runs only that often', async () => {
  const turns = await turnsOf([{ name: 'a' }, { name: 'b', maxRounds: 1 }]);
  expect(turns).toEqual({ order: 'abaa', subject: [3, 4], baseline: [2] });
});
