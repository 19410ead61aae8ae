import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const COMPAT = fileURLToPath(new URL('..', import.meta.url));

/** Installs the dependencies of the package in `folder`, unless they are installed from its present lock file. */
export function installLocked(folder: string): void {
  const changedAtMs = (file: string): number =>
    statSync(join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // npm writes its own copy of the lock last, so an interrupted install is done again.
  if (changedAtMs('node_modules/.package-lock.json') >= changedAtMs('package-lock.json')) return;
  execFileSync('npm', ['ci', '--prefix', '.', '--no-audit', '--no-fund'], {
    cwd: folder,
    shell: process.platform === 'win32',
  });
}

/** Installs the workspaces of compat/package.json. */
export function installWorkspaces(): void {
  installLocked(COMPAT);
}

/** vitest's global set-up, so that no two test files install at the same time. */
export const setup = installWorkspaces;
