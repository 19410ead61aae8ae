import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Generous, because a timeout only has to end a hang: speed is measured in bench/.
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
