/** Runs the Docker command line, for the tests of Ottla's image. */
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Resolves with the command's standard output. A failure's message includes its standard error. */
export async function docker(args: string[], variables: Record<string, string> = {}): Promise<string> {
  const options = { env: { ...process.env, ...variables }, maxBuffer: 64 * 2 ** 20 };
  return (await promisify(execFile)('docker', args, options)).stdout.trim();
}

/** Returns undefined if an engine and Compose both answer, and otherwise the reason for a test to skip. */
export async function whyNoCompose(): Promise<string | undefined> {
  if (process.platform === 'win32') return 'The compose files mount directories by their Unix paths';
  for (const args of [['version'], ['compose', 'version']]) {
    const hasAnswered = await docker(args).then(
      () => true,
      () => false,
    );
    if (!hasAnswered)
      return `"docker ${args.join(' ')}" fails, so there is no container engine or no Compose`;
  }
  return undefined;
}

/** Returns the image that OTTLA_IMAGE names, or else builds one from this checkout. */
export async function imageUnderTest(): Promise<string> {
  return process.env.OTTLA_IMAGE || docker(['build', '--quiet', ROOT]);
}

/**
 * Runs a container to its end, and resolves with its standard output. This does not use `docker run --rm`, which reports
 * exit code 0 for a failed command when the engine is Podman 4.
 */
export async function runToEnd(args: string[]): Promise<string> {
  const name = await docker(['run', '--detach', ...args]);
  try {
    const exitCode = await docker(['wait', name]);
    const { stdout, stderr } = await promisify(execFile)('docker', ['logs', name]);
    if (exitCode !== '0') throw new Error(`${args.join(' ')} exited with ${exitCode}: ${stdout}${stderr}`);
    return stdout.trim();
  } finally {
    await docker(['rm', '--force', '--volumes', name]);
  }
}
