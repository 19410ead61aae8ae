/** Writes the outcome of a search as a bug report. */
import { inspect, stripVTControlCharacters } from 'node:util';
import { UserError } from '../host/errors.ts';
import { count, escapeControls } from '../host/wording.ts';
import { formatReplay } from './fault.ts';
import { type Case, type SearchResult, struckFaults } from './search.ts';
import type { Exploration, ExplorationError, ExploredCase } from './types.ts';
import { describeFault, remedyFor, UNREPEATED_COMMIT } from './wording.ts';

/** One mistake often fails under many faults. After this many, failures are listed without a timeline and a remedy. */
const FULL_FAILURES = 3;
const MAX_CAUSE_LINES = 20;
const MAX_LINE_LENGTH = 400;
const LABEL_WIDTH = 10;

function toExplored({ result, repeats }: Case): ExploredCase {
  const faults = result.strikes.map(({ fault, point }) => describeFault({ ...fault, ...point }));
  return {
    fault: faults.join(' Then: ') || 'No fault.',
    replay: formatReplay(struckFaults(result)),
    cause: result.cause,
    timeline: result.timeline,
    repeats,
  };
}

const show = (value: unknown): string => inspect(value, { breakLength: Infinity, maxArrayLength: 20 });

/** Returns the error's message, and the first line of the user's code in its stack. */
function causeLines(cause: unknown): string[] {
  const { name, message, stack, actual, expected, showDiff } = Object(cause) as Record<string, unknown>;
  const text =
    typeof message === 'string' ? `${typeof name === 'string' ? name : 'Error'}: ${message}` : show(cause);
  const all = stripVTControlCharacters(text)
    .split(/\r?\n/)
    .filter((line) => line.trim() !== '');
  const lines = all.length > MAX_CAUSE_LINES ? [...all.slice(0, MAX_CAUSE_LINES), '...'] : all;
  // vitest shortens the values in its message, and shows them whole only for the error that ends the test.
  if (showDiff === true) lines.push(`expected: ${show(expected)}`, `actual:   ${show(actual)}`);
  const frames =
    typeof stack === 'string' ? stack.split('\n').filter((line) => /^\s+at .*:\d+:\d+/.test(line)) : [];
  const frame = frames.find((line) => !/node_modules|[( ]node:/.test(line));
  // Some runners take any line that begins with `at` for a frame of this error's own stack.
  if (frame && name !== 'OttlaError') lines.push(`thrown ${frame.trim()}`);
  return lines.map((line) =>
    escapeControls(line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line),
  );
}

function field(label: string, lines: readonly string[]): string[] {
  return lines.map((line, index) => `   ${(index === 0 ? `${label}:` : '').padEnd(LABEL_WIDTH)}${line}`);
}

const replayLine = (replay: string): string => `   To run only this case, add the option replay: '${replay}'`;

function notes({ result, repeats }: Case, isFirstRun: boolean): string[] {
  const lines = [];
  if (result.strikes.length === 0 && !isFirstRun)
    lines.push(
      'The first run passed. The test is flaky, or keeps state between runs; create its state inside the function.',
    );
  if (repeats === false) lines.push('It did not repeat when it was run again, so it depends on timing too.');
  return lines;
}

/** Whether a stall is only kafkajs's way with a failed commit. Any other stall may be a lost record. */
function isUnrepeatedCommit({ result }: Case): boolean {
  const last = struckFaults(result).at(-1)!;
  const [line = ''] = causeLines(result.cause);
  const isFailedCommit = last.api === 'OffsetCommit' && last.kind !== 'rebalance';
  return isFailedCommit && result.wasIdle && /Timed out after .* has committed /.test(line);
}

function stallSection(found: Case, index: number): string[] {
  const { fault, replay, cause } = toExplored(found);
  const { hasEndedWaitsEarly } = found.result;
  const last = struckFaults(found.result).at(-1)!;
  const [line = ''] = causeLines(cause);
  // The rest of the kit's message is advice for a wait that has taken its whole time.
  const early = /Timed out after \w+ ms: ([^;]*)/.exec(line)?.[1];
  const error =
    hasEndedWaitsEarly && early ? `The consumers were idle, so the wait was ended early: ${early}` : line;
  return [
    '',
    `${index + 1}. ${fault}`,
    ...field('Error', [error]),
    ...field('Remedy', [isUnrepeatedCommit(found) ? UNREPEATED_COMMIT : remedyFor(last)]),
    replayLine(replay),
  ];
}

/** Returns the warning for the stalls that may be lost records, if there are any. */
export function stallWarning({ stalls }: SearchResult): string | undefined {
  const suspects = stalls.filter((each) => !isUnrepeatedCommit(each));
  if (suspects.length === 0) return undefined;
  return [
    `explore found ${count(suspects.length, 'stall')}: what the test waited for never came. The app may lose records, or be slow to recover. Set failOnStall: true to make that a failure.`,
    ...suspects.slice(0, FULL_FAILURES).flatMap(stallSection),
    ...(suspects.length > FULL_FAILURES ? ['', "The others are in the result's report."] : []),
  ].join('\n');
}

function failureSection(found: Case, index: number, isFirstRun: boolean): string[] {
  const { fault, replay, cause, timeline } = toExplored(found);
  const faults = struckFaults(found.result);
  const isFull = index < FULL_FAILURES;
  return [
    '',
    `${index + 1}. ${faults.length > 0 ? fault : 'No fault had struck.'}`,
    ...field('Error', causeLines(cause).slice(0, isFull ? undefined : 1)),
    ...field('Note', notes(found, isFirstRun)),
    ...field('Timeline', isFull ? timeline : []),
    ...field('Remedy', isFull ? [...new Set(faults.map(remedyFor))] : []),
    ...(faults.length > 0 ? [replayLine(replay)] : []),
  ];
}

export function headline({ runs, singleCount, pairCount, failures, stalls }: SearchResult): string {
  if (failures.length > 0 && failures.every(({ result }) => result.strikes.length === 0))
    return `The test fails without any fault${runs > 1 ? `, in some of ${runs} runs` : ''}.`;
  const found = `${count(failures.length, 'failure')} and ${count(stalls.length, 'stall')}`;
  return `explore found ${found} in ${count(runs, 'run')}, with ${count(singleCount, 'single fault')} and ${count(pairCount, 'pair')}.`;
}

/** Returns the result of a search without failures, and throws that of any other. */
export function conclude(search: SearchResult): Exploration {
  const { runs, stalls, notTried } = search;
  const failures = search.failures.toSorted(
    (a, b) => Number(a.repeats === false) - Number(b.repeats === false),
  );
  const report = [
    headline(search),
    ...failures.flatMap((each, index) => failureSection(each, index, runs === 1)),
    ...(stalls.length > 0
      ? ['', 'Stalls, which only timed out, and fail the test only with failOnStall:']
      : []),
    ...stalls.flatMap(stallSection),
    '',
    'Not tried:',
    ...notTried.map((sentence) => `- ${sentence}`),
  ].join('\n');
  const result = { runs, stalls: stalls.map(toExplored), notTried };
  if (failures.length === 0) return { ...result, report };
  const error = new UserError('OTTLA_EXPLORE_FAILED', report, { cause: failures[0]!.result.cause });
  const details: Omit<ExplorationError, keyof UserError> = { ...result, failures: failures.map(toExplored) };
  // The fields are not enumerable, because Node and the test runners would print them all after the report.
  for (const [name, value] of Object.entries(details)) Object.defineProperty(error, name, { value });
  throw error;
}
