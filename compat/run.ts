/** `npm run compat`. With no option it hands over to vitest. With any, it runs scenarios and prints a report. */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../src/host/errors.ts';
import { describeTranscripts, describeTrial } from './harness/report.ts';
import { loadScenarios } from './harness/scenario.ts';
import type { Kind } from './harness/target.ts';
import { runTrial } from './harness/trial.ts';
import type { Address } from './harness/wire.ts';

interface Options {
  broker?: Address;
  judge?: Address;
  only?: RegExp;
  on?: Kind[];
  show?: boolean;
}

const STARTED_KINDS: readonly Kind[] = ['kafka', 'strict', 'dev'];

function parseAddress(text: string): Address {
  const [, host, port] = /^\[?(.+?)\]?:(\d+)$/.exec(text) ?? [];
  if (!host || Number(port) < 1 || Number(port) > 0xffff) throw new InvalidArgumentError('Write host:port.');
  return { host, port: Number(port) };
}

function parseKinds(text: string): Kind[] {
  const kinds = [...new Set(text.split(','))] as Kind[];
  if (kinds.every((kind) => STARTED_KINDS.includes(kind))) return kinds;
  throw new InvalidArgumentError(`Choose among ${STARTED_KINDS.join(', ')}.`);
}

async function report({ broker, judge, only, on = [...STARTED_KINDS], show }: Options): Promise<boolean> {
  const scenarios = (await loadScenarios()).filter(({ name }) => only?.test(name) ?? true);
  if (scenarios.length === 0) throw new Error(`No scenario's name matches ${only}.`);
  const interruption = new AbortController();
  process.once('SIGINT', () => {
    console.error('Finishing the scenarios under way, then cleaning up. Interrupt again to end at once.');
    interruption.abort(new Error('Interrupted.'));
    process.once('SIGINT', () => process.exit(130));
  });
  const { verdicts } = await runTrial(scenarios, {
    kinds: broker ? ['kafka', 'other'] : on,
    borrowed: { kafka: judge, other: broker },
    signal: interruption.signal,
  });
  if (show) for (const verdict of verdicts) console.log(describeTranscripts(verdict));
  console.log(describeTrial(verdicts));
  return verdicts.every(({ problems }) => problems.length === 0);
}

function runVitest(filters: string[]): boolean {
  const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
  const args = [path('../node_modules/vitest/vitest.mjs'), 'run', '--config', path('vitest.config.ts')];
  return spawnSync(process.execPath, [...args, ...filters], { stdio: 'inherit' }).status === 0;
}

const command = new Command('npm run compat --')
  .argument('[files...]', 'run only the test files whose paths contain these')
  .option('--broker <host:port>', 'compare this broker with Kafka, in place of Ottla', parseAddress)
  .option('--only <pattern>', 'only the scenarios whose names match', (text) => new RegExp(text, 'i'))
  .option('--on <brokers>', `only on these of ${STARTED_KINDS.join(',')}`, parseKinds)
  .option('--judge <host:port>', 'use this Kafka as the judge, and start none', parseAddress)
  .option('--show', 'print the transcripts')
  .parse();

try {
  const options = command.opts<Options>();
  const passed = Object.keys(options).length > 0 ? await report(options) : runVitest(command.args);
  process.exitCode = passed ? 0 : 1;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}
