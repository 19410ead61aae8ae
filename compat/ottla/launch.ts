import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrokerProcess } from '../harness/broker-process.ts';
import { freeRange, type LaunchOptions, LOOPBACK, scramSettings, started } from '../harness/broker.ts';
import { type CommandResult, runCommand } from '../harness/command.ts';

const CLI = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));

export interface OttlaOptions extends LaunchOptions {
  readonly strict?: boolean;
  /** Serves `dataDir` with `--from`. */
  readonly untouched?: boolean;
  /** The number of brokers. More than one form a local cluster, and `address` is then that of its first node. */
  readonly brokers?: number;
  /** Further arguments of `ottla start`. */
  readonly flags?: readonly string[];
}

/** Prepares the built command line as a user would run it, without starting it. */
export async function ottlaFromDist(options: OttlaOptions = {}): Promise<BrokerProcess> {
  const { brokers = 1 } = options;
  const port = await freeRange(brokers);
  const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-compat-'));
  const { dataDir = join(scratchDir, 'data'), settings = {}, strict = false } = options;
  const scram = scramSettings(options, { listeners: `PLAINTEXT://${LOOPBACK}:${port}` });
  const overrides = Object.entries({ ...scram, ...settings }).flatMap(([key, value]) => [
    '--override',
    `${key}=${value}`,
  ]);
  return new BrokerProcess({
    command: process.execPath,
    args: [
      CLI,
      'start',
      '--port',
      `${port}`,
      // No directory flag is passed if the settings have `log.dirs`, because the flag would override the setting.
      ...(settings['log.dirs'] ? [] : [options.untouched ? '--from' : '--data-dir', dataDir]),
      ...(strict ? ['--strict'] : []),
      ...(brokers > 1 ? ['--brokers', `${brokers}`] : []),
      ...overrides,
      ...(options.flags ?? []),
    ],
    address: { host: LOOPBACK, port },
    dataDir,
    scratchDir,
    cleanExitCode: 0,
  });
}

export function runOttla(...args: string[]): Promise<CommandResult> {
  return runCommand(process.execPath, [CLI, ...args]);
}

export async function launchOttla(options: OttlaOptions = {}): Promise<BrokerProcess> {
  return started(await ottlaFromDist(options));
}
