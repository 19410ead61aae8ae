import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { HANG_MS, WAIT_MS } from './test/support/time-limit.ts';

/** These replace or reload modules, so each needs a process of its own. */
const ISOLATED = [
  'test/host/clock.test.ts',
  'test/protocol/crc32c.test.ts',
  'test/protocol/compression/missing-library.test.ts',
];

/** The test kit's cases. They run a second time with a kit from `connectBroker`; see test/testing/support.ts. */
const KIT_CASES = [
  'test/testing/{caught-up,faults,groups,records,snapshots,time,topics}.test.ts',
  'test/cluster/{kit,nodes,restarts}.test.ts',
];

/** Small files that take long. With no earlier run to go by, vitest would start them last, and the cores would idle. */
const LONGEST = ['behaviours.test.ts', 'verify-sweep.test.ts', 'simulation.test.ts'];

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      Number(!LONGEST.some((name) => moduleId.endsWith(name)));
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // Much of the time goes to waiting for sockets and child processes, so no core need be left free.
    maxWorkers: availableParallelism() + 1,
    testTimeout: HANG_MS,
    hookTimeout: HANG_MS,
    expect: { poll: { timeout: WAIT_MS, interval: 5 } },
    sequence: { sequencer: LongestFirst },
    projects: [
      // Importing the source anew for each file would take a quarter of the run.
      {
        extends: true,
        test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: ISOLATED, isolate: false },
      },
      {
        extends: true,
        test: { name: 'remote', include: KIT_CASES, env: { TEST_KIT: 'remote' }, isolate: false },
      },
      { extends: true, test: { name: 'isolated', include: ISOLATED } },
    ],
  },
});
