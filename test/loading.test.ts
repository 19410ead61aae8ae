/** The build splits the code at each dynamic `import()`. These tests run the built package. */
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { linkChunks } from '../src/host/link-chunks.ts';
import { node, ROOT, temporaryDirectory } from './cli/support.ts';

const CLI = path.join(ROOT, 'dist/cli.cjs');
const LIBRARY = JSON.stringify(path.join(ROOT, 'dist/index.cjs'));

/** Prints the chunks that the process has read, and the console if it has, at its exit and at each line of standard input. */
const PROBE = `
  const fs = require('node:fs');
  const { readFileSync } = fs;
  const read = [];
  const { readdir } = fs.promises;
  fs.promises.readdir = (directory, ...rest) => (read.push(String(directory)), readdir(directory, ...rest));
  fs.readFileSync = (file, ...rest) => (read.push(String(file)), readFileSync(file, ...rest));
  function report() {
    const files = [...read, ...Object.keys(require.cache)];
    const names = files.flatMap((file) => /chunks.\\w+.\\w+.([\\w-]+)\\.cjs$/.exec(file)?.[1] ?? []);
    if (files.some((file) => /dist.console/.test(file))) names.push('dist/console');
    fs.writeSync(1, 'chunks: ' + [...new Set(names)].sort().join(' ') + '\\n');
  }
  process.on('exit', report);
  process.stdin.on('data', report).unref();`;

function probed(args: string[]) {
  const probe = path.join(temporaryDirectory(), 'probe.cjs');
  writeFileSync(probe, PROBE);
  return node(['--require', probe, ...args]);
}

test('a plain start of the command line reads its three chunks, and the console only once it is opened', async () => {
  const run = probed([CLI, '--port', '0', '--topic', 'orders']);
  const [url] = /http:\/\/[\d.:]+/.exec(await run.line('http://'))!;
  run.child.stdin.write('\n');
  // If every start imports a new file dynamically, add it to START_MODULES in scripts/build.ts.
  expect(await run.line('chunks:')).toBe('chunks: main shared start');
  await (await fetch(url)).text();
  run.child.stdin.write('\n');
  expect(await run.line('dist/console')).toMatch(/^chunks: .*console-files .*dist\/console /);
});

test('a plain startBroker() reads one chunk', async () => {
  const run = probed(['-e', `require(${LIBRARY}).startBroker({ topics: { a: 1 } }).then((b) => b.close())`]);
  expect(await run.line('chunks:')).toBe('chunks: main');
});

test('--help reads one chunk', async () => {
  expect(await probed([CLI, '--help']).line('chunks:')).toBe('chunks: main');
});

test.each([
  ['dump', 'missing.log'],
  ['verify', 'missing'],
])('ottla %s loads its own code, and not the broker', async (...args) => {
  const chunks = (await probed([CLI, ...args]).line('chunks:')).split(' ');
  expect(chunks).toContain('shared');
  expect(chunks).not.toContain('start');
});

test('a chunk runs once, however many chunks import it', () => {
  const chunks = {
    './main.cjs': (load) => [load('./a.cjs'), load('./shared.cjs')],
    './a.cjs': (load) => load('./shared.cjs'),
    './shared.cjs': () => ({}),
  };
  const [first, second] = linkChunks((id) => chunks[id], expect.unreachable, '') as object[];
  expect(first).toBe(second);
});

test('a chunk that is gone is reported with the cause and the fix', () => {
  const readMissing = () => {
    throw new Error('ENOENT');
  };
  expect(() => linkChunks(readMissing, expect.unreachable, '')).toThrow(/upgraded or rebuilt.*restart it/);
});
