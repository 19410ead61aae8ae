import { expect } from 'vitest';
import { runOttla } from '../ottla/launch.ts';

/** Runs `ottla verify`. A fault marks the test as failed, and lets it continue. */
export async function expectSound(...logDirs: string[]): Promise<void> {
  const { exitCode, stdout, stderr } = await runOttla('verify', ...logDirs);
  expect.soft(exitCode, `ottla verify printed:\n${stdout}${stderr}`).toBe(0);
}
