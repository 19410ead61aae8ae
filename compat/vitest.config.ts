import { fileURLToPath } from 'node:url';
import { defaultExclude, defineConfig } from 'vitest/config';

export default defineConfig({
  root: fileURLToPath(new URL('.', import.meta.url)),
  cacheDir: '../node_modules/.vite',
  test: {
    include: ['**/*.test.ts'],
    // `npm run examples` runs those.
    exclude: [...defaultExclude, 'usage/**'],
    globalSetup: 'kafka/class-archive.ts',
    // Each file starts brokers, and two JVMs at once would starve a small machine.
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 600_000,
  },
});
