import { expect, test } from 'vitest';
import { simulate } from './simulation.ts';

test('a slice of the simulation keeps every promise', async () => {
  // These four seeds have transactions with and without syncs, plain clients alone, and groups.
  const { groupEvents, ...tally } = await simulate(100, 3);
  for (const [kind, count] of Object.entries(tally)) expect(count, kind).toBeGreaterThan(0);
  expect(groupEvents.get('accepted records')).toBeGreaterThan(0);
});

test('a seed replays exactly', async () => {
  const traceOf = async (seed) => {
    const lines = [];
    await simulate(1, seed, { trace: (line) => lines.push(line) });
    return lines.join('\n');
  };
  const first = await traceOf(3);
  expect(first).toContain('POWER CUT');
  expect((await traceOf(3)) === first).toBe(true);
});
