import { expect, test } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { BufferBudget, UNCOUNTED_BYTES } from '../../src/network/buffer-budget.ts';

const MIB = 2 ** 20;

function budgetOf(mebibytes: number) {
  const clock = new ManualClock();
  const budget = new BufferBudget(mebibytes * MIB, clock);
  const evicted: string[] = [];
  const holders = {};
  const hold = (name: string, held: number) =>
    budget.hold((holders[name] ??= { evict: () => evicted.push(name) }), held * MIB);
  return { clock, evicted, hold };
}

test('of many that grow at once the largest goes, but never the first, so one always finishes', () => {
  const { evicted, hold } = budgetOf(10);
  hold('first', 6);
  hold('large', 3);
  hold('small', 1);
  expect(evicted).toEqual([]);
  hold('small', 2);
  expect(evicted).toEqual(['large']);
});

test('one that has stalled goes before a larger one that is new, however it trickles', () => {
  const { clock, evicted, hold } = budgetOf(10);
  hold('stalled', 1);
  clock.advance(5001);
  hold('stalled', 2);
  hold('new', 9);
  expect(evicted).toEqual(['stalled']);
});

test('one alone may exceed the budget, and those that hold little are never evicted', () => {
  const { clock, evicted, hold } = budgetOf(10);
  hold('done', 5);
  hold('done', UNCOUNTED_BYTES / MIB);
  clock.advance(5001);
  hold('huge', 50);
  expect(evicted).toEqual([]);
});

test('a client whose request is parked is not taken for a slow one', () => {
  const [clock, evicted] = [new ManualClock(), []];
  const budget = new BufferBudget(1_000_000, clock);
  const holder = (name, isWaitingForBroker) => ({ isWaitingForBroker, evict: () => evicted.push(name) });
  budget.hold(holder('parked', true), 40_000);
  clock.advance(6000);
  for (const name of ['first', 'second']) budget.hold(holder(name, false), 500_000);
  expect(evicted).toEqual(['second']);
});
