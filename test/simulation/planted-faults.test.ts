import { expect, onTestFinished, test } from 'vitest';
import { GROUP_FAULTS } from './groups/planted-faults.ts';
import { PLANTED_FAULTS } from './planted-faults.ts';
import { CRASHES_PER_SEED, GROUP_SEED_STEP, simulate } from './simulation.ts';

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

test.each(Object.entries(GROUP_FAULTS))('the simulation notices if %s', async (_, { plant, symptom }) => {
  onTestFinished(plant());
  let message = '';
  for (let index = 1; index <= SEED_COUNT && !symptom.test(message); index++)
    await simulate(CRASHES_PER_SEED, index * GROUP_SEED_STEP).catch((error) => (message = error.message));
  expect(message).toMatch(symptom);
});
