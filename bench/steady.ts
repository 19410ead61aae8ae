/** `npm run measure -- steady`: the benchmark's consumer test, many times in a row while every core is busy. */
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { timeConsumerTest } from './consumer-test.ts';
import { median } from './figures.ts';
import { figure } from './report.ts';

const RUNS = 500;

// The busy loops run in threads, so that they end with this process however it ends.
const spinners = Array.from(
  { length: availableParallelism() },
  () => new Worker('for (;;);', { eval: true }),
);
const timesMs: number[] = [];
try {
  while (timesMs.length < RUNS) timesMs.push(await timeConsumerTest());
  const spread = `median ${figure(median(timesMs))} ms, slowest ${figure(Math.max(...timesMs))} ms`;
  console.log(`${RUNS} runs passed beside ${spinners.length} busy threads: ${spread}.`);
} catch (error) {
  console.error(`Run ${timesMs.length + 1} of ${RUNS} failed.`, error);
  process.exitCode = 1;
} finally {
  await Promise.all(spinners.map((spinner) => spinner.terminate()));
}
