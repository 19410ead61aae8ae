import { expect, test } from 'vitest';
import { PLANTED_FAULTS } from './planted-faults.ts';
import { CRASHES_PER_SEED, simulate } from './simulation.ts';

const SEED_COUNT = 80;

test.each(Object.entries(PLANTED_FAULTS))(
  'the simulation notices if %s',
  async (_, { tamper, symptom, needsTransactions }) => {
    // A fault has other symptoms too, and which of them a seed meets first changes with the broker's code.
    let message = '';
    for (let index = 0; index < SEED_COUNT && !symptom.test(message); index++) {
      const seed = 2 * index + (needsTransactions ? 1 : 2);
      await simulate(CRASHES_PER_SEED, seed, { tamper }).catch((error) => (message = error.message));
    }
    expect(message).toMatch(symptom);
    expect(message).toMatch(/^Seed (\d+): .*\nReplay it with: npm run simulate -- \d+ \1 --trace$/s);
  },
);
