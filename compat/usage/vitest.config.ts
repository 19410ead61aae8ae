import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** `npm run examples`: Ottla's tarball in projects outside the checkout. It needs a registry, but no Kafka. */
export default defineConfig({
  root: fileURLToPath(new URL('.', import.meta.url)),
  cacheDir: '../../node_modules/.vite',
  test: {
    include: ['*.test.ts'],
    globalSetup: 'pack.ts',
    // The projects keep their runners' own timeouts, which a second project at once could use up.
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
