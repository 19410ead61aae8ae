import { fileURLToPath } from 'node:url';
import { defaultExclude, defineConfig } from 'vitest/config';

/** It compares Kafka's replies field by field, with many scenarios at once, and some of them depend on its timers. */
const ALONE = ['scenarios.test.ts'];

const TIMEOUTS = { testTimeout: 240_000, hookTimeout: 600_000 };

export default defineConfig({
  root: fileURLToPath(new URL('.', import.meta.url)),
  cacheDir: '../node_modules/.vite',
  test: {
    globalSetup: ['harness/workspaces.ts', 'kafka/class-archive.ts'],
    projects: [
      { test: { ...TIMEOUTS, name: 'alone', include: ALONE, maxWorkers: 1, sequence: { groupOrder: 1 } } },
      {
        test: {
          ...TIMEOUTS,
          name: 'paired',
          include: ['**/*.test.ts'],
          // `npm run examples` runs usage/.
          exclude: [...defaultExclude, ...ALONE, 'usage/**'],
          // One file leaves over a third of two cores idle, and many JVMs at once would starve each other.
          maxWorkers: 2,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
