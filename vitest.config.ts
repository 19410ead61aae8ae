import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** These replace or reload modules, so each needs a process of its own. */
const ISOLATED = [
  'test/host/clock.test.ts',
  'test/protocol/crc32c.test.ts',
  'test/protocol/compression/missing-library.test.ts',
];

export default defineConfig({
  test: {
    // Much of the time goes to waiting for sockets and child processes, so no core need be left free.
    maxWorkers: availableParallelism() + 1,
    // Generous, because a timeout only has to end a hang: speed is measured in bench/.
    testTimeout: 30_000,
    hookTimeout: 30_000,
    projects: [
      // Importing the source anew for each file would take a quarter of the run.
      {
        extends: true,
        test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: ISOLATED, isolate: false },
      },
      { extends: true, test: { name: 'isolated', include: ISOLATED } },
    ],
  },
});
