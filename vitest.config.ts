import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Much of the time goes to waiting for sockets and child processes, so no core need be left free.
    maxWorkers: availableParallelism() + 1,
    // Generous, because a timeout only has to end a hang: speed is measured in bench/.
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
