import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');

/**
 * Matches the variables that npm, vitest or a developer's own Kafka set-up have added. A user's shell has none of them.
 */
const OURS = /^(npm_(?!config_(registry|cache)$)|VITEST|KAFKA_|CLUSTER_ID$|NODE_ENV$|TEST$|FORCE_COLOR$)/;

export const USER_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OURS.test(name))),
  NO_COLOR: '1',
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
};

export interface Outcome {
  readonly exitCode: number | null;
  /** Standard output and standard error together. */
  readonly output: string;
}

export async function run(line: string, cwd: string, variables: NodeJS.ProcessEnv = {}): Promise<Outcome> {
  const child = spawn(line, {
    cwd,
    env: { ...USER_ENV, ...variables },
    shell: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  }
  const [exitCode] = (await once(child, 'close')) as [number | null];
  return { exitCode, output };
}

/** Runs a command line that must succeed, and returns its output. */
export async function succeed(line: string, cwd: string, variables?: NodeJS.ProcessEnv): Promise<string> {
  const { exitCode, output } = await run(line, cwd, variables);
  if (exitCode !== 0) throw new Error(`"${line}" ended with ${exitCode}:\n${output}`);
  return output;
}
