import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { PLANTED_FAULTS } from './planted-faults.ts';
import { simulateCluster } from './simulation.ts';

// The simulation loses many connections, and the stack traces of those errors are expensive.
const { stackTraceLimit } = Error;
beforeAll(() => void (Error.stackTraceLimit = 0));
afterAll(() => void (Error.stackTraceLimit = stackTraceLimit));

const MOST_SEEDS = 100;

test('a slice of the cluster simulation keeps every promise', async () => {
  // These four seeds cover each hazard once.
  const { counts } = await simulateCluster(4, 11);
  for (const kind of [
    'elections',
    'ISR shrinks',
    'truncations',
    'power cuts',
    'failed reads',
    'committed transactions',
  ] as const)
    expect(counts.get(kind), kind).toBeGreaterThan(0);
});

test('a seed of the cluster replays exactly', async () => {
  const traceOf = async () => {
    const lines = [];
    await simulateCluster(1, 2, { trace: (line) => lines.push(line) });
    return lines.join('\n');
  };
  const first = await traceOf();
  expect(first).toMatch(/KILL|POWER CUT/);
  expect((await traceOf()) === first).toBe(true);
});

test.each(Object.entries(PLANTED_FAULTS))(
  'the cluster simulation notices if %s',
  async (_, { plant, symptom }) => {
    onTestFinished(plant());
    // A fault has other symptoms too, and which of them a seed meets first changes with the broker's code.
    let message = '';
    for (let seed = 1; seed <= MOST_SEEDS && !symptom.test(message); seed++)
      await simulateCluster(1, seed).catch((error) => (message = error.message));
    expect(message).toMatch(symptom);
    expect(message).toMatch(/^Seed (\d+): .*\nReplay it with: npm run simulate -- --cluster 1 \1 --trace$/s);
  },
);
