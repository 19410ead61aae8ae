/** `npm run soak [-- --minutes 20]`. Exits with 1 unless every measure levels off and every check holds. */
import { parseArgs } from 'node:util';
import { runOttla } from '../../ottla/launch.ts';
import { levelsOf, type Sample } from './levels.ts';
import { ProbedBroker } from './probed-broker.ts';
import { SETTINGS, soak } from './soak.ts';

const SAMPLES_PER_LINE = 6;

const minutes = Number(parseArgs({ options: { minutes: { type: 'string', default: '20' } } }).values.minutes);
if (!(minutes >= 1)) throw new Error('--minutes takes a number from 1 up');

const rounded = (_: string, value: unknown): unknown =>
  typeof value === 'number' ? Number(value.toFixed(2)) : value;

let sampleCount = 0;
function show(sample: Sample): void {
  if (sampleCount++ % SAMPLES_PER_LINE === 0)
    console.log(`${process.uptime().toFixed(0).padStart(5)} s ${JSON.stringify(sample, rounded)}`);
}

const broker = await ProbedBroker.launch(SETTINGS);
const complaints = (): string[] => broker.log().match(/^\{"level":[456]0,.*$/gm) ?? [];
try {
  const { samples, counts, seen } = await soak(broker, minutes * 60_000, show);
  await broker.stop();
  const levels = levelsOf(samples);
  console.table(JSON.parse(JSON.stringify(levels, rounded)));
  console.log(counts, seen);
  const verified = await runOttla('verify', broker.dataDir);
  const faults = [
    ...levels.filter(({ isLevel }) => !isLevel).map(({ measure }) => `${measure} did not level off`),
    ...Object.keys(seen).flatMap((what) => (seen[what] ? [] : `There was no sign of ${what}`)),
    ...(verified.exitCode === 0 ? [] : [`ottla verify printed:\n${verified.stdout}${verified.stderr}`]),
    ...complaints().slice(0, 20),
  ];
  console.log(faults.join('\n') || 'Every measure levelled off, and every check held.');
  process.exitCode = faults.length > 0 ? 1 : 0;
} catch (error) {
  console.error(error, `\nThe end of the broker's log:\n${broker.log().slice(-4000)}`);
  process.exitCode = 1;
} finally {
  await broker.dispose();
}
// A kafkajs client that was cut off may still hold timers.
process.exit();
