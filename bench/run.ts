/** `npm run bench`. Progress goes to stderr and the report to stdout. */
import { writeFileSync } from 'node:fs';
import { Command, InvalidArgumentError } from 'commander';
import { kafkaJars } from '../compat/kafka/jars.ts';
import { messageOf } from '../src/host/errors.ts';
import { buildKfake } from './brokers.ts';
import { chart } from './chart.ts';
import { isMet, type Row } from './figures.ts';
import { describeMachine, requireFreeDisk } from './machine.ts';
import { table } from './report.ts';
import type { Run, Section } from './section.ts';
import { webConsole } from './sections/console.ts';
import { explore } from './sections/explore.ts';
import { kit } from './sections/kit.ts';
import { latency } from './sections/latency.ts';
import { light } from './sections/light.ts';
import { open } from './sections/open.ts';
import { consume, produce } from './sections/rates.ts';
import { recording } from './sections/recording.ts';
import { registry } from './sections/registry.ts';
import { replicas } from './sections/replicas.ts';
import { restart } from './sections/restart.ts';
import { scaling } from './sections/scaling.ts';
import { embedded, start } from './sections/start.ts';
import { Workspace } from './workspace.ts';

/** The sections that write gigabytes come last, so that the kernel's writeback cannot slow the others. */
const SECTIONS = [
  start,
  embedded,
  kit,
  explore,
  restart,
  registry,
  webConsole,
  latency,
  produce,
  consume,
  light,
  recording,
  replicas,
  open,
  scaling,
];
const NAMES = SECTIONS.map(({ name }) => name);
const QUICK_SCALE = 0.02;

interface Options {
  readonly only?: readonly Section[];
  readonly rounds?: number;
  readonly quick?: boolean;
  readonly chart?: string;
}

function parseOnly(text: string): Section[] {
  const names = text.split(',');
  if (names.some((name) => !NAMES.includes(name)))
    throw new InvalidArgumentError(`Choose from ${NAMES.join(', ')}.`);
  return SECTIONS.filter(({ name }) => names.includes(name));
}

function parseRounds(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.');
  return Number(text);
}

const program = new Command('npm run bench --')
  .description('Measures Ottla and Apache Kafka side by side. See docs/internals/performance.md.')
  .option('--only <names>', `some of ${NAMES.join(',')}`, parseOnly)
  .option('--rounds <count>', 'just so many rounds, without running Kafka against itself', parseRounds)
  .option('--quick', 'one round and 2% of the data, to see that it works')
  .option('--chart <file>', 'also draw the ratios to Kafka, as SVG')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();
const { only: sections = SECTIONS, rounds, quick = false, chart: chartPath } = program.opts<Options>();

function sizeOf({ defaultRounds }: Section): Pick<Run, 'rounds' | 'scale' | 'hasControl'> {
  const hasControl = rounds === undefined && !quick;
  return { rounds: rounds ?? (quick ? 1 : defaultRounds), scale: quick ? QUICK_SCALE : 1, hasControl };
}

// Missing tools and disk space are reported now, before the run has taken minutes.
try {
  if (process.platform === 'win32') throw new Error('The benchmark runs on Linux and macOS.');
  requireFreeDisk(Math.max(...sections.map((section) => section.diskBytes?.(sizeOf(section)) ?? 0)));
  const needsKafka = sections.some((section) => section.needsKafka);
  console.log(describeMachine(needsKafka));
  if (needsKafka) kafkaJars();
  if (sections.includes(start) || sections.includes(embedded)) buildKfake();
} catch (error) {
  program.error(messageOf(error));
}

const workspace = new Workspace();
const rows: Row[] = [];
try {
  try {
    for (const section of sections) {
      const progress = (text: string): void =>
        console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${section.name}: ${text}`);
      rows.push(
        ...(await workspace.scope.nested((scope) =>
          section.measure({ ...sizeOf(section), scope, progress }),
        )),
      );
    }
  } finally {
    // The rows that were measured are printed even if a later section fails.
    if (rows.length > 0) console.log(`\n${table(rows)}`);
  }
  if (chartPath) writeFileSync(chartPath, chart(rows));
  if (quick) console.log('\nThis was a quick run, too small for its figures to mean anything.');
  await workspace.exit(!quick && rows.some((row) => isMet(row) === false) ? 1 : 0);
} catch (error) {
  await workspace.fail(error);
}
