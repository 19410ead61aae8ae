import { expect } from 'vitest';
import { runOttla } from '../ottla/launch.ts';

/** A fault fails the test, which goes on. */
export async function expectSound(...logDirs: string[]): Promise<void> {
  const { exitCode, stdout, stderr } = await runOttla('verify', ...logDirs);
  expect.soft(exitCode, `ottla verify printed:\n${stdout}${stderr}`).toBe(0);
}
