import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const COMPAT = fileURLToPath(new URL('..', import.meta.url));

function changedAtMs(file: string): number {
  return statSync(join(COMPAT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Installs the workspaces of compat/package.json, unless they are installed from the present lock file. */
export function installWorkspaces(): void {
  // npm writes its own copy of the lock last, so an interrupted install is done again.
  if (changedAtMs('node_modules/.package-lock.json') >= changedAtMs('package-lock.json')) return;
  execFileSync('npm', ['ci', '--prefix', '.', '--no-audit', '--no-fund'], {
    cwd: COMPAT,
    shell: process.platform === 'win32',
  });
}

/** vitest's global set-up, so that no two test files install at the same time. */
export const setup = installWorkspaces;
