/**
 * Notices that the `npx`, `npm start` or `npm run` that started this process has ended.
 *
 * npm runs a command through `sh -c`, and forwards SIGTERM only to that shell. Debian's shell dies without passing the
 * signal on, and SIGKILL is never forwarded. Either would leave the broker running with its port and its lock. So the
 * broker watches every process from its parent up to npm.
 *
 * Only shells that wait for the broker, and the package managers above them, are watched. Any other program may have
 * left the broker in the background on purpose, and may end before it.
 */
import { readFileSync } from 'node:fs';
import { systemErrorCode } from '../host/errors.ts';

/** Matches a command that detaches a program. The `&` in `&&` and in `2>&1` does not. */
const DETACHES = /(?<![&<>])&(?!&)|\b(setsid|start\s+\/b)\b/i;
const QUOTED = /'[^']*'|"[^"]*"/g;
/** Matches a script whose only command is Ottla. npx puts quotes around the name. */
const ONLY_OTTLA = /^(["']?ottla["']?|node dist\/cli\.cjs)( |$)/;
const SHELL_COMMAND = /^(\S*\/)?(ba|da|a|z)?sh -c /;
/** npm replaces its command line with a title such as `npm exec ottla`. */
const PACKAGE_MANAGER = /^(\S*node )?(\S*\/)?(npm|pnpm|yarn)(\.[cm]?js)?( |$)/;

/** Quoted text, such as a password, is no part of the shell's syntax. */
const detaches = (command: string): boolean => DETACHES.test(command.replaceAll(QUOTED, ''));

/** Reads a file about a process. Returns '' if the process is gone, and on systems other than Linux. */
function readProcessFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

function parentOf(pid: number): number | undefined {
  const digits = /^PPid:\s*(\d+)/m.exec(readProcessFile(pid, 'status'))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Returns the ids from this process's parent up to the outermost package manager. One script may run another. */
function findRunners(): number[] {
  const ancestors: number[] = [];
  let runnerCount = 0;
  for (let pid: number | undefined = process.ppid; pid; pid = parentOf(pid)) {
    const command = readProcessFile(pid, 'cmdline').replaceAll('\0', ' ');
    ancestors.push(pid);
    if (PACKAGE_MANAGER.test(command)) runnerCount = ancestors.length;
    else if (!SHELL_COMMAND.test(command) || detaches(command)) break;
  }
  return ancestors.slice(0, runnerCount);
}

/** Windows does not give an orphan a new parent, so there the parent must be asked for. */
function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemErrorCode(error) !== 'ESRCH';
  }
}

/** Returns a function that tells whether the runner has ended, or undefined if no runner waits for this process. */
export function watchScriptRunner(): (() => boolean) | undefined {
  const script = process.env.npm_lifecycle_script;
  if (script === undefined || detaches(script)) return undefined;
  const runners = findRunners();
  // Without /proc, only the parent is known. On macOS that is npm itself, because the shell hands its process over.
  if (runners.length === 0 && ONLY_OTTLA.test(script)) runners.push(process.ppid);
  const [parent, ...above] = runners;
  if (parent === undefined) return undefined;
  // A process that has died keeps its id until it is reaped, but its child gets a new parent at once.
  return () =>
    process.ppid !== parent ||
    !isRunning(parent) ||
    above.some((pid, index) => (parentOf(runners[index]!) ?? pid) !== pid);
}
