/** `npm run kills [-- --count 200 --seed 1]`. Exits with 1 if anything is lost, repeated or damaged. */
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { runKills } from './kills.ts';

const KILLS_PER_LINE = 20;

const { values } = parseArgs({
  options: { count: { type: 'string', default: '200' }, seed: { type: 'string' } },
});
const [count, seed] = [Number(values.count), Number(values.seed ?? randomInt(2 ** 31))];
if (!Number.isInteger(count) || count < 1 || !Number.isInteger(seed))
  throw new Error('--count takes a whole number from 1 up, and --seed any whole number');

console.log(`Killing the broker ${count} times, with seed ${seed}`);
let shown = 0;
const tally = await runKills(count, seed, (kills) => {
  if (kills >= shown + KILLS_PER_LINE)
    console.log(`${(shown = kills)} kills in ${process.uptime().toFixed(0)} s`);
});
console.log(tally);
if (count >= 100 && tally.repeats === 0)
  throw new Error('No stored batch was sent again, so the run shows nothing about repeats');
console.log('Nothing was lost or repeated, and ottla verify and Kafka accept the directory.');
