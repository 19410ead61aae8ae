/** Runs the README's shell blocks and the guides' install steps, line by line, in a new clone and an app beside it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { blocksOf, PAGES, RECIPES_PAGE, SHELL_GUIDES } from './blocks.ts';
import { copySources, scratchDirectory } from './project.ts';
import { succeed, USER_ENV } from './shell.ts';

const LINES = PAGES.filter((page) => page !== RECIPES_PAGE)
  .flatMap((page) =>
    blocksOf(page).filter(({ code }) => !SHELL_GUIDES.includes(page) || code.startsWith('npm ')),
  )
  .filter(({ language }) => language === 'sh')
  .flatMap(({ code }) => code.trim().split('\n'))
  .map((line) => line.replace(/ +# .*/, ''));

const scratch = scratchDirectory();
const [clone, app] = [join(scratch, 'ottla'), join(scratch, 'app')];
const stops: (() => Promise<unknown>)[] = [];
/** The address of the broker that was started last. */
let address: string | undefined;

async function serve(line: string, cwd: string): Promise<void> {
  // The command gets its own process group, so that a signal reaches the broker behind npm and the shell.
  const child = spawn(line, { cwd, env: USER_ENV, shell: true, detached: true });
  const closed = once(child, 'close');
  let errors = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (errors += text));
  stops.push(async () => {
    if (child.exitCode === null) process.kill(-child.pid!, 'SIGTERM');
    await closed;
  });
  address = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (text) => {
      if (text.includes('Ottla is ready')) resolve(JSON.parse(text).address);
    });
    void closed.then(() => reject(new Error(`"${line}" ended:\n${errors}`)));
  });
}

async function prints(expected: RegExp, line: string, cwd = app): Promise<void> {
  expect(await succeed(line, cwd)).toMatch(expected);
}

function client(expected: RegExp): (line: string) => Promise<void> {
  return (line) => {
    expect(address, 'No line has started a broker').toBeDefined();
    return prints(expected, `${line} -b ${address}`);
  };
}

/** Lines run as written, but on a free port, because a developer's own Kafka may have 9092. */
const WAYS: [RegExp, (line: string) => Promise<void>][] = [
  [/^npm start$/, (line) => serve(`${line} -- --port 0`, clone)],
  // One test file is enough to show that the command works in a new clone.
  [/^npm test$/, (line) => prints(/Test Files +1 passed/, `${line} -- test/index.test.ts`, clone)],
  [/^npm pack /, (line) => prints(/ottla-.*\.tgz/, line)],
  [/^npm install /, (line) => prints(/(added|changed) \d+ package|up to date/, line)],
  [/^npx vitest run$/, (line) => prints(/Tests +1 passed/, line)],
  [/^npx ottla --/, (line) => serve(`${line} --port 0`, app)],
  [/\| npx ottla produce /, client(/^/)],
  [/^npx ottla consume /, client(/o-1\s+paid/)],
  [/^npx ottla topics$/, client(/orders\s+3/)],
  [/^npx ottla groups$/, client(/^/)],
];

describe.skipIf(process.platform === 'win32')('in a POSIX shell', () => {
  beforeAll(() => {
    copySources('.', clone);
    mkdirSync(app);
    writeFileSync(join(app, 'package.json'), '{ "private": true }');
    const { code } = blocksOf('README.md').find(({ language }) => language === 'ts')!;
    writeFileSync(join(app, 'orders.test.ts'), code);
  });
  afterAll(async () => {
    for (const stop of stops) await stop();
  });

  test.each([...new Set(LINES)])('%s', async (line) => {
    const [, way] = WAYS.find(([pattern]) => pattern.test(line)) ?? [];
    if (!way) throw new Error('This line has no way to be run. Add one to WAYS.');
    await way(line);
  });
});
