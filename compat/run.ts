/**
 * `npm run compat`. With no option it hands over to vitest. With `--broker` it is the `ottla-compat` command. With any
 * other option, it runs scenarios on brokers that it starts, and prints a report or records Kafka's answers.
 */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { parseAddresses } from '../src/cli/client/flags.ts';
import { messageOf } from '../src/host/errors.ts';
import { count } from '../src/host/wording.ts';
import { checkCommand, interruption, patternParser, runCheck, select } from './checker/command.ts';
import { askKafka, recordedAnswers, requireRecorded, writeRecordings } from './checker/record.ts';
import { describeTranscripts, describeTrial } from './harness/report.ts';
import { isPortable, loadScenarios } from './harness/scenario.ts';
import type { Kind } from './harness/target.ts';
import { runTrial } from './harness/trial.ts';
import type { Address } from './harness/wire.ts';
import { KAFKA_VERSION } from './kafka/jars.ts';

interface Options {
  judge?: Address;
  only?: RegExp[];
  on?: Kind[];
  show?: boolean;
  record?: boolean;
}

const NAME = 'npm run compat --';
const STARTED_KINDS: readonly Kind[] = ['kafka', 'strict', 'dev'];

function judgeOption(): Option {
  return new Option('--judge <host:port>', 'ask this running Kafka for the expected answers').argParser(
    (text) => {
      const [address, ...others] = parseAddresses('--judge', text);
      if (others.length > 0) throw new InvalidArgumentError('Name one node.');
      return address;
    },
  );
}

function parseKinds(text: string): Kind[] {
  const kinds = [...new Set(text.split(','))] as Kind[];
  if (kinds.every((kind) => STARTED_KINDS.includes(kind))) return kinds;
  throw new InvalidArgumentError(`Choose among ${STARTED_KINDS.join(', ')}.`);
}

async function checkBroker(args: string[]): Promise<void> {
  const refuseOn = (): never => {
    throw new InvalidArgumentError(
      '--on picks among the brokers that the suite starts. Leave out --on or --broker.',
    );
  };
  const command = checkCommand(NAME)
    .addOption(judgeOption())
    .addOption(new Option('--on <brokers>').argParser(refuseOn).hideHelp());
  await runCheck(
    command,
    {
      kafka: KAFKA_VERSION,
      scenarios: (await loadScenarios()).filter(isPortable),
      answersFor(scenarios, signal) {
        const { judge, disposable } = command.opts<Options & { disposable?: true }>();
        if (judge)
          return askKafka(
            scenarios.filter((one) => disposable ?? !one.disposable),
            judge,
            signal,
          );
        return requireRecorded(scenarios, recordedAnswers());
      },
    },
    args,
  );
}

async function record({ only, judge }: Options): Promise<boolean> {
  const all = await loadScenarios();
  const answers = await askKafka(select(all.filter(isPortable), only), judge, interruption());
  writeRecordings(all, answers);
  console.log(`Recorded Kafka's answers to ${count(answers.size, 'scenario')} in compat/recordings/.`);
  return true;
}

async function report({ judge, only, on = [...STARTED_KINDS], show }: Options): Promise<boolean> {
  if (judge && !on.includes('kafka')) throw new Error('--judge names a Kafka, so --on must include kafka.');
  const { verdicts } = await runTrial(select(await loadScenarios(), only), {
    kinds: on,
    borrowed: { kafka: judge },
    signal: interruption(),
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

async function runSuite(): Promise<boolean> {
  const command = new Command(NAME)
    .argument('[files...]', 'run only the test files whose paths contain these')
    .option('--only <pattern>', 'only the scenarios whose names match', patternParser('--only'))
    .option('--on <brokers>', `only on these of ${STARTED_KINDS.join(',')}`, parseKinds)
    .addOption(judgeOption())
    .option('--show', 'print the transcripts')
    .addOption(new Option('--record', "record Kafka's answers for ottla-compat").conflicts(['on', 'show']))
    .addHelpText('after', '\nTo check any other broker: --broker <host:port>. Add --help for its options.')
    .exitOverride()
    .parse();
  const options = command.opts<Options>();
  if (Object.keys(options).length === 0) return runVitest(command.args);
  if (command.args.length > 0)
    throw new Error('Name test files or give options, but not both. --only picks scenarios.');
  return options.record ? record(options) : report(options);
}

const args = process.argv.slice(2).map((arg) => arg.replace(/^--broker(?==|$)/, '--bootstrap-server'));
if (args.some((arg) => /^(-b|--bootstrap-server)/.test(arg))) await checkBroker(args);
else {
  try {
    process.exitCode = (await runSuite()) ? 0 : 1;
  } catch (error) {
    const isPrinted = error instanceof CommanderError;
    if (!isPrinted) console.error(messageOf(error));
    process.exitCode = isPrinted && error.exitCode === 0 ? 0 : 2;
  }
}
