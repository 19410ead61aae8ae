/**
 * `explore` searches for the fault that breaks a user's test. `search.ts` chooses the runs, `run.ts` makes one,
 * `traffic.ts` finds the requests at which its faults strike, and `strikes.ts` makes the faults happen.
 */
import { messageOf } from '../host/errors.ts';
import { quote } from '../host/wording.ts';
import { type StartBroker, startFresh } from './fresh-brokers.ts';
import { readSettings } from './options.ts';
import { conclude, headline } from './report.ts';
import { Run } from './run.ts';
import { Search } from './search.ts';
import type { Exploration } from './types.ts';

/** Replaces the terminal's current line. The cursor returns to its start, so that the app's own output overwrites it. */
function showProgress(text: string, end = '\r'): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return;
  stderr.write(`\r\x1b[K${end === '\r' ? text.slice(0, (stderr.columns || 80) - 1) : text}${end}`);
}

export async function explore(options: unknown, test: unknown, start: StartBroker): Promise<Exploration> {
  const settings = readSettings(options, test);
  const { signal } = settings;
  let hasWarned = false;
  const onLateError = (error: unknown): void => {
    if (hasWarned) return;
    hasWarned = true;
    process.emitWarning(
      `explore ignores the errors of runs that have ended, such as ${quote(messageOf(error))}; stop your clients in a finally block.`,
      { code: 'OTTLA_LATE_ERROR' },
    );
  };
  const search = new Search(settings, async (faults, limits, status) => {
    signal?.throwIfAborted();
    showProgress(`explore: ${status}`);
    const run = new Run(await startFresh(start, settings.broker), limits);
    const result = await run.execute(settings.test, faults, onLateError);
    signal?.throwIfAborted();
    return result;
  });
  try {
    const result = await search.run();
    showProgress(headline(result), '\n');
    return conclude(result);
  } finally {
    showProgress('');
  }
}
