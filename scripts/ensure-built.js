// Makes `npm start` and `npm test` work in a fresh clone. It runs before anything is installed, so it needs only Node.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

/** 0 for a file that is missing. */
function changedAt(file) {
  return statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function npm(...args) {
  // npm is a .cmd file on Windows, which only a shell can run. Standard output is left to the broker's log.
  const { status } = spawnSync(`npm ${args.join(' ')}`, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`ottla: "npm ${args.join(' ')}" failed; mend what it reports above, and try again.`);
  process.exit(1);
}

function isInstalled() {
  // npm writes its own copy of the lock when an install is complete, a moment before it saves ours.
  const installedAt = changedAt('node_modules/.package-lock.json');
  return changedAt('node_modules/esbuild') > 0 && installedAt + 2000 >= changedAt('package-lock.json');
}

function isBuilt() {
  // Directories count too: their time is the only trace of a deleted file.
  const sources = ['src', 'scripts'].flatMap((directory) => [
    directory,
    ...readdirSync(path.join(root, directory), { recursive: true }).map((file) => path.join(directory, file)),
  ]);
  const inputs = [...sources, 'package.json', 'package-lock.json'];
  const builtAt = changedAt('dist/cli.cjs');
  return changedAt('dist/index.cjs') > 0 && inputs.every((file) => changedAt(file) <= builtAt);
}

// The build's tools are dev dependencies, which NODE_ENV=production would leave out.
if (!isInstalled()) npm('ci', '--include=dev', '--no-audit', '--no-fund');
if (!isBuilt()) npm('run', '--silent', 'build');
