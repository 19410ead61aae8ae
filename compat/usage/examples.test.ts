import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { install, scratchDirectory } from './project.ts';
import { ROOT, succeed } from './shell.ts';

/** Each runner's own words for a run in which every test passed. */
const SUMMARIES: Record<string, RegExp> = {
  'jest-nestjs': /Tests: +3 passed, 3 total/,
  'node-test': /\bpass 2\n/,
  'vitest-kafkajs': /Tests +5 passed \(5\)/,
};

const scratch = scratchDirectory();
const projects = readdirSync(join(ROOT, 'examples')).filter((name) =>
  existsSync(join(ROOT, 'examples', name, 'package.json')),
);

test('no example is left out', () => {
  expect(projects.toSorted()).toEqual(Object.keys(SUMMARIES));
});

test.each(projects)('examples/%s passes, and leaves nothing open', async (name) => {
  await install(join('examples', name), join(scratch, name));
  const output = await succeed('npm test', join(scratch, name));
  expect(output).toMatch(SUMMARIES[name]);
  expect(output).not.toMatch(/open handle|did not exit|prevents .* from exiting/);
});
