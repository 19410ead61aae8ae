import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { ROOT, succeed } from './shell.ts';

declare module 'vitest' {
  interface ProvidedContext {
    tarball: string;
  }
}

/** Packs the checkout, once for the whole run. The README's `npm pack`, which also builds, runs in a new clone. */
export default async function pack(project: TestProject): Promise<() => void> {
  const directory = mkdtempSync(join(tmpdir(), 'ottla-packed-'));
  await succeed('node scripts/ensure-built.js', ROOT);
  await succeed(`npm pack --ignore-scripts "${ROOT}"`, directory);
  project.provide('tarball', join(directory, readdirSync(directory)[0]!));
  return () => rmSync(directory, { recursive: true });
}
