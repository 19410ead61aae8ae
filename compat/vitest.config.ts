import { fileURLToPath } from 'node:url';
import { defaultExclude, defineConfig } from 'vitest/config';

/**
 * This file runs alone. It compares Kafka's responses field by field in many scenarios at once, and some of them depend
 * on Kafka's timers.
 */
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
          // Two files run at once. One alone leaves over a third of two cores idle, and more would make the JVMs starve
          // each other.
          maxWorkers: 2,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
