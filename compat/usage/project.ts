import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, inject } from 'vitest';
import { ROOT, succeed } from './shell.ts';

/**
 * Creates a directory that lasts as long as the test file. It is outside the checkout, so nothing in it can resolve to
 * the checkout's node_modules.
 */
export function scratchDirectory(): string {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'ottla-usage-')));
  afterAll(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}

/** Copies the files that a clone would have in this folder, including changes that are not committed yet. */
export function copySources(folder: string, target: string): void {
  const cwd = join(ROOT, folder);
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const name of execFileSync('git', args, { cwd, encoding: 'utf8' }).split('\0').slice(0, -1)) {
    if (existsSync(join(cwd, name))) cpSync(join(cwd, name), join(target, name));
  }
}

/** Installs a copy of the project by its lock file, and the packed Ottla beside that. */
export async function install(folder: string, target: string): Promise<void> {
  copySources(folder, target);
  await succeed(`npm install --save-dev "${inject('tarball')}"`, target);
}
