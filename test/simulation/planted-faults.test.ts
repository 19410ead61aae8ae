import { expect, test } from 'vitest';
import { PLANTED_FAULTS } from './planted-faults.ts';
import { simulate } from './simulation.ts';

test.each(Object.entries(PLANTED_FAULTS))(
  'the simulation notices if %s',
  { timeout: 300_000 },
  async (_, { tamper, symptom }) => {
    const failure = await simulate(2000, 1, { tamper }).catch((error) => error);
    expect(failure.message).toMatch(symptom);
    expect(failure.message).toMatch(/^Seed (\d+): .*\nReplay it with: npm run simulate -- \d+ \1 --trace$/s);
  },
);
