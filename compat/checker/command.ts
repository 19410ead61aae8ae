/** The `ottla-compat` command. The package's bundle and `npm run compat -- --broker` both run it. */
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Command, CommanderError, Option } from 'commander';
import { withAdvice } from '../../src/cli/client/advice.ts';
import { resolveConnectionSettings } from '../../src/cli/client/connection-settings.ts';
import { clientCommand, type ClientFlags, wholeNumberParser } from '../../src/cli/client/flags.ts';
import { stopRequest, surviveClosedOutput } from '../../src/cli/process.ts';
import { badSetting } from '../../src/config/errors.ts';
import { messageOf } from '../../src/host/errors.ts';
import { escapeControls, quote } from '../../src/host/wording.ts';
import type { Scenario } from '../harness/scenario.ts';
import { check } from './check.ts';
import { discover } from './cluster.ts';
import { formatJunit } from './junit.ts';
import type { Answers } from './recording.ts';
import { ExitCode, exitCodeOf, scoreOf } from './score.ts';
import { formatJson, formatText, formatTranscripts } from './text-report.ts';

export interface Catalogue {
  /** The release of Kafka that gave the answers. */
  readonly kafka: string;
  readonly scenarios: readonly Scenario[];
  readonly answersFor: (scenarios: readonly Scenario[], signal: AbortSignal) => Answers | Promise<Answers>;
}

interface Flags extends Omit<ClientFlags, 'bootstrapServer'>, Partial<Pick<ClientFlags, 'bootstrapServer'>> {
  only?: RegExp[];
  skip?: RegExp[];
  disposable?: true;
  timeout: number;
  junit?: string;
  verbose?: true;
  show?: true;
}

/** Under npm and npx, one Ctrl-C arrives twice within this time. */
const ECHO_MS = 1000;

const EXIT_CODES = `
Exit codes:
  0    no difference in what the broker advertises
  1    the broker answers differently from Kafka
  2    the check, or a part of it, could not run
  130  interrupted`;

export function patternParser(flag: string): (text: string, earlier?: RegExp[]) => RegExp[] {
  return (text, earlier = []) => {
    try {
      return [...earlier, new RegExp(text, 'i')];
    } catch {
      throw badSetting(
        `${flag} cannot be ${quote(text)}; write a regular expression, with \\ before a bracket.`,
      );
    }
  };
}

export function select(scenarios: readonly Scenario[], only: RegExp[] = [], skip: RegExp[] = []): Scenario[] {
  const unused = [...only, ...skip].find((pattern) => !scenarios.some(({ name }) => pattern.test(name)));
  if (unused) throw badSetting(`No scenario's name matches ${quote(unused.source)}.`);
  const matches = (patterns: RegExp[], name: string): boolean =>
    patterns.some((pattern) => pattern.test(name));
  const chosen = scenarios.filter(
    ({ name }) => (only.length === 0 || matches(only, name)) && !matches(skip, name),
  );
  if (chosen.length === 0) throw badSetting('--skip leaves no scenario.');
  return chosen;
}

export function checkCommand(name: string): Command {
  const command = clientCommand(name, 'print the report as one JSON object')
    .description(
      "Compares a broker's answers with Apache Kafka's. It changes only topics and groups of its own.",
    )
    .option(
      '--only <pattern>',
      'run only the scenarios whose names match; may be repeated',
      patternParser('--only'),
    )
    .option(
      '--skip <pattern>',
      'leave out the scenarios whose names match; may be repeated',
      patternParser('--skip'),
    )
    .option('--disposable', 'also run the scenarios that leave transactional ids or send malformed requests')
    .option(
      '--timeout <seconds>',
      'how long one scenario may take',
      wholeNumberParser('--timeout', 1, 3600),
      60,
    )
    .option('--junit <file>', 'also write the report to this file, as JUnit XML')
    .addOption(new Option('--verbose', 'list every scenario and its differences').conflicts('json'))
    .addOption(new Option('--show', "print the broker's responses").conflicts('json'))
    .addHelpText('after', EXIT_CODES)
    .exitOverride();
  // Unlike Ottla's other commands, this one has no default address, because it writes to the broker that it finds.
  command.options.find(({ short }) => short === '-b')!.default(undefined);
  return command.setOptionValue('bootstrapServer', undefined);
}

/** Aborts at the first request to stop, and ends the process at a second. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  void stopRequest().then(() => {
    process.stderr.write('\nCleaning up. Interrupt again to end at once.\n');
    controller.abort(new Error('It was interrupted.'));
    setTimeout(() => void stopRequest().then(() => process.exit(ExitCode.interrupted)), ECHO_MS).unref();
  });
  return controller.signal;
}

/** The file is opened before the run, so that a bad path costs no run, and an earlier report cannot pass for this one. */
function openReport(path: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, 'w');
  } catch (error) {
    throw badSetting(`--junit cannot write ${quote(path)}: ${messageOf(error)}`);
  }
}

async function run(flags: Flags, { kafka, scenarios: all, answersFor }: Catalogue): Promise<number> {
  const scenarios = select(all, flags.only, flags.skip);
  const { bootstrapServer = [] } = flags;
  const { bootstrapServers, security } = resolveConnectionSettings(
    { ...flags, bootstrapServer },
    bootstrapServer.length > 0,
  );
  if (bootstrapServers.length === 0) throw badSetting('Name the broker to check, with -b host:port.');
  if (flags.allowCleartext && !security.login)
    throw badSetting('--allow-cleartext is for a login; add --user, or leave it out.');
  const junitFile = flags.junit === undefined ? undefined : openReport(flags.junit);
  const cluster = await discover(bootstrapServers, security);

  const signal = interruption();
  const answers = await answersFor(scenarios, signal);
  let doneCount = 0;
  const showProgress = (text: string): void => {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
  };
  const outcome = await check(cluster, {
    scenarios,
    answers,
    isDisposable: flags.disposable ?? false,
    timeoutMs: flags.timeout * 1000,
    signal,
    onResult: () => showProgress(`${++doneCount} of ${scenarios.length} scenarios`),
  });
  showProgress('');

  const score = scoreOf(outcome, answers, kafka);
  if (flags.show) process.stdout.write(formatTranscripts(outcome.results));
  process.stdout.write(flags.json ? formatJson(score) : formatText(score, flags.verbose ?? false));
  if (junitFile !== undefined) {
    writeFileSync(junitFile, formatJunit(score));
    closeSync(junitFile);
  }
  return signal.aborted ? ExitCode.interrupted : exitCodeOf(score);
}

/** Parses the arguments, runs the check, and ends the process. */
export async function runCheck(
  command: Command,
  catalogue: Catalogue,
  args = process.argv.slice(2),
): Promise<void> {
  surviveClosedOutput();
  // A scenario that has failed may leave a request behind that fails later. Its transcript has that failure already.
  process.on('unhandledRejection', () => {});
  let exitCode: number;
  try {
    exitCode = await run(command.parse(args, { from: 'user' }).opts<Flags>(), catalogue);
  } catch (error) {
    const isPrinted = error instanceof CommanderError;
    if (!isPrinted) process.stderr.write(`ottla-compat: ${escapeControls(messageOf(withAdvice(error)))}\n`);
    exitCode = isPrinted && error.exitCode === 0 ? 0 : ExitCode.couldNotRun;
  }
  // The timers of a scenario that was cut short would keep the process alive.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
}
