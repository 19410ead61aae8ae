/** Shows a report again each time that it changes, for `--watch`. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ClientError, isTransient } from '../../client/errors.ts';
import type { Session } from './session.ts';

const INTERVAL_MS = 1000;
const CLEAR_SCREEN = Buffer.from('\x1b[H\x1b[2J');

/** The bytes that each round may fetch to count records. It is lower than for a single report. */
export const WATCH_BUDGET_BYTES = 4 * 1024 * 1024;

/** What a command says of groups: as objects for `--json`, and as lines of text. */
export interface GroupsReport {
  readonly objects: readonly { readonly group: string }[];
  readonly lines: readonly string[];
}

export function printReport({ output, flags }: Session, { objects, lines }: GroupsReport): void {
  for (const line of flags.json ? objects.map((each) => JSON.stringify(each)) : lines) output.line(line);
}

/** Prints a line for each group that has changed or is gone. */
function printChanges({ output }: Session, before: GroupsReport, now: GroupsReport): void {
  const time = Date.now();
  const earlier = new Map(before.objects.map((each) => [each.group, JSON.stringify(each)]));
  for (const each of now.objects) {
    if (earlier.get(each.group) !== JSON.stringify(each)) output.line(JSON.stringify({ ...each, time }));
    earlier.delete(each.group);
  }
  for (const group of earlier.keys()) output.line(JSON.stringify({ group, deleted: true, time }));
}

/** A terminal shows only the latest report. A pipe gets each one, under its time. */
function printText({ output }: Session, lines: readonly string[]): void {
  if (output.isTerminal) output.bytes(CLEAR_SCREEN);
  const heading = output.isTerminal
    ? `Unchanged since ${new Date().toLocaleTimeString('en-GB')}. Ctrl-C ends the watch.`
    : new Date().toISOString();
  for (const line of [heading, ...lines, '']) output.line(line);
}

/** Runs until the output is closed. It outlives a broker that is away, and says so meanwhile. */
export async function watch(session: Session, read: () => Promise<GroupsReport>): Promise<void> {
  const { output, flags } = session;
  let shown: GroupsReport = { objects: [], lines: [] };
  for (let isFailing = false; !output.isClosed;) {
    try {
      const report = await read();
      if (flags.json) printChanges(session, shown, report);
      else if (isFailing || report.lines.join('\n') !== shown.lines.join('\n'))
        printText(session, report.lines);
      [shown, isFailing] = [report, false];
    } catch (error) {
      if (!(error instanceof ClientError) || !isTransient(error)) throw error;
      if (!isFailing) await output.printError(`${error.problem}; trying again until Ctrl-C.`);
      isFailing = true;
    }
    await output.flush();
    if (!output.isClosed) await sleep(INTERVAL_MS);
  }
}
