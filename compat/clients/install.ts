/** Installs a client's folder with its language's own tools. */
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Installed } from './client.ts';

export const ROOT = fileURLToPath(new URL('.', import.meta.url));

/** Where the programs and their libraries go. It is ignored by Git, the linter and the formatter. */
const BUILT = join(ROOT, '../../node_modules/.cache/clients');

/** Returns what it printed. */
export async function run(command: string, args: readonly string[], cwd = ROOT): Promise<string> {
  try {
    return (await promisify(execFile)(command, args, { cwd })).stdout;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    throw new Error(`Could not run ${command}. Is it installed?`, { cause });
  }
}

export function versionIn(text: string, pattern: RegExp): string {
  const version = pattern.exec(text)?.[1];
  if (!version) throw new Error(`Found no version by ${pattern}.`);
  return version;
}

/** A directory that `build` has filled from this input. It is renamed into place, so it is never half full. */
export async function builtFrom(
  input: string,
  build: (directory: string) => Promise<unknown>,
): Promise<string> {
  const directory = join(BUILT, createHash('sha256').update(input).digest('hex').slice(0, 16));
  if (existsSync(directory)) return directory;
  mkdirSync(BUILT, { recursive: true });
  const scratch = mkdtempSync(`${directory}-`);
  try {
    await build(scratch);
    // Another run may have been quicker.
    if (!existsSync(directory)) renameSync(scratch, directory);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return directory;
}

export function nodeProgram(path: string, version: string): Installed {
  return { version, command: process.execPath, args: ['--import', 'tsx', join(ROOT, path)] };
}

/** The folder is named as the package is. */
export async function pythonProgram(folder: string): Promise<Installed> {
  const requirements = join(ROOT, folder, 'requirements.txt');
  const pins = readFileSync(requirements, 'utf8');
  const libraries = await builtFrom(pins + (await run('python3', ['--version'])), (target) =>
    run('python3', [
      '-m',
      'pip',
      'install',
      '--no-deps',
      '--no-compile',
      '--target',
      target,
      '-r',
      requirements,
    ]),
  );
  return {
    version: versionIn(pins, new RegExp(`${folder}==(\\S+)`)),
    command: 'python3',
    args: [join(ROOT, folder, 'program.py')],
    env: { PYTHONPATH: [join(ROOT, 'protocol'), libraries].join(delimiter) },
  };
}

/** Go keeps track of what it must build again. */
export async function goProgram(folder: string, module: string): Promise<Installed> {
  const command = join(BUILT, folder);
  await run('go', ['build', '-buildvcs=false', '-o', command, `./${folder}`]);
  const version = versionIn(await run('go', ['list', '-m', module]), / v(\S+)/);
  return { version, command, args: [] };
}
