/**
 * `node repeat.js APP replay|twin COUNT` runs in an installed copy of examples/explore-mistakes. It makes COUNT replays of
 * the mistaken app, or COUNT whole searches of its mended twin, side by side. It prints one line of JSON for each.
 */
import { explore } from 'ottla';
import { APPS } from './test/apps.js';

const [name, mode, count] = process.argv.slice(2);
const app = APPS[name];
const [version, onlyCase] = mode === 'replay' ? ['mistaken', app.replay] : ['mended', undefined];

async function repeat() {
  try {
    const { runs, stalls } = await explore({ ...app.options, replay: onlyCase }, (broker, run) =>
      app.test(version, broker, run),
    );
    return { hasPassed: true, runs, stalls: stalls.map(({ replay, timeline }) => ({ replay, timeline })) };
  } catch (error) {
    const isCaught = error.failures?.some((each) => each.replay === app.replay && app.error.test(each.cause));
    return { hasPassed: false, isCaught, runs: error.runs, report: error.message };
  }
}

await Promise.all(
  Array.from({ length: Number(count) }, async () => console.log(JSON.stringify(await repeat()))),
);
