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

/** Builds and packs the checkout, once for the whole run. */
export default async function pack(project: TestProject): Promise<() => void> {
  const directory = mkdtempSync(join(tmpdir(), 'ottla-packed-'));
  await succeed(`npm pack "${ROOT}"`, directory);
  project.provide('tarball', join(directory, readdirSync(directory)[0]!));
  return () => rmSync(directory, { recursive: true });
}
