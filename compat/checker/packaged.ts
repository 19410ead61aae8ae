import { requireAddon } from '../../src/host/addon.ts';
import { isPortable, named, type Scenario } from '../harness/scenario.ts';
import { checkCommand, runCheck } from './command.ts';
import { parseRecordings } from './recording.ts';

/** The installed command. The build gives it the scenarios by their files, and puts the recordings beside it. */
export function runPackaged(
  version: string,
  kafka: string,
  files: Record<string, Scenario[]>,
): Promise<void> {
  return runCheck(checkCommand('ottla-compat').version(`${version} (answers of Apache Kafka ${kafka})`), {
    kafka,
    scenarios: Object.entries(files).flatMap(([file, scenarios]) =>
      named(file, scenarios).filter(isPortable),
    ),
    answersFor: () => parseRecordings(requireAddon('./recordings.json') as string[]),
  });
}
