/** `npm run measure -- NAME` runs one of the measurements that are no part of the benchmark. */
const MEASUREMENTS = new Map([
  ['quota', () => import('./quota.ts')],
  ['steady', () => import('./steady.ts')],
]);

const measure = MEASUREMENTS.get(process.argv[2] ?? '');
if (measure) {
  await measure();
} else {
  console.error(`Usage: npm run measure -- ${[...MEASUREMENTS.keys()].join(' | ')}`);
  process.exitCode = 2;
}
