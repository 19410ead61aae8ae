import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';

const TIMEOUT_MS = 200_000;

export interface CommandResult {
  /** The exit code, or null if the command had to be killed. */
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/**
 * The environment of a command that stays on this machine. Node reads the certificates in NODE_EXTRA_CA_CERTS at every
 * start, which can take longer than the command itself.
 */
export const localEnv = (): NodeJS.ProcessEnv => ({ ...process.env, NODE_EXTRA_CA_CERTS: undefined });

export async function runCommand(
  command: string,
  args: readonly string[],
  input = '',
): Promise<CommandResult> {
  const child = spawn(command, args, { env: localEnv(), timeout: TIMEOUT_MS, killSignal: 'SIGKILL' });
  const exited = new Promise<number | null>((resolve, reject) => {
    child.on('close', resolve);
    child.on('error', (cause) => reject(new Error(`Could not run ${command}. Is it installed?`, { cause })));
  });
  // Write errors are ignored, because a command may exit before it reads its input. Its exit code tells whether it
  // failed.
  child.stdin.on('error', () => {}).end(input);
  const [exitCode, stdout, stderr] = await Promise.all([exited, text(child.stdout), text(child.stderr)]);
  return { exitCode, stdout, stderr };
}

/** Feeds a command lines and returns those that it prints. Rejects unless it succeeds. */
export async function pipeLines(
  command: string,
  args: readonly string[],
  lines: readonly string[] = [],
): Promise<string[]> {
  const { exitCode, stdout, stderr } = await runCommand(
    command,
    args,
    lines.map((line) => `${line}\n`).join(''),
  );
  if (exitCode !== 0) throw new Error(`${command} ended with code ${exitCode}:\n${stderr.slice(-4000)}`);
  return stdout.split(/\r?\n/).filter((line) => line !== '');
}
