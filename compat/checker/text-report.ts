/** The report for a terminal. Every line passes through `printable`, because much of the text is the broker's. */
import { count, escapeControls } from '../../src/host/wording.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { UNDER_WAY } from './check.ts';
import type { FieldDifference, Result } from './judge.ts';
import { asJson } from './recording.ts';
import type { Counts, Score } from './score.ts';

const LONGEST_VALUE = 120;
const LONGEST_REASON = 200;

function printable(lines: readonly string[]): string {
  return lines.map((line) => `${escapeControls(line)}\n`).join('');
}

function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}...` : text;
}

function showValue(value: unknown, field: string): string {
  if (value === undefined) return 'nothing';
  const error = /errorCode$/i.test(field) && Object.entries(ErrorCode).find(([, code]) => code === value);
  return shortened(JSON.stringify(value), LONGEST_VALUE) + (error ? ` (${error[0]})` : '');
}

export function describeField({ api, version, field, expected, got }: FieldDifference): string {
  const call = version === null ? api : `${api} v${version}`;
  return `${call} ${shortened(field, LONGEST_REASON)}: expected ${showValue(expected, field)}, got ${showValue(got, field)}`;
}

/** Returns why a scenario has no verdict, in one line. */
export function describeReason({ reason, notAdvertised }: Score['scenarios'][number]): string {
  return shortened(
    reason?.replace(/\s+/g, ' ').trim() ?? `The broker does not advertise ${notAdvertised.join(', ')}`,
    LONGEST_REASON,
  );
}

/** The share is rounded down, so that 100% means no difference. */
function share({ same, differs }: Counts): string {
  return same + differs === 0 ? '-' : `${Math.floor((100 * same) / (same + differs))}%`;
}

function table({ apis, totals }: Score): string[] {
  const row = (name: string, versions: string, counts: Counts): string[] =>
    [
      name,
      versions,
      share(counts),
      counts.same,
      counts.differs,
      counts.notAdvertised,
      counts.couldNotRun,
    ].map(String);
  const rows = [
    ['API', 'Versions', 'Score', 'Same', 'Differs', 'Not advertised', 'Could not run'],
    ...apis.map(({ api, advertised, responses }) => row(api, advertised ?? '-', responses)),
    row('All responses', '', totals.responses),
  ];
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((cells) => cells[column]!.length)));
  return rows.map((cells) =>
    cells
      .map((cell, column) => (column === 0 ? cell.padEnd(widths[0]!) : cell.padStart(widths[column]!)))
      .join('  '),
  );
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
}

/** Lists each reason once, with its scenario, or with their number if there are several. */
function reasons({ scenarios }: Score, status: Result['status']): string[] {
  const names = new Map<string, string[]>();
  for (const scenario of scenarios.filter((each) => each.status === status)) {
    const reason = describeReason(scenario);
    names.set(reason, [...(names.get(reason) ?? []), scenario.name]);
  }
  return [...names].flatMap(([reason, all]) => [
    ...(all.length === 1 || reason === UNDER_WAY ? all : [count(all.length, 'scenario')]),
    `    ${reason}`,
  ]);
}

export function formatText(score: Score, isVerbose: boolean): string {
  const { kafka, broker, apis, scenarios, totals, warnings, stoppedBy } = score;
  const { same, differs, notAdvertised, couldNotRun, skipped } = totals.scenarios;
  const smallest = apis.flatMap(({ smallestDifference: it }) =>
    it ? [describeField(it), `    in ${it.scenario}`] : [],
  );
  const all = scenarios.flatMap((scenario) => [
    `${scenario.status.padEnd(14)} ${scenario.name}`,
    ...scenario.differences.map((difference) => `    ${difference.response}: ${describeField(difference)}`),
    ...(scenario.status === 'not advertised' ? [`    ${describeReason(scenario)}`] : []),
  ]);
  const repeated = scenarios.filter(({ wasRepeated }) => wasRepeated).map(({ name }) => name);
  return printable([
    `${broker.address} (${count(broker.nodes, 'node')}), compared with Apache Kafka ${kafka}`,
    ...section('Scenarios', isVerbose ? all : []),
    '',
    ...table(score),
    ...section('The smallest difference of each API', smallest),
    ...section('Could not run', reasons(score, 'could not run')),
    ...section('Skipped', reasons(score, 'skipped')),
    ...section('Passed at the second attempt', repeated),
    ...section('Warnings', warnings),
    '',
    `${count(scenarios.length, 'scenario')}: ${same} same, ${differs} with differences, ${notAdvertised} not advertised, ` +
      `${couldNotRun} could not run, ${skipped} skipped.`,
    ...(stoppedBy === null ? [] : [`The run is incomplete. ${stoppedBy}`]),
  ]);
}

export function formatTranscripts(results: readonly Result[]): string {
  return printable(
    results.flatMap(({ name, entries }) =>
      section(
        name,
        entries.map(
          ({ id, api, version, reply }) => `${id} ${api} v${version} ${JSON.stringify(asJson(reply))}`,
        ),
      ),
    ),
  );
}

/** JSON itself escapes only the controls below 32, and a terminal also obeys some above. */
export function formatJson(score: Score): string {
  return printable([JSON.stringify(score)]);
}
