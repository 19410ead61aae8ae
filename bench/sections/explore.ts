/** Measures how long `explore` takes for all the single faults of a consume-transform-produce test. */
import { createRequire } from 'node:module';
import type * as Library from '../../src/index.ts';
import { atLeastOnce, exactlyOnce } from '../explore-test.ts';
import { interleave } from '../rounds.ts';
import type { Section } from '../section.ts';

const APPS = [
  { name: 'at least once', test: atLeastOnce },
  { name: 'in transactions', test: exactlyOnce },
] as const;

export const explore: Section = {
  name: 'explore',
  defaultRounds: 3,
  needsKafka: false,

  async measure(run) {
    const library = createRequire(import.meta.url)('../../dist/index.cjs') as typeof Library;
    const results = await interleave<(typeof APPS)[number], number>(APPS, run, async ({ name, test }) => {
      const begunMs = performance.now();
      const { runs, stalls } = await library.explore(
        { topics: { orders: 1, invoices: 1 }, pairs: false },
        test,
      );
      run.progress(`${name}: ${runs} runs, of which ${stalls.length} stalled`);
      return (performance.now() - begunMs) / 1000;
    });
    return Object.values(results(Number)).map(({ name, samples }) => ({
      label: `all single faults of a consume-transform-produce test, ${name}`,
      unit: 's',
      subject: { name: 'explore()', samples },
      target: { of: 'subject', is: 'under', bound: 10 },
    }));
  },
};
