/**
 * `explore` searches for the fault that breaks a user's test. `search.ts` chooses the runs, `run.ts` makes one,
 * `traffic.ts` finds the requests at which its faults strike, and `strikes.ts` makes the faults happen.
 */
import { messageOf } from '../host/errors.ts';
import { quote } from '../host/wording.ts';
import { type StartBroker, startFresh } from './fresh-brokers.ts';
import { readSettings } from './options.ts';
import { Progress } from './progress.ts';
import { conclude, headline, stallWarning } from './report.ts';
import { Run } from './run.ts';
import { Search } from './search.ts';
import type { Exploration } from './types.ts';

export async function explore(options: unknown, test: unknown, start: StartBroker): Promise<Exploration> {
  const settings = readSettings(options, test);
  const { signal } = settings;
  const progress = new Progress();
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
    progress.show(status);
    const run = new Run(await startFresh(start, settings.broker), limits);
    const result = await run.execute(settings.test, faults, onLateError);
    signal?.throwIfAborted();
    return result;
  });
  try {
    const result = await search.run();
    progress.end(headline(result));
    const exploration = conclude(result);
    // Few tests read the result, and a record that is lost for good also ends in a stall.
    const warning = stallWarning(result);
    if (warning) process.emitWarning(warning, { code: 'OTTLA_EXPLORE_STALLED' });
    return exploration;
  } finally {
    progress.end();
  }
}
