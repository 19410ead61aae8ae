import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** Starts a Python app. `lines` resolves to its output once it has ended, and rejects if it fails. */
export function startPython(name, args, signal) {
  const script = fileURLToPath(new URL(`../src/${name}.py`, import.meta.url));
  // The signal aborts when the run is over, so an app that hangs does not outlive its run.
  const running = promisify(execFile)('python3', [script, ...args], { signal });
  signal.addEventListener('abort', () => running.child.kill('SIGKILL'));
  return { child: running.child, lines: running.then(({ stdout }) => stdout.split(/\s+/).filter(Boolean)) };
}
