import { inspect } from 'node:util';
import { BROKER_NAMES, type Verdict } from './trial.ts';

const SHOWN_PROBLEMS = 12;

function indent(text: string): string {
  return text.replace(/^/gm, '      ');
}

export function describeProblems(problems: readonly string[]): string {
  const more = problems.length - SHOWN_PROBLEMS;
  return [...problems.slice(0, SHOWN_PROBLEMS), ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
}

export function describeTranscripts({ scenario, outcomes }: Verdict): string {
  const lines = [...outcomes].flatMap(([kind, { entries }]) => [
    `${scenario.name}, on ${BROKER_NAMES[kind]}`,
    ...entries.map(({ id, api, version, reply }) =>
      indent(`${id} ${api} v${version} ${inspect(reply, { depth: null, breakLength: 160, compact: 9 })}`),
    ),
  ]);
  return lines.join('\n');
}

/** Formats a line for each scenario, the allowed differences that occurred, and the totals. */
export function describeTrial(verdicts: readonly Verdict[]): string {
  const counts = { same: 0, allow: 0, FAIL: 0, skip: 0 };
  const lines: string[] = [];
  for (const { scenario, outcomes, skipped, problems, allowed } of verdicts) {
    const passed = allowed.size > 0 ? 'allow' : 'same';
    const status = problems.length > 0 ? 'FAIL' : outcomes.size === 0 ? 'skip' : passed;
    counts[status]++;
    const reason = status === 'skip' ? ` (${[...skipped.values()][0]})` : '';
    lines.push(`${status.padEnd(5)} ${scenario.name}${reason}`);
    if (problems.length > 0) lines.push(indent(describeProblems(problems)));
  }
  const allowed = new Set(verdicts.flatMap((verdict) => [...verdict.allowed]));
  if (allowed.size > 0) lines.push('', 'Allowed differences that showed:');
  for (const { api, paths, reason } of allowed) lines.push(`  ${api} ${paths.join(', ')}`, indent(reason));
  lines.push(
    '',
    `${verdicts.length} scenarios: ${counts.same} with no difference, ${counts.allow} with allowed differences, ` +
      `${counts.FAIL} failed, ${counts.skip} skipped.`,
  );
  return lines.join('\n');
}
