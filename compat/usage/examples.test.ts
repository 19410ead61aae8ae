import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { install, scratchDirectory } from './project.ts';
import { ROOT, succeed } from './shell.ts';

/** Each runner's own words for a run in which every test passed. */
const SUMMARIES: Record<string, RegExp> = {
  'explore-mistakes': /\bpass 8\n/,
  'jest-nestjs': /Tests: +3 passed, 3 total/,
  'node-test': /\bpass 2\n/,
  'pytest-confluent-kafka': /= 3 passed in /,
  'vitest-kafkajs': /Tests +5 passed \(5\)/,
  'vitest-shared-broker': /Tests +3 passed \(3\)/,
};

const scratch = scratchDirectory();
const pythonPackages = join(scratch, 'python-packages');
const projects = readdirSync(join(ROOT, 'examples')).filter((name) =>
  existsSync(join(ROOT, 'examples', name, 'package.json')),
);

// The installs run together, because each waits for its registry and its disk much of the time.
beforeAll(async () => {
  const requirements = join(ROOT, 'examples/pytest-confluent-kafka/requirements.txt');
  await Promise.all([
    ...projects.map((name) => install(join('examples', name), join(scratch, name))),
    succeed(`python3 -m pip install --no-compile -r "${requirements}" --target "${pythonPackages}"`, scratch),
  ]);
});

test('no example is left out', () => {
  expect(projects.toSorted()).toEqual(Object.keys(SUMMARIES));
});

test.each(projects)('examples/%s passes, and leaves nothing open', async (name) => {
  const output = await succeed('npm test', join(scratch, name), { PYTHONPATH: pythonPackages });
  expect(output).toMatch(SUMMARIES[name]);
  expect(output).not.toMatch(/open handle|did not exit|prevents .* from exiting/);
});
