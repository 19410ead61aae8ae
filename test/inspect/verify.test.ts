import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Progress } from '../../src/inspect/verify/progress.ts';
import { tempDir } from '../support/fixtures.ts';
import { ottla } from '../cli/support.ts';
import { type Directory, fileOf, runningBroker, stoppedDirectory } from './verify-support.ts';
import { windowsLacks } from '../support/platform.ts';

function contents(directory: Directory) {
  const timeOf = (name: string) => fs.statSync(directory.path(name)).mtimeMs;
  return [timeOf(''), ...directory.files().map((name) => [name, timeOf(name), directory.read(name)])];
}

test('a sound directory gets one line and exit code 0', async () => {
  const { root } = await stoppedDirectory();
  const { code, stdout } = await ottla(['verify', root]).ended;
  expect(stdout).toMatch(/^Sound\. Checked 3 logs, 5 segments, \d+ batches, \d+ records, [\d.]+ KiB\.\n$/);
  expect(code).toBe(0);
});

test('a damaged one gets its faults, a verdict and exit code 1, and stays as it was', async () => {
  const directory = await stoppedDirectory();
  const tail = fileOf(20, 'log');
  const last = directory.starts(tail)[4];
  directory.resize(tail, last + 30);
  const before = contents(directory);
  const { code, stdout } = await ottla(['verify', directory.root]).ended;
  expect(stdout.split('\n')).toEqual([
    expect.stringContaining(`fault: ${directory.path(tail)}, byte ${last}: `),
    expect.stringMatching(/^Not sound: 1 fault in 1 file\. Checked/),
    '',
  ]);
  expect(code).toBe(1);
  expect(contents(directory)).toEqual(before);
});

test("it needs no lock, so a running broker's does not stop it", async () => {
  const { root } = await runningBroker();
  const { code, stdout } = await ottla(['verify', root]).ended;
  expect(stdout).toMatch(/still running\.\nSound/);
  expect(code).toBe(0);
});

test('control bytes in a name are spelled out', async () => {
  windowsLacks('control characters in file names');
  const directory = await stoppedDirectory();
  directory.write('\x1b[2J\nx/y', '');
  const { stdout } = await ottla(['verify', directory.root]).ended;
  expect(stdout).toMatch(/^note: \P{Cc}*\\u001b\[2J\\u000ax: \P{Cc}*\nSound/u);
});

test.each<[string, (directory: Directory) => string[], RegExp]>([
  ['no path', () => [], /missing required argument/],
  ['a missing path', (d) => [d.path('nope')], /nope is not a data directory: it does not exist/],
  ['a file', (d) => [d.path('meta.properties')], /it is a file/],
  ['an empty directory', () => [tempDir()], /no meta\.properties and no partition/],
  ['a partition', (d) => [d.path('orders-0')], /one partition, so verify /],
  ['a second path that is wrong', (d) => [d.root, d.path('nope')], /does not exist/],
])('%s gets one line and exit code 1', async (_, pathsIn, message) => {
  const { code, stdout, stderr } = await ottla(['verify', ...pathsIn(await stoppedDirectory())]).ended;
  expect(stderr).toMatch(/^ottla: \P{Cc}+\n$/u);
  expect(stderr).toMatch(message);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
});

/** Returns what Progress writes to this output during ten simulated seconds of steady work. */
function progressOn(output: { isTTY?: boolean; columns?: number }): string[] {
  const written: string[] = [];
  let nowMs = 0;
  const progress = new Progress(
    { ...output, write: (text) => written.push(text) },
    { monotonicMs: () => nowMs },
  );
  progress.totalBytes = 1000;
  progress.begin('orders-0');
  while ((nowMs += 10) <= 10_000) progress.advance(1);
  progress.clear();
  return written;
}

test('on a terminal, progress is one line that fits, is redrawn and is erased', () => {
  const written = progressOn({ isTTY: true, columns: 30 });
  expect(written).toHaveLength(102);
  expect(written[50]).toBe('\r\x1b[KVerifying: 50% of 1000 bytes,');
  expect(written.at(-1)).toBe('\r\x1b[K');
});

test('elsewhere it is a plain line, ever less often', () => {
  expect(progressOn({})).toEqual(
    [20, 60].map((percent) => `Verifying: ${percent}% of 1000 bytes, at orders-0\n`),
  );
});
