import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** `npm run examples`: Ottla's tarball in projects outside the checkout. It needs a registry, but no Kafka. */
export default defineConfig({
  root: fileURLToPath(new URL('.', import.meta.url)),
  cacheDir: '../../node_modules/.vite',
  test: {
    include: ['*.test.ts'],
    globalSetup: 'pack.ts',
    // The projects keep their test runners' default timeouts, which they could exceed if two ran at once.
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
