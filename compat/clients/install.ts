/** Installs a client's folder with its language's own tools. */
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** How to run a client's program, which speaks protocol/operations.ts. */
export interface Installed {
  readonly version: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

export const ROOT = fileURLToPath(new URL('.', import.meta.url));

/** The directory for the programs and their libraries. Git, the linter and the formatter ignore it. */
const BUILT = join(ROOT, '../../node_modules/.cache/clients');

/** Runs a command, and returns its standard output. */
export async function run(command: string, args: readonly string[], cwd = ROOT): Promise<string> {
  try {
    return (await promisify(execFile)(command, args, { cwd })).stdout;
  } catch (cause) {
    const { code, message, stdout } = cause as NodeJS.ErrnoException & { stdout: string };
    throw new Error(code === 'ENOENT' ? `Could not run ${command}. Is it installed?` : message + stdout, {
      cause,
    });
  }
}

export function versionIn(text: string, pattern: RegExp): string {
  const version = pattern.exec(text)?.[1];
  if (!version) throw new Error(`Found no version by ${pattern}.`);
  return version;
}

/**
 * Returns a directory that `build` has filled, cached by a hash of `input`. The directory is renamed into place, so it
 * is never incomplete.
 */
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
    // Another run may have built the same directory in the meantime.
    if (!existsSync(directory)) renameSync(scratch, directory);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return directory;
}

export function nodeProgram(path: string, version: string): Installed {
  return { version, command: process.execPath, args: ['--import', 'tsx', join(ROOT, path)] };
}

/** Returns the directory with the packages. The file must pin their dependencies too. */
export async function pipInstall(requirements: string): Promise<string> {
  const input = readFileSync(join(ROOT, requirements), 'utf8') + (await run('python3', ['--version']));
  const flags = ['--no-deps', '--no-compile', '--requirement', requirements];
  return builtFrom(input, (target) => run('python3', ['-m', 'pip', 'install', ...flags, '--target', target]));
}

/** The folder must have the same name as the client's Python package. */
export async function pythonProgram(folder: string): Promise<Installed> {
  const requirements = join(folder, 'requirements.txt');
  return {
    version: versionIn(
      readFileSync(join(ROOT, requirements), 'utf8'),
      new RegExp(`${basename(folder)}==(\\S+)`),
    ),
    command: 'python3',
    args: [join(ROOT, folder, 'program.py')],
    env: { PYTHONPATH: [join(ROOT, 'protocol'), await pipInstall(requirements)].join(delimiter) },
  };
}

/** Builds a Go client every time, because Go's own cache decides what needs compiling. */
export async function goProgram(folder: string, module: string): Promise<Installed> {
  const command = join(BUILT, folder);
  await run('go', ['build', '-buildvcs=false', '-o', command, `./${folder}`]);
  await run('go', ['vet', './protocol', `./${folder}`]);
  const version = versionIn(await run('go', ['list', '-m', module]), / v(\S+)/);
  return { version, command, args: [] };
}
