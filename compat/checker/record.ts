/** Reads and writes compat/recordings/. The package does not have this file: its build copies them. */
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fileOf, isPortable, type Scenario } from '../harness/scenario.ts';
import { runTrial } from '../harness/trial.ts';
import type { Address } from '../harness/wire.ts';
import { type Answers, answersOf, formatRecording, parseRecordings } from './recording.ts';

const FOLDER = fileURLToPath(new URL('../recordings', import.meta.url));
const EXTENSION = '.jsonl';

/** Returns the text of each recording, by the path of its scenarios' file under scenarios/, without the extension. */
export function readRecordings(): Map<string, string> {
  const files = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith(EXTENSION),
  );
  return new Map(
    files
      .sort()
      .map((file) => [
        file.slice(0, -EXTENSION.length).replaceAll('\\', '/'),
        readFileSync(join(FOLDER, file), 'utf8'),
      ]),
  );
}

export function recordedAnswers(): Answers {
  return parseRecordings(readRecordings().values());
}

export function requireRecorded(scenarios: readonly Scenario[], answers: Answers): Answers {
  const unrecorded = scenarios.find(({ name }) => !answers.has(name));
  if (unrecorded) throw new Error(`"${unrecorded.name}" has no recording. Run npm run compat -- --record.`);
  return answers;
}

/** Runs scenarios on Kafka, which is started unless `judge` names a running one. Rejects if one fails there. */
export async function askKafka(
  scenarios: readonly Scenario[],
  judge?: Address,
  signal?: AbortSignal,
): Promise<Answers> {
  const { verdicts } = await runTrial(scenarios, { kinds: ['kafka'], borrowed: { kafka: judge }, signal });
  const problems = verdicts.flatMap(({ scenario, problems }) =>
    problems.map((text) => `${scenario.name}\n${text}`),
  );
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return new Map(
    verdicts.map(({ scenario, outcomes }) => [scenario.name, answersOf(outcomes.get('kafka')!.entries)]),
  );
}

/** Writes the new answers, keeps the other scenarios' answers, and drops those of scenarios that are gone. */
export function writeRecordings(all: readonly Scenario[], fresh: Answers): void {
  const answers = new Map([...recordedAnswers(), ...fresh]);
  const names = all.filter((one) => isPortable(one) && answers.has(one.name)).map(({ name }) => name);
  rmSync(FOLDER, { recursive: true });
  for (const file of new Set(names.map(fileOf))) {
    const path = join(FOLDER, file + EXTENSION);
    const own = names.filter((name) => fileOf(name) === file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, formatRecording(new Map(own.map((name) => [name, answers.get(name)!]))));
  }
}
