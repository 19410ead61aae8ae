/** `npm run simulate -- [crash points] [seed] [--trace]`, or `npm run simulate -- --cluster [seeds] [seed] [--trace]` */
import { parseArgs } from 'node:util';
import { simulateCluster } from './cluster/simulation.ts';
import { simulate, type Tally } from './simulation.ts';

/**
 * From this many seeds on, a cluster run must include every kind of event. A shorter run may miss a rare kind by
 * chance.
 */
const MIN_SEEDS_FOR_COVERAGE = 100;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { trace: { type: 'boolean' }, cluster: { type: 'boolean' } },
});
const [count = values.cluster ? 2000 : 10_000, seed = Date.now() % 1_000_000_000] = positionals.map(Number);

if (![count, seed].every(Number.isSafeInteger) || count < 1 || seed < 0) {
  console.error('Usage: npm run simulate -- [crash points | --cluster [seeds]] [first seed] [--trace]');
  process.exit(2);
}

// The simulated disk throws many errors, and their stack traces are expensive. A replay with --trace keeps them.
if (!values.trace) Error.stackTraceLimit = 0;

const trace = values.trace ? console.log : undefined;
const startMs = performance.now();

function timeTaken(): string {
  const { user, system } = process.cpuUsage();
  return `${((performance.now() - startMs) / 1000).toFixed(1)} s (${((user + system) / 1e6).toFixed(1)} s of CPU)`;
}

async function runLone(): Promise<void> {
  console.log(`Simulating ${count} crash points from seed ${seed}`);
  const onSeed = ({ crashes }: Tally): void => {
    if (crashes % 5000 === 0) console.log(`${crashes} after ${timeTaken()}`);
  };
  const tally = await simulate(count, seed, { trace, onSeed });
  for (const [kind, times] of tally.groupEvents) console.log(`${String(times).padStart(9)} ${kind}`);
  console.log(
    `Passed ${tally.crashes} crash points in ${timeTaken()}: ${tally.kills} kills and ` +
      `${tally.powerCuts} power cuts, ${tally.duringStart} of them during a start; ${tally.failedOperations} ` +
      `failed operations, ${tally.cleanStops} clean stops, ${tally.audits} audits, ${tally.transactions} transactions`,
  );
}

async function runCluster(): Promise<void> {
  console.log(`Simulating ${count} clusters from seed ${seed}`);
  const onSeed = (doneCount: number): void => {
    if (doneCount % 250 === 0) console.log(`${doneCount} after ${timeTaken()}`);
  };
  const { counts, missing } = await simulateCluster(count, seed, { trace, onSeed });
  for (const [kind, times] of counts) console.log(`${String(times).padStart(9)} ${kind}`);
  if (count >= MIN_SEEDS_FOR_COVERAGE && missing.length > 0)
    throw new Error(`There were no ${missing.join(', and no ')}`);
  console.log(`Passed ${count} seeds in ${timeTaken()}`);
}

try {
  await (values.cluster ? runCluster() : runLone());
} catch (error) {
  console.error(values.trace ? error : (error as Error).message);
  process.exitCode = 1;
}
