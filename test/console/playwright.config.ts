import { defineConfig } from '@playwright/test';
import { availableParallelism } from 'node:os';
import { chromiumOptions } from '../../compat/harness/chromium.ts';

// No test leaves this machine, and each process would spend 0.1 s on reading these certificates.
delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig({
  testMatch: '*.spec.ts',
  outputDir: '../../node_modules/.cache/console-tests',
  reporter: 'list',
  fullyParallel: true,
  workers: availableParallelism(),
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: {
    launchOptions: chromiumOptions(),
    viewport: { width: 1440, height: 900 },
    actionTimeout: 20_000,
    timezoneId: 'UTC',
  },
});
