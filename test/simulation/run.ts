/** `npm run simulate -- [crash points] [seed] [--trace]` */
import { parseArgs } from 'node:util';
import { simulate, type Tally } from './simulation.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { trace: { type: 'boolean' } },
});
const [crashCount = 10_000, seed = Date.now() % 1_000_000_000] = positionals.map(Number);

if (![crashCount, seed].every(Number.isSafeInteger) || crashCount < 1) {
  console.error('Usage: npm run simulate -- [crash points] [seed] [--trace]');
  process.exit(2);
}

// The disk's errors are many, and their stacks are dear. A replay has them.
if (!values.trace) Error.stackTraceLimit = 0;

console.log(`Simulating ${crashCount} crash points from seed ${seed}`);
const startMs = performance.now();
const showProgress = ({ crashes }: Tally): void => {
  if (crashes % 5000 === 0)
    console.log(`${crashes} after ${Math.round((performance.now() - startMs) / 1000)} s`);
};
try {
  const tally = await simulate(crashCount, seed, {
    trace: values.trace ? console.log : undefined,
    onSeed: showProgress,
  });
  const seconds = (performance.now() - startMs) / 1000;
  const { user, system } = process.cpuUsage();
  const cpuSeconds = (user + system) / 1e6;
  console.log(
    `Passed ${tally.crashes} crash points in ${seconds.toFixed(1)} s (${cpuSeconds.toFixed(1)} s of CPU): ${tally.kills} kills and ` +
      `${tally.powerCuts} power cuts, ${tally.duringStart} of them during a start; ${tally.failedOperations} ` +
      `failed operations, ${tally.cleanStops} clean stops, ${tally.audits} audits, ${tally.transactions} transactions`,
  );
} catch (error) {
  console.error(values.trace ? error : (error as Error).message);
  process.exitCode = 1;
}
