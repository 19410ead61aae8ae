/**
 * Runs Ottla inside other test runners. Each case is a test file that fakes time in its own way, and runs exercise.js.
 */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { install, scratchDirectory } from './project.ts';
import { run, succeed } from './shell.ts';

// npx would start npm for each case.
const VITEST = 'node node_modules/vitest/vitest.mjs';
const JEST = 'node node_modules/jest/bin/jest.js';

const project = scratchDirectory();
beforeAll(() => install('compat/usage/runners', project));

function write(folder: string, files: Record<string, string>): void {
  mkdirSync(join(project, folder), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, folder, name), text);
}

const linesBeyond = (expected: RegExp, output: string) =>
  output.split(/\r?\n/).filter((line) => line.trim() !== '' && !expected.test(line));

interface Faking {
  before?: string;
  after?: string;
  advance?: string;
}

/** `load` is an expression for Ottla's exports. */
const testFile = (head: string, load: string, { before = '', after = '', advance = '' }: Faking) => `
  ${head}
  ${before};
  const ottla = ${load};
  ${after};
  test('works', () => exercise(ottla, (ms) => { ${advance} }));`;

const ESM_EXERCISE = `
  import { createRequire } from 'node:module';
  const exercise = createRequire(import.meta.url)('../exercise.js');`;

const vitestFile = (faking: Faking) =>
  testFile(`import { test, vi } from 'vitest'; ${ESM_EXERCISE}`, "await import('ottla')", faking);

test.each(['forks', 'threads'])("it is silent and safe in vitest's %s, with fake time", async (pool) => {
  const [fake, advance] = ['vi.useFakeTimers({ now: 0 })', 'vi.advanceTimersByTime(ms)'];
  write('vitest', {
    'before.test.mjs': vitestFile({ before: fake, advance }),
    'after.test.mjs': vitestFile({ after: fake, advance }),
    'frozen-date.test.mjs': vitestFile({ before: 'vi.setSystemTime(1e12)' }),
    'spied-date.test.mjs': vitestFile({ before: "vi.spyOn(Date, 'now').mockReturnValue(1e12)" }),
  });
  const flags = `--pool ${pool} --maxWorkers 2 --testTimeout 60000 --reporter dot`;
  const output = await succeed(`${VITEST} run --dir vitest ${flags}`, project);
  expect(output).toMatch(/Tests +4 passed \(4\)/);
  expect(linesBeyond(/^ *(RUN|·+$|Test Files|Tests|Start at|Duration)/, output)).toEqual([]);
});

const jestFile = (faking: Faking) =>
  testFile("const exercise = require('../exercise.js');", "require('ottla')", faking);

const JEST_REPORT = /^(PASS|Test Suites:|Tests:|Snapshots:|Time:|Ran all test suites)/;

// With timings in its cache, Jest would run such short files without workers.
test.each(['--detectOpenHandles', '--maxWorkers 2 --no-cache'])(
  "it is silent and safe in Jest's sandbox, with fake time and %s",
  async (flags) => {
    const advance = 'jest.advanceTimersByTime(ms)';
    const projectOf = (name: string, fakeTimers: object) => ({
      testMatch: [`**/jest/${name}*.js`],
      fakeTimers,
      transform: {},
    });
    write('jest', {
      'plain-real.js': jestFile({}),
      'plain-modern-after.js': jestFile({ after: 'jest.useFakeTimers({ now: 0 })', advance }),
      'plain-legacy-after.js': jestFile({ after: 'jest.useFakeTimers({ legacyFakeTimers: true })', advance }),
      'modern-before.js': jestFile({ advance }),
      'legacy-before.js': jestFile({ advance }),
      'config.json': JSON.stringify({
        testTimeout: 60_000,
        projects: [
          projectOf('plain', {}),
          projectOf('modern', { enableGlobally: true, now: 0 }),
          projectOf('legacy', { enableGlobally: true, legacyFakeTimers: true }),
        ],
      }),
    });
    const output = await succeed(`${JEST} --config jest/config.json ${flags}`, project);
    expect(output).toMatch(/Tests: +5 passed, 5 total/);
    expect(linesBeyond(JEST_REPORT, output)).toEqual([]);
  },
);

// Jest cannot trace a handle that is opened after an await, as a broker's are. It then hangs, which also fails a case.
test('an open handle that Jest finds does show', async () => {
  write('jest-open', {
    'open.test.js': "test('leaks', () => void require('node:timers').setInterval(() => {}, 1000));",
  });
  const { output } = await run(`${JEST} --detectOpenHandles --forceExit jest-open`, project);
  expect(linesBeyond(JEST_REPORT, output).join()).toMatch(/open handle.*Timeout/);
});

test.each(['before', 'after'])(
  "it is silent and safe with node:test's mock.timers %s the import",
  async (when) => {
    const faking = { [when]: 'mock.timers.enable({ now: 0 })', advance: 'mock.timers.tick(ms)' };
    const head = `import { mock, test } from 'node:test'; ${ESM_EXERCISE}`;
    write('node', { 'test.mjs': testFile(head, "await import('ottla')", faking) });
    // mock.timers itself warns that it is experimental.
    const flags = '--test-reporter=dot --disable-warning=ExperimentalWarning';
    expect(await succeed(`node ${flags} node/test.mjs`, project)).toMatch(/^\.\s*$/);
  },
);

test.each([
  ['vitest', `${VITEST} run --dir explore-vitest --testTimeout 60000`, /Tests +3 passed \(3\)/],
  ['jest', `${JEST} --testTimeout 60000 --detectOpenHandles explore-jest`, /Tests: +3 passed, 3 total/],
  ['node', 'node --test explore-node/explore.test.mjs', /\bpass 3\n/],
] as const)(
  'explore works in %s, and keeps the errors of its runs from the runner',
  async (runner, line, summary) => {
    const esm = (source: string) => `
    import { test } from '${source}';
    import * as ottla from 'ottla';
    import cases from '../explore.js';
    cases(test, ottla);`;
    const files = {
      vitest: { 'explore.test.mjs': esm('vitest') },
      jest: { 'explore.test.js': "require('../explore.js')(test, require('ottla'));" },
      node: { 'explore.test.mjs': esm('node:test') },
    };
    write(`explore-${runner}`, files[runner]);
    const output = await succeed(line, project);
    expect(output).toMatch(summary);
    expect(output).toMatch(/OTTLA_LATE_ERROR.*too late/);
    expect(output).not.toMatch(/open handle|did not exit|prevents .* from exiting/);
  },
);

test('nothing outlives close(), and what does would show', async () => {
  expect(await succeed('node leaks.js', project)).toBe('');
  expect(await run('node leaks.js --leak', project)).toEqual({
    exitCode: 1,
    output: expect.stringContaining('TCPSERVERWRAP'),
  });
});
