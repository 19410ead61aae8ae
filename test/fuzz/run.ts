/** npm run fuzz -- [--count N] [--seed S] [--target NAME] [--round N], or npm run fuzz -- --bombs */
import { setImmediate as settle } from 'node:timers/promises';
import { inspect, parseArgs } from 'node:util';
import { Dice } from '../../compat/harness/dice.ts';
import { TARGETS } from './targets/index.ts';
import { startWatchdog } from './watchdog.ts';

const PATIENCE_MS = 30_000;
const MAX_FAILURES_PER_TARGET = 20;

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { count: text, seed: text, target: text, round: text, bombs: { type: 'boolean' } },
});
if (values.bombs) {
  await import('./measure-bombs.ts');
  process.exit();
}
const { seed = String(Date.now()), target: only } = values;
const [count, firstRound] = [Number(values.count ?? 20_000), Number(values.round ?? 0)];
if (!(count > 0 && firstRound >= 0) || (only !== undefined && !Object.hasOwn(TARGETS, only))) {
  console.error(
    `Give numbers for --count and --round, and for --target one of: ${Object.keys(TARGETS).join(', ')}`,
  );
  process.exit(2);
}

// Stack traces are much of the cost of each rejected input, so they are captured only in a replay.
if (values.round === undefined) Error.stackTraceLimit = 0;

const watchdog = startWatchdog(PATIENCE_MS);
let replay = '';
let [inputCount, failureCount] = [0, 0];
function fail(error: unknown): void {
  failureCount++;
  console.error(`${inspect(error)}\n${replay}\n`);
}
process.on('uncaughtException', fail);

const startMs = performance.now();
const secondsSince = (ms: number) => `${((performance.now() - ms) / 1000).toFixed(1)} s`;
for (const [name, target] of Object.entries(TARGETS).filter(([each]) => (only ?? each) === each)) {
  const wanted = only ? count : (count * target.share) / 1000;
  const roundCount = values.round === undefined ? Math.ceil(wanted / target.roundSize) : 1;
  const [targetStartMs, earlierInputs, earlierFailures] = [performance.now(), inputCount, failureCount];
  const outcomes: Record<string, number> = {};
  const tally = (outcome: string) => {
    inputCount++;
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  };
  for (let round = firstRound; round < firstRound + roundCount; round++) {
    replay = `Replay it with: npm run fuzz -- --seed ${seed} --target ${name} --round ${round}`;
    watchdog.beat(replay);
    await target.round(new Dice(`${seed} ${name} ${round}`), target.roundSize, tally).catch(fail);
    // Node reports a lost rejection, and frees what addons have allocated, only between turns.
    await settle();
    if (failureCount - earlierFailures >= MAX_FAILURES_PER_TARGET) break;
  }
  const detail = Object.entries(outcomes).map(([outcome, each]) => `${each} ${outcome}`);
  console.log(
    `${name}: ${inputCount - earlierInputs} inputs in ${secondsSince(targetStartMs)} (${detail.sort().join(', ')})`,
  );
}
console.log(`Seed ${seed}: ${inputCount} inputs in ${secondsSince(startMs)}, ${failureCount} failures`);
await watchdog.stop();
process.exitCode = failureCount > 0 ? 1 : 0;
