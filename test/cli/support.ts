import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Admin, Kafka, logLevel } from 'kafkajs';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export function temporaryDirectory(): string {
  const directory = realpathSync(mkdtempSync(path.join(tmpdir(), 'ottla-test-')));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}

/** Runs Node until it ends or the test does, without any KAFKA_* variables that the developer has set. */
export function node(args: string[], { cwd = temporaryDirectory(), env = {} } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(KAFKA_|CLUSTER_ID$)/.test(name));
  const child = spawn(process.execPath, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  const ended = new Promise<typeof output & { code: number | null }>((resolve) => {
    child.on('close', (code) => resolve({ ...output, code }));
  });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });

  /** Resolves with the first complete line of standard output that contains the text. */
  const line = (text: string) =>
    new Promise<string>((resolve, reject) => {
      const look = () => {
        const found = output.stdout
          .split('\n')
          .slice(0, -1)
          .find((each) => each.includes(text));
        if (found !== undefined) resolve(found);
      };
      child.stdout.on('data', look);
      look();
      void ended.then(() => reject(new Error(`It ended without "${text}": ${JSON.stringify(output)}`)));
    });
  return { child, cwd, output, ended, line };
}

export function ottla(args: string[], options?: Parameters<typeof node>[1]) {
  return node([path.join(ROOT, 'dist/cli.cjs'), ...args], options);
}

export async function withAdmin<T>(address: string, use: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = new Kafka({ brokers: [address], logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  try {
    return await use(admin);
  } finally {
    await admin.disconnect();
  }
}

export function partitionCounts(address: string): Promise<Record<string, number>> {
  return withAdmin(address, async (admin) => {
    const { topics } = await admin.fetchTopicMetadata();
    const visible = topics.filter(({ name }) => !name.startsWith('__'));
    return Object.fromEntries(visible.map(({ name, partitions }) => [name, partitions.length]));
  });
}
